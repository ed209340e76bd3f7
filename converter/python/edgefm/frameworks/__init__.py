"""Readers of live models. A framework is imported only when one of its models is converted."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from edgefm._native import Error
from edgefm.classes import derives_from, get_class_name
from edgefm.description import LiveModel
from edgefm.frameworks import (
    deepctr_keras,
    deepctr_torch,
    fuxictr,
    implicit,
    lightfm,
    matrices,
    pytorch,
    surprise,
    torch_rechub,
    torchfm,
)


def read_live_model(
    model: Any, *, field_names: Sequence[str] | None, user_features: Any, item_features: Any
) -> LiveModel:
    """Describes `model` without changing it, or raises an Error that names the unsupported part."""
    model = pytorch.unwrap_model(model)
    if derives_from(model, "lightfm", "LightFM"):
        return lightfm.read_model(model, field_names, user_features, item_features)
    if user_features is not None or item_features is not None:
        raise Error("user_features and item_features apply only to LightFM")
    if derives_from(model, "torchfm", *torchfm.CLASSES):
        return torchfm.read_model(model, field_names)
    if isinstance(model, matrices.Matrices):
        return matrices.read_model(model, field_names)
    if derives_from(model, "implicit", "MatrixFactorizationBase"):
        return implicit.read_model(model, field_names)
    if derives_from(model, "surprise", "SVD", "NMF"):
        return surprise.read_model(model, field_names)
    if field_names is not None:
        raise Error("field_names applies only to torchfm and to models of users and items")

    if derives_from(model, "deepctr_torch", "DeepFM", "WDL"):
        return deepctr_torch.read_model(model)
    if derives_from(model, "torch_rechub", "DeepFM", "WideDeep"):
        return torch_rechub.read_model(model)
    if derives_from(model, "fuxictr", "BaseModel"):
        return fuxictr.read_model(model)
    if any(derives_from(model, package, "Model") for package in deepctr_keras.KERAS_PACKAGES):
        return deepctr_keras.read_model(model)

    if isinstance(model, Mapping):
        raise Error(
            "a state_dict records neither field order, pooling nor activations: "
            "load it into its model, and convert that"
        )
    raise Error(
        f"cannot convert {get_class_name(model)}. edgefm reads DeepFM, WDL, FNN, FwFM and DeepFEFM "
        "from DeepCTR; DeepFM and "
        "Wide & Deep from DeepCTR-Torch and torch-rechub; those, LR, FM, FFM and a plain MLP from "
        "torchfm and FuxiCTR; FuxiCTR's FwFM and FmFM; LightFM; implicit's matrix factorizations; "
        "Surprise's SVD and NMF; edgefm.Matrices; "
        "a tuple (w0, w, V); and the path of a libFM, libffm, xLearn or .efm file"
    )
