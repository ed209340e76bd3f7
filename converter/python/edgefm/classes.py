"""Recognizes objects of optional packages without importing those packages."""

from __future__ import annotations


def derives_from(value: object, package: str, *names: str) -> bool:
    """Whether `value` is an instance of one of the named classes of a top-level package."""
    return any(
        cls.__name__ in names and cls.__module__.partition(".")[0] == package
        for cls in type(value).__mro__
    )


def get_class_name(value: object) -> str:
    cls = type(value)
    return cls.__name__ if cls.__module__ == "builtins" else f"{cls.__module__}.{cls.__name__}"
