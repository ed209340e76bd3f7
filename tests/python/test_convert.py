"""Plain arrays, trainers' files and the options of `convert`."""

import itertools
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse, stats

import edgefm
from support import ROW_COUNT, assert_converts

FEATURE_COUNT = 40


@pytest.fixture
def weights(random):
    return 0.25, random.normal(0, 0.5, FEATURE_COUNT), random.normal(0, 0.3, (FEATURE_COUNT, 8))


@pytest.fixture
def rows(random):
    return random.uniform(size=(ROW_COUNT, FEATURE_COUNT)) * (
        random.uniform(size=(ROW_COUNT, FEATURE_COUNT)) < 0.15
    )


def compute_fm_scores(weights, x):
    bias, linear, factors = weights
    return bias + x @ linear + np.einsum("ri,ij,rj->r", x, np.triu(factors @ factors.T, 1), x)


def test_arrays(weights, rows, output_path):
    raw = compute_fm_scores(weights, rows)
    model = assert_converts(weights, output_path, rows, raw, task="regression")
    for form in (sparse.csr_matrix, sparse.csc_array, sparse.coo_matrix, np.ndarray.tolist):
        np.testing.assert_array_equal(model.predict(form(rows)), model.predict(rows))

    transposed = (*weights[:2], weights[2].T)
    model = assert_converts(transposed, output_path, rows, stats.norm.cdf(raw), link="probit")
    np.testing.assert_allclose(model.predict(rows, raw=True), raw, atol=1e-5)
    with pytest.raises(edgefm.Error, match="do not say what they predict"):
        edgefm.convert(weights, output_path)
    with pytest.raises(edgefm.Error, match="bias is nan"):
        edgefm.convert((np.nan, *weights[1:]), output_path, task="regression")


def test_sparse_rows_with_duplicates_and_unknown_ids(weights, rows, output_path):
    edgefm.convert(weights, output_path, "f32", task="regression")
    halves = sparse.csr_matrix(([0.5, 0.5, 1, 1], [3, 3, 1, 45], [0, 4]), shape=(1, 50))
    with pytest.warns(edgefm.UnknownValueWarning, match="45"):
        score = edgefm.Model(output_path).predict(halves)
    assert score == pytest.approx(
        compute_fm_scores(weights, np.eye(FEATURE_COUNT)[[1]] + np.eye(FEATURE_COUNT)[3])
    )
    assert halves.nnz == 4
    with pytest.raises(edgefm.Error, match="39 columns; the model has 40"):
        edgefm.Model(output_path).predict(rows[:, 1:])


def test_field_aware_arrays(weights, rows, random, output_path):
    factors, fields = random.normal(0, 0.3, (FEATURE_COUNT, 5, 4)), np.arange(FEATURE_COUNT) % 5
    expected = weights[0] + rows @ weights[1]
    for i, j in itertools.combinations(range(FEATURE_COUNT), 2):
        expected += rows[:, i] * rows[:, j] * (factors[i, fields[j]] @ factors[j, fields[i]])
    checked = {"rows": rows, "fields": fields, "expected": expected}
    edgefm.convert((*weights[:2], factors), output_path, "f32", task="regression", **checked)
    np.testing.assert_allclose(
        edgefm.Model(output_path).predict(rows, fields=fields), expected, atol=1e-5
    )
    with pytest.raises(edgefm.Error, match="needs `fields`"):
        edgefm.Model(output_path).predict(rows)


def test_libfm_settings_are_inferred_from_predictions(weights, rows, output_path, tmp_path):
    bias, linear, factors = weights
    lines = ["#global bias W0", bias, "#unary interactions Wj", *linear]
    lines += ["#pairwise interactions Vj,f", *(" ".join(map(str, row)) for row in factors)]
    (tmp_path / "libfm.txt").write_text("".join(f"{line}\n" for line in lines))
    expected = 1 / (1 + np.exp(-compute_fm_scores(weights, rows)))
    edgefm.convert(tmp_path / "libfm.txt", output_path, "f32", rows=rows, expected=expected)
    np.testing.assert_allclose(edgefm.Model(output_path).predict(rows), expected, atol=1e-5)


def test_options_reach_the_converter(weights, rows, output_path, tmp_path, capsys):
    result = edgefm.convert(
        weights, output_path, "f32", task="regression", clamp=(-1, 1), verbose=False
    )
    assert capsys.readouterr().err == ""
    exact = edgefm.Model(output_path.read_bytes())
    assert np.abs(exact.predict(rows)).max() == 1
    limit = exact.info.file_size - 700
    options = {"max_size": limit, "report": tmp_path / "report.html", "user_version": 7}
    result = edgefm.convert(exact, output_path, rows=rows, labels=exact.predict(rows), **options)
    assert output_path.stat().st_size <= limit
    assert capsys.readouterr().err == str(result)
    assert "rmse" in str(result.figures)
    assert "<svg" in (tmp_path / "report.html").read_text()

    before = output_path.read_bytes()
    for bad, cause in [
        ({"max_size": 10}, "too large"),
        ({"max_sise": 10}, "max.sise"),
        ({"precision": "int3"}, "int3"),
        ({"rows": rows, "expected": np.zeros(ROW_COUNT)}, "row"),
        ({"rows": rows, "labels": [1]}, "each of the 300 rows"),
    ]:
        with pytest.raises(edgefm.Error, match=cause):
            edgefm.convert(exact, output_path, **bad)
    assert output_path.read_bytes() == before


def test_every_typed_option_exists_in_the_cli():
    help_text = subprocess.check_output(["edgefm", "convert", "--help"], text=True)
    for name in edgefm.conversion.ConvertOptions.__annotations__:
        assert f"--{name.replace('_', '-')} " in help_text


def test_numpy_is_the_only_import():
    code = (
        "import sys, numpy; old = set(sys.modules); import edgefm; print(*set(sys.modules) - old)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {name.partition(".")[0] for name in modules} - sys.stdlib_module_names <= {
        "edgefm",
        "numpy",
    }
