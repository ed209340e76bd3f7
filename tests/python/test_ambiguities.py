"""`convert` rejects preprocessing that its arguments do not determine."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import LabelEncoder, MinMaxScaler

import edgefm
from edgefm.frameworks.narrowing import round_table_ids
from support import randomize

torch = pytest.importorskip("torch")
from deepctr_torch.inputs import DenseFeat, SparseFeat  # noqa: E402
from deepctr_torch.models import DeepFM  # noqa: E402

CITIES = np.array(["Bern", "Lima", "Oslo", "Lima", "Bern", "Oslo"])


def build_deepfm(*columns):
    return randomize(DeepFM(list(columns), list(columns), dnn_hidden_units=(3,)))


def assert_parity(trained, output_path, rows, predictions, **options):
    edgefm.convert(trained, output_path, "f32", verbose=False, **options)
    np.testing.assert_allclose(
        edgefm.Model(output_path).predict(rows), np.ravel(predictions), atol=1e-5
    )


@pytest.mark.parametrize("shift", [0, 1])
def test_table_larger_than_its_encoder(shift, output_path):
    encoder = LabelEncoder().fit(CITIES)
    trained = build_deepfm(SparseFeat("city", 4), SparseFeat("day", 6))
    rows = {"city": CITIES, "day": np.arange(6)}
    predictions = trained.predict({**rows, "city": encoder.transform(CITIES) + shift})
    for positional in (encoder, encoder.classes_, encoder.classes_.tolist()):
        with pytest.raises(edgefm.Error, match="'city' has 3 ids, but its table has 4"):
            edgefm.convert(trained, output_path, encoders={"city": positional})
    assert not output_path.exists()

    explicit = [None, *encoder.classes_] if shift else edgefm.Vocabulary(encoder.classes_)
    assert_parity(trained, output_path, rows, predictions, encoders={"city": explicit})
    verified = {"encoders": {"city": encoder}, "rows": rows, "expected": predictions}
    if shift:
        with pytest.raises(edgefm.Error, match="the trainer predicted"):
            edgefm.convert(trained, output_path, **verified)
    else:
        edgefm.convert(trained, output_path, **verified)


def test_predictions_for_encoded_rows_verify_no_encoder(output_path):
    trained = build_deepfm(SparseFeat("city", 4), SparseFeat("day", 3))
    rows = {"city": np.arange(3), "day": np.arange(3)}
    options = {"rows": rows, "expected": trained.predict(rows), "encoded": True}
    with pytest.raises(edgefm.Error, match="'city' has 3 ids"):
        edgefm.convert(
            trained, output_path, encoders={"city": LabelEncoder().fit(CITIES)}, **options
        )


def test_fields_without_an_encoder_beside_others(output_path):
    encoders = {"city": LabelEncoder().fit(CITIES)}
    trained = build_deepfm(SparseFeat("city", 3), SparseFeat("day", 6), DenseFeat("age"))
    rows = {"city": CITIES, "day": np.arange(6), "age": np.linspace(0, 1, 6)}
    predictions = trained.predict({**rows, "city": encoders["city"].transform(CITIES)})
    with pytest.raises(edgefm.Error, match="'age' has no encoder"):
        edgefm.convert(trained, output_path, encoders=encoders)
    encoders["age"] = None
    assert_parity(trained, output_path, rows, predictions, encoders=encoders)
    with pytest.raises(edgefm.Error, match=r"'day' has no encoder.*outside its 6 ids"):
        edgefm.convert(
            trained, output_path, encoders=encoders, rows={**rows, "day": np.arange(1, 7)}
        )


def test_dense_field_of_unknown_scale_keeps_the_mlp_in_float32(output_path):
    columns = [SparseFeat("city", 50), SparseFeat("day", 6), DenseFeat("age")]
    trained = DeepFM(columns, columns, dnn_hidden_units=(8,), init_std=0.1)
    result = edgefm.convert(trained, output_path)
    assert result.figures["precision"] == "int8, MLP f32"
    assert '"age" has no scaler' in result.summary
    scaler = MinMaxScaler().fit([[18], [90]])
    assert (
        edgefm.convert(trained, output_path, encoders={"age": scaler}).figures["precision"]
        == "int8"
    )


def test_lightfm_features_are_required(output_path):
    lightfm = pytest.importorskip("lightfm")
    features = sparse.hstack([sparse.eye(5), np.ones((5, 2))]).tocsr()
    trained = lightfm.LightFM(3, random_state=1).fit(sparse.eye(5).tocoo(), item_features=features)
    encoders = {"item": {f"book{index}": index for index in range(5)}}
    with pytest.raises(edgefm.Error, match=r"'item' has 5 ids.*item_features="):
        edgefm.convert(trained, output_path, encoders=encoders)
    with pytest.raises(edgefm.Error, match="item_features has 5 columns"):
        edgefm.convert(trained, output_path, encoders=encoders, item_features=sparse.eye(5).tocsr())
    rows = {"user": np.arange(5), "item": list(encoders["item"])}
    predictions = trained.predict(np.arange(5), np.arange(5), item_features=features)
    assert_parity(
        trained, output_path, rows, predictions, encoders=encoders, item_features=features
    )


def test_ids_above_float32_precision_read_the_rounded_row(output_path):
    size = 2**24 + 9
    columns = [SparseFeat("user", size, 1)]
    trained = DeepFM(columns, [], dnn_hidden_units=())
    trained.linear_model.embedding_dict["user"].weight.data[-12:, 0] = torch.linspace(-2, 2, 12)
    rows = {"user": np.arange(size - 12, size)}
    predictions = trained.predict(rows)
    assert len(np.unique(predictions)) < 12
    assert_parity(trained, output_path, rows, predictions)


def test_ids_round_to_half_precision_too():
    table = np.arange(2053)[:, None]
    assert round_table_ids(table, "float16")[2047:, 0].tolist() == [
        2047,
        2048,
        2048,
        2050,
        2052,
        2052,
    ]
