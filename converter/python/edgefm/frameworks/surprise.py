"""Surprise's SVD and NMF, with the raw ids and the rating scale of their training set."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from edgefm._native import Error
from edgefm.description import Array, Description, LiveModel
from edgefm.frameworks.matrices import Matrices, describe_matrices


def read_model(model: Any, field_names: Sequence[str] | None) -> LiveModel:
    if not hasattr(model, "pu"):
        raise Error("the Surprise model has not been fitted")
    trainset = model.trainset
    users = [trainset.to_raw_uid(user) for user in trainset.all_users()]
    items = [trainset.to_raw_iid(item) for item in trainset.all_items()]
    matrices = Matrices(model.pu, model.qi, user_ids=users, item_ids=items)
    if model.biased:
        matrices.user_biases, matrices.item_biases = model.bu, model.bi
        matrices.bias = trainset.global_mean

    def predict(user_ids: Array, item_ids: Array) -> Array:
        unknown = object()
        raw_users, raw_items = [*users, unknown], [*items, unknown]
        pairs = zip(user_ids, item_ids, strict=True)
        return np.array([model.predict(raw_users[u], raw_items[i]).est for u, i in pairs])

    live = describe_matrices(f"Surprise {type(model).__name__}", matrices, field_names, predict)
    low, high = trainset.rating_scale
    live.description.clamp = float(low), float(high)
    if not model.biased:
        _set_default_prediction(live.description, model.default_prediction())
    return live


def _set_default_prediction(description: Description, prediction: float) -> None:
    """Scores `prediction` if either id is unknown. One more factor corrects for both being so."""
    root = np.sqrt(abs(prediction))
    for field, factor in zip(description.fields, (root, -np.sign(prediction) * root), strict=True):
        factors = np.pad(np.asarray(field.factors), ((0, 0), (0, 1)))
        linear = np.array(field.linear)
        factors[-1, -1], linear[-1] = factor, prediction
        field.factors, field.linear = factors, linear
