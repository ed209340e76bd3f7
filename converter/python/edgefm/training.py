"""Trains FM, FFM, DeepFM and RFGF with the trainers of `edgefm train`."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

from edgefm import _native
from edgefm._native import Error
from edgefm.description import Task
from edgefm.errors import require_flag, require_path, translate_errors
from edgefm.inputs import Path, is_path
from edgefm.interactions import WEIGHT_COLUMN, convert_matrix_to_columns, is_sparse_matrix
from edgefm.model import Model
from edgefm.parquet import load_if_parquet
from edgefm.tables import require_columns, restore_index_columns

if TYPE_CHECKING:
    from typing_extensions import Unpack


Role: TypeAlias = Literal[
    "category", "number", "buckets", "list", "ignore", "datetime", "log_count"
]


class TrainOptions(TypedDict, total=False):
    factors: int
    epochs: int
    seed: int
    roles: Mapping[Any, Role]
    label: str | int
    decimal: Literal["point", "comma"]
    date_order: Literal["dmy", "mdy"]
    init_model: Path | Model
    init_weight: float

    # FM, FFM and DeepFM
    task: Task
    separator: str
    min_count: int
    learning_rate: float
    l2: float
    hidden: Sequence[int]
    dropout: float
    validation: float
    validation_rows: Any
    weight_column: str | int
    patience: int
    refit: bool

    implicit: bool
    time_column: str | int
    drop_users: bool

    # RFGF and implicit training
    items: Any
    user_column: str | int
    item_column: str | int
    threads: int

    # RFGF
    users: Any
    test: Any
    rated_set: bool


@translate_errors
def train(
    model: Literal["fm", "ffm", "deepfm", "rfgf"],
    data: Any,
    path: Path | None = None,
    *,
    verbose: bool = True,
    **options: Unpack[TrainOptions],
) -> Model:
    """Trains a float32 model, and writes it to `path` if that is given.

    data: a pandas, polars or Arrow table, a dict of columns, or a text or Parquet file. For
        RFGF its columns are user, item and rating, and `users` and `items` add side features.
        With implicit=True its rows are interactions, and it may be a SciPy user-item matrix.
    init_model: a trained f32 Model, or its path, to continue from with the new rows in `data`.
    verbose: print the columns' roles and each epoch to standard error.
    """
    if not isinstance(model, str) or model not in ("fm", "ffm", "deepfm", "rfgf"):
        raise Error("train's first argument is 'fm', 'ffm', 'deepfm' or 'rfgf'")
    verbose = require_flag("verbose", verbose)
    settings: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    source_names = ("users", "items", "test") if model == "rfgf" else ("validation_rows", "items")
    if settings.get("implicit") and is_sparse_matrix(data):
        data = convert_matrix_to_columns("data", data)
        settings.setdefault("weight_column", WEIGHT_COLUMN)
    sources = {"data": data} | {key: settings.pop(key) for key in source_names if key in settings}
    input_paths = [source for source in sources.values() if is_path(source)]
    for name in sources:
        source = load_if_parquet(sources[name])
        if is_path(source):
            sources[name] = require_path(name, source)
        else:
            is_side_table = name in ("users", "items")
            table = restore_index_columns(source) if is_side_table else source
            sources[name] = require_columns(name, table)
    if (initial := settings.pop("init_model", None)) is not None:
        sources["init_model"] = (
            initial._native if isinstance(initial, Model) else require_path("init_model", initial)
        )
        input_paths += [initial] if is_path(initial) else []
    if path is not None:
        path = require_path("path", path)
        _native.check_output(path, input_paths)

    def print_line(line: str) -> None:
        if verbose:
            print(line, file=sys.stderr)

    if model == "rfgf":
        image = _native.train_rfgf(sources, settings, print_line)
    else:
        image = _native.train(model, sources, settings, print_line)
    trained = Model(image)
    if path is not None:
        _native.write_output(path, image)
        trained.path = os.path.realpath(path)
    return trained
