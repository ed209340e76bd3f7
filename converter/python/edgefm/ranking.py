"""Top-k ranking of items for each context, computed by the runtime."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefm import _native
from edgefm._native import Error
from edgefm.classes import derives_from
from edgefm.description import Array
from edgefm.exclusions import find_user_exclusions, set_excluded_ids
from edgefm.inputs import Content, ReadOptions, encode_rows, is_path
from edgefm.new_user import NewUser
from edgefm.parquet import load_if_parquet
from edgefm.tables import find_columns, require_columns, restore_index_columns

_ID_DTYPES = {"int64": np.int64, "uint64": np.uint64, "text": object}


class Ranking(NamedTuple):
    """Both arrays have a row for each context, best first.

    Item ids are integers if all of them are. If exclusions leave a context fewer items than
    another, its row ends in None items and NaN scores, and `items` has the dtype object.
    """

    items: NDArray[Any]
    scores: NDArray[np.float32]

    @property
    def counts(self) -> NDArray[np.intp]:
        """The number of items in each row."""
        return np.asarray(np.count_nonzero(~np.isnan(self.scores), axis=1))


class RankResult(NamedTuple):
    ranking: Ranking
    unknown_values: str
    unmatched_exclusions: str


def get_id_column_name(item_ids: Iterable[Any] | int | None) -> str:
    """Returns the name of an item file's id column, or "" for the default column."""
    if item_ids is not None and not isinstance(item_ids, str | int):
        raise Error("for a file of items, item_ids is the name of a column")
    return "" if item_ids is None else str(item_ids)


def read_items(
    model: _native.Model,
    items: Any,
    item_ids: Iterable[Any] | int | None,
    encoded: bool,
    fields: ArrayLike | None,
    options: ReadOptions | None = None,
) -> tuple[_native.Items, str]:
    """Also returns a description of the unknown values that the items hold."""
    items = load_if_parquet(items)
    if is_path(items):
        source = os.fspath(items)
        return _native.Items.of_source(
            model, source, get_id_column_name(item_ids), encoded, options
        )
    columns = _find_side_columns(model, items, "items")
    has_id_column = item_ids is None or isinstance(item_ids, str | int)
    if not model.fields():
        # Each column is a feature, unless there is one more for the ids.
        feature_count = model.info()["feature_count"]
        if has_id_column and columns is not None and len(columns) == feature_count + 1:
            id_name = _native.find_item_id_column(
                model, columns, get_id_column_name(item_ids), options
            )
            item_ids = columns[id_name]
            items = MappingProxyType({key: columns[key] for key in columns if key != id_name})
        rows = encode_rows(model, items, encoded, fields)
    elif columns is not None:
        rows = encode_rows(model, columns, encoded, fields, "items", options)
        if has_id_column and len(rows):
            id_name = _native.find_item_id_column(
                model, columns, get_id_column_name(item_ids), options
            )
            item_ids = columns[id_name]
    elif hasattr(items, "tocsr"):
        rows = encode_rows(model, items, encoded, fields)
    else:
        raise Error("items hold only some of the fields, so they need named columns")
    if not len(rows):
        raise Error("there are no items")
    if isinstance(item_ids, str | int) and has_id_column and columns is None:
        raise Error(f"the items have no column {item_ids!r}")
    # A matrix has no column of ids, so its row numbers are the only ids.
    ids = np.arange(len(rows)) if item_ids is None else item_ids
    return _native.Items.of_rows(ids, rows), rows.unknown


