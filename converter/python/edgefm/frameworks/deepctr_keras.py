"""DeepCTR's Keras DeepFM, WDL, FNN, FwFM and DeepFEFM.

The model keeps no feature columns, so this traverses its graph from the output back to the inputs.
"""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np

from edgefm._native import Error
from edgefm.classes import derives_from, get_class_name
from edgefm.description import Activation, Array, Description, Field, LiveModel
from edgefm.frameworks.field_pairs import lower_field_pairs_to_fm
from edgefm.frameworks.narrowing import round_table_ids
from edgefm.mlp import BatchNorm, MlpBuilder

KERAS_PACKAGES = ("keras", "tf_keras", "tensorflow")

_ACTIVATIONS: dict[str, Activation] = {
    "relu": "relu",
    "sigmoid": "sigmoid",
    "tanh": "tanh",
    "softmax": "softmax",
    "linear": "identity",
}


def read_model(model: Any) -> LiveModel:
    import tensorflow as tf

    outputs = getattr(model, "outputs", None) or []
    if len(outputs) != 1 or not _is_layer(_get_producer(outputs[0])[0], "PredictionLayer"):
        raise Error(f"cannot convert the Keras model {model.name!r}: it is not DeepCTR's")
    head, (logit,) = _get_producer(outputs[0])
    if head.task == "multiclass":
        raise Error("cannot convert the task 'multiclass'; only 'binary' and 'regression'")

    graph = _Graph()
    graph.add_term(logit)
    description = graph.description
    description.bias += head.global_bias.numpy().item() if head.use_bias else 0.0
    description.set_output(sigmoid=head.task == "binary")
    inputs = {_input_name(tensor): tensor for tensor in model.inputs}
    description.fields = [graph.fields[name] for name in inputs if name in graph.fields]
    for fields, transforms in graph.transformed_groups:
        lower_field_pairs_to_fm(description, fields, transforms)
    description.source = f"DeepCTR {graph.get_architecture_name()}"

    # Traced for any batch size, as Keras's predict does: DeepCTR's constant terms fail eagerly.
    signature = [tf.TensorSpec(tensor.shape, tensor.dtype) for tensor in inputs.values()]
    forward = tf.function(lambda *x: model(list(x), training=False), signature, autograph=False)

    def predict(columns: Mapping[str, Array]) -> Array:
        # On the CPU, because a GPU may multiply in TensorFloat-32.
        with tf.device("/CPU:0"):
            tensors = []
            for name, spec in inputs.items():
                column = columns[name].reshape(-1, *spec.shape[1:])
                dtype = str if spec.dtype == tf.string else spec.dtype.as_numpy_dtype
                tensors.append(tf.constant(column.astype(dtype)))
            return np.asarray(forward(*tensors))

    return LiveModel(description, predict)


