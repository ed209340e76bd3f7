"""Builds the MLP of any framework, folding batch norm into the affine layers."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from edgefm._native import Error
from edgefm.description import Activation, Array, Layer


@dataclass
class BatchNorm:
    """At prediction time, `x * scale + shift`."""

    scale: Array
    shift: Array

    @staticmethod
    def from_statistics(
        mean: Array, variance: Array, eps: float, gamma: Array | None, beta: Array | None
    ) -> BatchNorm:
        scale = (1.0 if gamma is None else gamma) / np.sqrt(variance.astype(np.float64) + eps)
        return BatchNorm(scale, (0.0 if beta is None else beta) - mean * scale)


class MlpBuilder:
    """Collects the MLP's operations in order, and folds them in float64."""

    def __init__(self) -> None:
        self._layers: list[Layer] = []
        self._input_norms: list[BatchNorm] = []

    def add_affine(self, weights: Array, bias: Array | None) -> None:
        """`weights` is outputs x inputs."""
        weights = weights.astype(np.float64)
        bias = np.zeros(len(weights)) if bias is None else bias.astype(np.float64)
        while self._input_norms:
            norm = self._input_norms.pop()
            bias = bias + weights @ norm.shift
            weights = weights * norm.scale
        self._layers.append(Layer(weights, bias))

    def add_batch_norm(self, norm: BatchNorm) -> None:
        """Folds `norm` into the previous layer, or into the next one after an activation."""
        if layer := self._get_unactivated_layer():
            layer.weights = layer.weights * norm.scale[:, None]
            layer.bias = layer.bias * norm.scale + norm.shift
        else:
            self._input_norms.append(norm)

    def add_activation(
        self, kind: Activation, slope: ArrayLike | None = None, gate: BatchNorm | None = None
    ) -> None:
        """`slope` is one number for the layer, or one for each unit."""
        layer = self._get_unactivated_layer()
        if layer is None:
            raise Error(f"the MLP's {kind} activation does not follow an affine layer")
        layer.activation = kind
        if slope is not None:
            layer.slope = np.broadcast_to(np.ravel(slope), layer.bias.shape).tolist()
        if gate is not None:
            layer.gate_scale, layer.gate_bias = gate.scale.tolist(), gate.shift.tolist()

    def build_layers(self) -> list[Layer]:
        head = self._get_unactivated_layer()
        if head is None or len(head.bias) != 1:
            raise Error("the MLP does not end in an affine layer with one output")
        return self._layers

    def _get_unactivated_layer(self) -> Layer | None:
        if self._layers and self._layers[-1].activation == "identity":
            return self._layers[-1]
        return None
