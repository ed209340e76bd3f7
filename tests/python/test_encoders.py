"""Each transformer's own `transform` is the oracle for the runtime's encoding of raw values."""

import numpy as np
import pandas as pd
import pytest
from sklearn import preprocessing as sk
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

import edgefm
from support import ROW_COUNT, make_fields_model


@pytest.fixture
def raw(random):
    return pd.DataFrame(
        {
            "city": random.choice(
                ["Oslo", "Åre", "東京", "Rare"], ROW_COUNT, p=[0.4, 0.3, 0.29, 0.01]
            ),
            "year": random.integers(1990, 1998, ROW_COUNT),
            "price": random.normal(50, 20, ROW_COUNT),
            "weight": random.exponential(3, ROW_COUNT),
        }
    )


@pytest.fixture
def compare(output_path, monkeypatch):
    """Checks raw rows through the encoders against encoded rows through the NumPy model."""

    def check(encoders, raw, encoded, **kinds):
        live = make_fields_model(**kinds)
        monkeypatch.setattr("edgefm.conversion.read_live_model", lambda *_, **__: live)
        edgefm.convert(object(), output_path, "f32", encoders=encoders)
        scores = edgefm.Model(output_path).predict(raw, on_unknown="ignore")
        np.testing.assert_allclose(scores, live.predict(encoded), atol=1e-4, rtol=1e-5)
        return edgefm.Model(output_path)

    return check


@pytest.mark.parametrize(
    "scaler",
    [
        sk.MinMaxScaler((-1, 2), clip=True),
        sk.StandardScaler(),
        sk.StandardScaler(with_mean=False),
        sk.RobustScaler(),
        sk.MaxAbsScaler(),
    ],
)
def test_scalers(scaler, raw, compare):
    numbers = raw[["price", "weight"]]
    scaled = scaler.fit(numbers[:30]).transform(numbers)
    encoded = {"price": scaled[:, 0], "weight": scaled[:, 1]}
    for encoders in (scaler, [scaler], {("weight", "price"): scaler}):
        compare(encoders, raw, encoded, price=("dense", 1), weight=("dense", 1))
    compare({"both": scaler}, {"both": numbers.to_numpy()}, {"both": scaled}, both=("dense", 2))


def test_a_column_transformer_with_missing_and_unseen_values(raw, compare):
    raw.loc[::7, ["city", "price", "weight"]] = np.nan
    ordinal = sk.OrdinalEncoder(
        handle_unknown="use_encoded_value", unknown_value=9, min_frequency=9
    )
    bins = sk.KBinsDiscretizer(5, encode="ordinal", strategy="uniform")
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="most_frequent"), ordinal), ["city"]),
        (ordinal, ["year"]),
        (make_pipeline(SimpleImputer(), sk.StandardScaler()), ["price"]),
        (make_pipeline(SimpleImputer(strategy="median"), bins), ["weight"]),
    ).fit(raw)
    raw.loc[1, ["city", "year"]] = ["Unseen", 2050]
    encoded = dict(zip(raw.columns, columns.transform(raw).T, strict=True))
    category = ("category", 10)
    kinds = {"city": category, "year": category, "price": ("dense", 1), "weight": ("category", 5)}
    compare(columns, raw, encoded, **kinds)


def test_every_type_of_column_gives_the_same_scores(raw, compare):
    encoders = {name: sk.LabelEncoder().fit(raw[name]) for name in ("city", "year")}
    encoded = {name: encoder.transform(raw[name]) for name, encoder in encoders.items()}
    model = compare(encoders, raw, encoded, city=("category", 4), year=("category", 8))
    expected = model.predict(raw)
    for rows in (
        raw.astype({"city": "category", "year": "category"}),
        raw.astype({"city": object, "year": "Int64"}),
        raw.astype({"city": "string", "year": "float32"}),
        raw.astype({"year": str}),
        raw[["city", "year"]].to_numpy(),
        raw[["city", "year"]].to_numpy().tolist(),
        raw.to_dict("list"),
        raw.to_dict("records"),
        raw.to_records(),
        {"city": raw["city"].to_numpy(str), "year": raw["year"].to_numpy(">u8")},
    ):
        np.testing.assert_array_equal(model.predict(rows), expected)
    for row in (raw.iloc[3], raw.iloc[3].to_dict(), raw[3:4]):
        np.testing.assert_array_equal(model.predict(row), expected[3:4])


def test_rules_for_unknown_and_missing_values(compare):
    encoders = {
        "a": edgefm.Vocabulary(["x", "y"], unknown=2, missing=3),
        "b": edgefm.Buckets([0, 10], first_id=1, missing=0),
        "c": edgefm.Vocabulary({5: 1}, unknown="error"),
    }
    raw = {"a": ["y", "new", None], "b": [10, -1, np.nan], "c": 5}
    encoded = {"a": [1, 2, 3], "b": [3, 1, 0], "c": [1, 1, 1]}
    model = compare(encoders, raw, encoded, **dict.fromkeys("abc", ("category", 4)))
    with pytest.warns(edgefm.UnknownValueWarning, match="new"):
        model.predict(raw)
    with pytest.raises(edgefm.Error, match="new"):
        model.predict(raw, on_unknown="error")
    with pytest.raises(edgefm.Error, match=r"row 1: .*6.* unknown"):
        model.predict({**raw, "c": [5, 6, 5]})
    with pytest.raises(edgefm.Error, match=r"row 2: .*missing"):
        model.predict({**raw, "c": [5, 5, pd.NA]})


@pytest.mark.parametrize(
    ("encoders", "cause"),
    [
        ({"a": sk.OneHotEncoder().fit([[1]])}, "OneHotEncoder"),
        ({"a": sk.LabelEncoder()}, "not been fitted"),
        ({"a": np.log}, "cannot convert the encoder of 'a'"),
        ({"a": list("vwxyz")}, "gives 'z' the id 4"),
        ({"a": ["x", "x"]}, "'x' twice"),
        ({"a": [1j]}, "1j"),
        ({"a": edgefm.Scale(2)}, "category field"),
        ({"A": ["x"]}, "names 'A'"),
        (sk.MinMaxScaler().fit([[1]]), "not fitted on named columns"),
    ],
)
def test_invalid_input_raises_error(encoders, cause, compare, output_path):
    with pytest.raises(edgefm.Error, match=cause):
        compare(encoders, {}, {}, a=("category", 4))
    assert not output_path.exists()
