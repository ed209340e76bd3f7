"""FuxiCTR's models.

Users copy these classes from FuxiCTR's model zoo into their own code, so they are identified by
their parameters, not by their names.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from edgefm._native import Error
from edgefm.classes import derives_from, get_class_name
from edgefm.description import Array, Description, Field, LiveModel
from edgefm.frameworks import pytorch
from edgefm.frameworks.field_pairs import lower_field_pairs

_ARCHITECTURES = {
    frozenset({"lr_layer"}): "LR",
    frozenset({"embedding_layer", "fm"}): "FM",
    frozenset({"embedding_layer", "fm", "mlp"}): "DeepFM",
    frozenset({"embedding_layer", "mlp"}): "DNN",
    frozenset({"embedding_layer", "lr_layer", "dnn"}): "WideDeep",
    frozenset({"embedding_layers", "lr_layer"}): "FFM",
    frozenset({"embedding_layer", "lr_layer"}): "FFMv2",
    frozenset({"embedding_layer", "lr_layer", "interaction_weight"}): "FmFM",
    frozenset(
        {"embedding_layer", "interaction_weight", "inner_product_layer", "linear_weight_layer"}
    ): "FwFM",
}


def read_model(model: Any) -> LiveModel:
    parts = frozenset(name.partition(".")[0] for name, _ in model.named_parameters())
    kind = _ARCHITECTURES.get(parts)
    if kind is None:
        raise Error(
            f"cannot convert {get_class_name(model)}, whose parts are {', '.join(sorted(parts))}. "
            f"edgefm reads FuxiCTR's {', '.join(_ARCHITECTURES.values())}"
        )
    embeddings = model.embedding_layers if kind == "FFM" else []
    vectors = [_Tables(each) for each in embeddings]
    if "embedding_layer" in parts:
        vectors = [_Tables(model.embedding_layer)]
    weights, bias = _read_linear_term(model, kind)
    specs = {n: spec for n, spec in model.feature_map.features.items() if spec["type"] != "meta"}

    description = Description(f"FuxiCTR {kind}", [], 0.0 if bias is None else bias.item())
    description.set_output(sigmoid=derives_from(model.output_activation, "torch", "Sigmoid"))
    for index, (name, spec) in enumerate(specs.items()):
        field = _read_field(name, spec, vectors + weights)
        field.linear = weights[0][name] if weights else None
        if kind in ("FFM", "FFMv2"):
            # FuxiCTR stores no vector for a field's interaction with itself.
            slots = np.hstack([tables[name] for tables in vectors])
            slots = np.insert(slots.reshape(field.size, len(specs) - 1, -1), index, 0, axis=1)
            field.factors = slots.reshape(field.size, -1)
            description.ffm_fields = len(specs)
        elif vectors:
            field.factors = vectors[0][name]
            field.fm_group = 0 if "fm" in parts else None
        description.fields.append(field)

    if kind == "FwFM":
        _lower_fwfm(model, description)
    elif kind == "FmFM":
        lower_field_pairs(description, pytorch.to_array(model.interaction_weight))
    elif parts & {"mlp", "dnn"}:
        modules = (model.dnn if kind == "WideDeep" else model.mlp).mlp
        description.mlp_inputs = list(specs)
        description.layers = pytorch.read_mlp(
            module for module in modules if module is not model.output_activation
        )
    return LiveModel(
        description, pytorch.make_predictor(model, lambda inputs: model(inputs)["y_pred"])
    )


def _read_linear_term(model: Any, kind: str) -> tuple[list[_Tables], Any]:
    """Returns the linear term's tables, if it has any, and the bias tensor or None."""
    if kind == "DNN":
        return [], None
    if kind == "FwFM":
        layer = model.linear_weight_layer
        tables = [] if derives_from(layer, "torch", "Linear") else [_Tables(layer)]
        return tables, model.interaction_weight.bias
    regression = model.fm.lr_layer if kind in ("FM", "DeepFM") else model.lr_layer
    return [_Tables(regression.embedding_layer)], regression.bias


def _lower_fwfm(model: Any, description: Description) -> None:
    fields = description.fields
    for index, field in enumerate(fields):
        factors = np.asarray(field.factors, dtype=np.float64)
        if model._linear_type == "FiLV":
            directions = pytorch.to_array(model.linear_weight_layer.weight)
            field.linear = factors @ directions.reshape(len(fields), -1, 1)[index]
            field.linear_pooling = field.pooling
        elif model._linear_type == "FeLV":
            if field.kind != "category":
                raise Error(
                    f"cannot convert the linear_type 'FeLV', which is quadratic in {field.name!r}"
                )
            field.linear = (factors * np.asarray(field.linear)).sum(axis=1, keepdims=True)
    lower_field_pairs(description, pytorch.to_array(model.interaction_weight.weight).T)


class _Tables:
    """The tables of a FeatureEmbedding, by feature. Shared ones stay one object."""

    def __init__(self, embedding: Any) -> None:
        self.encoders = embedding.embedding_layer.feature_encoders
        self._layers = embedding.embedding_layer.embedding_layers
        self._tables = {layer: _read_table(layer) for layer in set(self._layers.values())}

    def __getitem__(self, name: str) -> Array:
        return self._tables[self._layers[name]]


def _read_table(layer: Any) -> Array:
    import torch

    if derives_from(layer, "torch", "Linear"):
        return pytorch.to_array(layer.weight).T
    if derives_from(layer, "torch", "Embedding"):
        return pytorch.to_array(layer.weight)
    if derives_from(layer, "fuxictr", "PretrainedEmbedding"):
        # However it projects and combines its tables, its output depends on the id alone.
        weight = layer.pretrain_embedding.weight
        with torch.no_grad():
            return pytorch.to_array(layer(torch.arange(len(weight), device=weight.device)))
    raise Error(f"cannot convert a feature whose embedding is {get_class_name(layer)}")


def _read_field(name: str, spec: dict[str, Any], embeddings: list[_Tables]) -> Field:
    """Returns a field without tables. The first of `embeddings` determines its pooling."""
    first = embeddings[0]
    field = Field(name, "category", len(first[name]), unknown_id=spec.get("oov_idx"))
    encoder = first.encoders[name] if name in first.encoders else None
    is_mean = derives_from(encoder, "fuxictr", "MaskedAveragePooling")
    is_pooled = is_mean or derives_from(encoder, "fuxictr", "MaskedSumPooling")
    if is_pooled != (spec["type"] == "sequence") or (encoder is not None and not is_pooled):
        raise Error(f"cannot convert the feature_encoder {get_class_name(encoder)} of {name!r}")
    if spec["type"] == "numeric":
        field.kind = "dense"
    if not is_pooled:
        return field

    field.kind = "list"
    field.encoder.max_length = spec["max_len"]
    # The feature map omits `padding`, unless the user's feature_specs added it.
    field.assumes_truncation = "padding" not in spec
    field.encoder.keep_last = spec.get("padding", "post") == "pre"
    # FuxiCTR masks nothing: it relies on the padding's rows being zero.
    padding = spec.get("padding_idx") or 0
    if any(tables[name][padding].any() for tables in embeddings):
        field.encoder.fill_id = padding
    else:
        field.padding_id = padding
    if is_mean:
        field.pooling = "mean"
        vectors = [
            tables[name]
            for tables in embeddings
            if derives_from(tables.encoders[name], "fuxictr", "MaskedAveragePooling")
        ]
        counted = np.any([table.sum(axis=1) != 0 for table in vectors], axis=0)
        field.uncounted_ids = [
            i for i in np.flatnonzero(~counted).tolist() if i != field.padding_id
        ]
    return field
