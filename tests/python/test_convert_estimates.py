"""What `convert` chooses and reports must hold on held-out rows."""

import numpy as np
import pandas as pd
import pytest

import edgefm


def compute_pair_terms(values, factors):
    return ((values @ factors) ** 2 - values**2 @ factors**2).sum(axis=1) / 2


def assert_within_budget(scores, expected, output_range):
    drifts = np.abs(scores - expected) / output_range
    assert drifts.mean() <= 0.003
    assert np.quantile(drifts, 0.999) <= 0.05


@pytest.mark.parametrize("link", ["identity", "logistic"])
@pytest.mark.parametrize(("dense_count", "one_hot_count"), [(5, 0), (48, 0), (6, 300)])
def test_auto_on_imported_weights_of_unscaled_inputs(
    dense_count, one_hot_count, link, random, output_path
):
    row_count = 1500
    means = random.uniform(20, 300, dense_count)
    dense = random.normal(means, means / 12, (row_count, dense_count))
    values = np.hstack(
        [dense, random.multinomial(1, [1 / 301] * 301, row_count)[:, :one_hot_count]]
    )
    factors = random.normal(0, 0.1, (values.shape[1], 6))
    # As in alternating least squares, the linear terms cancel the pair terms.
    design = np.column_stack([np.ones(row_count), values])
    pair_terms = compute_pair_terms(values, factors)
    solution = np.linalg.lstsq(design, -pair_terms, rcond=None)[0]
    raw = design @ solution + pair_terms
    expected = raw if link == "identity" else 1 / (1 + np.exp(-raw))
    weights = (solution[0], solution[1:], factors)
    task = {"task": "regression"} if link == "identity" else {"link": link}

    assert "may be unscaled" in edgefm.convert(weights, output_path, **task).summary
    output_range = np.ptp(raw) if link == "identity" else 1
    assert_within_budget(edgefm.Model(output_path).predict(values), expected, output_range)


@pytest.mark.parametrize("factor_scale", [0.01, 0.1])
def test_auto_keeps_int8_for_one_hot_weights(factor_scale, random, output_path):
    linear, factors = random.normal(0, 0.4, 500), random.normal(0, factor_scale, (500, 8))
    for bias, task in [(3.6, "regression"), (-4.0, "classification")]:
        result = edgefm.convert((bias, linear, factors), output_path, task=task)
        assert result.figures["precision"] == "int8"


@pytest.mark.parametrize("is_regression", [False, True])
def test_auto_uses_the_ranges_stored_by_training(is_regression, random, output_path, tmp_path):
    values = random.normal([900, 2000, 55], [40, 10, 3], (1500, 3)).round(1)
    standardized = (values - values.mean(axis=0)) / values.std(axis=0)
    labels = standardized[:, 0] * standardized[:, 1] + standardized[:, 2]
    labels = 1e5 + 3e4 * labels if is_regression else labels > 0
    lines = (
        f"{int(label)} 0:{a} 1:{b} 2:{c} {3 + index % 50}:1\n"
        for index, (label, (a, b, c)) in enumerate(zip(labels, values, strict=True))
    )
    (tmp_path / "rows.libsvm").write_text("".join(lines))
    trained = edgefm.train("fm", tmp_path / "rows.libsvm", epochs=8, verbose=False)
    edgefm.convert(trained, output_path)
    rows = np.hstack([values, np.eye(50)[np.arange(1500) % 50]])
    expected = trained.predict(rows)
    output_range = np.ptp(expected) if is_regression else 1
    assert_within_budget(edgefm.Model(output_path).predict(rows), expected, output_range)


@pytest.fixture
def recommender(random):
    tastes, traits = random.normal(size=(300, 3)), random.normal(size=(60, 3))
    rows = pd.DataFrame({"user": np.arange(9000) % 300, "item": random.integers(60, size=9000)})
    rows["rating"] = (tastes[rows.user] * traits[rows.item]).sum(axis=1)
    roles = {"user": "category", "item": "category"}
    options = {"epochs": 15, "learning_rate": 0.1, "validation": 0, "verbose": False}
    return edgefm.train("fm", rows, label="rating", roles=roles, **options), rows


@pytest.mark.parametrize("user_limit", [300, 150])
def test_reported_overlap_and_drift_hold_for_unseen_contexts(
    user_limit, recommender, random, output_path
):
    trained, rows = recommender
    sample = rows[rows.user < user_limit].sample(600, random_state=1)
    result = edgefm.convert(trained, output_path, "int8", rows=sample, min_count=1, items="item")
    converted, contexts = edgefm.Model(output_path), {"user": np.arange(300)}
    before = trained.rank(contexts, items="item").items
    after = converted.rank(contexts).items
    overlap = np.mean([len(set(a) & set(b)) / 10 for a, b in zip(before, after, strict=True)])
    assert overlap < 0.93, "the pooled users must matter"
    assert result.figures["top10_overlap"] == pytest.approx(overlap, abs=0.05)

    if user_limit == 300:
        drifts = np.abs(converted.predict(rows) - trained.predict(rows))
        drift = drifts.mean() / result.figures["output_range"]
        note = next(note for note in result.figures["notes"] if note.startswith("On new rows"))
        assert float(note.split("drift of ")[1].split()[0]) == pytest.approx(drift, rel=0.4)
        assert result.figures["drift"]["mean"] < drift / 4
        with pytest.raises(edgefm.Error, match="new rows drift"):
            edgefm.convert(trained, output_path, rows=sample, min_count=1, max_drift=drift / 2)
