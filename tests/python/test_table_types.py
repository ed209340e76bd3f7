"""Every table library's columns give the results of the same values in Python lists."""

import datetime
import subprocess
import sys
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import edgefm

ROW_COUNT = 300
START = datetime.datetime(2025, 3, 1)


def train(rows, **options):
    return edgefm.train("fm", rows, epochs=2, validation=0, verbose=False, **options)


def make_rows(values):
    """The values in random order, beside another category and a label."""
    random = np.random.default_rng(5)
    return {
        "x": [values[index] for index in random.integers(len(values), size=ROW_COUNT)],
        "shop": random.choice(["a", "b"], ROW_COUNT).tolist(),
        "label": random.integers(2, size=ROW_COUNT).tolist(),
    }


def list_arrow_layouts(values, arrow_type):
    """A plain array, a slice at an offset within a bitmap byte, and chunks with an empty one."""
    array = pa.array(values, arrow_type)
    sliced = pa.array([*values[:11], *values, *values[:3]], arrow_type)[11:-3]
    return [array, sliced, pa.chunked_array([array[:13], array[:0], sliced[13:]])]


class ArrowStream:
    """A table that offers nothing but the Arrow C stream interface."""

    def __init__(self, table):
        self.__arrow_c_stream__ = table.__arrow_c_stream__


