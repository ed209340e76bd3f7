"""Models with every kind of field, and random inputs for them that are mostly valid."""

import collections
import datetime
import decimal
import enum
import json

import numpy as np
import pandas as pd
from scipy import sparse

import edgefm
from edgefm import _native
from edgefm.description import Description, Encoder, Field

SIZE = 8
WORDS = ["a", "b", " c", "25", "007", "True", "é", "1.5"]
FEATURE_COUNT = 6


class Level(enum.IntEnum):
    LOW = 1


class Text(str):
    pass


# fmt: off
ODD_CELLS = [
    None, True, False, -1, SIZE, 2**32, 2**53 + 1, 2**63, 2**70, -(2**63) - 1,
    1.0, 1.5, -0.0, 25.0, 1e-60, 1e60, 2.0**53, float("nan"), float("inf"),
    "", " ", "c", " a ", "new", "7", "25.0", "1,5", "1,234", "1.234", "true", "NA", "e\u0301",
    "a|b", "1|2", "[1, 2]", "\ud800", "a\0", b"a", b"\xff", "03/04/2024", "13/04/2024", "10:30",
    20240213, np.int8(1), np.uint64(2), np.uint64(2**63), np.float16(1), np.float32(1.5),
    np.float32(2**24), np.float64(2), np.bool_(True), np.str_("b"), np.array(1), Level.LOW,
    Text("a"), pd.NA, pd.NaT, datetime.date(2024, 2, 13), decimal.Decimal(1), 1j, object(),
    [], [1], [1, 2], [[1]], ("a", None), {1}, {"a": 1}, range(2), np.array([1, 2]),
    np.array([[1, 2]]), np.array(["a"]), np.array([True]), np.array([1, "a"], object),
]
# fmt: on


def choose(random, options):
    return options[random.integers(len(options))]


def make_field(name, kind="category", encoder=None, size=SIZE, **options):
    random = np.random.default_rng(list(name.encode()))
    weights = random.normal(size=(size, 4)), random.normal(size=(size, 1))
    return Field(name, kind, size, *weights, 0, encoder=encoder or Encoder(), **options)


def make_word_encoder(**options):
    return Encoder("strings", strings=[(word, id_) for id_, word in enumerate(WORDS)], **options)


def make_model(fields, source="test", **options):
    description = Description(source, fields, **options)
    return edgefm.Model(_native.Model.of_description(description).image())


def make_field_models():
    """By name: a model, and for each of its columns a function that draws a valid cell."""

    def draw_id(random):
        return int(random.integers(SIZE))

    def draw_word(random):
        return choose(random, WORDS)

    def draw_number(random):
        return choose(random, [random.normal(), 3, "0.25", "2,5", "1,234"])

    def draw_pair(draw):
        return lambda random: [draw(random), draw(random)]

    def draw_words(random):
        return [draw_word(random) for _ in range(random.integers(4))]

    lenient = {"on_unknown": "default", "on_missing": "default", "none_is_unknown": True}
    integers = Encoder("integers", integers=[(7 * id_, id_) for id_ in range(SIZE)])
    buckets = Encoder("buckets", edges=[-1, 0, 1], on_missing="skip")
    scale = Encoder("scale", scales=[0.5], offsets=[1], on_missing="default", missing_values=[2])
    padded = Encoder(max_length=2, length_column="length")
    weighted = make_word_encoder(weight_column="weights")
    fields = {
        "ids": [make_field("x"), make_field("y", unknown_id=1), make_field("0", padding_id=0)],
        "values": [
            make_field("word", encoder=make_word_encoder(**lenient), unknown_id=1),
            make_field("strict", encoder=make_word_encoder(on_unknown="error")),
            make_field("integer", encoder=integers),
            make_field("hash", encoder=Encoder("hash")),
            make_field("bucket", encoder=buckets),
        ],
        "mixed": [
            make_field("x"),
            make_field("price", "dense", scale, size=1),
            make_field("pair", "dense", size=2),
            make_field("history", "list", padded, pooling="mean", linear_pooling="mean"),
        ],
        "weighted": [make_field("x"), make_field("tags", "list", weighted)],
        "lists": [make_field("genres", "list", make_word_encoder())],
    }
    columns = {
        "ids": {"x": draw_id, "y": draw_id, 0: draw_id},
        "values": {
            "word": draw_word,
            "strict": draw_word,
            "integer": lambda random: 7 * draw_id(random),
            "hash": draw_word,
            "bucket": draw_number,
        },
        "mixed": {
            "x": draw_id,
            "price": draw_number,
            "pair": draw_pair(draw_number),
            "history": draw_pair(draw_id),
            "length": lambda random: int(random.integers(4)),
        },
        "weighted": {
            "x": draw_id,
            "tags": draw_pair(draw_word),
            "weights": draw_pair(lambda random: random.random()),
        },
        "lists": {"genres": draw_words},
    }
    models = {name: (make_model(fields[name]), columns[name]) for name in fields}
    ratings = pd.DataFrame({"user": [0, 1, 2, 3] * 3, "item": [*"abc"] * 4, "rating": range(12)})
    models["rfgf"] = (
        edgefm.train("rfgf", ratings, factors=2, epochs=1, verbose=False),
        {"userId": lambda random: draw_id(random) % 4, "item": lambda random: "b"},
    )
    start = 1_700_000_000
    times = pd.to_datetime(start + 40_000 * np.arange(200), unit="s")
    events = pd.DataFrame({"time": times, "label": np.arange(200) % 2})
    forms = [start, float(start), "2023-12-01 10:00", "01/12/2023", "13/12/2023", "12/13/2023"]
    models["datetime"] = (
        edgefm.train(
            "fm", events, roles={"time": "datetime"}, epochs=1, validation=0, verbose=False
        ),
        {"time": lambda random: choose(random, forms)},
    )
    return models


