"""Encoders that map raw values to ids and scaled numbers, on the host and on the device."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from edgefm._native import Error
from edgefm.classes import get_class_name
from edgefm.description import Array, Encoder, Field
from edgefm.errors import translate_errors

Rule: TypeAlias = Literal["skip", "error"]

# The one NaN object among normalized keys. A dict finds it by identity.
NAN_KEY = math.nan


@dataclass
class Vocabulary:
    """Strings or numbers, each with an id.

    values: a mapping from value to id, or a sequence in order of id. The keys None, NaN and ""
        may each have an id; one that has none takes the id of the first that has. FuxiCTR's keys
        "__OOV__" and "__PAD__" keep their meanings.
    unknown: the id for any other value, "skip" (the default) or "error".
    missing: the id for None, NaN or "", "skip" or "error" (the default).
    """

    values: Mapping[Any, int] | Sequence[Any] | Array
    unknown: int | Rule | None = None
    missing: int | Rule | None = None

    @translate_errors
    def apply(self, field: Field) -> None:
        _require_kind(field, "a vocabulary", "category", "list")
        pairs = self._list_pairs(field)
        ids = _index_keys(field, pairs)
        encoder = field.encoder

        stored_unknown, padding_id = ids.pop("__OOV__", None), ids.pop("__PAD__", None)
        unknown = stored_unknown if self.unknown is None else self.unknown
        if unknown is not None:
            encoder.on_unknown, unknown_id = _parse_rule(field, unknown)
            field.unknown_id = unknown_id if encoder.on_unknown == "default" else None

        missing = self.missing
        if missing is None:
            default_id = padding_id if field.kind == "list" else stored_unknown
            candidates = [*map(ids.get, (None, NAN_KEY, "")), default_id]
            missing = next((id_ for id_ in candidates if id_ is not None), None)
            if ids.get(NAN_KEY, missing) != missing:
                encoder.nan_id = ids[NAN_KEY]
        _set_missing_rule(field, missing)
        ids.pop(None, None)
        ids.pop(NAN_KEY, None)
        if "" in ids and ids[""] == missing:
            del ids[""]
        _store_keys(encoder, ids, any(isinstance(value, np.float32) for value, _ in pairs))

    def _list_pairs(self, field: Field) -> list[tuple[Any, Any]]:
        if isinstance(self.values, Mapping):
            return list(self.values.items())
        if isinstance(self.values, str | bytes | set | frozenset) or not np.iterable(self.values):
            raise Error(
                f"the vocabulary of {field.name!r} must be a mapping or a sequence in order of id, "
                f"not a {get_class_name(self.values)}"
            )
        return [(value, id_) for id_, value in enumerate(self.values)]


@dataclass
class Buckets:
    """A number's id is `first_id` plus the count of `edges` that are at most the number.

    missing: the id for None or NaN, "skip" or "error" (the default).
    """

    edges: ArrayLike
    first_id: int = 0
    missing: int | Rule | None = None

    @translate_errors
    def apply(self, field: Field) -> None:
        _require_kind(field, "buckets", "category", "list")
        field.encoder.kind = "buckets"
        field.encoder.edges = _parse_numbers(field, "edges", self.edges)
        if not _is_valid_id(field, self.first_id):
            raise Error(
                f"the first_id of {field.name!r} must be an id below {field.size}, "
                f"not {self.first_id!r}"
            )
        field.encoder.first_id = int(self.first_id)
        _set_missing_rule(field, self.missing)


@dataclass
class Scale:
    """A dense value becomes `value * scale + offset`, kept within `clip`.

    scale, offset: one number, or one for each column of the field.
    missing: the value that replaces None or NaN before scaling, "skip" or "error" (the default).
    """

    scale: ArrayLike = 1.0
    offset: ArrayLike = 0.0
    clip: tuple[float, float] | None = None
    missing: ArrayLike | Rule | None = None

    @translate_errors
    def apply(self, field: Field) -> None:
        _require_kind(field, "scaling", "dense")

        def expand_to_columns(name: str, values: ArrayLike) -> list[float]:
            numbers = _parse_numbers(field, name, values)
            if len(numbers) not in (1, field.size):
                raise Error(
                    f"the scaling of {field.name!r} is for {len(numbers)} columns, "
                    f"but the field has {field.size}"
                )
            return numbers * (field.size // len(numbers))

        encoder = field.encoder
        encoder.kind = "scale"
        encoder.scales = expand_to_columns("scale", self.scale)
        encoder.offsets = expand_to_columns("offset", self.offset)
        if self.clip is not None:
            bounds = _parse_numbers(field, "clip", self.clip)
            if len(bounds) != 2:
                raise Error(f"the clip of {field.name!r} must be (low, high), not {self.clip!r}")
            encoder.clip = bounds[0], bounds[1]
        if isinstance(self.missing, str):
            encoder.on_missing = _parse_rule(field, self.missing)[0]
        elif self.missing is not None:
            encoder.on_missing = "default"
            encoder.missing_values = expand_to_columns("missing", self.missing)


Encoding: TypeAlias = Vocabulary | Buckets | Scale


def normalize_key(value: Any) -> Any:
    """Returns a built-in value: None for pandas.NA, NAN_KEY for NaN, an int for a whole number."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, bytes):
        return value.decode()
    if type(value).__name__ == "NAType":
        return None
    if isinstance(value, float) and math.isnan(value):
        return NAN_KEY
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
    return int(value) if is_whole or isinstance(value, bool) else value


