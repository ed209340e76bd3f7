import numpy as np
import pandas as pd
import pytest

import edgefm
from support import ROW_COUNT, assert_converts, generate_padded_lists

tf = pytest.importorskip("tensorflow")
from deepctr.feature_column import DenseFeat, SparseFeat, VarLenSparseFeat  # noqa: E402
from deepctr.models import DCN, FNN, WDL, DeepFEFM, DeepFM, FwFM  # noqa: E402


def train_model(model, rows, random):
    """Initializes all weights to nonzero random values, and trains for two epochs."""
    for weight in model.trainable_weights:
        weight.assign(random.normal(0, 0.3, weight.shape))
    model.compile("adam", "mse")
    model.fit(rows, random.integers(0, 2, ROW_COUNT), epochs=2, verbose=0)
    return model, model.predict(rows, verbose=0)


@pytest.mark.parametrize(
    "options",
    [
        {"dnn_use_bn": True, "fm_group": ("default_group", "lists")},
        {"dnn_activation": "dice", "task": "regression"},
        {"dnn_hidden_units": ()},
    ],
)
def test_plain_columns(options, random, output_path):
    def make_list_feature(name, size, width, group="default_group", k=4, table=None, **rules):
        ids = SparseFeat(name, size, k, group_name=group, embedding_name=table)
        return VarLenSparseFeat(ids, width, **rules)

    deep = [
        make_list_feature(
            "tags", 9, 3, "lists", k=6, combiner="sum", weight_name="w", weight_norm=False
        ),
        make_list_feature("badges", 6, 2, "lists", k=6, combiner="max"),
        DenseFeat("place", 3),
        make_list_feature("history", 30, 4, table="item", length_name="n", weight_name="recency"),
        SparseFeat("item", 30),
        SparseFeat("zone", 7, 2, group_name="apart"),
        SparseFeat("user", 11),
    ]
    linear = [DenseFeat("price"), SparseFeat("shop", 4), *deep[:5]]
    rows = {
        **{
            name: random.integers(0, 4, ROW_COUNT) for name in ("shop", "item", "zone", "user", "n")
        },
        "price": random.normal(size=ROW_COUNT),
        "place": random.normal(size=(ROW_COUNT, 3)),
        "history": random.integers(0, 30, (ROW_COUNT, 4)),
        "recency": random.normal(size=(ROW_COUNT, 4, 1)),
        "tags": generate_padded_lists(random, 9, 3)[0],
        "w": random.uniform(size=(ROW_COUNT, 3, 1)),
        "badges": generate_padded_lists(random, 6, 2, min_length=1)[0],
    }
    model = DeepFM(linear, deep, **{"dnn_hidden_units": (11, 7), **options})
    model, expected = train_model(model, rows, random)
    converted = assert_converts(model, output_path, rows, expected)
    in_order = [rows[name] for name in model.input_names]
    np.testing.assert_array_equal(converted.predict(in_order), converted.predict(rows))


MLP = {"dnn_hidden_units": (11, 7)}
NO_MLP = {"dnn_hidden_units": ()}


@pytest.mark.parametrize(
    ("architecture", "options", "source"),
    [
        (WDL, MLP, "WDL"),
        (FNN, {**MLP, "linear_feature_columns": []}, "DNN"),
        (DeepFEFM, {**NO_MLP, "use_fefm": False}, "LR"),
        (FwFM, NO_MLP, "FwFM"),
        (FwFM, {**MLP, "fm_group": ("default_group", "place")}, "DeepFwFM"),
        (DeepFEFM, NO_MLP, "FEFM"),
        (DeepFEFM, {**MLP, "use_fefm_embed_in_dnn": False}, "DeepFEFM"),
    ],
)
def test_other_architectures(architecture, options, source, random, output_path):
    columns = [
        SparseFeat("zone", 7, 2, group_name="place"),
        SparseFeat("item", 30),
        DenseFeat("price", 2),
        VarLenSparseFeat(SparseFeat("history", 30, embedding_name="item"), 3),
        SparseFeat("user", 11),
        SparseFeat("shop", 5, 2, group_name="place"),
    ]
    rows = {
        **{name: random.integers(0, 5, ROW_COUNT) for name in ("zone", "item", "user", "shop")},
        "price": random.normal(size=(ROW_COUNT, 2)),
        "history": generate_padded_lists(random, 30, 3)[0],
    }
    arguments = {"linear_feature_columns": columns, "dnn_feature_columns": columns, **options}
    model, expected = train_model(architecture(**arguments), rows, random)
    assert_converts(model, output_path, rows, expected)
    assert f"DeepCTR {source}\0".encode() in output_path.read_bytes()


