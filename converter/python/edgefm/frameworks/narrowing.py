"""Reproduces a framework's cast of ids to a floating-point type."""

from __future__ import annotations

import numpy as np
from numpy.typing import DTypeLike

from edgefm.description import Array


def round_table_ids(table: Array, dtype: DTypeLike) -> Array:
    """Gives each id the row that the framework reads after rounding that id to `dtype`."""
    exact_count = 2 ** (np.finfo(np.dtype(dtype).name).nmant + 1) + 1
    if len(table) <= exact_count:
        return table
    rounded_ids = np.arange(exact_count, len(table)).astype(dtype).astype(np.float64)
    rounded_table = table.copy()
    # The framework raises an error for an id that rounds past the table.
    rounded_table[exact_count:] = table[np.minimum(rounded_ids, len(table) - 1).astype(np.int64)]
    return rounded_table
