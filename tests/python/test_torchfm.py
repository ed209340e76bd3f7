import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import edgefm
from support import ROW_COUNT, assert_converts, randomize

torch = pytest.importorskip("torch")
from torchfm.model import dfm, ffm, fm, fnn, lr, nfm, wd  # noqa: E402

SIZES = [20, 3, 11, 2]


@pytest.mark.parametrize(
    ("make", "kind"),
    [
        (lambda: fm.FactorizationMachineModel(SIZES, 6), "fm"),
        (lambda: ffm.FieldAwareFactorizationMachineModel(SIZES, 3), "ffm"),
        (lambda: dfm.DeepFactorizationMachineModel(SIZES, 6, (9, 4), 0.2), "deepfm"),
        (lambda: wd.WideAndDeepModel(SIZES, 6, (9, 4), 0.2), "deepfm"),
        (lambda: fnn.FactorizationSupportedNeuralNetworkModel(SIZES, 6, (19,), 0.2), "deepfm"),
        (lambda: lr.LogisticRegressionModel(SIZES), "linear"),
    ],
)
def test_predictions_match_framework(make, kind, random, output_path):
    model = randomize(make())
    ids = random.integers(0, SIZES, (ROW_COUNT, 4))
    expected = model.eval()(torch.tensor(ids)).detach().numpy()
    converted = assert_converts(model.train(), output_path, ids, expected, field_names=list("abcd"))
    assert converted.info.kind == kind

    one_hot = sparse.hstack([sparse.eye(n).tocsr()[ids[:, i]] for i, n in enumerate(SIZES)])
    for rows in (pd.DataFrame(ids, columns=list("abcd"))[list("dcab")], one_hot):
        np.testing.assert_allclose(converted.predict(rows), expected, atol=1e-5)


def test_an_id_past_its_field_does_not_read_the_next_field(output_path):
    model = randomize(fm.FactorizationMachineModel(SIZES, 6))
    edgefm.convert(model, output_path, "f32")
    with pytest.warns(edgefm.UnknownValueWarning, match="field0"):
        scores = edgefm.Model(output_path).predict([[20, 0, 0, 0], [21, 0, 0, 0]])
    assert scores[0] == scores[1]


def test_invalid_input_raises_error(output_path):
    with pytest.raises(edgefm.Error, match="NeuralFactorizationMachineModel"):
        edgefm.convert(nfm.NeuralFactorizationMachineModel(SIZES, 4, (4,), (0, 0)), output_path)
    with pytest.raises(edgefm.Error, match="has 1 names, but the model has 4 fields"):
        edgefm.convert(fm.FactorizationMachineModel(SIZES, 4), output_path, field_names=["a"])