class _Graph:
    def __init__(self) -> None:
        self.description = Description("DeepCTR", [])
        self.fields: dict[str, Field] = {}
        self._tables: dict[tuple[int, str], Array] = {}
        self._group_count = 0
        self._pair_layer_name = ""
        # The fields of each FwFM or FEFM layer, and the k x k matrix of each pair of them.
        self.transformed_groups: list[tuple[list[Field], list[Array]]] = []

    def get_architecture_name(self) -> str:
        if self._group_count:
            return ("Deep" if self.description.layers else "") + self._pair_layer_name
        if not self.description.layers:
            return "LR"
        return "WDL" if any(field.linear is not None for field in self.fields.values()) else "DNN"

    def add_term(self, tensor: Any) -> None:
        """Reads one summand of the logit."""
        if not hasattr(tensor, "_keras_history"):
            return  # DeepCTR's constant zero, for a sum without terms
        layer, inputs = _get_producer(tensor)
        if _is_layer(layer, "_Add", "Add", "NoMask"):
            for term in inputs:
                self.add_term(term)
        elif _is_layer(layer, "Linear"):
            self._add_linear(layer, inputs)
        elif _is_layer(layer, "FM", "FwFMLayer"):
            self._add_pairs(layer, inputs)
        elif _is_lambda(layer, "deepctr.models.deepfefm"):  # the sum of FEFM's pairs
            self._add_pairs(*_get_producer(inputs[0]))
        elif _is_layer(layer, "Dense") and not self.description.layers:
            self._add_mlp(layer, inputs[0])
        elif not _is_lambda(layer, "deepctr.feature_column"):  # zero, for no linear columns
            _raise_unsupported_layer(layer)

    def _add_pairs(self, layer: Any, inputs: list[Any]) -> None:
        if _is_layer(layer, "NoMask", "Concat") and len(inputs) == 1:
            return self._add_pairs(*_get_producer(inputs[0]))
        fields = self._collect_fields(inputs)
        pairs = itertools.combinations(range(len(fields)), 2)
        if _is_layer(layer, "FwFMLayer"):
            strengths, identity = layer.field_strengths.numpy(), np.eye(inputs[0].shape[-1])
            self.transformed_groups.append((fields, [strengths[pair] * identity for pair in pairs]))
        elif _is_layer(layer, "FEFMLayer"):
            matrices = [layer.field_embeddings[f"{f}-{g}"].numpy() for f, g in pairs]
            self.transformed_groups.append((fields, [matrix + matrix.T for matrix in matrices]))
        elif not _is_layer(layer, "FM"):
            _raise_unsupported_layer(layer)
        for field in fields:
            field.fm_group = self._group_count
        self._group_count += 1
        self._pair_layer_name = type(layer).__name__.removesuffix("Layer")

    def _add_linear(self, layer: Any, inputs: list[Any]) -> None:
        start = 0
        for field in self._collect_fields(inputs, linear=True):
            if field.kind == "dense":
                field.linear = layer.kernel.numpy()[start : start + field.size]
                start += field.size
        self.description.bias += layer.bias.numpy().item() if layer.use_bias else 0.0

    def _add_mlp(self, head: Any, tensor: Any) -> None:
        dnn, inputs = _get_producer(tensor)
        if not _is_layer(dnn, "DNN"):
            _raise_unsupported_layer(dnn)
        mlp = MlpBuilder()
        for index, kernel in enumerate(dnn.kernels):
            mlp.add_affine(kernel.numpy().T, dnn.bias[index].numpy())
            if dnn.use_bn:
                mlp.add_batch_norm(_read_batch_norm(dnn.bn_layers[index]))
            _add_activation(mlp, dnn.activation_layers[index])
        mlp.add_affine(head.kernel.numpy().T, _to_optional_array(head.bias))
        self.description.layers = mlp.build_layers()
        self.description.mlp_inputs = [field.name for field in self._collect_fields(inputs)]

    def _collect_fields(self, tensors: list[Any], *, linear: bool = False) -> list[Field]:
        """Returns the fields whose concatenated vectors form `tensors`."""
        fields = []
        for tensor in tensors:
            layer, inputs = _get_producer(tensor)
            if _is_layer(layer, "Concat", "Concatenate", "NoMask", "Flatten"):
                fields += self._collect_fields(inputs, linear=linear)
            elif _is_layer(layer, "InputLayer"):
                dense = Field(layer.name, "dense", tensor.shape[-1])
                fields.append(self.fields.setdefault(layer.name, dense))
            elif _is_layer(layer, "Embedding"):
                fields.append(self._read_embedding(layer, inputs[0], linear=linear))
            elif _is_layer(layer, "SequencePoolingLayer"):
                fields.append(self._read_pooling(layer, inputs, linear=linear))
            elif _is_layer(layer, "FEFMLayer"):
                raise Error(
                    "cannot convert a DeepFEFM whose MLP reads the pairs' scores; train it with "
                    "use_fefm_embed_in_dnn=False"
                )
            elif _is_layer(layer, "Lambda") and _is_layer(
                _get_producer(inputs[0])[0], "InputLayer"
            ):
                raise Error(
                    f"cannot convert the transform_fn of {_input_name(inputs[0])!r}. Apply it "
                    "before the model; a linear one can then be stored as an edgefm.Scale"
                )
            else:
                _raise_unsupported_layer(layer)
        return fields

    def _read_embedding(self, embedding: Any, ids: Any, *, linear: bool) -> Field:
        key = id(embedding), ids.dtype.name if ids.dtype.is_floating else ""
        if key not in self._tables:
            table = embedding.embeddings.numpy()
            self._tables[key] = round_table_ids(table, key[1]) if key[1] else table
        table = self._tables[key]
        if ids.dtype.is_integer and len(table) - 1 > ids.dtype.max:
            raise Error(
                f"cannot convert {_input_name(ids)!r}: its {len(table)} ids overflow its dtype, "
                f"{ids.dtype.name}"
            )
        source, inputs = _get_producer(ids)
        hashed = _is_layer(source, "Hash")
        name = _input_name(inputs[0] if hashed else ids)
        if name not in self.fields:
            self.fields[name] = Field(name, "category", len(table))
            if hashed:
                _set_hash(self.fields[name], source, inputs[0].dtype)
        if linear:
            self.fields[name].linear = table
        else:
            self.fields[name].factors = table
        return self.fields[name]

    def _read_pooling(self, pooling: Any, inputs: list[Any], *, linear: bool) -> Field:
        layer, sources = _get_producer(inputs[0])
        weight_column, softmax = "", False
        if _is_layer(layer, "WeightedSequenceLayer"):
            weight_column, softmax = _input_name(sources[-1]), layer.weight_normalization
            layer, sources = _get_producer(sources[0])
        if not _is_layer(layer, "Embedding"):
            _raise_unsupported_layer(layer)
        field = self._read_embedding(layer, sources[0], linear=linear)
        field.kind = "list"
        field.softmax_values = softmax
        field.encoder.weight_column = weight_column
        field.encoder.max_length = sources[0].shape[1]
        if pooling.supports_masking:
            field.padding_id = 0
        else:
            field.encoder.length_column = _input_name(inputs[1])
        if linear:
            field.linear_pooling = pooling.mode
        else:
            field.pooling = pooling.mode
        return field


