"""The real FeatureProcessor's `transform` is the oracle for the stored encoders."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import edgefm
from support import randomize

torch = pytest.importorskip("torch")
import polars as pl  # noqa: E402
from fuxictr.preprocess.feature_processor import FeatureProcessor  # noqa: E402

from test_fuxictr import ZooModel, predict  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore::edgefm.UnknownValueWarning")


def fit_model(directory, column, values):
    """Returns the processor, the FM, the rows and its predictions. The last value is unseen."""
    rows = {"store": [f"s{index % 3}" for index in range(len(values))], "value": values}
    columns = [
        {"name": "store", "dtype": "str", "type": "categorical"},
        {"name": "value", **column},
    ]
    columns = [{**spec, "active": True} for spec in columns]
    processor = FeatureProcessor(columns, {"name": "y", "dtype": "float"}, "set", str(directory))
    frame = processor.preprocess(pl.LazyFrame({**rows, "y": [0.0] * len(values)}))
    processor.fit(frame.head(len(values) - 1))
    encoded = processor.transform(frame.collect().to_dict(as_series=False))
    trained = randomize(ZooModel(processor.feature_map, "FM")).eval()
    for module in trained.modules():
        if isinstance(module, torch.nn.Embedding):
            module.weight.data[0] = 0
    predictions = predict(trained, {name: np.array(encoded[name]) for name in rows})[:, 0]
    return processor, trained, rows, predictions


def join_items(splitter):
    lists = [["a", "b", "c", "d"], ["c"], None, ["d", "", "a"], ["x|y"], ["b", "new", "a", "c"]]
    return [items and splitter.join(items) for items in lists]


SEQUENCE = {"dtype": "str", "type": "sequence", "max_len": 3}
NUMERIC = {"dtype": "float", "type": "numeric"}


@pytest.mark.parametrize(
    ("column", "values"),
    [
        (SEQUENCE, join_items("^")),
        ({**SEQUENCE, "padding": "pre", "splitter": " "}, join_items(" ")),
        ({**SEQUENCE, "splitter": "::", "fill_na": "c"}, join_items("::")),
        ({**SEQUENCE, "max_len": 0}, ["a^b", "b", "", "b^new^a"]),
        (SEQUENCE, ["a^b", "b", "a", "a|b"]),
        ({**NUMERIC, "normalizer": "StandardScaler"}, [3.0, None, 40.0, 8.5]),
        ({**NUMERIC, "normalizer": "MinMaxScaler", "fill_na": 7}, [3.0, None, 40.0, 55.0]),
        (NUMERIC, [0.5, None, -1.0, 2.0]),
        ({"dtype": "float", "type": "categorical"}, [1.5, 2.0, None, 1e-9, 0.25]),
        ({"dtype": "int", "type": "categorical"}, [7, None, 0, -3, 12]),
        ({"dtype": "int", "type": "categorical", "fill_na": 7}, [7, None, 0, -3, 12]),
        ({"dtype": "str", "type": "categorical"}, ["p", None, "", "q", "new"]),
    ],
)
def test_processor_matches(column, values, tmp_path, output_path, score_csv):
    processor, trained, rows, predictions = fit_model(tmp_path, column, values)
    edgefm.convert(trained, output_path, "f32", encoders=processor, rows=rows)
    np.testing.assert_allclose(edgefm.Model(output_path).predict(rows), predictions, atol=1e-5)
    np.testing.assert_allclose(score_csv(output_path, pd.DataFrame(rows)), predictions, atol=1e-5)


@pytest.mark.parametrize(
    ("column", "values"),
    [
        (SEQUENCE, ["a^b", "b", "a", " a"]),
        (SEQUENCE, ["a^b", "b", "a", " a^b"]),
        (SEQUENCE, ["a^ b", "a", "a", "b"]),
        ({**SEQUENCE, "fill_na": "a"}, ["a^b", "b", None, ""]),
        ({**SEQUENCE, "fill_na": "a"}, ["a^b", "", None, "b"]),
        ({"dtype": "str", "type": "categorical"}, ["a", "b", "a", "a "]),
    ],
)
def test_python_text_is_neither_trimmed_nor_filled(column, values, tmp_path, output_path):
    processor, trained, rows, predictions = fit_model(tmp_path, column, values)
    edgefm.convert(trained, output_path, "f32", encoders=processor)
    np.testing.assert_allclose(edgefm.Model(output_path).predict(rows), predictions, atol=1e-5)


def load_vocabularies(processor):
    return json.loads(Path(processor.vocab_file).read_text())


@pytest.mark.parametrize(
    ("column", "values"),
    [
        (SEQUENCE, join_items("^")),
        ({"dtype": "float", "type": "categorical"}, [1.5, 2.0, 30.0, 0.25]),
    ],
)
def test_saved_vocabulary_matches(column, values, tmp_path, output_path):
    processor, trained, rows, predictions = fit_model(tmp_path, column, values)
    edgefm.convert(trained, output_path, "f32", encoders=load_vocabularies(processor))
    np.testing.assert_allclose(edgefm.Model(output_path).predict(rows), predictions, atol=1e-5)


def test_saved_vocabulary_leaves_other_preprocessing_ambiguous(tmp_path, output_path):
    column = {**NUMERIC, "normalizer": "MinMaxScaler"}
    processor, trained, *_ = fit_model(tmp_path, column, [1.0, 5.0, 9.0])
    with pytest.raises(edgefm.Error, match="'value' has no encoder"):
        edgefm.convert(trained, output_path, encoders=load_vocabularies(processor))

    processor, trained, rows, _ = fit_model(tmp_path, SEQUENCE, join_items("^"))
    with pytest.raises(edgefm.Error, match=r"'value' longer than 3.*truncating="):
        edgefm.convert(trained, output_path, encoders=load_vocabularies(processor), rows=rows)

    column = {"dtype": "int", "type": "categorical"}
    processor, trained, rows, _ = fit_model(tmp_path, column, [4, None, 0, 5])
    edgefm.convert(trained, output_path, encoders=load_vocabularies(processor))
    with pytest.raises(edgefm.Error, match="missing"):
        edgefm.Model(output_path).predict(rows)


def test_custom_preprocessing_needs_an_encoder(tmp_path, output_path):
    column = {"dtype": "str", "type": "categorical", "preprocess": "copy_from(store)"}
    processor, trained, rows, predictions = fit_model(tmp_path, column, ["p"] * 4)
    with pytest.raises(edgefm.Error, match="preprocess='copy_from"):
        edgefm.convert(trained, output_path, encoders=processor)
    encoders = [processor, {"value": load_vocabularies(processor)["value"]}]
    edgefm.convert(trained, output_path, "f32", encoders=encoders)
    scores = edgefm.Model(output_path).predict({**rows, "value": rows["store"]})
    np.testing.assert_allclose(scores, predictions, atol=1e-5)