def rank_contexts(
    model: _native.Model,
    ranker: _native.Ranker,
    contexts: Any,
    *,
    top: int,
    exclude: Any,
    exclude_pairs: Any,
    include_rated: bool,
    raw: bool,
    encoded: bool,
    fields: ArrayLike | None,
    threads: int,
    options: ReadOptions,
) -> RankResult:
    user_exclusions = find_user_exclusions(model, exclude, contexts)
    exclusions = _native.Exclusions(model, ranker)
    if exclude is not None and not user_exclusions:
        set_excluded_ids(exclusions, exclude)
    if users := _find_new_users(model, contexts):
        if user_exclusions or exclude_pairs is not None:
            raise Error("new users have no ids: pass a list for each as exclude, not exclude_pairs")
        native_users = [user._native for user in users]
        result = ranker.rank_new_users(native_users, exclusions, include_rated, top, raw, threads)
        return RankResult(_make_ranking(*result), "", exclusions.describe_unmatched())

    columns = _find_side_columns(model, contexts, "contexts") if model.fields() else None
    rows = encode_rows(model, columns or contexts, encoded, fields, "contexts", options, threads)
    unknown_values = ranker.check_context_fields(model, rows) + rows.unknown
    if user_exclusions:
        exclusions.add_user_items(
            user_exclusions.users,
            user_exclusions.items,
            user_exclusions.user_column or "",
            _require_user_ids("exclude", columns),
            options,
        )
    if exclude_pairs is not None:
        exclude_pairs = load_if_parquet(exclude_pairs)
        if not is_path(exclude_pairs):
            exclude_pairs = require_columns("exclude_pairs", restore_index_columns(exclude_pairs))
        exclusions.add_pairs(exclude_pairs, _require_user_ids("exclude_pairs", columns), options)
    result = ranker.rank(rows, exclusions, top, raw, threads)
    return RankResult(_make_ranking(*result), unknown_values, exclusions.describe_unmatched())


def rank_similar_items(
    model: _native.Model, ranker: _native.Ranker, items: Any, top: int, exclude: Any, threads: int
) -> RankResult:
    exclusions = _native.Exclusions(model, ranker)
    if exclude is not None:
        set_excluded_ids(exclusions, exclude)
    result = ranker.rank_similar(_native.format_ids(items, "items"), exclusions, top, threads)
    return RankResult(_make_ranking(*result), "", exclusions.describe_unmatched())


def _make_ranking(
    ids: list[str], id_type: str, indices: Array, scores: Array, shape: tuple[int, int]
) -> Ranking:
    """`indices` point into `ids`; the index len(ids) marks padding."""
    values: list[Any] = ids if id_type == "text" else [*map(int, ids)]
    if indices.size and indices.max() == len(ids):
        known_ids = np.array([*values, None], dtype=object)
    else:
        known_ids = np.array(values, dtype=_ID_DTYPES[id_type])
    return Ranking(known_ids.take(indices).reshape(shape), scores.reshape(shape))


def _find_side_columns(
    model: _native.Model, rows: Any, content: Content
) -> Mapping[Any, Any] | None:
    """Returns the columns of contexts or items by name. RFGF also takes bare ids."""
    is_series = derives_from(rows, "pandas", "Series")
    if model.takes_ratings() and not hasattr(rows, "tocsr"):
        field_names = [field[0] for field in model.fields()]
        is_row = is_series and not set(field_names).isdisjoint(rows.index)
        columns = find_columns(restore_index_columns(rows)) if is_row or not is_series else None
        if columns is None and getattr(rows, "ndim", 1) <= 1:
            return {field_names[content == "items"]: rows}
        return columns
    return find_columns(restore_index_columns(rows))


def _require_user_ids(argument: str, columns: Mapping[Any, Any] | None) -> Mapping[Any, Any]:
    if columns is None:
        raise Error(
            f"{argument} names users, so the contexts must be a table with a user column; "
            "otherwise pass a list of items for each context as exclude"
        )
    return columns


def _find_new_users(model: _native.Model, contexts: Any) -> list[NewUser]:
    users = contexts if isinstance(contexts, list | tuple) else [contexts]
    if not users or not isinstance(users[0], NewUser):
        return []
    if not all(isinstance(user, NewUser) and user._model is model for user in users):
        raise Error("a list of new users must hold only those that this Model's new_user made")
    return list(users)
