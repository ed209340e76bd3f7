"""Presents every kind of table as a mapping from column name to column."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import Any

import numpy as np

from edgefm._native import ArrowColumn, Error
from edgefm.classes import derives_from, get_class_name
from edgefm.columns import exports_arrow


class _ColumnMapping(Mapping[Any, Any]):
    """Fetches a column only when it is read, which takes microseconds in a DataFrame."""

    def __init__(self, table: Any, names: Iterable[Any]) -> None:
        self._table = table
        self._names = list(names)

    def __getitem__(self, name: Any) -> Any:
        if self._names.count(name) > 1:
            raise Error(f"two columns are named {name!r}")
        return self._table[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[Any]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def is_dataframe(value: Any) -> bool:
    return derives_from(value, "pandas", "DataFrame")


def find_columns(table: Any) -> Mapping[Any, Any] | None:
    """Returns the columns by name, or None if `table` is not a table. Names may be integers.

    A stream of Arrow batches is consumed, so keep the result instead of calling this again.
    """
    if type(table) is dict or isinstance(table, Mapping):
        return table
    if isinstance(table, list | tuple):
        return _transpose_records(table) if table and isinstance(table[0], Mapping) else None
    if isinstance(table, np.ndarray | np.void):
        names = table.dtype.names
        return None if names is None else _ColumnMapping(table, names)
    if is_dataframe(table):
        return _ColumnMapping(table, table.columns.tolist())
    if derives_from(table, "pandas", "Series"):  # one row, if its labels are names
        is_row = table.index.inferred_type == "string"
        return _ColumnMapping(table, table.index.tolist()) if is_row else None
    if derives_from(table, "polars", "LazyFrame"):
        raise Error("a polars LazyFrame has no values: call its collect() first")
    if derives_from(table, "pyarrow", "Table", "RecordBatch"):
        return _ColumnMapping(table, table.column_names)
    if derives_from(table, "polars", "DataFrame"):
        return _ColumnMapping(table, table.columns)
    if exports_arrow(table):
        return ArrowColumn(table).split_fields()
    return _ColumnMapping(table, table.columns) if hasattr(table, "columns") else None


def materialize_stream(table: Any) -> Any:
    """Reads an Arrow stream, which may be readable only once, for callers that read it twice."""
    is_stream = exports_arrow(table) and not hasattr(table, "columns")
    return MappingProxyType(ArrowColumn(table).split_fields()) if is_stream else table


def require_columns(name: str, table: Any) -> Mapping[Any, Any]:
    columns = find_columns(table)
    if columns is None:
        raise Error(
            f"{name} must be a path, a DataFrame, an Arrow table, a record array or a dict of "
            f"columns, not a {get_class_name(table)}"
        )
    return columns


def restore_index_columns(table: Any) -> Any:
    """Appends a DataFrame's named index levels as columns, as its CSV file has them too."""
    if not is_dataframe(table):
        return table
    names = [name for name in table.index.names if name is not None and name not in table.columns]
    return table.reset_index(names)[[*table.columns, *names]] if names else table


def has_default_column_names(table: Any) -> bool:
    """Whether `table` is a DataFrame made from a matrix, whose columns are 0, 1, 2 and so on."""
    return is_dataframe(table) and derives_from(table.columns, "pandas", "RangeIndex")


def _transpose_records(records: list[Any] | tuple[Any, ...]) -> dict[Any, list[Any]]:
    """A key that a record lacks is a null in its row."""
    if set(map(type, records)) == {dict}:  # the same result, without a Python loop over cells
        merged: dict[Any, Any] = {}
        for record in records:
            merged.update(record)
        return {name: list(map(dict.get, records, itertools.repeat(name))) for name in merged}
    for row, record in enumerate(records):
        if not isinstance(record, Mapping):
            raise Error(f"row {row} is a {get_class_name(record)}, but row 0 is a dict")
    names = dict.fromkeys(name for record in records for name in record)
    return {name: [record.get(name) for record in records] for name in names}
