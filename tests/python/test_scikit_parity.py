"""Seeded property tests: scikit-learn's own `transform` is the oracle for the stored encoders."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn import preprocessing as sk
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import FeatureUnion, make_pipeline

import edgefm
from support import make_fields_model

DENSE = ("dense", 1)


@pytest.fixture
def convert_fields(output_path, monkeypatch):
    """Returns the f32 model and the NumPy model over `name=(kind, size)` fields."""

    def convert(encoders, **kinds):
        live = make_fields_model(**kinds)
        monkeypatch.setattr("edgefm.conversion.read_live_model", lambda *_, **__: live)
        edgefm.convert(object(), output_path, "f32", encoders=encoders, verbose=False)
        return edgefm.Model(output_path), live

    return convert


def assert_parity(scores, live, encoded):
    np.testing.assert_allclose(scores, live.predict(encoded), atol=1e-4, rtol=1e-5)


def draw_scaler(random):
    scalers = [
        sk.StandardScaler(with_mean=bool(random.integers(2))),
        sk.MinMaxScaler((-1, 3), clip=bool(random.integers(2))),
        sk.RobustScaler(with_centering=bool(random.integers(2))),
        sk.MaxAbsScaler(),
    ]
    return scalers[random.integers(len(scalers))]


@pytest.mark.parametrize("seed", range(12))
def test_nested_numeric_transformers(seed, convert_fields):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(random.normal(40, 15, (120, 4)), columns=list("abcd"))
    rows = rows.mask(random.uniform(size=rows.shape) < 0.1)
    inner = ColumnTransformer(
        [
            ("first", make_pipeline(draw_scaler(random), make_pipeline(SimpleImputer())), [1]),
            ("second", make_pipeline(SimpleImputer(strategy="median"), draw_scaler(random)), [0]),
        ],
        transformer_weights={"first": random.normal()},
    )
    imputed = FeatureUnion([("imputed", SimpleImputer())], transformer_weights={"imputed": 0.1})
    outer = ColumnTransformer(
        [("nested", inner, ["c", "a"]), ("dropped", "drop", ["d"])],
        remainder=imputed,
        transformer_weights={"nested": 0.5, "remainder": -2},
    )
    transformer = make_pipeline(outer, "passthrough", draw_scaler(random)).fit(rows[:40])
    model, live = convert_fields(transformer, a=DENSE, b=DENSE, c=DENSE)
    encoded = dict(zip("acb", transformer.transform(rows).T, strict=True))
    assert_parity(model.predict(rows, on_unknown="ignore"), live, encoded)


@pytest.mark.parametrize(
    ("input_type", "dtype", "strategy", "is_scaled"),
    itertools.product(
        [np.float32, np.float64], [None, np.float32], ["quantile", "uniform"], [False, True]
    ),
)
def test_values_at_bin_edges(
    input_type, dtype, strategy, is_scaled, random, convert_fields, score_csv, output_path
):
    rows = pd.DataFrame({"size": (random.integers(1, 42, 401) / 10).astype(input_type)})
    discretizer = sk.KBinsDiscretizer(8, encode="ordinal", strategy=strategy, dtype=dtype)
    transformer = make_pipeline(sk.StandardScaler() if is_scaled else None, discretizer).fit(rows)
    model, live = convert_fields({"size": transformer}, size=("category", 8))
    encoded = {"size": transformer.transform(rows)[:, 0]}
    assert_parity(model.predict(rows), live, encoded)
    assert_parity(score_csv(output_path, rows), live, encoded)


SPECIAL_VALUES = ["", None, np.nan]


@pytest.mark.parametrize("is_imputed", [False, True])
@pytest.mark.parametrize("is_seen", itertools.product([False, True], repeat=3))
def test_empty_text_none_and_nan_are_three_values(is_seen, is_imputed, convert_fields):
    def make_rows(values):
        return pd.DataFrame({"color": pd.Series(values, dtype=object)})

    training = make_rows(["red", "blue", *itertools.compress(SPECIAL_VALUES, is_seen)])
    encoder = sk.OrdinalEncoder(
        handle_unknown="use_encoded_value", unknown_value=7, encoded_missing_value=6
    )
    imputer = SimpleImputer(strategy="constant", fill_value="blue") if is_imputed else None
    transformer = make_pipeline(imputer, encoder).fit(training)
    model, live = convert_fields(transformer, color=("category", 8))
    rows = make_rows(["red", "blue", "green", *SPECIAL_VALUES])
    encoded = {"color": transformer.transform(rows)[:, 0]}
    assert_parity(model.predict(rows, on_unknown="ignore"), live, encoded)


def test_empty_cell_of_a_file_is_imputed(convert_fields, score_csv, output_path):
    rows = pd.DataFrame({"color": ["red", np.nan, "blue", "red"], "row": range(4)})
    encoder = sk.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=2)
    transformer = make_pipeline(SimpleImputer(strategy="most_frequent"), encoder)
    encoded = {"color": transformer.fit_transform(rows[["color"]])[:, 0]}
    model, live = convert_fields(transformer, color=("category", 3))
    assert_parity(score_csv(output_path, rows), live, encoded)
    assert_parity(model.predict(rows, on_unknown="ignore"), live, encoded)


def test_imputer_of_a_marker_value(convert_fields):
    rows = pd.DataFrame({"job": ["cook", "?", "nurse", "nurse"]})
    imputer = SimpleImputer(missing_values="?", strategy="most_frequent")
    transformer = make_pipeline(imputer, sk.OrdinalEncoder()).fit(rows)
    model, live = convert_fields(transformer, job=("category", 2))
    assert_parity(model.predict(rows), live, {"job": transformer.transform(rows)[:, 0]})


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_float_categories(dtype, convert_fields, score_csv, output_path):
    rows = pd.DataFrame({"rate": np.array([0.1, 2, -0.0, 1e-7, 3.3, np.nan], dtype), "row": 0})
    encoder = sk.OrdinalEncoder(encoded_missing_value=5).fit(rows[["rate"]])
    model, live = convert_fields(encoder, rate=("category", 6))
    encoded = {"rate": encoder.transform(rows[["rate"]])[:, 0]}
    assert_parity(model.predict(rows, on_unknown="ignore"), live, encoded)
    assert_parity(score_csv(output_path, rows), live, encoded)


def test_multi_column_field(random, convert_fields):
    rows = pd.DataFrame(random.normal([5, 500, -50], [1, 90, 9], (50, 3)), columns=["x", "y", "z"])
    rows.loc[::5, "z"] = np.nan
    transformer = ColumnTransformer(
        [("z", make_pipeline(SimpleImputer(), sk.StandardScaler()), ["z"])],
        remainder=sk.MinMaxScaler(),
    ).fit(rows)
    # The field has the name of one column, but takes all three, in the transformer's output order.
    model, live = convert_fields({"x": transformer}, x=("dense", 3))
    raw = rows[["z", "x", "y"]].to_numpy(copy=True)
    scores = model.predict({"x": raw}, on_unknown="ignore")
    assert_parity(scores, live, {"x": transformer.transform(rows)})
    raw[1, 1] = np.nan
    with pytest.raises(edgefm.Error, match="row 1"):
        model.predict({"x": raw})
    with pytest.raises(edgefm.Error, match="'x' has 3 columns"):
        convert_fields(transformer, x=("dense", 3))


def test_unrepresentable_transformers_are_rejected(convert_fields):
    class LogScaler(sk.StandardScaler):
        def transform(self, X):
            return np.log1p(X)

    rows = pd.DataFrame({"a": [1.0, 2.0], "b": [3.0, 5.0]})
    weighted = ColumnTransformer(
        [("ids", sk.OrdinalEncoder(), ["a"])], transformer_weights={"ids": 0.5}
    )
    clipped = ColumnTransformer([("a", sk.MinMaxScaler(clip=True), ["a"])], remainder="passthrough")
    for transformer, kind, cause in [
        (weighted.fit(rows), ("category", 2), "'a'.*transformer_weights"),
        (clipped.fit(rows), ("dense", 2), "different clip bounds"),
        (LogScaler().fit(rows[["a"]]), DENSE, "overrides transform"),
        (sk.FunctionTransformer(np.log).fit(rows[["a"]]), DENSE, "FunctionTransformer"),
    ]:
        with pytest.raises(edgefm.Error, match=cause):
            convert_fields({"a": transformer}, a=kind)


@pytest.mark.parametrize(
    ("encoder", "kind"),
    [
        (edgefm.Vocabulary(5), "category"),
        (edgefm.Vocabulary("abc"), "category"),
        (edgefm.Vocabulary({"x": "one"}), "category"),
        (edgefm.Vocabulary({"x": 0.5}), "category"),
        (edgefm.Vocabulary([["x"]]), "category"),
        (edgefm.Vocabulary([b"\xff"]), "category"),
        (edgefm.Vocabulary(["x"], unknown=[1]), "category"),
        (edgefm.Buckets(["low"]), "category"),
        (edgefm.Buckets([1], first_id="skip"), "category"),
        (edgefm.Scale("large"), "dense"),
        (edgefm.Scale(clip=3), "dense"),
        (edgefm.Scale(missing=[[1], []]), "dense"),
    ],
)
def test_bad_encoder_arguments_raise_error(encoder, kind, convert_fields):
    with pytest.raises(edgefm.Error):
        convert_fields({"a": encoder}, a=(kind, 2))
