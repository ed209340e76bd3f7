"""Finds preprocessing that neither a live model nor its encoders determine.

Each message names a field and the argument that resolves it. The trainer's
predictions for raw rows resolve all of them, because the converter then checks parity.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from edgefm._native import Error
from edgefm.description import Array, Field, LiveModel
from edgefm.inputs import get_column, has_column, has_named_columns
from edgefm.preprocessing import AssignedEncoder, counts_unknown_padding, set_max_length
from edgefm.scikit_encodings import FittedBuckets


def require_unambiguous(
    live: LiveModel, assigned: Mapping[str, AssignedEncoder], raw_rows: Any
) -> None:
    fields = live.description.fields
    messages = [
        *live.ambiguities,
        *_find_encoder_ambiguities(live, assigned),
        *_find_unencoded_ids(fields, assigned, raw_rows),
        *_find_list_ambiguities(fields, raw_rows),
    ]
    if messages:
        raise Error(
            "the conversion is ambiguous, so nothing was written:\n"
            + "".join(f"  {message}.\n" for message in messages)
            + "Or pass raw rows= with your own predictions for them as expected=, to verify the "
            "encoders as they are"
        )


def _find_encoder_ambiguities(
    live: LiveModel, assigned: Mapping[str, AssignedEncoder]
) -> Iterator[str]:
    for field in live.description.fields:
        name, encoder = field.name, assigned.get(field.name)
        if encoder is None:
            if assigned and field.kind == "dense":
                yield (
                    f"{name!r} has no encoder, although other fields have. Add its scaler to "
                    f"encoders, or {{{name!r}: None}} if the model takes it unscaled"
                )
        elif encoder.ambiguity:
            yield encoder.ambiguity
        elif encoder.origin != "explicit" and encoder.encoding is not None:
            yield from _find_unused_ids(field, encoder, live.feature_arguments.get(name))


def _find_unused_ids(
    field: Field, assigned: AssignedEncoder, feature_argument: str | None
) -> Iterator[str]:
    """Table rows after the encoder's last id mean that training may have shifted the ids."""
    if field.kind == "dense":
        return
    encoder = field.encoder
    value_ids = [id_ for _, id_ in (*encoder.strings, *encoder.integers, *encoder.numbers)]
    missing_id = encoder.missing_id if encoder.on_missing == "default" else None
    rule_ids = [id_ for id_ in (field.unknown_id, missing_id, encoder.nan_id) if id_ is not None]
    row_count = field.size - field.has_added_row
    rule_ids = [id_ for id_ in rule_ids if id_ < row_count]
    id_count = 1 + max([len(encoder.edges), *value_ids, *rule_ids])
    buckets = assigned.encoding if isinstance(assigned.encoding, FittedBuckets) else None
    if id_count >= row_count or (buckets and buckets.requested_count == field.size):
        return
    problem = f"the encoder of {field.name!r} has {id_count} ids, but its table has {row_count}"
    if feature_argument:
        yield f"{problem}. Pass the {feature_argument}= that the model was fitted with"
    elif buckets:
        yield f"{problem}. Pass edgefm.Buckets(edges, first_id=N), with the id of the first bin"
    elif assigned.origin == "positions" or field.padding_id in value_ids:
        yield (
            f"{problem}. If training added 1 to the ids, pass [None, *values]; if the last rows "
            "are unused, pass edgefm.Vocabulary(values)"
        )


def _find_unencoded_ids(
    fields: list[Field], assigned: Mapping[str, AssignedEncoder], rows: Any
) -> Iterator[str]:
    """A value outside a table shows that a field without an encoder receives raw values."""
    for field in fields if assigned else ():
        if field.kind == "dense" or field.encoder.kind != "none" or field.name in assigned:
            continue
        ids = _read_ids(rows, field)
        if np.any((ids < 0) | (ids >= field.size)):
            yield (
                f"{field.name!r} has no encoder, although other fields have, and rows holds values "
                f"outside its {field.size} ids. Add its encoder to encoders, or "
                f"{{{field.name!r}: None}} if those are ids"
            )


def infer_padded_lengths(fields: list[Field], rows: Any) -> None:
    """Takes max_length from rows whose lists have one length and hold the padding id 0."""
    for field in filter(counts_unknown_padding, fields):
        lists = _read_lists(rows, field) if field.encoder.kind == "none" else []
        lengths = {len(items) for items in lists}
        if len(lengths) == 1 and any(
            str(item) in ("0", "0.0") for items in lists for item in items
        ):
            set_max_length(field, lengths.pop())


def _find_list_ambiguities(fields: list[Field], rows: Any) -> Iterator[str]:
    for field in fields:
        name = field.name
        if counts_unknown_padding(field):
            yield (
                f"the model counts the padding of {name!r}, so the device has to add it. Pass "
                f"max_length={{{name!r}: N}}, the length that training padded to"
            )
        elif field.assumes_truncation and any(
            len(items) > field.encoder.max_length for items in _read_lists(rows, field)
        ):
            yield (
                f"rows holds lists of {name!r} longer than {field.encoder.max_length}, and the "
                "model does not record which end FuxiCTR drops. Pass the FeatureProcessor as "
                "encoders=, or its `padding` setting as truncating="
            )


def _read_ids(rows: Any, field: Field) -> Array:
    """Returns nothing for cells that are not numbers: the row encoder parses or rejects those."""
    if not has_named_columns(rows) or not has_column(rows, field.name):
        return np.empty(0)
    with suppress(TypeError, ValueError):
        return np.asarray(get_column(rows, field.name), dtype=float)
    with suppress(TypeError, ValueError):
        return np.array([item for items in _read_lists(rows, field) for item in items], float)
    return np.empty(0)


def _read_lists(rows: Any, field: Field) -> list[Any]:
    """Returns the items of each cell that is not None; nothing if `rows` has no such column."""
    if not has_named_columns(rows) or not has_column(rows, field.name):
        return []
    column = get_column(rows, field.name)
    cells = column if isinstance(column, list | tuple) else np.atleast_1d(column).tolist()
    separator = field.encoder.list_separator or "|"
    lists: list[Any] = []
    for cell in cells:
        if isinstance(cell, str):
            lists.append(cell.split(separator) if cell else [])
        elif cell is not None:
            lists.append(cell if np.iterable(cell) else [cell])
    return lists
