"""The matrix factorizations of the package implicit: ALS, BPR and logistic."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from edgefm._native import Error
from edgefm.classes import derives_from
from edgefm.description import Array, LiveModel, Recommender
from edgefm.frameworks.matrices import Matrices, describe_matrices

_MAX_FOLD_IN_FACTOR_COUNT = 256
# Fold-in needs a confidence above 1. This one changes a vector by about 1e-4 of its length.
_MIN_CONFIDENCE = 1.0001
# Holds a new user's bias at 0, since ALS has none.
_BIAS_PRECISION = 1e15


def read_model(model: Any, field_names: Sequence[str] | None) -> LiveModel:
    if model.item_factors is None:
        raise Error("the implicit model has not been fitted")
    if hasattr(model, "to_cpu"):
        model = model.to_cpu()
    users, items = model.user_factors, model.item_factors
    matrices = Matrices(users, items)
    is_als = derives_from(model, "implicit", "AlternatingLeastSquares")
    if not is_als and (users[:, -1] == 1).all():
        # BPR keeps the items' biases as a last factor, which would widen each row's scale.
        matrices = Matrices(users[:, :-1], items[:, :-1], item_biases=items[:, -1])

    def score_pair(user: int, item: int) -> float:
        if item == len(items):
            return 0.0
        if user == len(users):
            return 0.0 if matrices.item_biases is None else float(items[item, -1])
        _, scores = model.recommend(user, None, 1, filter_already_liked_items=False, items=[item])
        return float(scores[0])

    def predict(user_ids: Array, item_ids: Array) -> Array:
        return np.array([*map(score_pair, user_ids.tolist(), item_ids.tolist())])

    live = describe_matrices(f"implicit {type(model).__name__}", matrices, field_names, predict)
    if is_als and model.alpha >= 1 and items.shape[1] <= _MAX_FOLD_IN_FACTOR_COUNT:
        live.description.recommender = _derive_fold_in_prior(model)
    return live


def _derive_fold_in_prior(model: Any) -> Recommender:
    """For clicks y of confidence c, ALS solves (Y'Y + lambda I + (c - 1) sum y y') x = c sum y.

    Divided by c - 1, that is fold-in's ridge regression, with ratings of c / (c - 1).
    """
    items = model.item_factors.astype(np.float64)
    k = items.shape[1]
    precision = np.diag(np.full(k + 1, _BIAS_PRECISION))
    precision[:k, :k] = items.T @ items + model.regularization * np.eye(k)
    precision[:k, :k] /= max(model.alpha, _MIN_CONFIDENCE) - 1
    return Recommender([0.0] * (k + 1), precision[np.tril_indices(k + 1)].tolist())
