"""Argument checks, and the translation of other exceptions into `edgefm.Error`."""

from __future__ import annotations

import functools
import operator
import os
import reprlib
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeVar

import numpy as np

from edgefm._native import Error

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

# What Python, NumPy, the table libraries and nanobind raise for a bad argument. RuntimeError covers
# nanobind's failed casts and tensors that NumPy cannot view.
_INPUT_ERRORS = (
    ArithmeticError,
    AttributeError,
    BufferError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


class MissingFileError(FileNotFoundError, Error):
    """An input file does not exist. Handlers of either base class catch it."""


def translate_errors(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Makes a public function raise `Error` for bad input, with the original as its cause.

    KeyboardInterrupt, MemoryError and warnings that a filter raises pass through unchanged.
    """

    @functools.wraps(function)
    def call_function(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Result:
        try:
            return function(*args, **kwargs)
        except (Warning, Error):
            raise
        except FileNotFoundError as error:
            raise MissingFileError(error.errno, error.strerror, error.filename) from error
        except _INPUT_ERRORS as error:
            name = function.__qualname__.removesuffix(".__init__")
            raise Error(f"{name}: {error}") from error

    return call_function


def require_integer(name: str, value: Any, minimum: int, maximum: int | None = None) -> int:
    """Returns `value`, which may be a NumPy integer, as an int."""
    try:
        integer = operator.index(value)
    except TypeError:
        raise Error(f"{name} must be an integer, not {reprlib.repr(value)}") from None
    if integer < minimum:
        raise Error(f"{name} must be at least {minimum}, not {integer}")
    if maximum is not None and integer > maximum:
        raise Error(f"{name} must be at most {maximum}, not {integer}")
    return integer


def require_choice(name: str, value: Any, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        listed_choices = ", ".join(map(repr, choices))
        raise Error(f"{name} must be one of {listed_choices}, not {reprlib.repr(value)}")


def require_flag(name: str, value: Any) -> bool:
    """Accepts a bool, 0 or 1. The string "false" would otherwise count as true."""
    if not isinstance(value, int | np.bool_ | np.integer) or value not in (0, 1):
        raise Error(f"{name} must be True or False, not {reprlib.repr(value)}")
    return bool(value)


def require_path(name: str, value: Any) -> str:
    """Returns a str or an os.PathLike as a str."""
    if not isinstance(value, str | os.PathLike):
        raise Error(f"{name} must be a path, not {reprlib.repr(value)}")
    path = os.fsdecode(value)
    if not path or b"\0" in os.fsencode(path):
        raise Error(f"{name} is not a valid path: {path!r}")
    return path
