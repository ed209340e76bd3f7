"""Ranking must match the scores of every joined row."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import edgefm
from edgefm import _native
from support import make_fields_model

LIVE = make_fields_model(user=("category", 9), item=("category", 40), price=("dense", 1))


@pytest.fixture
def model():
    return edgefm.Model(_native.Model.of_description(LIVE.description).image())


@pytest.fixture
def films(random):
    ids = [f"film{index}" for index in range(40)]
    return pd.DataFrame(
        {"id": ids, "item": random.permutation(40), "price": random.normal(size=40)}
    )


def test_items_from_argument_or_catalogue(model, films, output_path):
    scores = np.array([model.predict(films.assign(user=user)) for user in range(9)])
    order = np.argsort(-scores, axis=1)
    edgefm.convert(model, output_path, "f32", items=films)
    contexts = {"user": np.arange(9)}
    for best in (model.rank(contexts, 5, items=films), edgefm.Model(output_path).rank(contexts, 5)):
        np.testing.assert_array_equal(best.items, films["id"].to_numpy()[order[:, :5]])
        np.testing.assert_allclose(best.scores, -np.sort(-scores)[:, :5], atol=1e-4)

    rest = edgefm.Model(output_path).rank({"user": 0}, 100, exclude=films["id"][order[0, :3]])
    assert rest.items.tolist() == [films["id"][order[0, 3:]].tolist()]


def test_item_ids_names_a_column(model, films, output_path, tmp_path):
    coded = films[["item", "price"]].assign(code=[f"c{i}" for i in range(len(films))])
    path = tmp_path / "items.csv"
    coded.to_csv(path, index=False)
    context = {"user": 1}
    expected = model.rank(context, items=coded, item_ids=coded["code"]).items.tolist()
    for items in (coded, path):
        assert model.rank(context, items=items, item_ids="code").items.tolist() == expected
        edgefm.convert(model, output_path, "f32", items=items, item_ids="code")
        assert edgefm.Model(output_path).rank(context).items.tolist() == expected
    with pytest.raises(edgefm.Error, match="name of a column"):
        model.rank(context, items=path, item_ids=coded["code"])


def test_a_field_as_the_items(model, output_path):
    context = {"user": 2, "price": 0.5}
    order = np.argsort(-model.predict({**context, "item": np.arange(40)}))[:10].tolist()
    edgefm.convert(model, output_path, "f32", items="item")
    assert edgefm.Model(output_path).rank(context).items.tolist() == [order]
    assert model.rank(context, items="item").items.tolist() == [order]


def test_global_ids(random, output_path):
    weights = (0, random.normal(size=30), random.normal(size=(30, 4)))
    edgefm.convert(weights, output_path, "f32", task="regression")
    model, one_hot = edgefm.Model(output_path), sparse.eye(30, format="csr")
    order = np.argsort(-model.predict(one_hot[10:] + one_hot[[3] * 20]))
    best = model.rank(one_hot[3], 4, items=one_hot[10:], item_ids=range(100, 120))
    assert best.items.tolist() == [(100 + order[:4]).tolist()]


def test_ranking_is_independent_of_thread_count(model, random):
    items = {"item": random.integers(0, 40, 5000), "price": random.normal(size=5000)}
    options = {"items": items, "item_ids": range(5000)}
    one = model.rank({"user": np.arange(90) % 9}, **options, threads=1)
    several = model.rank({"user": np.arange(90) % 9}, **options, threads=4)
    np.testing.assert_array_equal(several.items, one.items)
    np.testing.assert_array_equal(several.scores, one.scores)
    np.testing.assert_array_equal(one.items[81:], one.items[:9])


def test_contexts_are_encoded_alike_on_several_threads(model, films, random):
    users = random.integers(0, 9, 7000)
    expected = model.rank({"user": np.arange(9)}, 3, items=films)
    several = model.rank({"user": users}, 3, items=films, threads=2)
    np.testing.assert_array_equal(several.items, expected.items[users])

    users[[5, 6500]] = 99
    with pytest.warns(UserWarning, match=r"\b2 "):
        model.rank({"user": users}, 3, items=films, threads=2)
    with pytest.raises(edgefm.Error, match="row 6500"):
        model.rank({"user": [*users[:6500], 0.5]}, 3, items=films, threads=2)


def test_rfgf_takes_its_training_columns_bare_ids_and_new_users(random, output_path):
    ratings = pd.DataFrame({"userId": np.arange(400) % 20, "movieId": random.integers(50, 80, 400)})
    ratings["rating"] = random.integers(1, 6, 400)
    model = edgefm.train("rfgf", ratings, factors=4, epochs=2, verbose=False)
    films = np.unique(ratings.movieId)
    order = films[np.argsort(-model.predict({"userId": 3, "movieId": films}, raw=True))].tolist()
    for contexts in (3, [3], ratings.userId[[3]], ratings[3:4], {"user": 3}):
        assert model.rank(contexts, 5).items.tolist() == [order[:5]]
    for items in (order[4:0:-1], pd.DataFrame({"movieId": order[1:5]})):
        assert model.rank(3, items=items, exclude=order[2]).items.tolist() == [
            [order[1], *order[3:5]]
        ]

    edgefm.convert(model, output_path, "f32", items="item", drop_users=True, verbose=False)
    for ranker in (model, edgefm.Model(output_path)):
        users = [ranker.new_user(), ranker.new_user()]
        users[1].rate(films[0], 5)
        best = ranker.rank(users, 4, include_rated=True)
        for user, items, scores in zip(users, best.items, best.scores, strict=True):
            np.testing.assert_allclose(scores, np.sort(user.predict(films))[:-5:-1], atol=1e-4)
            np.testing.assert_allclose(scores, user.predict(items), atol=1e-4)
    with pytest.raises(edgefm.Error, match="this Model's new_user"):
        model.rank(users[0])
    with pytest.warns(edgefm.UnknownValueWarning, match="lacks 1 of the items"):
        users[0].predict([50, 7])


def test_invalid_input_raises_error(model, films):
    for contexts, options, cause in [
        ({"user": 1}, {}, "catalogue|items"),
        ({"usr": 1}, {"items": films}, 'no column is named "user"'),
        ({"user": 1}, {"items": films[["id"]]}, "no column that is a field"),
        ({"user": 1}, {"items": [1, 2, 3]}, "named columns"),
        ({"user": 1}, {"items": films.assign(id=1)}, "distinct ids"),
    ]:
        with pytest.raises(edgefm.Error, match=cause):
            model.rank(contexts, **options)


def test_similar_items_match_cosines_of_the_factors(random, output_path):
    factors = random.normal(size=(30, 6))
    items = sparse.identity(30, format="csr")[5:]
    weights = (0.0, np.zeros(30), factors)
    edgefm.convert(weights, output_path, "f32", task="regression", items=items)
    directions = factors[5:] / np.linalg.norm(factors[5:], axis=1, keepdims=True)
    cosines = directions @ directions.T
    order = np.argsort(-cosines, axis=1)[:, 1:]

    stored = edgefm.Model(output_path)
    best = stored.rank_similar(np.arange(25), 4)
    np.testing.assert_array_equal(best.items, order[:, :4])
    np.testing.assert_allclose(best.scores, -np.sort(-cosines)[:, 1:5], atol=1e-5)
    assert stored.rank_similar(7, 2, exclude=order[7, :3]).items.tolist() == [list(order[7, 3:5])]
    with pytest.raises(edgefm.Error, match="no item of the catalogue has the id"):
        stored.rank_similar(25)


def test_similar_items_need_a_catalogue(model):
    with pytest.raises(edgefm.Error, match="no catalogue"):
        model.rank_similar(0)


@pytest.mark.parametrize("precision", ["int8", "int4"])
def test_shared_item_rows_add_at_most_a_quarter(random, output_path, precision):
    factors = random.normal(size=(1100, 16)) * random.lognormal(-2, 1, size=(1100, 1))
    weights = (0.0, np.zeros(1100), factors)
    features = sparse.identity(1100, format="csr")
    users, items = features[:100], features[100:]

    def convert(**options):
        conversion = edgefm.convert(weights, output_path, precision, task="regression", **options)
        return conversion.figures["size"]

    max_size = int(1.25 * convert())
    with pytest.raises(edgefm.Error, match="share_item_rows"):
        convert(items=items, max_size=max_size)
    assert convert(items=items, share_item_rows=True) <= max_size

    stored = edgefm.Model(output_path)
    best = stored.rank(users[:5], 10)
    for user in range(5):
        scores = stored.predict(users[[user] * 1000] + items)
        np.testing.assert_allclose(best.scores[user], -np.sort(-scores)[:10], atol=1e-4)
        np.testing.assert_allclose(best.scores[user], scores[best.items[user]], atol=1e-4)
