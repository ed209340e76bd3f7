"""Chooses how the extension reads the caller's rows: as columns, a matrix or a sparse matrix."""

from __future__ import annotations

import os
import sys
import warnings
from types import FrameType
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from edgefm import _native
from edgefm._native import Error, Input
from edgefm.classes import get_class_name
from edgefm.description import Array
from edgefm.errors import require_choice, require_integer
from edgefm.tables import find_columns, has_default_column_names, is_dataframe

Path: TypeAlias = str | os.PathLike[str]
OnUnknown: TypeAlias = Literal["warn", "ignore", "error"]
# Contexts and items have only some of the model's fields.
Content: TypeAlias = Literal["rows", "contexts", "items"]

_MAX_THREAD_COUNT = 256
_PACKAGE_DIRECTORY = os.path.dirname(__file__)


class ReadOptions(TypedDict, total=False):
    """Options that resolve ambiguous column names, numbers and dates in a table."""

    user_column: str | int
    item_column: str | int
    decimal: Literal["point", "comma"]
    date_order: Literal["dmy", "mdy"]


class UnknownValueWarning(UserWarning):
    """Some rows contain values unknown to the model. Each field's rule was applied to them."""


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def check_on_unknown(action: Any) -> None:
    require_choice("on_unknown", action, ("warn", "ignore", "error"))


def check_read_options(options: ReadOptions) -> None:
    for name in options:
        if name not in ReadOptions.__annotations__:
            raise Error(f"there is no option {name!r}")


def report_unknown(message: str, action: OnUnknown) -> None:
    if action == "error":
        raise Error(message.rstrip())
    if action == "warn":
        warnings.warn(message.rstrip(), UnknownValueWarning, stacklevel=_count_package_frames())


def get_thread_count(threads: int | None) -> int:
    """Returns 0 for the default, as the extension takes it."""
    if threads is None:
        return 0
    return min(require_integer("threads", threads, 1), _MAX_THREAD_COUNT)


def has_named_columns(rows: Any) -> bool:
    return find_columns(rows) is not None


def has_column(rows: Any, name: str | int) -> bool:
    return str(name) in map(str, find_columns(rows) or ())


def get_column(rows: Any, name: str | int) -> Any:
    columns = find_columns(rows) or {}
    for key in columns:
        if str(key) == str(name):
            column = columns[key]
            return column.to_list() if isinstance(column, _native.ArrowColumn) else column
    raise Error(f"the rows have no column {name!r}")


def convert_to_csr(matrix: Any) -> Any:
    """Copies a vector first: SciPy sums a 1-D COO array's duplicates in the caller's buffers."""
    return (matrix.copy() if len(matrix.shape) == 1 else matrix).tocsr()


def encode_rows(
    model: _native.Model | None,
    rows: Any,
    encoded: bool,
    fields: ArrayLike | None = None,
    content: Content = "rows",
    options: ReadOptions | None = None,
    threads: int = 1,
) -> _native.Rows:
    """Without a model, ids are global."""
    if model is None or model.info()["global_ids"]:
        source = make_global_input(model, rows, fields)
    else:
        source = make_field_input(model, rows, encoded, content, options)
    return _native.encode(model, source, threads=threads)


def make_field_input(
    model: _native.Model,
    rows: Any,
    encoded: bool,
    content: Content = "rows",
    options: ReadOptions | None = None,
) -> Input:
    """For a model whose ids are per field."""
    if type(rows) is dict:
        return Input.of_columns(model, rows, encoded, content, options)
    if type(rows) is np.ndarray and rows.dtype.names is None and rows.ndim:
        return Input.of_matrix(model, rows, encoded)
    if hasattr(rows, "tocsr"):
        return _make_one_hot_input(model, rows)
    columns = find_columns(rows)
    if has_default_column_names(rows) and not options:
        # Default integer labels are column names only if the model was trained on them.
        names = set(map(str, rows.columns))
        columns = columns if any(field[0] in names for field in model.fields()) else None
    if columns is None and isinstance(rows, list | tuple) and rows:
        columns = _name_positional_columns(model, rows)
    if columns is not None:
        return Input.of_columns(model, columns, encoded, content, options)
    return Input.of_matrix(model, _make_matrix(rows, object), encoded)


def make_global_input(model: _native.Model | None, rows: Any, fields: ArrayLike | None) -> Input:
    """For a model with one numbering of all features: column j of the matrix is feature j."""
    info = model.info() if model else None
    if hasattr(rows, "tocsr"):
        starts, ids, values = _get_csr_arrays(rows)
        field_numbers = _get_field_numbers(info, fields, rows.shape[-1])
        entry_fields = None if field_numbers is None else field_numbers[ids]
        return Input.of_entries(model, starts, ids, values, entry_fields)

    if isinstance(rows, dict):
        raise Error("this model takes an array, a DataFrame or a sparse matrix, not a dict")
    # In a DataFrame with fewer rows than columns, fetching each column costs more than one copy.
    is_wide = is_dataframe(rows) and rows.shape[0] < rows.shape[1]
    columns = None if is_wide or isinstance(rows, list | tuple) else find_columns(rows)
    if columns is None:
        parts = [np.atleast_2d(_make_matrix(rows, np.float32))]
        width = parts[0].shape[1]
    else:
        parts = list(columns.values())
        width = len(parts)
    if info and width != info["feature_count"]:
        raise Error(f"the rows have {width} columns; the model has {info['feature_count']}")
    return Input.of_dense_columns(model, parts, _get_field_numbers(info, fields, width))


