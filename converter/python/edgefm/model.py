"""An .efm file, scored by the same runtime that devices link."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefm import _native, ranking
from edgefm._native import Error
from edgefm.description import Link, Task
from edgefm.errors import require_flag, require_integer, require_path, translate_errors
from edgefm.evaluation import RankingMetrics, evaluate_ranking
from edgefm.fast_path import accelerate_predict, accelerate_rank
from edgefm.inputs import (
    OnUnknown,
    Path,
    ReadOptions,
    check_on_unknown,
    check_read_options,
    get_thread_count,
    make_field_input,
    make_global_input,
    report_unknown,
)
from edgefm.new_user import NewUser

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True)
class ModelInfo:
    kind: Literal["linear", "fm", "ffm", "deepfm"]
    task: Task
    link: Link
    global_ids: bool  # one numbering of all features, not one for each field
    field_count: int
    feature_count: int
    factor_count: int
    file_size: int
    scratch_size: int  # bytes that a device needs to score one row
    kernel_path: str  # such as "avx2"


@dataclass(frozen=True)
class FieldInfo:
    name: str
    kind: Literal["category", "list", "dense"]
    size: int  # the number of ids, or of a dense field's columns
    has_encoder: bool
    length_column: str | None
    weight_column: str | None


class Model:
    """Opens and checks a model, from a path or from its bytes. Threads may share it."""

    @translate_errors
    def __init__(self, source: Path | bytes) -> None:
        # The absolute path of the model's file, or None for a model that has none.
        self.path: str | None = None
        if isinstance(source, bytes | bytearray | memoryview):
            self._native = _native.Model.of_bytes(bytes(source))
        else:
            path = require_path("the model's source", source)
            os.stat(path)  # raises the standard FileNotFoundError
            self._native = _native.Model.of_file(path)
            self.path = os.path.realpath(path)
        self.info = ModelInfo(**self._native.info())
        self.fields = tuple(FieldInfo(*field) for field in self._native.fields())
        self._fast_path = _native.FastPath(self._native)

    @accelerate_predict
    @translate_errors
    def predict(
        self,
        rows: Any,
        *,
        raw: bool = False,
        encoded: bool = False,
        fields: ArrayLike | None = None,
        on_unknown: OnUnknown = "warn",
        threads: int | None = None,
        **options: Unpack[ReadOptions],
    ) -> NDArray[np.float32]:
        """Returns a prediction for each row.

        rows: a pandas, polars or Arrow table, a dict of columns, an array or a SciPy sparse matrix.
            In a dict, a scalar is broadcast to every row.
        raw: return the score before link and clamp.
        encoded: the rows hold ids and scaled numbers, so the model's encoders do not apply.
        fields: for an FFM with global ids, the field number of each column.
        on_unknown: what to do if some values are unknown or missing, besides following their rules.
        threads: by default all cores, up to 8, for a large input. It never changes a result.
        options: user_column and item_column for RFGF; decimal and date_order for text.
        """
        # One row takes microseconds, so the defaults skip their checks.
        if raw is not False:
            raw = require_flag("raw", raw)
        if on_unknown != "warn":
            check_on_unknown(on_unknown)
        scores, unknown = self._native.predict(
            self._make_input(rows, encoded, fields, options),
            raw,
            0 if threads is None else get_thread_count(threads),
        )
        if unknown:
            report_unknown(unknown, on_unknown)
        return scores

    @accelerate_rank
    @translate_errors
    def rank(
        self,
        contexts: Any,
        top: int = 10,
        *,
        items: Any = None,
        item_ids: Iterable[Any] | int | None = None,
        exclude: Any = None,
        exclude_pairs: Any = None,
        include_rated: bool = False,
        raw: bool = False,
        encoded: bool = False,
        fields: ArrayLike | None = None,
        on_unknown: OnUnknown = "warn",
        threads: int | None = None,
        **options: Unpack[ReadOptions],
    ) -> ranking.Ranking:
        """Returns the `top` best items for each context, and their scores.

        contexts: rows as for `predict`, which may leave out the items' columns. For RFGF also
            users' ids, or a NewUser, or a list of them.
        items: rows, a file or a field's name, and for RFGF also items' ids. By default the
            catalogue stored in the model, or else all of RFGF's items.
        item_ids: the items' ids, or their column's name. By default the column is found as in a
            file, and the items of a matrix have their row numbers.
        exclude: ids of items to leave out for every context; or a collection of ids for each
            context; or a sparse matrix whose rows are contexts and whose columns are item ids; or a
            dict from a user's id to item ids.
        exclude_pairs: a table or a file of users and the items to leave out for each. The options
            user_column and item_column name its columns.
        include_rated: do not leave out the items that a NewUser has rated.
        """
        check_on_unknown(on_unknown)
        check_read_options(options)
        encoded = require_flag("encoded", encoded)
        if exclude_pairs is not None:
            # The options name columns of the pairs, which contexts and items need not share.
            options = cast(ReadOptions, {**options, "has_optional_columns": True})
        if items is not None:
            candidates, unknown_items = ranking.read_items(
                self._native, items, item_ids, encoded, fields, options
            )
            ranker = _native.Ranker(self._native, candidates)
        elif item_ids is None:
            ranker, unknown_items = self._default_ranker, ""
        else:
            raise Error("item_ids names the ids of `items`; to rank only some items, pass `items`")
        result = ranking.rank_contexts(
            self._native,
            ranker,
            contexts,
            top=min(require_integer("top", top, 1), 2**32 - 1),
            exclude=exclude,
            exclude_pairs=exclude_pairs,
            include_rated=require_flag("include_rated", include_rated),
            raw=require_flag("raw", raw),
            encoded=encoded,
            fields=fields,
            threads=get_thread_count(threads),
            options=options,
        )
        if unknown_items or result.unknown_values:
            report_unknown(unknown_items + result.unknown_values, on_unknown)
        # Never an error: a user's history normally has items that are no longer candidates.
        if result.unmatched_exclusions and on_unknown != "ignore":
            report_unknown(result.unmatched_exclusions, "warn")
        return result.ranking

    @translate_errors
    def rank_similar(
        self, items: Any, top: int = 10, *, exclude: Any = None, threads: int | None = None
    ) -> ranking.Ranking:
        """Returns the `top` other items with the highest cosine to each of `items`.

        items: one or more ids of the catalogue stored in the model.
        exclude: ids to leave out for every item, or a collection of ids for each.
        """
        _native.require_catalogue(self._native)
        result = ranking.rank_similar_items(
            self._native,
            self._default_ranker,
            items,
            min(require_integer("top", top, 1), 2**32 - 1),
            exclude,
            get_thread_count(threads),
        )
        if result.unmatched_exclusions:
            report_unknown(result.unmatched_exclusions, "warn")
        return result.ranking

    @translate_errors
    def evaluate(
        self,
        rows: Any,
        top: int = 10,
        *,
        exclude_pairs: Any = None,
        items: Any = None,
        on_unknown: OnUnknown = "warn",
        threads: int | None = None,
        **options: Unpack[ReadOptions],
    ) -> RankingMetrics:
        """Ranks all items for each user and context, and measures recall and NDCG of the `top`.

        rows: held-out interactions: a table or a file with the user, the item and the context's
            columns, or a SciPy user-item matrix.
        exclude_pairs: the training interactions, in the same forms. They are left out of the
            lists, and their counts make the most-popular baseline.
        items: as for `rank`.
        """
        check_on_unknown(on_unknown)
        check_read_options(options)
        if items is None:
            ranker, unknown_items = self._default_ranker, ""
        else:
            candidates, unknown_items = ranking.read_items(self._native, items, None, False, None)
            ranker = _native.Ranker(self._native, candidates)
        top = min(require_integer("top", top, 1), 2**32 - 1)
        metrics, notes = evaluate_ranking(
            self._native, ranker, rows, exclude_pairs, top, get_thread_count(threads), options
        )
        if unknown_items or notes:
            report_unknown(unknown_items + notes, on_unknown)
        return metrics

    @translate_errors
    def explain(
        self,
        rows: Any,
        *,
        pairs: int = 10,
        encoded: bool = False,
        fields: ArrayLike | None = None,
        on_unknown: OnUnknown = "warn",
        **options: Unpack[ReadOptions],
    ) -> list[dict[str, Any]]:
        """Splits each row's raw score into terms that add up to it, as `edgefm explain --json`.

        pairs: the number of largest pair terms to report.
        """
        pairs = min(require_integer("pairs", pairs, 0), 2**32 - 1)
        check_on_unknown(on_unknown)
        native_input = self._make_input(rows, encoded, fields, options)
        batch = _native.encode(self._native, native_input, records_texts=True)
        if batch.unknown:
            report_unknown(batch.unknown, on_unknown)
        raw = self._native.score(batch, True)
        explanations: list[dict[str, Any]] = json.loads(self._native.explain(batch, raw, pairs))
        return explanations

    @translate_errors
    def new_user(self, /, **traits: Any) -> NewUser:
        """A user whom an RFGF model has not seen, such as `new_user(age=24, gender="F")`."""
        return NewUser(self._native, traits)

    def __bytes__(self) -> bytes:
        return self._native.image()

    def __reduce__(self) -> tuple[type[Model], tuple[bytes]]:
        return Model, (bytes(self),)

    def __repr__(self) -> str:
        info = self.info
        return (
            f"<edgefm.Model: {info.kind}, {info.feature_count} features, k={info.factor_count}, "
            f"{info.file_size} bytes>"
        )

    @cached_property
    def _default_ranker(self) -> _native.Ranker:
        return _native.Ranker(self._native, _native.Items.by_default(self._native))

    def _make_input(
        self, rows: Any, encoded: bool, fields: ArrayLike | None, options: ReadOptions
    ) -> _native.Input:
        if encoded is not False:
            encoded = require_flag("encoded", encoded)
        if options:
            check_read_options(options)
        if self.info.global_ids:
            return make_global_input(self._native, rows, fields)
        return make_field_input(self._native, rows, encoded, "rows", options)
