"""torch-rechub's DeepFM and WideDeep."""

from __future__ import annotations

from typing import Any

import numpy as np

from edgefm._native import Error
from edgefm.classes import derives_from
from edgefm.description import Array, Description, Field, LiveModel
from edgefm.frameworks import pytorch


def read_model(model: Any) -> LiveModel:
    tables = pytorch.read_embedding_tables(model.embedding.embed_dict)
    has_pairs = derives_from(model, "torch_rechub", "DeepFM")
    linear_features = model.fm_features if has_pairs else model.wide_features
    features = [*linear_features, *model.deep_features]
    fields = {feature.name: _read_field(feature, tables) for feature in features}

    # The linear term is a learned dot product with the vectors, and so one weight for each id.
    directions = pytorch.to_array(model.linear.fc.weight).astype(np.float64).T
    for name in _order_inputs(linear_features, fields):
        field = fields[name]
        if has_pairs and field.factors is None:
            raise Error(f"the dense feature {name!r} cannot be among fm_features")
        width = field.size if field.factors is None else field.factors.shape[1]
        direction, directions = directions[:width], directions[width:]
        field.linear = direction if field.factors is None else field.factors @ direction
        field.fm_group = 0 if has_pairs else None

    kind = "DeepFM" if has_pairs else "WideDeep"
    description = Description(f"torch-rechub {kind}", list(fields.values()))
    description.bias = model.linear.fc.bias.item()
    description.mlp_inputs = _order_inputs(model.deep_features, fields)
    for field in fields.values():
        if not has_pairs and field.name not in description.mlp_inputs:
            field.factors = None
    description.layers = pytorch.read_mlp(model.mlp.mlp)
    return LiveModel(description, pytorch.make_predictor(model, model))


def _order_inputs(features: list[Any], fields: dict[str, Field]) -> list[str]:
    """The embedding layer puts dense values after the vectors."""
    names = [feature.name for feature in features]
    return sorted(names, key=lambda name: fields[name].kind == "dense")


def _read_field(feature: Any, tables: dict[str, Array]) -> Field:
    if derives_from(feature, "torch_rechub", "DenseFeature"):
        return Field(feature.name, "dense", feature.embed_dim)
    table = tables[feature.shared_with or feature.name]
    field = Field(feature.name, "category", len(table), factors=table)
    if derives_from(feature, "torch_rechub", "SequenceFeature"):
        if feature.pooling not in ("sum", "mean"):
            raise Error(f"cannot convert the {feature.pooling!r} pooling of {feature.name!r}")
        field.kind = "list"
        field.pooling = field.linear_pooling = feature.pooling
        field.padding_id = feature.padding_idx
    return field