def _count_package_frames() -> int:
    """Returns the `stacklevel` at which a warning names the line that called the package."""
    frame: FrameType | None = sys._getframe(1)
    level = 1
    while frame and frame.f_code.co_filename.startswith(_PACKAGE_DIRECTORY + os.sep):
        frame, level = frame.f_back, level + 1
    return level


def _get_field_numbers(
    info: dict[str, Any] | None, fields: ArrayLike | None, width: int
) -> Array | None:
    """Returns the field of each column, or None if fields do not matter to the model."""
    if fields is None and info and info["kind"] == "ffm":
        if width != info["field_count"]:
            raise Error("an FFM needs `fields`: the field number of each column")
        fields = np.arange(width)
    if fields is None or (info and info["kind"] != "ffm"):
        return None
    numbers = np.asarray(fields)
    if numbers.shape != (width,) or numbers.dtype.kind not in "iu" or (numbers < 0).any():
        raise Error(f"`fields` must hold a field number for each of the {width} columns")
    return np.minimum(numbers.astype(np.uint64), 0xFFFF).astype(np.uint16)


def _name_positional_columns(
    model: _native.Model, rows: list[Any] | tuple[Any, ...]
) -> dict[str, Any] | None:
    """Returns None unless the list has an array for each column, as DeepCTR takes."""
    if not all(getattr(part, "ndim", 0) for part in rows):
        return None
    # In the order of DeepCTR's get_feature_names.
    all_names = (name for field in model.fields() for name in (field[0], field[5], field[4]))
    names = list(dict.fromkeys(filter(None, all_names)))
    count = len(names)
    if len(rows) != count:
        return None
    if count > 1 and all(part.shape == (count,) for part in rows):
        raise Error(f"{count} arrays of {count} values could be rows or columns: pass a dict")
    return dict(zip(names, rows, strict=True))


def _make_matrix(rows: Any, list_dtype: type) -> Array:
    """Keeps the dtype of an array. NumPy would give a list one dtype for its numbers and text."""
    if is_path(rows):
        raise Error("the rows must be in memory: read the file, or use the command `edgefm score`")
    if is_dataframe(rows) and list_dtype is object and len(set(rows.dtypes)) > 1:
        rows = rows.astype(object)  # float64, the common dtype, would round 64-bit ids
    if isinstance(rows, np.ma.MaskedArray) and np.ma.is_masked(rows):
        rows = np.where(np.ma.getmaskarray(rows), np.array(None), rows.data.astype(object))
    try:
        matrix = np.asarray(rows, dtype=None if hasattr(rows, "__array__") else list_dtype)
    except (TypeError, ValueError) as error:
        raise Error(f"the rows are not a matrix: {error}") from None
    if matrix.ndim not in (1, 2):
        raise Error(
            f"the rows, a {get_class_name(rows)}, have {matrix.ndim} dimensions, not 1 or 2"
        )
    return matrix


def _get_csr_arrays(matrix: Any) -> tuple[Array, Array, Array]:
    matrix = convert_to_csr(matrix)
    if matrix.shape[-1] > 2**32:
        raise Error(f"the matrix has {matrix.shape[-1]} columns, but ids have 32 bits")
    if matrix.dtype.kind == "c":
        raise Error(f"the sparse matrix has the dtype {matrix.dtype}; it must hold real numbers")
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    ids = matrix.indices
    return matrix.indptr, ids.view(np.uint32) if ids.dtype == np.int32 else ids, matrix.data


def _make_one_hot_input(model: _native.Model, matrix: Any) -> Input:
    """Reads a matrix whose columns are the fields' concatenated ids, as from OneHotEncoder."""
    offsets = np.cumsum([0, *(field[2] for field in model.fields())])
    if matrix.shape[-1] != offsets[-1]:
        raise Error(
            f"the sparse matrix has {matrix.shape[-1]} columns; the fields have {offsets[-1]} ids"
        )
    starts, columns, values = _get_csr_arrays(matrix)
    if not values.all():
        matrix = matrix.tocsr(copy=True)
        matrix.eliminate_zeros()  # a stored zero would count in a list's mean
        starts, columns, values = _get_csr_arrays(matrix)
    fields = np.searchsorted(offsets, columns, side="right") - 1
    return Input.of_entries(model, starts, columns - offsets[fields], values, fields)
