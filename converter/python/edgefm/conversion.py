"""Converts a trained model to a verified, quantized .efm file."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from edgefm import _native, ambiguities, check, preprocessing, ranking
from edgefm._native import Error
from edgefm.description import Array, Description, Link, LiveModel, Task
from edgefm.errors import require_flag, require_path, translate_errors
from edgefm.frameworks import read_live_model
from edgefm.frameworks.arrays import read_arrays
from edgefm.inputs import (
    Path,
    encode_rows,
    get_column,
    has_column,
    has_named_columns,
    is_path,
    report_unknown,
)
from edgefm.model import Model
from edgefm.parquet import is_parquet_path, load_if_parquet
from edgefm.preprocessing import Truncation
from edgefm.tables import materialize_stream

if TYPE_CHECKING:
    from typing_extensions import Unpack

Precision: TypeAlias = Literal["f32", "f16", "int8", "int4"]


class ConvertOptions(TypedDict, total=False):
    """The options of `edgefm convert`, with underscores for dashes."""

    task: Task
    link: Link
    clamp: tuple[float, float] | Literal["none"]
    normalize: bool
    pair_scale: int
    label: str
    separator: str
    decimal: Literal["point", "comma"]
    date_order: Literal["dmy", "mdy"]
    user_column: str
    item_column: str
    exclude_pairs: Path

    max_size: int | str
    max_drift: float | tuple[float, float]
    max_metric_loss: float
    field_precision: Mapping[str | int, Precision]
    mlp_precision: Precision
    mixed_widths: bool
    compact_ids: bool
    min_count: int
    rare: Literal["merge", "drop"]
    report: Path
    report_values: bool
    no_first_layer: bool
    share_item_rows: bool
    shortlist: int | Literal["auto"]

    drop_encoders: bool
    keep_vocabulary_text: bool
    drop_users: bool
    keep_items: Path
    drop_explanations: bool
    drop_extras: bool

    user_version: int
    self_test: int
    compatible_with: Path
    requantize: bool
    item_capacity: int
    allow_renumbering: bool


@dataclass(frozen=True)
class Conversion:
    """The result of `convert`: output path, size and drift. str() returns the summary."""

    path: str
    summary: str = field(repr=False)
    figures: dict[str, Any] = field(repr=False)  # as printed by `edgefm convert --json`

    def __str__(self) -> str:
        return self.summary


@translate_errors
def convert(
    model: Any,
    path: Path,
    precision: Precision | Literal["auto"] = "auto",
    *,
    rows: Any = None,
    expected: ArrayLike | Path | None = None,
    labels: ArrayLike | None = None,
    encoded: bool = False,
    encoders: Any = None,
    max_length: Mapping[str, int] | None = None,
    truncating: Truncation | Mapping[str, Truncation] | None = None,
    field_names: Sequence[str] | None = None,
    user_features: Any = None,
    item_features: Any = None,
    fields: ArrayLike | None = None,
    items: Any = None,
    item_ids: Iterable[Any] | None = None,
    verbose: bool = True,
    **options: Unpack[ConvertOptions],
) -> Conversion:
    """Checks a model against its own predictions, quantizes it and writes it to `path`.

    model: a live DeepCTR, DeepCTR-Torch, torchfm, FuxiCTR, torch-rechub, LightFM, implicit or
        Surprise model; an edgefm.Matrices; a tuple (w0, w, V); an edgefm.Model; or the path of a
        libFM, libffm, xLearn or float32 .efm file.
    precision: "auto" takes int8, or wider where int8 would drift too far.
    rows: to check and to measure drift on: whatever Model.predict takes, or a file. They hold raw
        values wherever there is an encoder, unless `encoded` is set.
    expected: your own predictions for `rows`. With raw rows, they verify the encoders too, and
        resolve their ambiguities.
    labels: those of `rows`, for the change in AUC or RMSE. Or `label` names their column.
    encoders: by field name: a scikit-learn transformer, a dict from value to id, a list of values,
        a Vocabulary, Buckets, a Scale, or None for no encoding. A tuple of names distributes one
        transformer's columns. Or a ColumnTransformer, or FuxiCTR's FeatureProcessor.
    max_length: by list, for torch-rechub, which does not record the length that you pad to.
    truncating: "pre" drops the first items of too long a list, "post" the last. The default is the
        framework's: "post" for FuxiCTR, otherwise "pre".
    field_names: for torchfm and models of users and items, which have none.
    user_features, item_features: the matrices that a LightFM model was fitted with. Or "mean" or
        "sum", for a field that takes a list of features, and so a new user or item.
    fields: for `rows` of an FFM with global ids, the field number of each column.
    items, item_ids: a catalogue to store, in any form that Model.rank takes.
    verbose: print the summary to standard error.

    Raises an Error, and writes nothing, if the model cannot be represented or fails a check.
    """
    path, encoded = require_path("path", path), require_flag("encoded", encoded)
    if is_path(model):
        model = require_path("model", model)
    verifies_encoders = expected is not None and rows is not None and not encoded
    settings: dict[str, Any] = {"precision": precision, **options}
    parquet_paths = [source for source in (rows, items) if is_parquet_path(source)]
    rows, items = load_if_parquet(rows), load_if_parquet(items)
    if is_path(rows):
        settings["rows"], rows = rows, None
        settings["encoded"] = encoded
    rows = materialize_stream(rows)
    if is_path(items):
        settings["items"], items = items, None
        settings["id"] = ranking.get_id_column_name(item_ids) or None
    if is_path(expected):
        settings["expect"], expected = expected, None
    if labels is None and "label" in options and has_named_columns(rows):
        if not has_column(rows, options["label"]):
            raise Error(f"the rows have no column {options['label']!r}")
        labels = get_column(rows, options["label"])
    _native.check_output(path, parquet_paths)

    source: Path | Description | _native.Model
    batch = None
    if is_path(model) or isinstance(model, tuple | Model):
        live_only = (encoders, max_length, truncating, field_names, user_features, item_features)
        if any(option is not None for option in live_only):
            raise Error("encoders, list rules, field names and features apply only to live models")
        if isinstance(model, tuple):
            task, link = settings.pop("task", None), settings.pop("link", None)
            if task is None and link is None and settings.get("clamp") is not None:
                task = "regression"
            source = read_arrays(model, task, link)
        else:
            source = model._native if isinstance(model, Model) else model
        if rows is not None:
            batch = encode_rows(_load_runtime_model(source), rows, encoded, fields)
    else:
        live = read_live_model(
            model, field_names=field_names, user_features=user_features, item_features=item_features
        )
        source = live.description
        preprocessing.set_list_rules(source.fields, max_length, truncating)
        batch = _check_live_model(live, encoders, rows, encoded, verifies_encoders)

    if isinstance(source, Description) and isinstance(settings.get("clamp"), tuple | list):
        source.clamp = settings.pop("clamp")
    if batch is not None and batch.unknown:
        report_unknown(batch.unknown, "warn")
    catalogue = None
    if items is not None:
        runtime = None if is_path(source) else _load_runtime_model(source)
        if runtime is None or options.get("drop_users") or options.get("keep_items"):
            raise Error(
                "with drop_users, keep_items or a file as the source, "
                "`items` must be a file or a field's name"
            )
        catalogue, unknown = ranking.read_items(runtime, items, item_ids, encoded, fields)
        if unknown:
            report_unknown(unknown, "warn")
    summary, figures = _native.convert(
        source,
        (model.path if isinstance(model, Model) else None) or "",
        path,
        [
            (name.replace("_", "-"), _format_option_value(v))
            for name, v in settings.items()
            if v is not None
        ],
        batch,
        _parse_row_values(labels, "labels", batch),
        _parse_row_values(expected, "expected", batch),
        catalogue,
    )
    if verbose:
        print(summary, end="", file=sys.stderr)
    return Conversion(path, summary, json.loads(figures))


def _check_live_model(
    live: LiveModel, encoders: Any, rows: Any, encoded: bool, verifies_encoders: bool
) -> _native.Rows | None:
    """Verifies `live`, attaches `encoders` to its fields, and returns the encoded `rows`."""
    fields = live.description.fields
    hashed = {field.name for field in fields if field.encoder.kind != "none"}
    runtime = _native.Model.of_description(live.description)
    check.check_sampled_rows(live, runtime)
    unencoded = [replace(field.encoder) for field in fields]
    if live.encoders:
        encoders = live.encoders if encoders is None else [live.encoders, encoders]
    assigned = {} if encoders is None else preprocessing.set_encoders(fields, encoders)
    ambiguities.infer_padded_lengths(fields, rows)
    if not verifies_encoders:
        ambiguities.require_unambiguous(live, assigned, None if encoded else rows)
    if rows is None:
        return None
    if unencoded != [field.encoder for field in fields]:
        runtime = _native.Model.of_description(live.description)
    batch = encode_rows(runtime, rows, encoded)
    if len(batch) and not (encoded and hashed):
        check.check_user_rows(live, runtime, batch, rows, hashed)
    return batch


def _load_runtime_model(source: Path | Description | _native.Model) -> _native.Model | None:
    """Returns the model that encodes rows, or None for a trainer's file, whose ids are global."""
    if isinstance(source, _native.Model):
        return source
    if isinstance(source, Description):
        return _native.Model.of_description(source)
    with suppress(Error):
        return _native.Model.of_file(source)
    return None


def _parse_row_values(values: Any, name: str, rows: _native.Rows | None) -> Array:
    if rows is not None and not len(rows):
        raise Error("`rows` is empty")
    if values is None:
        return np.empty(0)
    if rows is None:
        raise Error(f"`{name}` in memory needs `rows` in memory")
    try:
        numbers = np.ravel(np.asarray(values, dtype=np.float64))
    except (TypeError, ValueError, RuntimeError) as error:
        raise Error(f"`{name}` must hold numbers: {error}") from None
    if len(numbers) != len(rows) or not np.isfinite(numbers).all():
        raise Error(f"`{name}` must hold a finite number for each of the {len(rows)} rows")
    return numbers


def _format_option_value(value: Any) -> str:
    """Returns `value` in command-line syntax."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Mapping):
        return ",".join(f"{key}={item}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return os.fspath(value) if is_path(value) else str(value)
