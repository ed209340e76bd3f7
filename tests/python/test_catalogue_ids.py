"""A catalogue has the same item ids as a table and as a file, with their text unchanged."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import edgefm
from edgefm import _native
from support import make_fields_model

LIVE = make_fields_model(user=("category", 3), shelf=("category", 4), price=("dense", 1))
ITEMS = pd.DataFrame({"price": [0.5, 1.5, 2.25, 3.0], "shelf": [1, 1, 0, 3]})


@pytest.fixture
def model():
    return edgefm.Model(_native.Model.of_description(LIVE.description).image())


@pytest.mark.parametrize(
    ("ids", "dtype"),
    [
        ([3, 0, 2, 1], np.int64),
        ([30.0, 10.0, 20.0, 1e15], np.int64),
        (np.array([1, 2**63, 2**64 - 1, 2**64 - 2], np.uint64), np.uint64),
        (["0012", "12", "012", "7"], object),
        (["a b", "c,d", "é", "1"], object),
    ],
)
def test_ids_are_the_same_in_every_source(model, ids, dtype, output_path, tmp_path):
    items = ITEMS.assign(product_id=ids)
    items.to_csv(path := tmp_path / "items.csv", index=False)
    order = np.argsort(-model.predict(ITEMS.assign(user=1)))
    expected = np.array(ids, dtype)[order].tolist()
    table = pa.Table.from_pandas(items)
    for source in (items, items.set_index("product_id"), table, pl.from_arrow(table), path):
        edgefm.convert(model, output_path, "f32", items=source, verbose=False)
        for ranker, options in [(model, {"items": source}), (edgefm.Model(output_path), {})]:
            best = ranker.rank({"user": 1}, **options)
            assert (best.items.dtype, best.items.tolist()) == (dtype, [expected])
            rest = ranker.rank({"user": 1}, exclude=best.items[0, :2], **options)
            assert rest.items.tolist() == [expected[2:]]


@pytest.mark.parametrize(
    ("items", "cause"),
    [
        (ITEMS, "item_ids"),
        (ITEMS.assign(id=[1, 2, None, 4]), "row 2: the item has no id"),
        (ITEMS.assign(id=[1, 2, 1, 4]), "row 2: .*distinct"),
        (ITEMS.assign(id=np.float32([1, 2, 3, 2**24 + 2])), "row 3: .*float32"),
    ],
)
def test_items_without_usable_ids_are_rejected(model, items, cause):
    with pytest.raises(edgefm.Error, match=cause):
        model.rank({"user": 1}, items=items)


def test_dense_items_of_a_global_model_have_an_id_column(random, output_path):
    weights = (0, random.normal(size=3), random.normal(size=(3, 2)))
    edgefm.convert(weights, output_path, "f32", task="regression", verbose=False)
    model = edgefm.Model(output_path)
    features = np.array([[0, 1, 0], [0, 0, 1], [0, 1, 1]])
    order = np.argsort(-model.predict(features + np.array([1, 0, 0])))
    items = pd.DataFrame(features, columns=[*"abc"]).assign(id=[70, 80, 90])
    assert model.rank([1, 0, 0], items=items).items.tolist() == [items.id[order].tolist()]
    assert model.rank([1, 0, 0], items=features).items.tolist() == [order.tolist()]
