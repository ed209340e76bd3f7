import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import LabelEncoder, MinMaxScaler

import edgefm
from support import ROW_COUNT, assert_converts, generate_padded_lists, randomize

torch = pytest.importorskip("torch")
from deepctr_torch.inputs import DenseFeat, SparseFeat, VarLenSparseFeat  # noqa: E402
from deepctr_torch.models import DCN, WDL, DeepFM  # noqa: E402


def make_model(task="binary", cls=DeepFM, **options):
    item = SparseFeat("item", 30, 5)
    history = VarLenSparseFeat(SparseFeat("history", 30, 5, embedding_name="item"), 4, "mean", "n")
    tags = VarLenSparseFeat(SparseFeat("tags", 9, 5), 3, "sum")
    badges = VarLenSparseFeat(SparseFeat("badges", 6, 5), 2, "max")
    linear = [DenseFeat("price"), SparseFeat("shop", 4, 5), item, history, badges]
    deep = [tags, DenseFeat("place", 3), history, item, badges, DenseFeat("price")]
    return randomize(cls(linear, deep, task=task, **{"dnn_hidden_units": (11, 7), **options}))


@pytest.fixture
def rows(random):
    return {
        "price": random.normal(size=ROW_COUNT),
        "shop": random.integers(0, 4, ROW_COUNT),
        "item": random.integers(0, 30, ROW_COUNT),
        "history": random.integers(0, 30, (ROW_COUNT, 4)),
        "n": random.integers(0, 5, ROW_COUNT),
        "tags": generate_padded_lists(random, 9, 3)[0],
        "badges": generate_padded_lists(random, 6, 2, min_length=1)[0],
        "place": random.normal(size=(ROW_COUNT, 3)),
    }


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"dnn_use_bn": True, "dnn_activation": "prelu", "dnn_dropout": 0.5},
        {"dnn_activation": "sigmoid", "task": "regression"},
        {"dnn_activation": "linear", "dnn_use_bn": True, "use_fm": False},
        {"dnn_hidden_units": ()},
        {"cls": WDL},
    ],
)
def test_predictions_match_framework(options, rows, output_path):
    model = make_model(**options)
    assert_converts(model, output_path, rows, model.predict(rows))


def test_accepts_all_input_forms_of_the_framework(rows, output_path, score_csv):
    model = make_model()
    converted = assert_converts(model, output_path, rows, model.predict(rows))
    expected = converted.predict(rows)
    columns = [rows[name] for name in model.feature_index]
    matrix = np.column_stack(columns).astype(np.float32)
    for form in (columns, matrix, torch.from_numpy(matrix)):
        np.testing.assert_array_equal(converted.predict(form), expected)

    ragged = {name: column.tolist() for name, column in rows.items()}
    ragged["history"] = [ids[:n] for ids, n in zip(ragged["history"], ragged.pop("n"), strict=True)]
    frame = pd.DataFrame(ragged)
    np.testing.assert_array_equal(converted.predict(frame), expected)
    np.testing.assert_array_equal(converted.predict(frame.iloc[5].to_dict()), expected[5:6])
    text = frame.map(lambda cell: "|".join(map(str, cell)) if isinstance(cell, list) else cell)
    np.testing.assert_array_equal(converted.predict(text), expected)
    np.testing.assert_allclose(score_csv(output_path, text), expected, atol=1e-6)

    with pytest.raises(edgefm.Error, match='no column is named "n"'):
        converted.predict({name: column for name, column in rows.items() if name != "n"})
    overlong = {**rows, "n": np.full(len(expected), 5)}  # the lists have 4 items
    np.testing.assert_allclose(
        converted.predict(overlong), model.predict(overlong).ravel(), atol=1e-5
    )


def test_conversion_does_not_modify_the_model(output_path):
    model = make_model(dnn_use_bn=True, dnn_dropout=0.5).train()
    model.dnn.bn[0].eval()
    modes = [module.training for module in model.modules()]
    state = {name: tensor.clone() for name, tensor in model.state_dict().items()}
    generator = torch.get_rng_state()
    edgefm.convert(torch.nn.DataParallel(model), output_path)
    assert [module.training for module in model.modules()] == modes
    assert all(torch.equal(state[name], tensor) for name, tensor in model.state_dict().items())
    assert torch.equal(generator, torch.get_rng_state())


def test_errors_name_the_cause_and_preserve_the_output_file(output_path, tmp_path):
    class Tempered(DeepFM):
        def forward(self, x):
            return super().forward(x) ** 1.01

    torch.save(make_model().state_dict(), tmp_path / "checkpoint.pt")
    output_path.write_bytes(b"old")
    for model, cause in [
        (make_model(cls=DCN), "deepctr_torch.models.dcn.DCN"),
        (make_model(dnn_activation=torch.nn.GELU), "GELU"),
        (make_model(task="multiclass"), "multiclass"),
        (make_model(cls=Tempered), "does not compute what a DeepCTR-Torch DeepFM does"),
        (make_model().state_dict(), "state_dict"),
        (tmp_path / "checkpoint.pt", "checkpoint.pt"),
    ]:
        with pytest.raises(edgefm.Error, match=cause):
            edgefm.convert(model, output_path)
    assert output_path.read_bytes() == b"old"


def test_raw_rows_and_expected_predictions_verify_the_encoders(random, output_path, score_csv):
    genres = {"Drama": 1, "Comedy": 2, "Sci-Fi": 3, "Film-Noir": 4}
    lists = [random.permutation(list(genres))[: random.integers(5)] for _ in range(ROW_COUNT)]
    raw = pd.DataFrame(
        {
            "user": random.integers(100, 120, ROW_COUNT),
            "city": random.choice(["Åre", "Oslo", "東京"], ROW_COUNT),
            "age": random.integers(10, 80, ROW_COUNT),
            "genres": ["|".join(names) for names in lists],
        }
    )
    encoders = {name: LabelEncoder().fit(raw[name]) for name in ("user", "city")}
    rows = {name: encoder.transform(raw[name]) for name, encoder in encoders.items()}
    encoders |= {"age": MinMaxScaler().fit(raw[["age"]]), "genres": genres}
    rows["age"] = encoders["age"].transform(raw[["age"]])
    rows["genres"] = np.array([([0] * 3 + [genres[n] for n in names])[-3:] for names in lists])
    columns = [SparseFeat("user", 20), SparseFeat("city", 3), DenseFeat("age")]
    columns.append(VarLenSparseFeat(SparseFeat("genres", 5), 3))
    model = randomize(DeepFM(columns, columns, dnn_hidden_units=(8,)))
    expected = model.predict(rows)

    converted = assert_converts(model, output_path, raw, expected, encoders=encoders)
    np.testing.assert_allclose(converted.predict(rows, encoded=True), expected[:, 0], atol=1e-5)
    np.testing.assert_allclose(score_csv(output_path, raw), expected[:, 0], atol=1e-5)
    edgefm.convert(model, output_path, encoders=encoders, rows=raw, expected=expected)

    output_path.unlink()
    swapped = {**encoders, "city": encoders["city"].classes_[::-1]}
    for invalid_options in ({"encoders": swapped}, {"encoders": encoders, "truncating": "post"}):
        with pytest.raises(edgefm.Error, match="row"):
            edgefm.convert(model, output_path, rows=raw, expected=expected, **invalid_options)
    assert not output_path.exists()
