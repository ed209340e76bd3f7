import pickle
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import edgefm
from edgefm import _native
from support import make_fields_model

SIZES = {"user": 100, "item": 50, "day": 7}
LIVE = make_fields_model(**{name: ("category", size) for name, size in SIZES.items()})


@pytest.fixture(scope="module")
def model():
    return edgefm.Model(_native.Model.of_description(LIVE.description).image())


@pytest.fixture
def ids(random):
    return random.integers(0, list(SIZES.values()), (40_000, 3))


def test_predictions_are_independent_of_layout_dtype_and_thread_count(model, ids):
    expected = model.predict(ids, threads=1)
    np.testing.assert_allclose(
        expected, LIVE.predict(dict(zip(SIZES, ids.T, strict=True))), atol=1e-5
    )
    forms = [ids.astype(kind) for kind in "bBhHiIlLefdO"]
    forms += [
        np.asfortranarray(ids),
        np.repeat(ids, 2, axis=1)[:, ::2],
        pd.DataFrame(ids),
        [*ids.T],
    ]
    for rows in forms:
        np.testing.assert_array_equal(model.predict(rows, threads=3), expected)
    np.testing.assert_array_equal(model.predict(ids[::-1]), expected[::-1])
    np.testing.assert_array_equal(model.predict(ids[9]), expected[9:10])
    assert model.predict(ids[:0]).shape == (0,)


def test_scalar_is_broadcast_to_a_column(model):
    rows = [[3, item, 1] for item in range(50)]
    scores = model.predict({"user": np.int16(3), "item": range(50), "day": True})
    np.testing.assert_array_equal(scores, model.predict(rows))


def test_sparse_vector_with_duplicates_is_not_modified(model):
    vector = sparse.coo_array(([0.5, 1, 1, 0.5], ([153, 2, 101, 153],)), shape=(157,))
    expected = vector.toarray()
    np.testing.assert_allclose(model.predict(vector), model.predict([2, 1, 3]), atol=1e-5)
    np.testing.assert_array_equal(vector.toarray(), expected)


def test_unknown_ids_are_counted_over_all_threads(model, ids):
    ids[[5, 39_000], 1] = [50, -1]
    with pytest.warns(edgefm.UnknownValueWarning, match=r"2 .*item|item.* 2 "):
        model.predict(ids, threads=2)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ({"user": 1, "item": 1}, 'no column is named "day"'),
        ({"user": [1, 2], "item": [1], "day": 1}, "'item' has 1 rows, but 'user' has 2"),
        ({"user": [1, 1.5], "item": 1, "day": 1}, r"row 1: .*user.*1\.5"),
        ({"user": [1, object()], "item": 1, "day": 1}, "row 1: column 'user'"),
        ({"user": 2**70, "item": 1, "day": 1}, "64-bit"),
        ({"user": [[1, 2]], "item": [1], "day": [1]}, "row 0: .*user"),
        (np.array([[1, np.nan, 1]]), "row 0: .*item.*missing"),
        (np.zeros((2, 4)), "4 columns, but the model takes 3"),
        (np.zeros((2, 3, 2)), "3 dimensions"),
        ([np.zeros(3)] * 3, "rows or columns"),
        ("rows.csv", "must be in memory"),
    ],
)
def test_bad_rows(model, rows, cause):
    with pytest.raises(edgefm.Error, match=cause):
        model.predict(rows)


def test_error_names_the_first_invalid_row_for_any_thread_count(model, ids):
    rows = ids.astype(object)
    rows[[16_000, 16_400], 0] = None
    with pytest.raises(edgefm.Error, match="row 16000: "):
        model.predict(rows, threads=3)


def test_the_gil_is_released(model, ids):
    rows = np.tile(ids, (25, 1))
    events = []
    worker = threading.Thread(target=lambda: events.append(model.predict(rows, threads=1).size))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)  # so that this thread runs again only if the worker releases the GIL
    try:
        worker.start()
        events.append("resumed")
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert events == ["resumed", len(rows)]


def test_model_loading(model, ids, output_path):
    assert [(field.name, field.size) for field in model.fields] == list(SIZES.items())
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(model)).predict(ids), model.predict(ids)
    )
    with pytest.raises(FileNotFoundError):
        edgefm.Model(output_path)
    output_path.write_bytes(bytes(model)[:-1])
    with pytest.raises(edgefm.Error, match=r"model\.efm"):
        edgefm.Model(output_path)
