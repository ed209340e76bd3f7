"""Attaches the user's encoders and list rules to a model's fields."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from edgefm import scikit
from edgefm._native import Error
from edgefm.classes import derives_from, get_class_name
from edgefm.description import Field
from edgefm.encoders import Encoding, Scale, Vocabulary
from edgefm.errors import require_choice, require_integer
from edgefm.frameworks import fuxictr_processor
from edgefm.scikit import TracedColumn
from edgefm.scikit_encodings import build_encoding, join_scales

Truncation: TypeAlias = Literal["pre", "post"]


@dataclass
class AssignedEncoder:
    encoding: Encoding | None  # None if the field is declared to take its values unchanged
    # "positions": a transformer or a sequence, whose ids count from 0. "mapping": a dict of ids.
    # "explicit": the user's own edgefm encoder or None, or a FeatureProcessor.
    origin: Literal["positions", "mapping", "explicit"] = "explicit"
    ambiguity: str = ""  # why it may differ from the preprocessing in training


def counts_unknown_padding(field: Field) -> bool:
    """Whether padding contributes to the score of a list whose padded length is unknown."""
    return field.kind == "list" and field.padding_id is None and field.encoder.max_length == 0


def set_max_length(field: Field, length: int) -> None:
    if field.encoder.max_length not in (0, length):
        raise Error(
            f"the model fixes the max_length of {field.name!r} at {field.encoder.max_length}"
        )
    if counts_unknown_padding(field):
        field.encoder.fill_id = 0
    field.encoder.max_length = length


def set_list_rules(fields: list[Field], max_length: Any, truncating: Any) -> None:
    lists = {field.name: field for field in fields if field.kind == "list"}
    if not isinstance(max_length, Mapping | None):
        raise Error(f"max_length maps list fields to lengths; {max_length!r} does not")
    for name, length in (max_length or {}).items():
        field = _find_field(lists, name, "max_length")
        set_max_length(field, require_integer(f"the max_length of {name!r}", length, 1))
    if truncating is None:
        return
    if not isinstance(truncating, Mapping):
        require_choice("truncating", truncating, ("pre", "post"))
        truncating = dict.fromkeys(lists, truncating)
    for name, side in truncating.items():
        require_choice("truncating", side, ("pre", "post"))
        field = _find_field(lists, name, "truncating")
        field.encoder.keep_last, field.assumes_truncation = side == "pre", False


def set_encoders(fields: list[Field], encoders: Any) -> dict[str, AssignedEncoder]:
    """Returns what was assigned, by field name."""
    by_name = {field.name: field for field in fields}
    parts = list(_flatten_parts(encoders))
    assigned: dict[str, AssignedEncoder] = {}
    for part in parts:
        if fuxictr_processor.is_processor(part):
            continue
        for name, encoder in _assign_part(part, by_name):
            has_model_encoder = _find_field(by_name, name, "encoders").encoder.kind != "none"
            if encoder.encoding is None and (has_model_encoder or name in assigned):
                continue
            if has_model_encoder or (name in assigned and assigned[name].encoding is not None):
                raise Error(f"{name!r} has an encoder already, from the model or given twice")
            assigned[name] = encoder
    # A processor covers the fields that have no other encoder.
    for processor in filter(fuxictr_processor.is_processor, parts):
        remaining = {name: field for name, field in by_name.items() if name not in assigned}
        encodings, ambiguities = fuxictr_processor.read_processor(processor, remaining)
        for name, encoding in encodings.items():
            assigned[name] = AssignedEncoder(encoding, ambiguity=ambiguities.get(name, ""))
    for name, encoder in assigned.items():
        if encoder.encoding is not None:
            encoder.encoding.apply(by_name[name])
    return assigned


def _flatten_parts(encoders: Any) -> Iterator[Any]:
    if isinstance(encoders, list | tuple):
        for part in encoders:
            yield from _flatten_parts(part)
    else:
        yield encoders


def _assign_part(part: Any, fields: dict[str, Field]) -> Iterator[tuple[str, AssignedEncoder]]:
    if scikit.is_transformer(part):
        yield from _assign_by_column_names(part, fields)
        return
    if not isinstance(part, Mapping):
        raise Error(f"encoders maps field names to encoders; {get_class_name(part)} does not")
    for key, encoder in part.items():
        names = key if isinstance(key, tuple) and key else (key,)
        named_fields = [_find_field(fields, name, "encoders") for name in names]
        if scikit.is_transformer(encoder):
            encodings = _distribute_columns(encoder, named_fields)
            assigned = [AssignedEncoder(encoding, "positions") for encoding in encodings]
        else:
            assigned = [_read_encoder(encoder, field) for field in named_fields]
        yield from zip(names, assigned, strict=True)


def _read_encoder(encoder: Any, field: Field) -> AssignedEncoder:
    if isinstance(encoder, Encoding | None):
        return AssignedEncoder(encoder)
    if isinstance(encoder, str) and encoder == "passthrough":
        return AssignedEncoder(None)
    if fuxictr_processor.is_saved_vocabulary(encoder):
        return AssignedEncoder(fuxictr_processor.read_saved_vocabulary(encoder, field), "mapping")
    if isinstance(encoder, Mapping):
        return AssignedEncoder(Vocabulary(encoder), "mapping")
    if derives_from(encoder, "pandas", "CategoricalDtype"):
        encoder = encoder.categories
    if derives_from(encoder, "pandas", "Index"):
        encoder = encoder.to_numpy()
    if not isinstance(encoder, list | tuple | range | np.ndarray):
        raise Error(
            f"cannot convert the encoder of {field.name!r}, a {get_class_name(encoder)}. "
            "Give a dict, a list, a scikit-learn transformer, "
            "or an edgefm.Vocabulary, Buckets or Scale"
        )
    # A leading None states the offset of the ids.
    is_shifted = len(encoder) > 0 and encoder[0] is None
    return AssignedEncoder(Vocabulary(encoder), "mapping" if is_shifted else "positions")


def _assign_by_column_names(
    transformer: Any, fields: dict[str, Field]
) -> Iterator[tuple[str, AssignedEncoder]]:
    columns = scikit.trace_columns(transformer)
    names = list(dict.fromkeys(column.name for column in columns if column.name is not None))
    if not names:
        raise Error(
            f"the {type(transformer).__name__} was not fitted on named columns: "
            "pass encoders={name: transformer}, or {(name, ...): transformer}"
        )
    # It may have been fitted on more columns than the model uses, but not on none of them.
    named_fields = [fields[name] for name in names if name in fields]
    named_fields = named_fields or [_find_field(fields, names[0], "encoders")]
    for field in named_fields:
        if _count_columns(field) > 1 and len(columns) > 1:
            raise Error(
                f"{field.name!r} has {field.size} columns, and the {type(transformer).__name__} "
                f"does not say which: pass encoders={{{field.name!r}: TRANSFORMER}} for those"
            )
    encodings = _select_by_name(columns, named_fields)
    for field, encoding in zip(named_fields, encodings, strict=True):
        yield field.name, AssignedEncoder(encoding, "positions")


def _distribute_columns(transformer: Any, fields: list[Field]) -> list[Encoding | None]:
    """Returns an encoding for each field, from one transformer that was given for all of them."""
    columns = scikit.trace_columns(transformer)
    if len(columns) == 1:
        return [build_encoding(columns[0], field.name) for field in fields]
    widths = [*map(_count_columns, fields)]
    if max(widths) == 1 and {field.name for field in fields} <= {c.name for c in columns}:
        return _select_by_name(columns, fields)
    if sum(widths) != len(columns):
        raise Error(
            f"the {type(transformer).__name__} gives {len(columns)} columns, but it is given for "
            f"{sum(widths)}: {', '.join(field.name for field in fields)}"
        )
    remaining = iter(columns)
    return [
        join_scales([build_encoding(next(remaining), field.name) for _ in range(width)], field.name)
        for field, width in zip(fields, widths, strict=True)
    ]


def _select_by_name(columns: list[TracedColumn], fields: list[Field]) -> list[Encoding | None]:
    """A column may have several outputs, such as scaled and binned; the field's kind picks one."""
    outputs: dict[str | None, list[TracedColumn]] = {}
    for column in columns:
        outputs.setdefault(column.name, []).append(column)
    selected = []
    for field in fields:
        encodings = [build_encoding(column, field.name) for column in outputs[field.name]]
        is_dense = field.kind == "dense"
        matches = [each for each in encodings if isinstance(each, Scale | None) == is_dense]
        if len(matches) > 1:
            raise Error(
                f"the transformer has {len(matches)} outputs for the column {field.name!r}: "
                f"pass encoders={{{field.name!r}: TRANSFORMER}} with the one that the model takes"
            )
        selected.append((matches or encodings)[0])
    return selected


def _count_columns(field: Field) -> int:
    return field.size if field.kind == "dense" else 1


def _find_field(fields: dict[str, Field], name: str, option: str) -> Field:
    if name not in fields:
        known = ", ".join(fields) or "none"
        raise Error(f"{option} names {name!r}, which is not among the fields it can take: {known}")
    return fields[name]
