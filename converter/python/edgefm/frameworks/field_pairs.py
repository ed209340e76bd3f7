"""Lowers FwFM and FmFM, which transform the vectors of each pair of fields, to an FFM or an FM."""

from __future__ import annotations

import itertools

import numpy as np

from edgefm._native import Error
from edgefm.description import Array, Description, Field


def lower_field_pairs(description: Description, transforms: Array) -> None:
    """The fields f < g add (v_f M) . v_g, where M is the pair's element of `transforms`.

    The pairs are in row-major order. M is a k x k matrix, or a vector of k or 1 multipliers.
    """
    fields = description.fields
    vectors = [np.asarray(field.factors, dtype=np.float64) for field in fields]
    if len({table.shape[1] for table in vectors}) != 1:
        raise Error(f"the fields of the {description.source} differ in their embedding_dim")
    parts = [np.zeros((len(table), len(fields), table.shape[1]), np.float32) for table in vectors]
    pairs = itertools.combinations(range(len(fields)), 2)
    for (first, second), transform in zip(pairs, transforms, strict=True):
        left = vectors[first] @ transform if transform.ndim == 2 else vectors[first] * transform
        right = vectors[second]
        # A row has one quantization scale, so both parts get the same magnitude.
        left_size, right_size = np.abs(left).mean(), np.abs(right).mean()
        if left_size > 0 and right_size > 0:
            balance = np.sqrt(right_size / left_size)
            parts[first][:, second], parts[second][:, first] = left * balance, right / balance
    for field, table in zip(fields, parts, strict=True):
        field.factors = table.reshape(len(table), -1)
    description.ffm_fields = len(fields)


def lower_field_pairs_to_fm(
    description: Description, fields: list[Field], transforms: list[Array]
) -> None:
    """As lower_field_pairs with k x k matrices, for one FM group of a model that may have an MLP.

    The transforms are the off-diagonal blocks of a symmetric matrix. With s I on its diagonal, for
    a sufficient s, it is L L'. The vectors v_f L_f, where L_f is field f's block of rows, then have
    the pairs' scores as their dot products, and the MLP recovers v_f because L_f L_f' = s I.
    """
    k = len(transforms[0])
    blocks = np.zeros((len(fields), k, len(fields), k))
    pairs = itertools.combinations(range(len(fields)), 2)
    for (first, second), transform in zip(pairs, transforms, strict=True):
        blocks[first, :, second], blocks[second, :, first] = transform, transform.T
    eigenvalues, eigenvectors = np.linalg.eigh(blocks.reshape(len(fields) * k, -1))
    shift = -eigenvalues[0] if eigenvalues[0] < 0 else 1.0
    is_used = eigenvalues + shift > 1e-9 * shift
    roots = eigenvectors[:, is_used] * np.sqrt(eigenvalues[is_used] + shift)
    maps = dict(zip((field.name for field in fields), np.split(roots, len(fields)), strict=True))

    if description.layers:
        by_name = {field.name: field for field in description.fields}
        inputs = [by_name[name] for name in description.mlp_inputs]
        widths = [
            field.size if field.factors is None else field.factors.shape[1] for field in inputs
        ]
        layer = description.layers[0]
        columns = np.split(layer.weights, np.cumsum(widths)[:-1], axis=1)
        layer.weights = np.hstack(
            [
                block @ maps[name] / shift if name in maps else block
                for name, block in zip(description.mlp_inputs, columns, strict=True)
            ]
        )
    for field in fields:
        if field.kind == "list" and field.pooling == "max":
            raise Error(f"cannot convert the max pooling of {field.name!r} before weighted pairs")
        field.factors = (np.asarray(field.factors) @ maps[field.name]).astype(np.float32)
