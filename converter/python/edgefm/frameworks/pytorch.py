"""Tensor, MLP and prediction utilities for the four PyTorch frameworks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from edgefm._native import Error
from edgefm.classes import derives_from, get_class_name
from edgefm.description import Activation, Array, Layer
from edgefm.mlp import BatchNorm, MlpBuilder

_PARAMETERLESS_ACTIVATIONS: dict[str, Activation] = {
    "ReLU": "relu",
    "Sigmoid": "sigmoid",
    "Tanh": "tanh",
    "Softmax": "softmax",
}


def unwrap_model(model: Any) -> Any:
    if derives_from(model, "torch", "DataParallel", "DistributedDataParallel"):
        return unwrap_model(model.module)
    if derives_from(model, "torch", "OptimizedModule"):
        return unwrap_model(model._orig_mod)
    return model


def to_array(tensor: Any) -> Array:
    """Returns a read-only float32 array, since it may share the model's memory."""
    values: Array = tensor.detach().cpu().float().numpy()
    values.flags.writeable = False
    return values


def read_embedding_tables(embeddings: Any) -> dict[str, Array]:
    """Returns the weights of a ModuleDict of embeddings."""
    return {name: to_array(embedding.weight) for name, embedding in embeddings.items()}


def read_mlp(modules: Iterable[Any]) -> list[Layer]:
    mlp = MlpBuilder()
    for module in modules:
        _add_step(mlp, module)
    return mlp.build_layers()


def make_predictor(
    model: Any, forward: Callable[[dict[str, Any]], Any]
) -> Callable[[Mapping[str, Array]], Array]:
    """Runs `forward` on tensors in evaluation mode, then restores each module's own mode."""
    import torch

    def predict(columns: Mapping[str, Array]) -> Array:
        device = next(model.parameters()).device
        tensors = {name: torch.tensor(column, device=device) for name, column in columns.items()}
        modes = [(module, module.training) for module in model.modules()]
        try:
            for module, _ in modes:
                module.training = False
            with torch.no_grad():
                return to_array(forward(tensors))
        finally:
            for module, training in modes:
                module.training = training

    return predict


def _add_step(mlp: MlpBuilder, module: Any) -> None:
    def is_nn(*names: str) -> bool:
        return derives_from(module, "torch", *names)

    plain = next((kind for name, kind in _PARAMETERLESS_ACTIVATIONS.items() if is_nn(name)), None)
    if plain:
        mlp.add_activation(plain)
    elif is_nn("Linear"):
        mlp.add_affine(to_array(module.weight), _to_optional_array(module.bias))
    elif is_nn("BatchNorm1d", "SyncBatchNorm"):
        mlp.add_batch_norm(_read_batch_norm(module))
    elif is_nn("PReLU"):
        mlp.add_activation("leaky", to_array(module.weight))
    elif is_nn("LeakyReLU"):
        mlp.add_activation("leaky", module.negative_slope)
    elif derives_from(module, "fuxictr", "Dice") or derives_from(module, "deepctr_torch", "Dice"):
        mlp.add_activation("dice", to_array(module.alpha), _read_batch_norm(module.bn))
    elif derives_from(module, "torch_rechub", "Dice"):
        mlp.add_activation("layer_dice", to_array(module.alpha))
    elif not (is_nn("Dropout", "Identity") or derives_from(module, "deepctr_torch", "Identity")):
        raise Error(
            f"cannot convert {get_class_name(module)} in the MLP. edgefm has affine layers, batch "
            "norm, ReLU, LeakyReLU, PReLU, sigmoid, tanh, softmax and Dice"
        )


def _read_batch_norm(module: Any) -> BatchNorm:
    if module.running_mean is None:
        raise Error("cannot convert batch norm without running statistics: it depends on the batch")
    mean, variance = to_array(module.running_mean), to_array(module.running_var)
    return BatchNorm.from_statistics(
        mean,
        variance,
        module.eps,
        _to_optional_array(module.weight),
        _to_optional_array(module.bias),
    )


def _to_optional_array(tensor: Any) -> Array | None:
    return None if tensor is None else to_array(tensor)
