"""The package raises only edgefm.Error, for any invalid argument."""

import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

import edgefm

RATINGS = {"user": [1, 2, 3] * 8, "item": [1, 2, 3, 4] * 6, "rating": [1, 3, 5, 4, 2, 5] * 4}
ROW_COUNT = {"user": RATINGS["user"], "city": ["a", "b"] * 12, "label": [0, 1, 1] * 8}
BAD_VALUES = [
    *(None, object(), len, -1, 2**70, 1.5, float("nan"), 1j, "", "\udc80", "a\0b", b"\xff"),
    *([], [[]], [None], [[1], [[2]]], [object()], ["\ud800"], {}, {1: 2}, {"user": {"a": 1}}),
    *(np.zeros(()), np.zeros((2, 0)), np.zeros((2, 2, 2)), np.array([1j]), np.zeros(2, "V4")),
    *(pd.DataFrame(), pd.DataFrame([[1, 2]], columns=["user", "user"]), pd.Series([1, 2])),
    *(pa.array([1]), pa.table({}), sparse.eye(2), sparse.eye(3) * 1j),
]


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    """By name: a function, valid arguments, and its other parameters."""
    model = edgefm.train("rfgf", RATINGS, factors=2, epochs=1, verbose=False)
    path = tmp_path_factory.mktemp("models") / "global.efm"
    edgefm.convert((0, np.ones(3), np.ones((3, 2))), path, task="regression", verbose=False)
    global_model, user = edgefm.Model(path), model.new_user()
    reading = "encoded fields on_unknown user_column decimal date_order no_such_option"
    ranking = "top items item_ids exclude exclude_pairs include_rated raw threads"
    training = "path verbose roles label seed user_column no_such_option"
    sizes = {"epochs": 1, "factors": 2, "verbose": False}
    return {
        "Model": (edgefm.Model, {"source": path}, ""),
        "predict": (model.predict, {"rows": RATINGS}, f"raw threads {reading}"),
        "predict_column": (lambda user: model.predict({"user": user, "item": 1}), {"user": 1}, ""),
        "predict_global": (global_model.predict, {"rows": np.eye(3)}, reading),
        "explain": (model.explain, {"rows": RATINGS}, f"pairs {reading}"),
        "rank": (model.rank, {"contexts": [1]}, f"{ranking} {reading}"),
        "rank_items": (model.rank, {"contexts": [1], "items": [1, 2]}, "item_ids"),
        "rank_global": (global_model.rank, {"contexts": [1, 0, 0], "items": np.eye(3)}, ranking),
        "new_user": (model.new_user, {}, "age"),
        "rate": (user.rate, {"item": 1, "rating": 3}, ""),
        "user_predict": (user.predict, {"items": [1]}, ""),
        "user_explain": (user.explain, {"item": 1}, ""),
        "state": (lambda state: setattr(user, "state", state), {"state": user.state}, ""),
        "train": (
            edgefm.train,
            {"model": "fm", "data": ROW_COUNT, "validation": 0, **sizes},
            f"{training} task hidden l2 min_count separator validation_rows weight_column",
        ),
        "train_rfgf": (
            edgefm.train,
            {"model": "rfgf", "data": RATINGS, **sizes},
            f"{training} users items test threads rated_set",
        ),
        "convert": (
            edgefm.convert,
            {"model": model, "path": "out.efm", "precision": "f32", "verbose": False},
            "rows expected labels label items item_ids encoders fields max_size clamp report",
        ),
    }


@pytest.mark.filterwarnings("ignore")
def test_bad_arguments_raise_only_edgefm_error(calls, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failures = []
    for name, (function, arguments, other_parameters) in calls.items():
        function(**arguments)
        error_count = 0
        for parameter in [*arguments, *other_parameters.split()]:
            for value in BAD_VALUES:
                try:
                    function(**{**arguments, parameter: value})
                except edgefm.Error:
                    error_count += 1
                except Exception as error:
                    failures.append(f"{name}({parameter}={value!r}): {error!r}")
        assert error_count > 0, name
    assert not failures, "\n".join(failures)


@pytest.mark.parametrize(
    ("parameter", "value"),
    [("on_unknown", "raise"), ("raw", "false"), ("threads", 1.5), ("top", 0), ("decimal", "x")],
)
def test_bad_option_is_named(calls, parameter, value):
    rank, arguments, _ = calls["rank"]
    with pytest.raises(edgefm.Error, match=parameter):
        rank(**arguments, **{parameter: value})


@pytest.mark.parametrize("exception", [KeyboardInterrupt, MemoryError])
def test_other_exceptions_pass_through(calls, exception):
    def generate_ids():
        yield 1
        raise exception

    with pytest.raises(exception):
        calls["predict_column"][0](generate_ids())


def test_warning_filters_raise_the_warning(calls):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with pytest.raises(edgefm.UnknownValueWarning):
            calls["predict_column"][0](99)


def test_missing_file_raises_edgefm_error_and_file_not_found_error(output_path):
    with pytest.raises(edgefm.Error, match=output_path.name) as caught:
        edgefm.Model(output_path)
    assert isinstance(caught.value, FileNotFoundError)


def test_model_stores_its_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = edgefm.train("fm", ROW_COUNT, "model.efm", epochs=1, validation=0, verbose=False)
    assert model.path == edgefm.Model("model.efm").path == str(tmp_path / "model.efm")
    assert edgefm.Model(bytes(model)).path is None
