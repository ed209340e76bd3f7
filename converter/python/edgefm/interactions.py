"""Presents a SciPy user-item matrix as a table of interactions."""

from __future__ import annotations

from typing import Any

import numpy as np

from edgefm._native import Error
from edgefm.description import Array
from edgefm.errors import require_path
from edgefm.inputs import is_path
from edgefm.parquet import load_if_parquet
from edgefm.tables import require_columns, restore_index_columns

WEIGHT_COLUMN = "weight"


def is_sparse_matrix(value: Any) -> bool:
    return hasattr(value, "tocsr")


def convert_matrix_to_columns(
    name: str, matrix: Any, user: str = "user", item: str = "item"
) -> dict[str, Array]:
    """Ids are row and column indices, and a value is a weight. Stored zeros are left out."""
    if len(matrix.shape) != 2:
        raise Error(f"{name} must be a matrix of users by items, not of shape {matrix.shape}")
    entries = matrix.tocsr().tocoo()
    weights = entries.data.astype(np.float64)
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise Error(f"{name} holds a value that is negative or not finite, and so is no count")
    kept = weights > 0
    return {user: entries.row[kept], item: entries.col[kept], WEIGHT_COLUMN: weights[kept]}


def read_interactions(name: str, source: Any, user: str, item: str) -> Any:
    """Returns a path or a mapping of columns. `user` and `item` name a matrix's columns."""
    source = load_if_parquet(source)
    if is_path(source):
        return require_path(name, source)
    if is_sparse_matrix(source):
        return convert_matrix_to_columns(name, source, user, item)
    return require_columns(name, restore_index_columns(source))