def _set_hash(field: Field, layer: Any, dtype: Any) -> None:
    import tensorflow as tf

    if dtype not in (tf.string, tf.int32, tf.int64):
        raise Error(f"cannot convert {field.name!r}, which hashes {dtype.name} values")
    encoder = field.encoder
    encoder.wraps_to_int32 = dtype == tf.int32  # Keras casts wider integers before it hashes
    if layer.vocabulary_path:
        keys, ids = (part.numpy().tolist() for part in layer.hash_table.export())
        vocabulary = {key.decode(): id_ for key, id_ in zip(keys, ids, strict=True)}
        if layer.mask_zero:
            vocabulary.setdefault("0", layer.default_value)  # padding is not an unknown value
        encoder.kind, encoder.strings = "strings", sorted(vocabulary.items())
        encoder.on_unknown, field.unknown_id = "default", layer.default_value
    else:
        encoder.kind = "hash"
        encoder.hash_masks_zero, encoder.hash_takes_integers = layer.mask_zero, dtype.is_integer
    if dtype == tf.string:
        # TensorFlow hashes an empty string like any other value.
        encoder.on_missing = "default"
        encoder.missing_id = int(layer.call(tf.constant([""]))[0])


def _add_activation(mlp: MlpBuilder, layer: Any) -> None:
    name = get_class_name(layer)
    if _is_layer(layer, "Activation"):
        name = layer.activation.__name__
    if name in _ACTIVATIONS:
        mlp.add_activation(_ACTIVATIONS[name])
    elif _is_layer(layer, "Dice"):
        mlp.add_activation("dice", layer.alphas.numpy(), _read_batch_norm(layer.bn))
    elif _is_layer(layer, "PReLU", "LeakyReLU"):
        mlp.add_activation("leaky", np.asarray(layer.alpha))
    elif name == "leaky_relu":
        mlp.add_activation("leaky", -float(layer.activation(-1.0)))
    elif _is_layer(layer, "ReLU") and layer.max_value is None and layer.threshold == 0:
        mlp.add_activation("relu")
    else:
        raise Error(
            f"cannot convert the activation {name}. edgefm has {', '.join(_ACTIVATIONS)}, "
            "leaky_relu, PReLU and dice"
        )


def _read_batch_norm(layer: Any) -> BatchNorm:
    mean, variance = layer.moving_mean.numpy(), layer.moving_variance.numpy()
    gamma, beta = _to_optional_array(layer.gamma), _to_optional_array(layer.beta)
    return BatchNorm.from_statistics(mean, variance, layer.epsilon, gamma, beta)


def _to_optional_array(variable: Any) -> Array | None:
    return None if variable is None else np.asarray(variable)


def _get_producer(tensor: Any) -> tuple[Any, list[Any]]:
    """Returns the layer that produced `tensor`, and that layer's input tensors."""
    import tensorflow as tf

    layer, node, _ = tensor._keras_history
    return layer, tf.nest.flatten(layer.get_input_at(node))


def _input_name(tensor: Any) -> str:
    layer = _get_producer(tensor)[0]
    if not _is_layer(layer, "InputLayer"):
        _raise_unsupported_layer(layer)
    return str(layer.name)


def _is_layer(layer: Any, *names: str) -> bool:
    return any(derives_from(layer, package, *names) for package in ("deepctr", *KERAS_PACKAGES))


def _is_lambda(layer: Any, module: str) -> bool:
    return _is_layer(layer, "Lambda") and layer.function.__module__ == module


def _raise_unsupported_layer(layer: Any) -> NoReturn:
    raise Error(
        f"cannot convert the layer {layer.name!r} ({get_class_name(layer)}); edgefm reads "
        "DeepCTR's DeepFM, WDL, FNN, FwFM and DeepFEFM"
    )
