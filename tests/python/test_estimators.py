"""The scikit-learn estimators, and Parquet paths."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

import edgefm

SETTINGS = {"l2": 2, "learning_rate": 0.5, "epochs": 8, "validation": 0}


@pytest.fixture(scope="module")
def data():
    """The target is the product of the user's and the item's signs, so no linear model fits it."""
    random = np.random.default_rng(0)
    users, items = random.integers(0, 12, (2, 1500))
    frame = pd.DataFrame({"user": [f"u{u}" for u in users], "item": [f"i{i}" for i in items]})
    return frame, (-1.0) ** (users + items) + random.normal(0, 0.2, len(frame))


@pytest.mark.parametrize("encoder", ["passthrough", OneHotEncoder(), OrdinalEncoder()])
@pytest.mark.parametrize("architecture", ["FM", "FFM", "DeepFM"])
def test_pipelines_learn_interactions(architecture, encoder, data):
    frame, targets = data
    regressor = getattr(edgefm, f"{architecture}Regressor")(**SETTINGS)
    pipeline = clone(make_pipeline(encoder, regressor)).fit(frame[:1200], targets[:1200])
    assert pipeline.score(frame[1200:], targets[1200:]) > 0.85

    classes = np.where(targets > 0, "like", "dislike")
    classifier = getattr(edgefm, f"{architecture}Classifier")(**SETTINGS)
    pipeline = clone(make_pipeline(encoder, classifier)).fit(frame[:1200], classes[:1200])
    restored = pickle.loads(pickle.dumps(pipeline))
    assert restored.score(frame[1200:], classes[1200:]) > 0.95
    assert roc_auc_score(classes[1200:], restored.predict_proba(frame[1200:])[:, 1]) > 0.95


def test_estimator_equals_train(data, output_path):
    frame, targets = data
    weights = np.linspace(0.5, 2, len(frame))
    frame = frame.rename(columns={"item": "label"})
    estimator = edgefm.FMRegressor(random_state=5, **SETTINGS).fit(frame, targets, weights)
    table = frame.assign(y=targets, w=weights)
    options = {"label": "y", "weight_column": "w", "roles": {"label": "category"}, **SETTINGS}
    expected = edgefm.train("fm", table, seed=5, verbose=False, **options).predict(frame)
    np.testing.assert_array_equal(estimator.predict(frame), expected)
    edgefm.convert(estimator.model_, output_path, "f32")
    np.testing.assert_array_equal(edgefm.Model(output_path).predict(frame), expected)


def test_grid_search_selects_the_better_penalty(data):
    frame, targets = data
    grid = {"l2": np.array([1e4, 2]), "factors": np.array([4])}
    search = GridSearchCV(edgefm.FMClassifier(**SETTINGS), grid, scoring="roc_auc", cv=2)
    search.fit(frame, targets > 0)
    assert search.best_params_["l2"] == 2
    assert search.best_score_ > 0.95


def test_warm_start_appends_values(data):
    frame, targets = data
    is_new = frame.user == "u0"
    estimator = edgefm.FMRegressor(warm_start=True, **SETTINGS)
    assert (
        estimator.fit(frame[~is_new], targets[~is_new]).score(frame[is_new], targets[is_new]) < 0.5
    )
    estimator.fit(frame[is_new], targets[is_new])
    assert estimator.score(frame[is_new], targets[is_new]) > 0.85
    assert estimator.score(frame[~is_new], targets[~is_new]) > 0.85


def test_invalid_input_raises_error(data):
    frame, targets = data
    matrix = OneHotEncoder(drop="first").fit_transform(frame)
    with pytest.raises(NotFittedError):
        edgefm.FMClassifier().predict(frame)
    with pytest.raises(ValueError, match="binary"):
        edgefm.FMClassifier().fit(frame, np.arange(len(frame)) % 3)
    with pytest.raises(ValueError, match="needs fields"):
        edgefm.FFMRegressor().fit(matrix, targets)
    with pytest.raises(ValueError, match="sample_weight"):
        edgefm.FMRegressor().fit(matrix, targets, targets**2)
    with pytest.raises(ValueError, match="feature names"):
        edgefm.FMRegressor(**SETTINGS).fit(frame, targets).predict(frame[["item", "user"]])


def test_package_imports_without_scikit_learn():
    code = "import sys; sys.modules['sklearn'] = None; from edgefm import *; Model"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.filterwarnings("ignore::edgefm.UnknownValueWarning")
@pytest.mark.parametrize("absent_module", ["pyarrow.parquet", "polars"])
def test_parquet_paths_equal_tables(absent_module, data, tmp_path, output_path, monkeypatch):
    pytest.importorskip("pyarrow")
    pytest.importorskip("polars")
    clicks = data[0][data[1] > 0][:60]
    items = pd.DataFrame({"item": ["i1", "i2", "i3"]})
    clicks_path, items_path = tmp_path / "clicks.parquet", tmp_path / "items.pq"
    clicks.to_parquet(clicks_path, index=False)
    items.to_parquet(items_path)
    monkeypatch.setitem(sys.modules, absent_module, None)

    options = {"implicit": True, "verbose": False, "epochs": 2}
    model = edgefm.train("fm", clicks_path, **options)
    assert bytes(model) == bytes(edgefm.train("fm", clicks, **options))
    assert model.evaluate(clicks_path, 3) == model.evaluate(clicks, 3)
    np.testing.assert_array_equal(
        model.rank(clicks[["user"]][:1], 1, items=items_path, exclude_pairs=clicks_path).items,
        model.rank(clicks[["user"]][:1], 1, items=items, exclude_pairs=clicks).items,
    )
    edgefm.convert(model, output_path, "f32", rows=clicks_path, items=items_path)
    assert set(edgefm.Model(output_path).rank(clicks[["user"]][:1]).items[0]) == set(items["item"])

    with pytest.raises(edgefm.Error, match="input"):
        edgefm.train("fm", clicks_path, clicks_path, **options)
    items_path.write_text("item\ni1\n")
    with pytest.raises(edgefm.Error, match=r"items\.pq"):
        edgefm.train("fm", items_path, **options)
    for module in ("pyarrow.parquet", "polars"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(edgefm.Error, match="needs pyarrow or polars"):
        edgefm.train("fm", clicks_path, **options)
