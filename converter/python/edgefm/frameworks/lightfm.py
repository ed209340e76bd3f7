"""LightFM: an FM of two fields, each of which is an id or a list of features."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from edgefm._native import Error
from edgefm.description import Array, Description, Field, LiveModel
from edgefm.frameworks.matrices import get_field_names


def read_model(
    model: Any, field_names: Sequence[str] | None, user_features: Any, item_features: Any
) -> LiveModel:
    if model.item_embeddings is None:
        raise Error("the LightFM model has not been fitted")
    user, item = get_field_names(field_names)
    fields = [
        _read_field(user, model.user_biases, model.user_embeddings, user_features),
        _read_field(item, model.item_biases, model.item_embeddings, item_features),
    ]
    description = Description("LightFM", fields)
    description.set_output(sigmoid=False)

    def predict(columns: Mapping[str, Array]) -> Array:
        users, user_matrix = _make_arguments(fields[0], columns[user], user_features)
        items, item_matrix = _make_arguments(fields[1], columns[item], item_features)
        return np.asarray(
            model.predict(users, items, user_features=user_matrix, item_features=item_matrix)
        )

    live = LiveModel(description, predict)
    for name, argument, features, row_count in (
        (user, "user_features", user_features, len(model.user_biases)),
        (item, "item_features", item_features, len(model.item_biases)),
    ):
        if features is None:
            live.feature_arguments[name] = argument
        elif not isinstance(features, str) and features.shape[1] < row_count:
            live.ambiguities.append(
                f"{argument} has {features.shape[1]} columns, but the model has {row_count} "
                f"features of {name!r}. Pass the matrix that it was fitted with"
            )
    return live


def _read_field(name: str, biases: Array, vectors: Array, features: Any) -> Field:
    if isinstance(features, str):
        return _read_feature_list(name, biases, vectors, features)
    if features is not None:
        width = features.shape[1]
        if width > len(biases):
            raise Error(f"the {name} features have {width} columns; the model has {len(biases)}")
        biases, vectors = features @ biases[:width], features @ vectors[:width]
    return Field(name, "category", len(biases), factors=vectors, linear=biases[:, None], fm_group=0)


def _read_feature_list(name: str, biases: Array, vectors: Array, pooling: str) -> Field:
    if pooling not in ("mean", "sum"):
        raise Error(f"the {name} features must be a matrix, 'mean' or 'sum', not {pooling!r}")
    field = Field(name, "list", len(biases) + 1, fm_group=0, padding_id=len(biases))
    field.factors = np.pad(vectors, ((0, 1), (0, 0)))
    field.linear = np.pad(biases, (0, 1))[:, None]
    field.pooling = field.linear_pooling = "mean" if pooling == "mean" else "sum"
    field.has_added_row = True
    return field


def _make_arguments(field: Field, ids: Array, features: Any) -> tuple[Array, Any]:
    """Returns one side's ids and feature matrix, for LightFM's `predict`."""
    if field.kind != "list":
        return ids.astype(np.int32), features
    from scipy import sparse

    is_feature = ids != field.padding_id
    rows = np.nonzero(is_feature)[0]
    weights = 1 / is_feature.sum(axis=1)[rows] if field.pooling == "mean" else np.ones(len(rows))
    matrix = sparse.csr_matrix((weights, (rows, ids[is_feature])), (len(ids), field.size - 1))
    return np.arange(len(ids), dtype=np.int32), matrix
