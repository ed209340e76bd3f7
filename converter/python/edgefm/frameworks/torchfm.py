"""torchfm's models, which keep all fields in one table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from edgefm._native import Error
from edgefm.classes import derives_from
from edgefm.description import Description, Field, LiveModel
from edgefm.frameworks import pytorch

CLASSES = {
    "FactorizationMachineModel": "FM",
    "FieldAwareFactorizationMachineModel": "FFM",
    "DeepFactorizationMachineModel": "DeepFM",
    "WideAndDeepModel": "Wide & Deep",
    "FactorizationSupportedNeuralNetworkModel": "FNN",
    "LogisticRegressionModel": "LR",
}


def read_model(model: Any, field_names: Sequence[str] | None) -> LiveModel:
    import torch

    kind = next(kind for name, kind in CLASSES.items() if derives_from(model, "torchfm", name))
    linear = None if kind == "FNN" else pytorch.to_array(model.linear.fc.weight)
    tables = [pytorch.to_array(embedding.weight) for embedding in _list_embeddings(model, kind)]
    offsets = (model.embedding if linear is None else model.linear).offsets
    bounds = [*offsets.tolist(), len(tables[0] if linear is None else linear)]
    field_count = len(bounds) - 1
    names = (
        [f"field{index}" for index in range(field_count)] if field_names is None else [*field_names]
    )
    if len(names) != field_count:
        raise Error(f"field_names has {len(names)} names, but the model has {field_count} fields")

    description = Description(f"torchfm {kind}", [])
    description.bias = 0.0 if linear is None else model.linear.bias.item()
    for index, name in enumerate(names):
        rows = slice(bounds[index], bounds[index + 1])
        parts = [table[rows] for table in tables]
        field = Field(name, "category", rows.stop - rows.start)
        field.linear = None if linear is None else linear[rows]
        if kind == "FFM":
            # Never read, and its random initial values would increase the quantization error.
            parts[index] = np.zeros_like(parts[index])
            field.factors = np.hstack(parts)
        elif parts:
            field.factors = parts[0]
            field.fm_group = 0 if kind in ("FM", "DeepFM") else None
        description.fields.append(field)

    if kind == "FFM":
        description.ffm_fields = field_count
    if kind in ("DeepFM", "Wide & Deep", "FNN"):
        description.mlp_inputs = names
        description.layers = pytorch.read_mlp(model.mlp.mlp)

    def forward(inputs: dict[str, Any]) -> Any:
        return model(torch.column_stack([inputs[name] for name in names]))

    return LiveModel(description, pytorch.make_predictor(model, forward))


def _list_embeddings(model: Any, kind: str) -> list[Any]:
    if kind == "FFM":
        return list(model.ffm.embeddings)
    return [] if kind == "LR" else [model.embedding.embedding]