def make_global_model(ffm_field_count):
    field = make_field("", size=FEATURE_COUNT)
    if ffm_field_count:
        field.factors = np.random.default_rng(1).normal(size=(FEATURE_COUNT, 4 * ffm_field_count))
        field.fm_group = None
    return make_model([field], global_ids=True, ffm_fields=ffm_field_count)


def draw_row_count(random):
    return choose(random, [1, 1, 1, 1, 1, 1, 2, 2, 3, 0, 17, 64, 65])


def replace_random_cells(random, rows):
    """Puts odd cells into some lists of rows, each of which is a list of cells."""
    rows = [row for row in rows if row]
    while rows and random.random() < 0.35:
        row = choose(random, rows)
        index = random.integers(len(row))
        if isinstance(row[index], list) and row[index] and random.random() < 0.5:
            row[index] = [choose(random, ODD_CELLS), *row[index][1:]]
        else:
            row[index] = choose(random, ODD_CELLS)


def convert_to_array(random, cells):
    """In a random dtype and memory layout, or unchanged if NumPy refuses the cells."""
    try:
        array = np.array(cells, choose(random, [None, None, None, *"O?bBhHiIlLqQefdg", ">i4"]))
    except (ArithmeticError, TypeError, ValueError):
        return cells
    layouts = [array] * 4 + [np.asfortranarray(array), array[..., None], np.ma.array(array)]
    return choose(random, [*layouts, array[::-1]] if array.ndim else layouts)


def draw_matrix(random, rows):
    matrix = rows[0] if len(rows) == 1 and random.random() < 0.5 else rows
    if random.random() < 0.05:
        matrix = choose(random, [[*matrix, 1], matrix[1:], [*matrix, [1]]])
    return choose(random, [matrix, tuple(matrix), *[convert_to_array(random, matrix)] * 2])


def rename_columns(random, record):
    items = list(record.items())
    parsed_items = [(json.loads(json.dumps(key)), cell) for key, cell in items]
    renamed_items = [(str(key).upper(), cell) for key, cell in items]
    variants = [items[::-1], items[1:], items[:-1], parsed_items, renamed_items]
    variants += [[*items, (key, object())] for key in ("unused", 0, "0", 1.5, "\ud800")]
    return choose(random, [dict] * 9 + [collections.OrderedDict])(choose(random, variants))


def draw_table(random, columns):
    rows = [[draw(random) for draw in columns.values()] for _ in range(draw_row_count(random))]
    form = choose(random, ["record", "records", "columns", "matrix"])
    if form == "matrix":
        rows = [
            [item for cell in row for item in (cell if isinstance(cell, list) else [cell])]
            for row in rows
        ]
    replace_random_cells(random, rows[:1] if form == "record" else rows)
    if form == "matrix":
        return draw_matrix(random, rows)
    records = [dict(zip(columns, row, strict=True)) for row in rows]
    if form == "columns" or not rows:
        records = [{name: [record[name] for record in records] for name in columns}]
    for name, cells in records[0].items():
        if isinstance(cells, list) and random.random() < 0.3:
            variants = [tuple(cells), cells[1:], *cells[:1], *[convert_to_array(random, cells)] * 3]
            records[0][name] = choose(random, variants)
    if random.random() < 0.25:
        index = random.integers(len(records)) if form == "records" else 0
        records[index] = rename_columns(random, records[index])
    return records if form == "records" else records[0]


def draw_dense_rows(random):
    shape = (draw_row_count(random), FEATURE_COUNT)
    values = choose(random, [1, 1.0, random.normal(size=shape)]) * (random.random(shape) < 0.5)
    rows = values.tolist()
    replace_random_cells(random, rows)
    return draw_matrix(random, rows)


def draw_sparse_rows(random, width):
    """Sometimes with duplicate, unsorted, zero or non-finite entries, or another width."""
    row_count = max(draw_row_count(random), 1)
    width += choose(random, [0] * 8 + [-1, 2])
    rows, columns = np.nonzero(random.random((row_count, width)) < 3 / width)
    values = choose(random, [np.ones(len(rows)), random.integers(1, 4, len(rows)) * 1.1])
    if len(rows) and random.random() < 0.2:
        values[0] = choose(random, [0, np.nan, np.inf, 1e-60, 1e60])
    if random.random() < 0.2:
        columns = random.integers(width, size=len(columns))
    values = values.astype(choose(random, [*"ddddff?bHlgF"]))
    offsets = np.searchsorted(rows, np.arange(row_count + 1))
    csr_type = choose(random, [sparse.csr_matrix, sparse.csr_array])
    matrix = csr_type((values, columns, offsets), (row_count, width))
    if row_count == 1 and csr_type is sparse.csr_array and random.random() < 0.3:
        return matrix.reshape(width).asformat(choose(random, ["csr", "coo"]))
    return matrix.asformat(choose(random, ["csr"] * 4 + ["csc", "csc", "coo", "coo", "lil"]))


def draw_options(random, choices):
    """`choices` has a list of values for each keyword."""
    return {
        name: choose(random, values) for name, values in choices.items() if random.random() < 0.2
    }
