"""Reads Parquet files with pyarrow or polars, whichever is installed."""

from __future__ import annotations

import importlib
import os
from typing import Any

from edgefm._native import Error
from edgefm.inputs import is_path

_READERS = {"pyarrow.parquet": "read_table", "polars": "read_parquet"}


def is_parquet_path(value: Any) -> bool:
    return is_path(value) and os.fsdecode(value).lower().endswith((".parquet", ".pq"))


def load_if_parquet(source: Any) -> Any:
    """Returns the table of a Parquet path, and any other source unchanged."""
    if not is_parquet_path(source):
        return source
    path = os.fsdecode(source)
    os.stat(path)  # raises the standard FileNotFoundError
    for module_name, function_name in _READERS.items():
        try:
            module = importlib.import_module(module_name)
        except ImportError:
            continue
        try:
            return getattr(module, function_name)(path)
        except MemoryError:
            raise
        except Exception as error:  # polars has exception classes of its own
            raise Error(f"{path}: {error}") from error
    raise Error(f"{path}: reading Parquet needs pyarrow or polars; install one of them")