def _index_keys(field: Field, pairs: list[tuple[Any, Any]]) -> dict[Any, int]:
    """Validates the (value, id) pairs, and returns the ids by normalized key."""
    ids: dict[Any, int] = {}
    for value, id_ in pairs:
        key = normalize_key(value)
        if not isinstance(key, str | int | float | None):
            raise Error(
                f"the vocabulary of {field.name!r} holds {reprlib.repr(value)}, "
                "which is neither a string nor a number"
            )
        if key in ids:
            raise Error(f"the vocabulary of {field.name!r} has {key!r} twice")
        if not _is_valid_id(field, id_):
            raise Error(
                f"the vocabulary of {field.name!r} gives {key!r} the id {reprlib.repr(id_)}, "
                f"but the model's ids run from 0 to {field.size - 1}"
            )
        ids[key] = int(id_)
    return ids


def _store_keys(encoder: Encoder, ids: dict[Any, int], are_float32: bool) -> None:
    # From 2^24, a float32 key represents several integers.
    limit = 2**24 if are_float32 else 2**63
    if all(isinstance(key, int) and -limit <= key < limit for key in ids):
        encoder.kind, encoder.integers = "integers", list(ids.items())
    elif not any(isinstance(key, str) for key in ids) and (
        are_float32 or any(isinstance(key, float) for key in ids)
    ):
        encoder.kind, encoder.numbers = "numbers", [(float(key), id_) for key, id_ in ids.items()]
        encoder.rounds_to_float32 = are_float32
    else:
        encoder.kind, encoder.strings = "strings", [(str(key), id_) for key, id_ in ids.items()]


def _is_valid_id(field: Field, id_: Any) -> bool:
    is_number = isinstance(id_, int | float | np.integer | np.floating)
    return bool(is_number and 0 <= id_ < field.size and id_ == int(id_))


def _parse_numbers(field: Field, name: str, values: ArrayLike) -> list[float]:
    try:
        numbers: list[float] = np.ravel(values).astype(float).tolist()
    except (TypeError, ValueError):
        raise Error(
            f"the {name} of {field.name!r} must be numeric, not {reprlib.repr(values)}"
        ) from None
    return numbers


def _require_kind(field: Field, encoding_name: str, *kinds: str) -> None:
    if field.kind not in kinds:
        raise Error(f"{field.name!r} is a {field.kind} field, which cannot take {encoding_name}")


def _parse_rule(field: Field, rule: int | str) -> tuple[Literal["skip", "default", "error"], int]:
    if rule == "skip":
        return "skip", 0
    if rule == "error":
        return "error", 0
    if not _is_valid_id(field, rule):
        raise Error(
            f"{field.name!r} takes 'skip', 'error' or an id below {field.size}, not {rule!r}"
        )
    return "default", int(rule)


def _set_missing_rule(field: Field, rule: int | Rule | None) -> None:
    if rule is not None:
        field.encoder.on_missing, field.encoder.missing_id = _parse_rule(field, rule)
