"""A matrix factorization, as an FM whose two fields are the user and the item."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from edgefm._native import Error
from edgefm.description import Array, Description, Field, LiveModel
from edgefm.encoders import Vocabulary


@dataclass
class Matrices:
    """A model that scores `bias + user's bias + item's bias + user's vector . item's vector`.

    user_vectors, item_vectors: a row for each user and for each item, of one width.
    user_ids, item_ids: the raw id of each row. By default a row's id is its index.

    An unknown user or item has a vector and a bias of zero.
    """

    user_vectors: ArrayLike
    item_vectors: ArrayLike
    user_biases: ArrayLike | None = None
    item_biases: ArrayLike | None = None
    bias: float = 0.0
    user_ids: Sequence[Any] | Array | None = None
    item_ids: Sequence[Any] | Array | None = None


def get_field_names(field_names: Sequence[str] | None) -> tuple[str, str]:
    if field_names is not None and len(field_names) != 2:
        raise Error("the model takes two field_names: the user's and the item's")
    user, item = field_names or ("user", "item")
    return user, item


def read_model(model: Matrices, field_names: Sequence[str] | None) -> LiveModel:
    def predict(users: Array, items: Array) -> Array:
        user, item = live.description.fields
        products = np.asarray(user.factors)[users] * np.asarray(item.factors)[items]
        biases = np.asarray(user.linear)[users] + np.asarray(item.linear)[items]
        return np.asarray(model.bias + biases[:, 0] + products.sum(axis=1))

    live = describe_matrices("plain", model, field_names, predict)
    return live


def describe_matrices(
    trainer: str,
    model: Matrices,
    field_names: Sequence[str] | None,
    predict_pairs: Callable[[Array, Array], Array],
) -> LiveModel:
    """`predict_pairs` takes row indices. The index after the last row is the unknown id."""
    user, item = get_field_names(field_names)
    fields = [
        _make_field(user, "user", model.user_vectors, model.user_biases),
        _make_field(item, "item", model.item_vectors, model.item_biases),
    ]
    widths = [np.shape(field.factors)[1] for field in fields]  # type: ignore[arg-type]
    if widths[0] != widths[1]:
        raise Error(f"user_vectors has {widths[0]} columns, but item_vectors has {widths[1]}")
    # The converter recognizes a model of users and items by the end of this name.
    description = Description(f"{trainer} matrix factorization", fields, float(model.bias))
    description.set_output(sigmoid=False)

    def predict(columns: Mapping[str, Array]) -> Array:
        return predict_pairs(columns[user], columns[item])

    live = LiveModel(description, predict)
    for field, name, ids in zip(
        fields, ("user_ids", "item_ids"), (model.user_ids, model.item_ids), strict=True
    ):
        if ids is None:
            continue
        if len(ids) != field.size - 1:
            raise Error(f"{name} has {len(ids)} ids, but there are {field.size - 1} vectors")
        live.encoders[field.name] = Vocabulary(list(ids))
    return live


def _make_field(name: str, side: str, vectors: ArrayLike, biases: ArrayLike | None) -> Field:
    factors = np.asarray(vectors, dtype=np.float32)
    if factors.ndim != 2 or factors.size == 0:
        raise Error(f"{side}_vectors must be a matrix with a row for each {side}: {factors.shape}")
    linear = np.zeros(len(factors)) if biases is None else np.ravel(biases)
    if len(linear) != len(factors):
        raise Error(f"{side}_biases has {len(linear)} values, but there are {len(factors)} vectors")
    field = Field(name, "category", len(factors) + 1, fm_group=0, unknown_id=len(factors))
    field.factors = np.pad(factors, ((0, 1), (0, 0)))
    field.linear = np.pad(linear.astype(np.float32), (0, 1))[:, None]
    field.has_added_row = True
    field.encoder.on_unknown = "default"
    return field
