"""A length column may exceed the length that its lists were truncated to."""

import numpy as np
import pytest

import edgefm
from support import randomize

pytest.importorskip("torch")


@pytest.mark.parametrize("combiner", ["mean", "sum"])
def test_length_above_max_length_matches_deepctr(combiner, output_path):
    from deepctr_torch.inputs import SparseFeat, VarLenSparseFeat
    from deepctr_torch.models import DeepFM

    clicks = VarLenSparseFeat(SparseFeat("clicks", 6), 2, combiner, length_name="click_count")
    columns = [SparseFeat("shop", 3), clicks]
    trained = randomize(DeepFM(columns, columns, dnn_hidden_units=(4,)))
    rows = {
        "shop": np.arange(3),
        "clicks": np.array([[4, 1], [2, 5], [3, 0]]),
        "click_count": np.array([9, 2, 1]),
    }
    expected = trained.predict(rows).ravel()
    edgefm.convert(trained, output_path, "f32", rows=rows, expected=expected, verbose=False)
    np.testing.assert_allclose(edgefm.Model(output_path).predict(rows), expected, atol=1e-5)
