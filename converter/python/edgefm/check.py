"""Compares the runtime's float32 predictions with those of the framework's live model."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from edgefm import _native
from edgefm._native import Error
from edgefm.description import Array, Field, LiveModel

_SAMPLED_ROW_COUNT = 1024
_MAX_USER_ROW_COUNT = 8192
_DEFAULT_LIST_LENGTH = 5  # if the field has no max_length


def check_sampled_rows(live: LiveModel, runtime: _native.Model) -> None:
    """`runtime` has only the encoders that are part of the live model."""
    random = np.random.default_rng(0)
    columns: dict[str, Array] = {}
    for field in live.description.fields:
        _sample_field(field, random, columns)
    rows = _native.encode(runtime, _native.Input.of_columns(runtime, columns, False))
    _compare_predictions(live, runtime, rows, columns, np.arange(_SAMPLED_ROW_COUNT), "sampled row")


def check_user_rows(
    live: LiveModel, runtime: _native.Model, rows: _native.Rows, raw_rows: Any, hashed: set[str]
) -> None:
    """Compares predictions on the user's `rows`, as encoded by `runtime`.

    Skips rows that the live model cannot score, such as those with an unknown value.
    The live model encodes the `hashed` fields itself, so their columns come from `raw_rows`.
    """
    ends, fields, ids, values = rows.entries(_MAX_USER_ROW_COUNT)
    row_count = len(ends)
    entry_rows = np.repeat(np.arange(row_count), np.diff(ends, prepend=0))
    usable = np.ones(row_count, dtype=bool)
    columns: dict[str, Array] = {}
    for index, field in enumerate(live.description.fields):
        in_field = fields == index
        if field.padding_id is not None:
            in_field &= ids != field.padding_id
        usable[entry_rows[in_field & (ids >= field.size)]] = False
        in_field &= ids < field.size
        usable &= _convert_entries_to_columns(
            field, row_count, entry_rows[in_field], ids[in_field], values[in_field], columns
        )
        if field.name in hashed and not _restore_raw_columns(field, raw_rows, row_count, columns):
            return
    usable_indices = np.flatnonzero(usable)
    if len(usable_indices):
        _compare_predictions(
            live,
            runtime,
            rows,
            {n: c[usable_indices] for n, c in columns.items()},
            usable_indices,
            "row",
        )


def _compare_predictions(
    live: LiveModel,
    runtime: _native.Model,
    rows: _native.Rows,
    columns: Mapping[str, Array],
    row_indices: Array,
    row_label: str,
) -> None:
    expected = np.ravel(live.predict(columns)).astype(np.float64)
    source = live.description.source
    if len(expected) != len(row_indices):
        raise Error(f"the model is not a plain {source}: it does not give one score for each row")
    actual = runtime.score(rows, False)[row_indices]
    if live.description.link == "logistic":
        # In effect a bound on the logit, since a saturated probability would hide an error.
        raw = np.maximum(np.abs(runtime.score(rows, True)[row_indices]), 1)
        tolerance = 1e-6 + 1e-3 * raw * np.abs(expected * (1 - expected))
    else:
        tolerance = np.full(len(expected), 1e-4 * max(1.0, np.abs(actual).max()))
    mismatches = np.flatnonzero(~(np.abs(actual - expected) <= tolerance))
    if len(mismatches):
        first = mismatches[0]
        raise Error(
            f"the model does not compute what a {source} does, so nothing was written: "
            f"{len(mismatches)} of {len(expected)} rows differ. "
            f"For {row_label} {row_indices[first]} it gives "
            f"{expected[first]:.7g}, and its weights give {actual[first]:.7g}. Common causes "
            "are an overridden forward method, a hook, a replaced layer and half precision"
        )


def _requires_nonempty_list(field: Field) -> bool:
    # The frameworks' maximum of an empty list is -1e9, where ours is zero.
    return "max" in (field.pooling, field.linear_pooling)


def _can_pad(field: Field) -> bool:
    return field.padding_id is not None or bool(field.encoder.length_column)


def _sample_field(field: Field, random: np.random.Generator, columns: dict[str, Array]) -> None:
    encoder = field.encoder
    if field.kind == "dense":
        columns[field.name] = random.uniform(-1, 1, (_SAMPLED_ROW_COUNT, field.size)).astype(
            np.float32
        )
        return
    width = (encoder.max_length or _DEFAULT_LIST_LENGTH) if field.kind == "list" else 1
    shape = (_SAMPLED_ROW_COUNT, width)
    values: Array
    if encoder.kind == "strings":
        known = [value for value, id_ in encoder.strings if id_ != field.padding_id]
        values = random.choice(np.array(known, dtype=object), shape)
    elif encoder.kind == "hash":
        values = random.integers(1, 2**31, shape)
    else:
        # A framework that passes ids through float32 could round the last ones past the table.
        id_count = field.size if field.size <= 2**24 else (field.size - 1 & ~0xFF) + 1
        values = random.integers(0, id_count, shape)
    if field.kind == "category":
        columns[field.name] = values[:, 0]
        return

    if _requires_nonempty_list(field) and encoder.kind == "none":
        values[values == field.padding_id] = field.size - 1
    lengths = random.integers(int(_requires_nonempty_list(field)), width + 1, _SAMPLED_ROW_COUNT)
    if encoder.length_column:
        # Lists may share their lengths.
        lengths = np.minimum(lengths, columns.get(encoder.length_column, lengths))
        columns[encoder.length_column] = lengths
    elif field.padding_id is not None or encoder.fill_id is not None:
        values[np.arange(width) >= lengths[:, None]] = field.padding_id or encoder.fill_id or 0
    if encoder.weight_column:
        columns[encoder.weight_column] = random.uniform(0, 2, shape).astype(np.float32)
    columns[field.name] = values


def _convert_entries_to_columns(
    field: Field, row_count: int, rows: Array, ids: Array, values: Array, columns: dict[str, Array]
) -> Array:
    """Adds one field's entries to `columns`, and returns a mask of the representable rows."""
    if field.kind == "dense":
        columns[field.name] = np.zeros((row_count, field.size), dtype=np.float32)
        columns[field.name][rows, ids] = values
        return np.ones(row_count, dtype=bool)

    encoder = field.encoder
    lengths = np.bincount(rows, minlength=row_count)
    width = encoder.max_length or max(int(lengths.max()), 1)
    list_indices = np.arange(len(rows)) - (np.cumsum(lengths) - lengths)[rows]
    padded = np.full((row_count, width), field.padding_id or 0, dtype=np.int64)
    padded[rows, list_indices] = ids
    if field.kind == "category":
        columns[field.name] = padded[:, 0]
        return np.equal(lengths, 1)

    columns[field.name] = padded
    usable = lengths >= int(_requires_nonempty_list(field)) if _can_pad(field) else lengths == width
    if encoder.length_column:
        if not encoder.weight_column:  # a mean over a longer stated length has values below 1
            lengths[rows] = np.rint(lengths[rows] / values)
        usable &= columns.setdefault(encoder.length_column, lengths) == lengths
    if encoder.weight_column:
        weights = np.zeros((row_count, width), dtype=np.float32)
        weights[rows, list_indices] = values
        usable &= (columns.setdefault(encoder.weight_column, weights) == weights).all(axis=1)
    return np.asarray(usable)


def _restore_raw_columns(
    field: Field, raw_rows: Any, row_count: int, columns: dict[str, Array]
) -> bool:
    """Copies `field` from `raw_rows`. Returns False if the live model cannot accept that form."""
    for name in filter(
        None, (field.name, field.encoder.length_column, field.encoder.weight_column)
    ):
        try:
            column = np.asarray(raw_rows[name])[:row_count].reshape(columns[name].shape)
        except (KeyError, IndexError, TypeError, ValueError):
            return False
        if column.dtype == object and not all(isinstance(v, str | int) for v in column.flat):
            return False
        if name == field.name and column.dtype.kind == "f":
            return False
        columns[name] = column
    return True
