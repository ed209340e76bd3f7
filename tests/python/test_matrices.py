"""User and item matrices: plain arrays, implicit and Surprise."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import edgefm
from support import ROW_COUNT, assert_converts

FILMS = np.array([f"film{item}" for item in range(40)])


@pytest.fixture
def clicks(random):
    return sparse.csr_matrix(random.uniform(size=(25, 40)) < 0.2, dtype=np.float32)


def test_plain_arrays_score_and_rank_by_raw_ids(random, output_path):
    users, items, biases = (random.normal(size=shape) for shape in ((25, 6), (40, 6), 40))
    matrices = edgefm.Matrices(users, items, item_biases=biases, bias=2, item_ids=FILMS)
    scores = users @ items.T + biases + 2
    user, item = random.integers(0, 25, ROW_COUNT), random.integers(0, 40, ROW_COUNT)
    rows = {"user": user, "item": FILMS[item]}
    model = assert_converts(matrices, output_path, rows, scores[user, item])
    np.testing.assert_array_equal(model.rank([3], 40).items[0], FILMS[np.argsort(-scores[3])])
    with pytest.warns(edgefm.UnknownValueWarning):
        assert model.predict({"user": 99, "item": "film7"})[0] == pytest.approx(biases[7] + 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"item_vectors": np.ones((3, 5))}, "4 columns, but item_vectors has 5"),
        ({"user_vectors": np.ones(4)}, "user_vectors must be a matrix"),
        ({"user_biases": [1]}, "user_biases has 1 values"),
        ({"item_ids": ["a", "b"]}, "item_ids has 2 ids"),
        ({"item_ids": ["a", "b", "a"]}, "'a'"),
    ],
)
def test_inconsistent_arrays_raise_error(arguments, message, output_path):
    vectors = {"user_vectors": np.ones((2, 4)), "item_vectors": np.ones((3, 4))}
    with pytest.raises(edgefm.Error, match=message):
        edgefm.convert(edgefm.Matrices(**vectors | arguments), output_path)


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("als", "AlternatingLeastSquares"),
        ("bpr", "BayesianPersonalizedRanking"),
        ("lmf", "LogisticMatrixFactorization"),
    ],
)
def test_implicit_scores_match_framework(module, name, clicks, output_path):
    model = getattr(pytest.importorskip(f"implicit.cpu.{module}"), name)(6, num_threads=1)
    with pytest.raises(edgefm.Error, match="not been fitted"):
        edgefm.convert(model, output_path)
    model.random_state = 1
    model.fit(clicks, show_progress=False)
    items, scores = model.recommend(np.arange(25), clicks, 20, filter_already_liked_items=False)
    rows = {"user": np.repeat(np.arange(25), 20), "item": FILMS[items.ravel()]}
    assert_converts(model, output_path, rows, scores, encoders={"item": FILMS})
    with pytest.raises(edgefm.Error, match="has 39 ids, but its table has 40"):
        edgefm.convert(model, output_path, encoders={"item": FILMS[1:]})


@pytest.mark.parametrize("alpha", [1, 20])
def test_als_fold_in_matches_recalculate_user(alpha, clicks, output_path):
    als = pytest.importorskip("implicit.cpu.als")
    trained = als.AlternatingLeastSquares(6, 0.1, alpha, num_threads=1, random_state=1)
    trained.fit(clicks, show_progress=False)
    edgefm.convert(trained, output_path, "f32", drop_users=True, items="item")
    model = edgefm.Model(output_path)
    confidence = max(alpha, 1.0001)
    exact, plain = model.new_user(), model.new_user()
    for item in clicks[3].indices:
        exact.rate(item, confidence / (confidence - 1))
        plain.rate(item, 1)
    expected = trained.recalculate_user(0, clicks[3])
    np.testing.assert_allclose(exact.vector, [*expected, 0], atol=2e-4 * np.linalg.norm(expected))
    best, _ = trained.recommend(0, clicks[3], recalculate_user=True)
    np.testing.assert_array_equal(model.rank(plain).items[0], best)


@pytest.mark.parametrize(("name", "biased"), [("SVD", True), ("SVD", False), ("NMF", False)])
@pytest.mark.filterwarnings("ignore::edgefm.UnknownValueWarning")
def test_surprise_predictions_match_framework(name, biased, random, output_path):
    surprise = pytest.importorskip("surprise")
    ratings = pd.DataFrame(
        {"user": random.integers(100, 125, 600), "item": random.choice(FILMS, 600)}
    )
    ratings["rating"] = 1 + (ratings.user + random.integers(0, 2, 600)) % 5
    trainset = surprise.Dataset.load_from_df(ratings, surprise.Reader()).build_full_trainset()
    model = getattr(surprise, name)(6, biased=biased, random_state=1).fit(trainset)
    pairs = [*zip(ratings.user, ratings["item"], strict=True), (7, "film1"), (101, "x"), (7, "x")]
    expected = [model.predict(user, item).est for user, item in pairs]
    assert_converts(model, output_path, pd.DataFrame(pairs, columns=["user", "item"]), expected)
