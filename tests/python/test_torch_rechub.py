import numpy as np
import pytest

import edgefm
from support import ROW_COUNT, assert_converts, generate_padded_lists, randomize

torch = pytest.importorskip("torch")
from torch_rechub.basic.features import DenseFeature, SequenceFeature, SparseFeature  # noqa: E402
from torch_rechub.models.ranking import DeepFM, WideDeep  # noqa: E402


def make_model(activation="relu", pooling="mean", padding_idx=0, only_dense=False):
    user, item = SparseFeature("user", 11, 5), SparseFeature("item", 30, 5)
    history = SequenceFeature("history", 30, 5, pooling, "item", padding_idx)
    deep = [DenseFeature("price")] + ([] if only_dense else [history, user])
    return randomize(
        DeepFM(deep, [user, history, item], {"dims": [9, 6], "activation": activation})
    )


def predict(model, rows):
    return model.eval()({name: torch.tensor(c) for name, c in rows.items()}).detach().numpy()


@pytest.fixture
def rows(random):
    return {
        "user": random.integers(0, 11, ROW_COUNT),
        "item": random.integers(0, 30, ROW_COUNT),
        "history": generate_padded_lists(random, 30, 4)[0],
        "price": random.normal(size=ROW_COUNT),
    }


@pytest.mark.parametrize(
    "options",
    [
        {"only_dense": True},
        {"activation": "dice", "pooling": "sum"},
        {"activation": "softmax"},
        {"activation": "leakyrelu"},
    ],
)
def test_predictions_match_framework(options, rows, output_path):
    model = make_model(**options)
    assert_converts(model, output_path, rows, predict(model, rows))


def test_wide_and_deep_matches_framework(rows, output_path):
    user, item = SparseFeature("user", 11, 5), SparseFeature("item", 30, 5)
    history = SequenceFeature("history", 30, 5, "mean", "item", 0)
    wide = [DenseFeature("price"), user, history]
    model = randomize(WideDeep(wide, [item, history], {"dims": [9, 6]}))
    assert_converts(model, output_path, rows, predict(model, rows))


def test_padding_that_the_model_counts_is_added_to_raw_lists(rows, output_path):
    model = make_model(padding_idx=None)
    encoders = {"history": {f"film{i}": i for i in range(1, 30)}, "price": None}
    with pytest.raises(edgefm.Error, match="max_length"):
        edgefm.convert(model, output_path, encoders=encoders)
    raw = {**rows, "history": [[f"film{i}" for i in np.trim_zeros(ids)] for ids in rows["history"]]}
    options = {"encoders": encoders, "max_length": {"history": 4}}
    assert_converts(model, output_path, raw, predict(model, rows), **options)


def test_padding_that_the_model_counts_needs_its_length(rows, output_path):
    model = make_model(padding_idx=None)
    unpadded = {**rows, "history": [np.trim_zeros(ids) for ids in rows["history"]]}
    for options in ({}, {"rows": unpadded}):
        with pytest.raises(edgefm.Error, match=r"max_length=\{'history'"):
            edgefm.convert(model, output_path, **options)
    edgefm.convert(model, output_path, "f32", rows=rows)  # padded rows show the length
    for form in (rows, unpadded):
        np.testing.assert_allclose(
            edgefm.Model(output_path).predict(form), predict(model, rows), atol=1e-5
        )
