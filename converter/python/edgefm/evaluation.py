"""Recall and NDCG of a model's top-N lists, as `edgefm eval --top` computes them."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

from edgefm import _native
from edgefm.inputs import ReadOptions
from edgefm.interactions import read_interactions


@dataclass(frozen=True)
class RankingMetrics:
    """Means over the queries, each of which is one user in one context."""

    recall: float
    ndcg: float
    most_popular_recall: float
    most_popular_ndcg: float
    query_count: int


def evaluate_ranking(
    model: _native.Model,
    ranker: _native.Ranker,
    rows: Any,
    exclude_pairs: Any,
    top: int,
    threads: int,
    options: ReadOptions,
) -> tuple[RankingMetrics, str]:
    """Also returns a description of the ids that the model lacks."""
    field_names = [field[0] for field in model.fields()]
    has_id_fields = model.takes_ratings() or field_names[2:3] == ["history"]
    user, item = field_names[:2] if has_id_fields else ("user", "item")
    if exclude_pairs is not None:
        exclude_pairs = read_interactions("exclude_pairs", exclude_pairs, user, item)
    rows = read_interactions("rows", rows, user, item)
    text, notes = _native.evaluate_ranking(
        model, ranker, rows, exclude_pairs, top, threads, options
    )
    result = json.loads(text)
    baseline = result["most_popular"]
    metrics = RankingMetrics(
        result["recall"], result["ndcg"], baseline["recall"], baseline["ndcg"], result["queries"]
    )
    return metrics, notes
