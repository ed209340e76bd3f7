import numpy as np
import pytest
from scipy import sparse

import edgefm
from support import ROW_COUNT, assert_converts

lightfm = pytest.importorskip("lightfm")


@pytest.mark.parametrize("with_features", [False, True])
def test_predictions_match_framework(with_features, random, output_path):
    clicks = sparse.coo_matrix(random.uniform(size=(25, 40)) < 0.2, dtype=np.float32)
    features = {}
    if with_features:
        for side, shape in {"user_features": (25, 6), "item_features": (40, 9)}.items():
            features[side] = sparse.csr_matrix(np.maximum(random.normal(size=shape), 0))
    model = lightfm.LightFM(7, loss="warp", random_state=1).fit(clicks, epochs=10, **features)
    users, items = random.integers(0, 25, ROW_COUNT), random.integers(0, 40, ROW_COUNT)
    rows = {"user": users, "item": np.char.add("film", items.astype(str))}
    encoders = {"item": [f"film{item}" for item in range(40)]}
    expected = model.predict(users, items, **features)
    assert_converts(model, output_path, rows, expected, encoders=encoders, **features)


@pytest.mark.parametrize("pooling", ["mean", "sum"])
def test_a_new_item_is_scored_from_its_features(pooling, random, output_path):
    from lightfm.data import Dataset

    tags = ["red", "blue", "small", "large"]
    dataset = Dataset(item_identity_features=False)
    dataset.fit(range(25), range(43), item_features=tags)
    lists = [random.choice(tags, 1 + item % 3, replace=False).tolist() for item in range(43)]
    features = dataset.build_item_features(enumerate(lists), normalize=pooling == "mean")
    clicks = sparse.coo_matrix(random.uniform(size=(25, 40)) < 0.2, dtype=np.float32)
    model = lightfm.LightFM(7, loss="warp", random_state=1)
    model.fit(clicks, item_features=features[:40], epochs=10)
    users, items = random.integers(0, 25, ROW_COUNT), random.integers(40, 43, ROW_COUNT)
    rows = {"user": users, "item": [lists[item] for item in items]}
    expected = model.predict(users, items, item_features=features)
    encoders = {"item": dataset.mapping()[3]}
    assert_converts(model, output_path, rows, expected, encoders=encoders, item_features=pooling)


def test_an_unfitted_model_is_rejected(output_path):
    with pytest.raises(edgefm.Error, match="not been fitted"):
        edgefm.convert(lightfm.LightFM(), output_path)