@pytest.mark.filterwarnings("ignore::edgefm.UnknownValueWarning")
def test_hashed_columns_take_raw_values(random, output_path, tmp_path, score_csv):
    (tmp_path / "ages.csv").write_text("1,young\n2,adult\n3,old\n")
    hashed = {"use_hash": True, "dtype": "string"}
    ages = {**hashed, "vocabulary_path": str(tmp_path / "ages.csv")}
    columns = [
        SparseFeat("title", 50, **hashed),
        SparseFeat("user", 40, use_hash=True, dtype="int64"),
        SparseFeat("age", 4, **ages),
        VarLenSparseFeat(SparseFeat("genres", 20, **hashed), 3),
        VarLenSparseFeat(SparseFeat("audience", 4, **ages), 2),
    ]
    rows = {
        # Every length, since FarmHash has a branch for each range of them.
        "title": np.array([("Amélie, " * 40)[:length].strip() for length in range(ROW_COUNT)]),
        "user": random.integers(-(2**62), 2**62, ROW_COUNT),
        "age": random.choice(["young", "adult", "old", "unseen"], ROW_COUNT),
        "genres": random.choice(["Drama", "Comedy", "Sci-Fi", "0"], (ROW_COUNT, 3)),
        "audience": random.choice(["young", "old", "unseen", "0"], (ROW_COUNT, 2)),
    }
    model, expected = train_model(DeepFM(columns, columns, dnn_hidden_units=(8,)), rows, random)
    assert_converts(model, output_path, rows, expected)
    frame = pd.DataFrame({n: c if c.ndim == 1 else [*map("|".join, c)] for n, c in rows.items()})
    np.testing.assert_allclose(score_csv(output_path, frame), expected[:, 0], atol=1e-5)


def test_narrowing_casts_of_large_ids(random, output_path):
    columns = [SparseFeat("user", 40, use_hash=True), SparseFeat("item", 3000, dtype="float16")]
    rows = {
        "user": random.integers(-(2**40), 2**40, ROW_COUNT),
        "item": random.integers(2000, 2990, ROW_COUNT),
    }
    model, expected = train_model(DeepFM(columns, columns, dnn_hidden_units=(8,)), rows, random)
    assert_converts(model, output_path, rows, expected)


@pytest.mark.parametrize("empty", ["linear", "fm"])
def test_a_term_may_be_empty(empty, random, output_path):
    columns = [SparseFeat("user", 11), SparseFeat("item", 30)]
    model = DeepFM([], columns) if empty == "linear" else DeepFM(columns, columns, fm_group=())
    for weight in model.trainable_weights:
        weight.assign(random.normal(0, 0.15, weight.shape))
    rows = {name: random.integers(0, 11, ROW_COUNT) for name in ("user", "item")}
    assert_converts(model, output_path, rows, model.predict(rows, verbose=0))


def test_invalid_input_raises_error(output_path):
    ids = [SparseFeat("user", 11), SparseFeat("item", 30)]
    logged = [*ids, DenseFeat("price", transform_fn=tf.math.log1p)]
    for model, cause in [
        (DCN(ids, ids), "Concat"),
        (DeepFEFM(ids, ids), "use_fefm_embed_in_dnn=False"),
        (FwFM(ids, [*ids, VarLenSparseFeat(SparseFeat("tags", 5), 2, "max")]), "max pooling"),
        (DeepFM(logged, logged), "transform_fn of 'price'"),
        (DeepFM(ids, ids, dnn_activation="gelu"), "gelu"),
        (tf.keras.Sequential([tf.keras.layers.Dense(1)], name="other"), "'other'"),
    ]:
        with pytest.raises(edgefm.Error, match=cause):
            edgefm.convert(model, output_path)
    assert not output_path.exists()
