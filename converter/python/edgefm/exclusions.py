"""Interprets the `exclude` argument of `Model.rank`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgefm import _native
from edgefm._native import Error
from edgefm.classes import derives_from, get_class_name
from edgefm.columns import is_collection
from edgefm.inputs import convert_to_csr
from edgefm.tables import find_columns, is_dataframe


@dataclass(frozen=True)
class UserExclusions:
    """The items of each user, for the contexts that have the user's id."""

    users: Any
    items: Any
    user_column: str | None


def find_user_exclusions(
    model: _native.Model, exclude: Any, contexts: Any
) -> UserExclusions | None:
    """Recognizes `{user: items}`, and a Series that `groupby` has indexed by the user column."""
    if isinstance(exclude, Mapping):
        if not all(map(is_collection, exclude.values())):
            raise Error("exclude: a dict must map each user's id to a collection of item ids")
        return UserExclusions(list(exclude), list(exclude.values()), None)
    if not derives_from(exclude, "pandas", "Series"):
        return None
    has_collections = exclude.dtype.kind == "O" and any(map(is_collection, exclude))
    name = exclude.index.name
    if name is not None and _is_user_column(model, contexts, str(name), has_collections):
        # A Series taken from the contexts themselves may give one user two different lists.
        if has_collections and _shares_index(contexts, exclude) and not exclude.index.is_unique:
            return None
        by_user = exclude if has_collections else exclude.groupby(level=0).agg(list)
        return UserExclusions(by_user.index, by_user, str(name))
    is_positional = name is None and list(exclude.index) == list(range(len(exclude)))
    if has_collections and not is_positional and not _shares_index(contexts, exclude):
        raise Error(
            "exclude: it is unclear whether the index of this Series holds user ids; pass "
            "exclude.to_dict() if it does, or list(exclude) for one list for each context"
        )
    return None


def _is_user_column(model: _native.Model, contexts: Any, name: str, has_collections: bool) -> bool:
    if model.takes_ratings():
        # An index beside single ids may also be that of a table of items.
        return has_collections or name.casefold().startswith("user")
    index_names = contexts.index.names if derives_from(contexts, "pandas", "DataFrame") else ()
    field_names = {field[0] for field in model.fields()}
    if name in index_names and name in field_names:
        return True
    return name in map(str, find_columns(contexts) or ())


def _shares_index(contexts: Any, series: Any) -> bool:
    return is_dataframe(contexts) and bool(contexts.index.equals(series.index))


def set_excluded_ids(exclusions: _native.Exclusions, exclude: Any) -> None:
    """For item ids that apply to all contexts, or a collection of them for each context."""
    if hasattr(exclude, "tocsr"):
        _set_sparse_rows(exclusions, exclude)
        return
    is_table = is_dataframe(exclude) or hasattr(exclude, "columns")
    if is_table or getattr(getattr(exclude, "dtype", None), "names", None):
        raise Error(
            f"exclude cannot be a {get_class_name(exclude)}: pass one of its columns, or "
            "pass a table of users and items as exclude_pairs"
        )
    exclusions.set_ids(exclude)


def _set_sparse_rows(exclusions: _native.Exclusions, matrix: Any) -> None:
    matrix = convert_to_csr(matrix)
    if not matrix.data.all():
        matrix = matrix.copy()
        matrix.eliminate_zeros()
    if matrix.ndim == 1:
        exclusions.set_ids(matrix.indices)
    else:
        exclusions.set_sparse_rows(matrix.indptr.astype(np.int64), matrix.indices, matrix.shape[1])
