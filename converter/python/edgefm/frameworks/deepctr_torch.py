"""DeepCTR-Torch's DeepFM and WDL."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from edgefm._native import Error
from edgefm.classes import derives_from
from edgefm.description import Array, Description, Field, LiveModel
from edgefm.frameworks import pytorch
from edgefm.frameworks.narrowing import round_table_ids


def read_model(model: Any) -> LiveModel:
    import torch

    if model.out.task == "multiclass":
        raise Error("cannot convert the task 'multiclass'; only 'binary' and 'regression'")
    linear = model.linear_model
    linear_ids = linear.sparse_feature_columns + linear.varlen_sparse_feature_columns
    deep = {
        kind: [column for column in model.dnn_feature_columns if _get_column_kind(column) == kind]
        for kind in ("SparseFeat", "VarLenSparseFeat", "DenseFeat")
    }
    columns = linear_ids + linear.dense_feature_columns + list(model.dnn_feature_columns)
    fields = {column.name: _read_field(column) for column in columns}

    weights = _read_tables(linear.embedding_dict)
    for column in linear_ids:
        fields[column.name].linear = weights[column.embedding_name]
        fields[column.name].linear_pooling = getattr(column, "combiner", "sum")
    start = 0
    for column in linear.dense_feature_columns:
        fields[column.name].linear = pytorch.to_array(
            linear.weight[start : start + column.dimension]
        )
        start += column.dimension

    vectors = _read_tables(model.embedding_dict)
    is_deepfm = derives_from(model, "deepctr_torch", "DeepFM")
    has_pairs = is_deepfm and model.use_fm
    if has_pairs or model.use_dnn:
        for column in deep["SparseFeat"] + deep["VarLenSparseFeat"]:
            fields[column.name].factors = vectors[column.embedding_name]
            fields[column.name].pooling = getattr(column, "combiner", "sum")
            fields[column.name].fm_group = 0 if has_pairs else None
    for field in fields.values():
        # Columns that share a table may state different sizes; the table's size takes precedence.
        table = field.linear if field.factors is None else field.factors
        field.size = field.size if table is None else len(table)

    # In the order of the module's input matrix, so that Model.predict takes that matrix too.
    ordered = [fields[name] for name in model.feature_index if name in fields]
    description = Description(f"DeepCTR-Torch {'DeepFM' if is_deepfm else 'WDL'}", ordered)
    description.bias = model.out.bias.item() if model.out.use_bias else 0.0
    description.set_output(sigmoid=model.out.task == "binary")
    if model.use_dnn:
        description.mlp_inputs = [column.name for group in deep.values() for column in group]
        description.layers = pytorch.read_mlp(_iterate_mlp_modules(model))

    def forward(inputs: dict[str, Any]) -> Any:
        return model(torch.column_stack([inputs[name].float() for name in model.feature_index]))

    return LiveModel(description, pytorch.make_predictor(model, forward))


def _read_tables(embeddings: Any) -> dict[str, Array]:
    """The module takes one float32 matrix, which rounds ids above 2^24."""
    tables = pytorch.read_embedding_tables(embeddings)
    return {name: round_table_ids(table, "float32") for name, table in tables.items()}


def _get_column_kind(column: Any) -> str:
    kinds = ("SparseFeat", "VarLenSparseFeat", "DenseFeat")
    return next(kind for kind in kinds if derives_from(column, "deepctr_torch", kind))


def _read_field(column: Any) -> Field:
    if _get_column_kind(column) == "DenseFeat":
        return Field(column.name, "dense", column.dimension)
    if _get_column_kind(column) == "SparseFeat":
        return Field(column.name, "category", column.vocabulary_size)
    field = Field(column.name, "list", column.vocabulary_size)
    field.encoder.max_length = column.maxlen
    field.encoder.length_column = column.length_name or ""
    field.padding_id = None if column.length_name else 0
    return field


def _iterate_mlp_modules(model: Any) -> Iterator[Any]:
    for index, affine in enumerate(model.dnn.linears):
        yield affine
        if model.dnn.use_bn:
            yield model.dnn.bn[index]
        yield model.dnn.activation_layers[index]
    yield model.dnn_linear
