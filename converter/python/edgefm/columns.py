"""Splits NumPy, pandas and Arrow columns losslessly into buffers for the extension.

The extension reads built-in values, NumPy's numeric and object arrays and Arrow data itself, and
calls these functions for all other types. No rule of the table reader is applied here.
"""

from __future__ import annotations

import datetime
import decimal
import numbers
import reprlib
from collections.abc import Iterable, Mapping, Set
from typing import Any, NamedTuple

import numpy as np

from edgefm._native import ArrowColumn, Error
from edgefm.classes import derives_from, get_class_name
from edgefm.description import Array

# From this length, hashing a pandas string column once is faster than converting each cell.
_MIN_FACTORIZED_ROW_COUNT = 256
_TICKS_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}


class ColumnParts(NamedTuple):
    values: Array | list[Any] | ArrowColumn
    dictionary: Any = None  # a column that `values` holds indices into
    validity: bytes | None = None  # an Arrow bitmap
    ticks_per_second: float | None = None  # set if `values` holds int64 timestamps
    is_categorical: bool = False


def exports_arrow(value: Any) -> bool:
    return hasattr(value, "__arrow_c_stream__") or hasattr(value, "__arrow_c_array__")


def is_collection(value: Any) -> bool:
    """Whether `value` is a sequence, an array, a set or an iterator, and not a scalar."""
    if isinstance(value, str | bytes) or getattr(value, "ndim", None) == 0:
        return False
    return isinstance(value, Iterable)


def split_column(column: Any) -> ColumnParts:
    if isinstance(column, np.ndarray):
        return _split_array(column)
    if is_pandas_column(column):
        return _split_pandas_column(column)
    if not is_collection(column):
        if hasattr(column, "__array__"):
            return _split_array(np.asarray(column))
        scalar = np.empty((), dtype=object)
        scalar[()] = column
        return ColumnParts(scalar)
    if exports_arrow(column) and not derives_from(column, "pandas", "DataFrame"):
        return ColumnParts(ArrowColumn(column))
    if hasattr(column, "__array__"):
        return _split_array(np.asarray(column))
    if isinstance(column, Mapping) or hasattr(column, "tocsr"):
        raise Error(f"a {get_class_name(column)} is not a column")
    return ColumnParts(sorted(column, key=str) if isinstance(column, Set) else list(column))


def is_pandas_column(value: Any) -> bool:
    return derives_from(value, "pandas", "Series", "Index", "ExtensionArray")


def cast_array(array: Array) -> Array:
    """Returns the same values in a dtype that the buffer protocol passes to the extension."""
    kind = array.dtype.kind
    if kind == "f" and array.itemsize != 4:
        return np.asarray(array, dtype=np.float32 if array.itemsize < 4 else np.float64)
    if kind in "biuf":
        return np.asarray(array, dtype=array.dtype.newbyteorder("="))
    if kind == "m":
        return np.asarray(array / np.timedelta64(1, "s"))
    if kind in "cV":
        raise Error(f"the dtype {array.dtype} is not supported")
    # Nanosecond timestamps would become integers.
    return np.asarray(array.astype("datetime64[us]") if kind == "M" else array, dtype=object)


def convert_scalar(value: Any) -> tuple[bool | int | float | str | bytes | None, bool]:
    """Returns a built-in equivalent of `value`, and whether that is a time in epoch seconds."""
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[us]").item()
    if value is None or value is np.ma.masked or type(value).__name__ == "NaTType":
        return None, False
    if isinstance(value, datetime.date):
        if not isinstance(value, datetime.datetime):
            value = datetime.datetime.combine(value, datetime.time())
        return value.replace(tzinfo=value.tzinfo or datetime.timezone.utc).timestamp(), True
    if isinstance(value, np.timedelta64):
        return float(value / np.timedelta64(1, "s")), False
    if isinstance(value, datetime.timedelta):
        return value.total_seconds(), False
    if isinstance(value, np.bool_):
        return bool(value), False
    if isinstance(value, numbers.Real | decimal.Decimal):
        number = float(value)
        is_whole = number.is_integer() and not isinstance(value, np.floating)
        return int(value) if is_whole else number, False  # type: ignore[arg-type]
    if hasattr(value, "as_py") or getattr(value, "ndim", None) == 0:
        item = value.as_py() if hasattr(value, "as_py") else value.item()
        if isinstance(item, int | float | str | bytes):
            return item, False
        return convert_scalar(item)
    # A type with its own __str__, such as UUID or pandas.Interval, has the text that a CSV holds.
    has_text_form = any("__str__" in vars(cls) for cls in type(value).__mro__[:-1])
    if has_text_form and not is_collection(value) and not isinstance(value, numbers.Complex):
        return str(value), False
    raise Error(f"{reprlib.repr(value)} is not text, a number or a date")


def _split_array(array: Array) -> ColumnParts:
    if isinstance(array, np.ma.MaskedArray) and np.ma.is_masked(array):
        mask = np.ma.getmaskarray(array)
        if array.ndim == 1 and array.dtype.kind != "O":
            return _split_array(array.data)._replace(validity=_pack_validity(mask))
        return ColumnParts(np.where(mask, np.array(None), cast_array(array.data).astype(object)))
    if array.dtype.kind == "M":
        unit, multiple = np.datetime_data(array.dtype)
        unit = unit if unit in _TICKS_PER_SECOND and multiple == 1 else "s"
        ticks = np.asarray(array, dtype=f"datetime64[{unit}]").view(np.int64)
        return ColumnParts(ticks, ticks_per_second=_TICKS_PER_SECOND[unit])
    return ColumnParts(cast_array(array))


def _split_pandas_column(column: Any) -> ColumnParts:
    dtype = column.dtype
    if isinstance(dtype, np.dtype):
        return _split_array(column.to_numpy())
    array = getattr(column, "array", column)
    if dtype.name == "category":
        codes, categories = array.codes, array.categories
        if len(categories) > len(codes):
            used_codes, codes = np.unique(codes, return_inverse=True)
            codes, categories = (
                codes - (used_codes[:1] < 0),
                categories[used_codes[used_codes >= 0]],
            )
        if (codes < 0).any():  # which pandas presents as NaN
            codes = np.where(codes < 0, len(categories), codes.astype(np.int64))
            categories = [*categories.to_numpy(), np.nan]
        return ColumnParts(codes, categories, is_categorical=True)
    if dtype.name in ("str", "string") and len(array) >= _MIN_FACTORIZED_ROW_COUNT:
        codes, texts = array.factorize(use_na_sentinel=False)
        return ColumnParts(codes, np.asarray(texts, dtype=object))
    if hasattr(dtype, "pyarrow_dtype"):
        return ColumnParts(ArrowColumn(array.__arrow_array__()))
    if dtype.kind == "M":
        return _split_array(array.to_numpy(dtype=dtype.base))  # in UTC
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        values = array.to_numpy(dtype=dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        mask = array.isna()
        return ColumnParts(values, validity=_pack_validity(mask) if mask.any() else None)
    return _split_array(np.asarray(array))


def _pack_validity(null_mask: Array) -> bytes:
    return np.packbits(~null_mask, bitorder="little").tobytes()