LONG_TEXT = "longer than the twelve bytes of a view"
DATES = [None, *(START + datetime.timedelta(days=9 * day) for day in range(30))]
COLUMNS = {
    "int64": ([None, -3, 2**60, 2**60 + 1], [pa.int64()], ["Int64", "int64[pyarrow]"]),
    "uint64": ([None, 1, 2**64 - 1, 2**64 - 2], [pa.uint64(), pa.decimal128(22, 2)], ["UInt64"]),
    "small": (
        [1, 5, 100],
        [pa.int8(), pa.uint16(), pa.int32(), pa.decimal32(5)],
        ["int8", "UInt8"],
    ),
    "float": ([None, -0.25, 1.5, 30.75], [pa.float16(), pa.float32(), pa.float64()], ["Float32"]),
    "decimal": ([None, Decimal("0.1"), Decimal("-12.35")], [pa.decimal64(9, 3)], [object]),
    "bool": ([None, True, False], [pa.bool_()], ["boolean"]),
    "text": (
        [None, "007", "7", "Åre", LONG_TEXT],
        [pa.string(), pa.large_string(), pa.string_view(), pa.dictionary(pa.int8(), pa.string())],
        ["str", "string[python]", "string[pyarrow]", "category", object],
    ),
    "list": (
        [None, [], ["a|b"], ["a", LONG_TEXT], ["b"]],
        [pa.list_(pa.string()), pa.large_list(pa.string_view()), pa.list_view(pa.string())],
        [object],
    ),
    "integer_list": (
        [[1, 2], [2**60 + 1, 2**60]],
        [pa.list_(pa.int64()), pa.list_(pa.int64(), 2)],
        [],
    ),
    "datetime": (
        DATES,
        [pa.timestamp("s"), pa.timestamp("ns", "Asia/Tokyo"), pa.date32(), pa.date64()],
        ["datetime64[ns]", "datetime64[ms, UTC]"],
    ),
    "duration": (
        [None, *(datetime.timedelta(seconds=second / 4) for second in range(30))],
        [pa.duration("ms")],
        ["timedelta64[ns]"],
    ),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_column_types_train_and_predict_identically(name):
    values, arrow_types, pandas_types = COLUMNS[name]
    rows = make_rows(values)
    role = "category" if name in ("int64", "uint64", "small") else None
    role = "datetime" if name == "datetime" else role
    options = {"roles": {"x": role}} if role else {}
    model = train(rows, **options)
    expected = model.predict(rows, on_unknown="error")
    assert len(set(expected)) > 2, "the two shops alone give two predictions"
    columns = [column for kind in arrow_types for column in list_arrow_layouts(rows["x"], kind)]
    columns += [pd.Series(rows["x"], dtype=kind) for kind in pandas_types]
    columns.append(pl.from_arrow(columns[0]))
    for column in columns:
        table = {**rows, "x": column}
        np.testing.assert_array_equal(model.predict(table), expected, repr(column))
        np.testing.assert_array_equal(train(table, **options).predict(rows), expected, repr(column))


@pytest.mark.parametrize("row_count", [3, ROW_COUNT])
@pytest.mark.parametrize("values", [["p", None, "q"], [2**60 + 1, None, 2**60]])
def test_categoricals_with_unused_categories(values, row_count):
    rows = make_rows(values)
    model = train(rows, roles={"x": "category"})
    rows = {name: column[:row_count] for name, column in rows.items()}
    unused = [values[0] + (str(n) if values[0] == "p" else n) for n in range(1, 9)]
    categorical = pd.Categorical(pd.array(rows["x"]), [*unused, values[2], values[0]])
    for column in (categorical, pa.array(categorical), pl.from_arrow(pa.array(categorical))):
        np.testing.assert_array_equal(model.predict({**rows, "x": column}), model.predict(rows))


@pytest.mark.parametrize("distinct_count", [3, 6000])
def test_long_object_columns(distinct_count):
    """Repeated string objects are dictionary-encoded, and distinct ones are not."""
    texts = [None, *(f"v{number}" for number in range(distinct_count))]
    rows = {"x": texts * (6000 // distinct_count), "shop": "a"}
    model = train(make_rows(texts[:50]))
    expected = model.predict({**rows, "x": pa.array(rows["x"])}, on_unknown="ignore")
    for column in (rows["x"], np.array(rows["x"], object), pd.Categorical(rows["x"])):
        actual = model.predict({**rows, "x": column}, on_unknown="ignore")
        np.testing.assert_array_equal(actual, expected)


def test_masked_elements_are_missing():
    rows = make_rows([None, 1.5, 2.5, 9.0])
    model = train(rows)
    masked = np.ma.masked_equal([value or 777.0 for value in rows["x"]], 777)
    np.testing.assert_array_equal(model.predict({**rows, "x": masked}), model.predict(rows))


def test_table_types_in_every_function(output_path):
    rows = make_rows([2**60, 2**60 + 1, 5]) | {"price": np.linspace(1, 2, ROW_COUNT).tolist()}
    options = {"roles": {"x": "category"}}
    model, frame, table = train(rows, **options), pd.DataFrame(rows), pa.table(rows)
    items = {"x": [5, 2**60 + 1]}
    for source in (
        frame,
        frame.to_records(index=False),
        frame.to_dict("records"),
        table,
        table.to_batches()[0],
        ArrowStream(pa.concat_tables([table[:7], table[7:]])),
        pl.DataFrame(rows),
    ):
        assert bytes(train(source, **options)) == bytes(model)
        np.testing.assert_array_equal(model.predict(source), model.predict(rows))
        assert model.explain(source)[:2] == model.explain(frame[:2])
        ranked_items = model.rank(source, items=items).items
        np.testing.assert_array_equal(ranked_items, model.rank(rows, items=items).items)
        edgefm.convert(model, output_path, "f32", rows=source, label="label", verbose=False)
    # Without names the columns are the fields in order, and are not cast to one dtype.
    unnamed = frame.drop(columns="label").set_axis(range(3), axis=1)
    np.testing.assert_array_equal(model.predict(unnamed), model.predict(rows))


def test_integer_column_names():
    frame = pd.DataFrame(make_rows(["p", "q"]))
    numbered = frame[["label", "x", "shop"]].set_axis(range(3), axis=1)
    model = train(numbered, label=0, roles={1: "category"})
    expected = train(frame).predict(frame)
    for rows in (numbered, numbered[[2, 1]], numbered[[1, 2]].to_numpy()):
        np.testing.assert_array_equal(model.predict(rows), expected)


def test_unsupported_column_is_named_unless_unused():
    rows = make_rows(["p", "q"])
    table = pa.table({**rows, "extra": [{"a": 1}] * ROW_COUNT})
    with pytest.raises(edgefm.Error, match=r"column 'extra'.*struct"):
        train(table)
    model = train(table, roles={"extra": "ignore"})
    np.testing.assert_array_equal(model.predict(table), train(rows).predict(rows))


def test_objects_with_a_text_form_are_categories():
    rows = make_rows([uuid.UUID(int=1), uuid.UUID(int=2), pd.Interval(0, 5), 2**100])
    texts = {**rows, "x": [*map(str, rows["x"])]}
    np.testing.assert_array_equal(train(rows).predict(rows), train(texts).predict(texts))


def test_rounded_float_ids_are_rejected():
    for dtype, first_id in [(np.float32, 2**24), (np.float64, 2**53)]:
        rows = make_rows([first_id + 1, first_id + 2])
        model = train(rows, roles={"x": "category"})
        rounded = {**rows, "x": np.array(rows["x"], dtype)}
        with pytest.raises(edgefm.Error, match=dtype.__name__):
            model.predict(rounded)
        with pytest.raises(edgefm.Error, match=dtype.__name__):
            train(rounded, roles={"x": "category"})


def test_rfgf_mixes_files_and_tables(random, tmp_path):
    ratings = pd.DataFrame({name: random.integers(1, 6, 200) for name in ("a", "b", "c")})
    items = pd.DataFrame({"b": range(1, 6), "genre": [*"ppqqp"]})
    ratings.to_csv(tmp_path / "ratings.csv", index=False)
    items.to_csv(tmp_path / "items.csv", index=False)
    options = {"item_column": "b", "user_column": "c", "label": "a", "epochs": 2, "verbose": False}
    models = {
        bytes(edgefm.train("rfgf", rating_source, items=item_source, **options))
        for rating_source in (ratings.assign(extra=object()), tmp_path / "ratings.csv")
        for item_source in (items, items.set_index("b"), tmp_path / "items.csv")
    }
    assert len(models) == 1


@pytest.fixture
def global_model(random, output_path):
    weights = (0.5, random.normal(size=200), random.normal(0, 0.1, (200, 2)))
    edgefm.convert(weights, output_path, "f32", task="regression", verbose=False)
    return edgefm.Model(output_path), weights


def test_dense_rows_of_a_global_model(global_model, random):
    model, (bias, linear, factors) = global_model
    matrix = random.integers(-2, 3, (700, 200)) * (random.random((700, 200)) < 0.1)
    matrix[:5] = matrix[:5] != 0
    pairs = ((matrix @ factors) ** 2 - matrix**2 @ factors**2).sum(axis=1) / 2
    expected = model.predict(matrix, threads=1)
    np.testing.assert_allclose(expected, bias + matrix @ linear + pairs, atol=1e-4)
    frame = pd.DataFrame(matrix).astype({0: "float32", 1: "Int64", 2: object, 3: "category"})
    for rows in (
        *(matrix.astype(dtype) for dtype in ("i1", "f2", "f4", ">f8", object)),
        np.asfortranarray(matrix),
        matrix.tolist(),
        frame,
        pl.from_numpy(matrix),
    ):
        np.testing.assert_array_equal(model.predict(rows, threads=3), expected)
    np.testing.assert_array_equal(model.predict(frame.iloc[6]), expected[6:7])


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
@pytest.mark.usefixtures("global_model")
def test_predict_does_not_copy_a_dense_array(output_path):
    script = f"""
import numpy, edgefm
model, rows = edgefm.Model({str(output_path)!r}), numpy.full((50_000, 200), 0.5)
def get_peak_size():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024
initial_size = get_peak_size()
model.predict(rows, threads=2)
print((get_peak_size() - initial_size) / rows.nbytes)
"""
    assert float(subprocess.check_output([sys.executable, "-c", script])) < 0.1
