"""Random weights and rows, and the comparison that every framework's tests make."""

import itertools

import numpy as np

import edgefm
from edgefm.description import Description, Field, LiveModel

ROW_COUNT = 300


def randomize(model, seed=0):
    """Gives a PyTorch model weights and batch-norm statistics that all affect its score."""
    import torch

    torch.manual_seed(seed)
    with torch.no_grad():
        for name, tensor in model.state_dict().items():
            if name.endswith("running_var"):
                tensor.uniform_(0.5, 2)
            elif tensor.is_floating_point():
                tensor.normal_(0, 0.3)
    return model


def generate_padded_lists(random, size, width, min_length=0):
    """Lists of ids from 1 up, padded with 0, and their lengths."""
    lengths = random.integers(min_length, width + 1, ROW_COUNT)
    ids = random.integers(1, size, (ROW_COUNT, width))
    return np.where(np.arange(width) < lengths[:, None], ids, 0), lengths


def assert_converts(model, path, rows, expected, **options):
    """Checks parity within 1e-5 in f32 and the default budget in int8. Returns the f32 model."""
    expected = np.ravel(expected)
    assert np.std(expected) > 0.01, "the expected predictions are nearly constant"
    edgefm.convert(model, path, "int8", **options)
    quantized = edgefm.Model(path)
    spread = 1 if quantized.info.link == "logistic" else np.ptp(expected)
    drift = np.abs(quantized.predict(rows) - expected) / spread
    assert 0 < drift.mean() < 0.003
    assert drift.max() < 0.05

    edgefm.convert(model, path, "f32", rows=rows, **options)
    exact = edgefm.Model(path)
    np.testing.assert_allclose(exact.predict(rows), expected, atol=1e-5, rtol=0)
    return exact


def make_fields_model(**kinds):
    """An FM over `name=(kind, size)` fields, whose `predict` is implemented in NumPy."""
    random = np.random.default_rng(3)
    fields = [
        Field(name, kind, size, random.normal(size=(size, 4)), random.normal(size=(size, 1)), 0)
        for name, (kind, size) in kinds.items()
    ]

    for field in fields:
        if field.kind == "dense" and field.size > 1:
            field.factors = np.zeros_like(field.factors)  # its columns would interact

    def predict(columns):
        rows = []
        for field in fields:
            table, column = (
                np.hstack([field.linear, field.factors]),
                np.asarray(columns[field.name]),
            )
            dense = field.kind == "dense"
            rows.append(
                column.reshape(len(column), -1) @ table if dense else table[column.astype(int)]
            )
        pairs = sum((a[:, 1:] * b[:, 1:]).sum(axis=1) for a, b in itertools.combinations(rows, 2))
        return sum(row[:, 0] for row in rows) + pairs

    return LiveModel(Description("test", fields, task="regression", link="identity"), predict)
