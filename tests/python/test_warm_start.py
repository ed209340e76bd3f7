"""Training from an initial model, for every trainer; and RFGF's new items."""

import subprocess

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import edgefm

ARCHITECTURES = ["fm", "ffm", "deepfm"]
NOISE_DEVIATION = 6
SHORT_RUN_OPTIONS = {"l2": 2, "epochs": 4, "validation": 0, "verbose": False}
pytestmark = pytest.mark.filterwarnings("ignore::edgefm.UnknownValueWarning")


def run_edgefm(*arguments):
    result = subprocess.run(["edgefm", *map(str, arguments)], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def read_vocabulary(path, field):
    return set(run_edgefm("inspect", path, "--vocabulary", field).splitlines())


def generate_rows(seed, row_count, users):
    """`score` is a noisy FM over the columns. User 0 sorts before all others."""
    weights, random = np.random.default_rng(0), np.random.default_rng(seed)
    user_vectors, item_vectors = weights.normal(size=(2, 60, 2))
    user, item = random.choice(users, row_count), random.integers(0, 30, row_count)
    price, tag = random.normal(50, 10, row_count), random.integers(0, 4, row_count)
    score = (user_vectors[user] * item_vectors[item]).sum(axis=1) + (price - 50) / 10 + tag % 2
    return pd.DataFrame(
        {
            "user": [f"u{index}" for index in user],
            "item_id": item,
            "price": price,
            "tags": [f"t{index}|all" for index in tag],
            "score": 100 + 20 * score + random.normal(0, NOISE_DEVIATION, row_count),
        }
    )


def compute_rmse(model, rows):
    return np.sqrt(np.mean((model.predict(rows) - rows.score) ** 2))


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_table_keeps_ids_and_learns_new_values(architecture, tmp_path):
    old_path, new_path = tmp_path / "old.efm", tmp_path / "new.efm"
    old_rows, new_rows = generate_rows(1, 4000, range(1, 40)), generate_rows(2, 400, range(4))
    options = {**SHORT_RUN_OPTIONS, "epochs": 15}
    old = edgefm.train(architecture, old_rows, old_path, label="score", **options)
    new_rows[new_rows.columns[::-1]].assign(extra=1).to_csv(tmp_path / "new.csv", index=False)
    run_edgefm(
        "train", architecture, tmp_path / "new.csv", "--init-model", old_path, "-o", new_path
    )
    new = edgefm.Model(new_path)

    assert [field.name for field in new.fields] == [field.name for field in old.fields]
    assert read_vocabulary(old_path, "user") < read_vocabulary(new_path, "user")
    assert new.fields[0].size == old.fields[0].size + 1
    new_user_rows, other_rows = generate_rows(3, 300, [0]), generate_rows(4, 500, range(1, 40))
    assert (
        compute_rmse(new, new_user_rows)
        < 1.15 * NOISE_DEVIATION
        < 0.85 * compute_rmse(old, new_user_rows)
    )
    assert compute_rmse(new, other_rows) < 1.1 * compute_rmse(old, other_rows)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_large_init_weight_keeps_all_scores(architecture):
    old_rows, new_rows = generate_rows(1, 2000, range(40)), generate_rows(2, 200, range(10))
    old = edgefm.train(architecture, old_rows, label="score", **SHORT_RUN_OPTIONS)
    new_rows["score"] = 3 * new_rows.score + 50  # another label scale
    new = edgefm.train(architecture, new_rows, init_model=old, init_weight=1e6, **SHORT_RUN_OPTIONS)
    np.testing.assert_allclose(new.predict(old_rows), old.predict(old_rows), atol=0.02)


def write_sparse_rows(path, rows, id_stride):
    """Id 0 is a number far from zero; then come the users and the items."""
    users = rows.user.str[1:].astype(int)
    with open(path, "w") as file:
        for user, item, price, score in zip(
            users, rows.item_id, rows.price, rows.score, strict=True
        ):
            ids = (100 + user) * id_stride, (1 + item) * id_stride
            print(int(score > 110), f"0:0:{price + 2000} 1:{ids[0]}:1 2:{ids[1]}:1", file=file)
    return path


def score_file(model_path, rows_path):
    return np.array(run_edgefm("score", model_path, rows_path, "--raw").split(), dtype=float)


@pytest.mark.parametrize("id_stride", [1, 10_000_019])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_sparse_rows_keep_scores_and_append_ids(architecture, id_stride, tmp_path):
    def write_rows(name, *arguments):
        rows = generate_rows(*arguments)
        return write_sparse_rows(tmp_path / name, rows, id_stride), rows.score > 110

    old_path, new_path = tmp_path / "old.efm", tmp_path / "new.efm"
    options = {**SHORT_RUN_OPTIONS, "epochs": 10}
    edgefm.train(architecture, write_rows("old", 1, 4000, range(1, 40))[0], old_path, **options)
    new_file, _ = write_rows("new", 2, 500, [0, 1, 50])
    other_file, other_labels = write_rows("other", 3, 1000, range(2, 40))
    test_file, test_labels = write_rows("test", 4, 1000, [0, 50])

    edgefm.train(architecture, new_file, new_path, init_model=old_path, init_weight=1e6, **options)
    old_scores = score_file(old_path, other_file)
    np.testing.assert_allclose(score_file(new_path, other_file), old_scores, atol=0.03)

    options = {"init_model": old_path, "validation_rows": other_file, "verbose": False}
    edgefm.train(architecture, new_file, new_path, **options)
    old_auc = roc_auc_score(test_labels, score_file(old_path, test_file))
    assert roc_auc_score(test_labels, score_file(new_path, test_file)) > old_auc + 0.03
    other_auc = roc_auc_score(other_labels, score_file(new_path, other_file))
    assert other_auc > roc_auc_score(other_labels, old_scores) - 0.01


def find_item_terms(model, item):
    """The item's linear weight and its pair with user u9, which depend on those rows alone."""
    terms = model.explain({"user": ["u9"], "item_id": [item]})[0]
    return [term for key in ("linear", "pairs") for term in terms[key]]


@pytest.mark.parametrize("architecture", ["fm", "ffm"])
def test_absent_ids_keep_their_exact_weights(architecture):
    columns = ["user", "item_id", "score"]
    old_rows, new_rows = generate_rows(1, 2000, range(40)), generate_rows(2, 300, range(5))
    old = edgefm.train(architecture, old_rows[columns], label="score", **SHORT_RUN_OPTIONS)
    new_rows = new_rows[columns][new_rows.item_id < 10]
    new = edgefm.train(architecture, new_rows, init_model=old, verbose=False)
    assert find_item_terms(new, 20) == find_item_terms(old, 20)
    assert find_item_terms(new, 5) != find_item_terms(old, 5)


def test_daily_warm_starts_approach_a_full_run():
    rows, test = generate_rows(1, 6000, range(60)), generate_rows(2, 6000, range(60))
    rows["score"], labels = rows.score > 110, test.score > 110
    options = {"label": "score", "verbose": False}
    full_auc = roc_auc_score(labels, edgefm.train("fm", rows, **options).predict(test))
    model = edgefm.train("fm", rows[:4500], **options)
    assert roc_auc_score(labels, model.predict(test)) < full_auc - 0.002
    for start in range(4500, 6000, 500):
        model = edgefm.train("fm", rows[start : start + 500], init_model=model, **options)
    assert roc_auc_score(labels, model.predict(test)) > full_auc - 0.002


def test_equally_many_new_rows_move_an_id_halfway():
    def generate_additive_rows(seed, shift):
        user, item = np.divmod(np.arange(2500), 50)
        score = np.random.default_rng(seed).normal(size=2500) + shift * (user == 0)
        return pd.DataFrame({"user": user, "item": item, "score": score})

    options = {**SHORT_RUN_OPTIONS, "label": "score", "l2": 16, "epochs": 20}
    old = edgefm.train("fm", generate_additive_rows(1, 0), **options)
    new_rows = generate_additive_rows(2, 4)
    new = edgefm.train("fm", new_rows, init_model=old, **options)
    rows = new_rows[new_rows.user == 0]
    before, after = old.predict(rows).mean(), new.predict(rows).mean()
    # Ridge regression on 50 old and 50 new rows.
    assert (after - before) / (rows.score.mean() - before) == pytest.approx(50 / 116, abs=0.08)


def generate_clicks(users, genres, seed, click_count=8):
    """Each user chooses distinct items of their genre. Item i's genre is i % 6."""
    ranks = np.argsort(np.random.default_rng(seed).random((len(users), 20)))[:, :click_count]
    items = (ranks * 6 + np.asarray(genres)[:, None]).ravel()
    return pd.DataFrame({"user": np.repeat(users, click_count), "item": items})


@pytest.mark.parametrize("time_column", [None, "time"])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_interactions_add_users_and_items(architecture, time_column, tmp_path):
    def train(clicks, path, **options):
        clicks = clicks.assign(place=np.where(clicks.user % 5, "a", "b"))
        clicks = clicks.assign(time=range(len(clicks))) if time_column else clicks
        options = {**SHORT_RUN_OPTIONS, "implicit": True, "time_column": time_column, **options}
        return edgefm.train(
            architecture, clicks, tmp_path / path, roles={"place": "category"}, **options
        )

    def rank_items(model, user):
        return model.rank({"user": [user], "place": ["a"]}, 10).items[0]

    users = np.arange(10, 250)
    items = pd.DataFrame({"item": range(120), "kind": [f"k{i % 4}|x" for i in range(120)]})
    old = train(generate_clicks(users, users % 6, 0), "old.efm", factors=8, epochs=12, items=items)
    # Users 0 to 5 are new. Those of genre 1 choose the new item 1000, and user 20 one more item.
    new_clicks = pd.concat(
        [
            generate_clicks(range(6), [2] * 6, 1),
            pd.DataFrame({"user": users[users % 6 == 1][:30], "item": 1000}),
            pd.DataFrame({"user": [20], "item": [3]}),
        ]
    )
    new = train(new_clicks, "new.efm", init_model=old)
    new = train(generate_clicks([6], [4], 2), "newer.efm", init_model=new)

    for field in ("user", "item", "history"):
        assert read_vocabulary(tmp_path / "old.efm", field) < read_vocabulary(
            tmp_path / "newer.efm", field
        )
    assert np.mean(rank_items(new, 3) % 6 == 2) >= 0.8
    assert np.mean(rank_items(new, 6) % 6 == 4) >= 0.8
    assert np.mean(rank_items(new, 20) % 6 == 2) >= 0.5  # from the initial history
    assert 1000 in rank_items(new, 247)
    assert 1000 not in rank_items(new, 245)
    absent = {
        "user": [245] * 2,
        "item": [5, 11],
        "history": [[]] * 2,
        "place": ["c"] * 2,
        "kind": [[]] * 2,
    }
    if architecture != "deepfm":
        np.testing.assert_array_equal(new.predict(absent, raw=True), old.predict(absent, raw=True))


def generate_ratings(seed, row_count, users, items):
    """Even users like the genre Drama, which even items have."""
    random = np.random.default_rng(seed)
    user, item = random.choice(users, row_count), random.choice(items, row_count)
    rating = 3 + (-1.0) ** (user + item) + 0.5 * (item % 2) + random.normal(0, 0.2, row_count)
    return pd.DataFrame({"user": user, "item": item, "rating": rating})


def describe_items(ids):
    genres = ["Action|War" if index % 2 else "Drama" for index in ids]
    return pd.DataFrame({"item": ids, "genre": genres, "length": [80.5 + i % 40 for i in ids]})


@pytest.fixture(scope="module")
def rating_model(tmp_path_factory):
    """Items 100 and 101 have features, but no ratings."""
    return edgefm.train(
        "rfgf",
        generate_ratings(1, 4000, range(10, 110), range(10, 100)),
        tmp_path_factory.mktemp("rfgf") / "old.efm",
        items=describe_items(range(10, 102)),
        factors=4,
        verbose=False,
    )


def test_ratings_add_users_and_items(rating_model, tmp_path, output_path):
    old, new_path = rating_model, tmp_path / "new.efm"
    ratings = generate_ratings(2, 300, range(20), range(20))
    options = {"init_model": old.path, "items": describe_items([140]), "verbose": False}
    new = edgefm.train("rfgf", ratings, new_path, **options)
    for field in ("user", "item"):
        assert read_vocabulary(old.path, field) < read_vocabulary(new_path, field)

    test = generate_ratings(3, 300, range(10), range(100))
    old_error, new_error = (np.std(model.predict(test) - test.rating) for model in (old, new))
    assert new_error < 0.5 * old_error
    absent = generate_ratings(4, 300, range(20, 120), range(20, 120))
    np.testing.assert_array_equal(new.predict(absent), old.predict(absent))
    np.testing.assert_allclose(
        *(new.predict({"user": [30], "item": [i]}) for i in (140, 100)), 1e-6
    )

    # The unknown ids are no longer the last.
    (tmp_path / "keep.csv").write_text("item\n3\n50\n")
    edgefm.convert(new, output_path, "f32", keep_items=tmp_path / "keep.csv")
    rows = {"user": [1] * 3, "item": [3, 50, 999]}
    np.testing.assert_array_equal(edgefm.Model(output_path).predict(rows), new.predict(rows))


def test_convert_adds_rfgf_items_from_their_features(rating_model, tmp_path, output_path):
    """Items 140 and 141 have the features of 100 and 101, which the trainer itself started cold."""
    describe_items([50, 140, 141]).to_csv(tmp_path / "items.csv", index=False)
    edgefm.convert(rating_model, output_path, "f32", items=tmp_path / "items.csv")
    model = edgefm.Model(output_path)
    expected = rating_model.predict({"user": [30] * 3, "item": [50, 100, 101]}, raw=True)
    assert abs(expected[1] - expected[2]) > 0.01
    ranking = model.rank([30], raw=True)
    np.testing.assert_allclose(ranking.scores[0][np.argsort(ranking.items[0])], expected, rtol=1e-5)
    actual_terms, expected_terms = (
        {term["name"]: term["contribution"] for term in source.new_user().explain(item)["terms"]}
        for source, item in [(model, 141), (rating_model, 101)]
    )
    assert actual_terms == pytest.approx(expected_terms, abs=1e-6)


def test_invalid_input_raises_error(rating_model, tmp_path, output_path):
    rows = generate_rows(1, 300, range(10))
    rows["score"] = (rows.score > 110).astype(int)
    old = edgefm.train("fm", rows, tmp_path / "old.efm", label="score", **SHORT_RUN_OPTIONS)
    edgefm.convert(old, tmp_path / "int8.efm", "int8")
    sparse_file = write_sparse_rows(tmp_path / "rows.txt", generate_rows(1, 300, range(10)), 1)
    sparse_model = edgefm.train("ffm", sparse_file, **SHORT_RUN_OPTIONS)
    (tmp_path / "wide.txt").write_text("1 0:0:1 3:4:1\n0 0:0:1\n")
    clicks = generate_clicks(range(9), [0] * 9, 0).assign(time=1)
    ranker = edgefm.train("fm", clicks, implicit=True, **SHORT_RUN_OPTIONS)
    for architecture, data, options, cause in [
        ("fm", rows, {"init_model": tmp_path / "int8.efm"}, "quantized"),
        ("ffm", rows, {}, "continues only models from"),
        ("fm", rows, {"factors": 3}, "has 16 factors"),
        ("fm", rows, {"task": "regression"}, "task"),
        ("fm", rows, {"roles": {"price": "buckets"}}, "has the role number"),
        ("fm", rows.assign(day=1), {"roles": {"day": "category"}}, "has the role ignore"),
        ("fm", rows.drop(columns="price"), {}, "price"),
        ("fm", rows.assign(score=range(300)), {}, "the label is 2"),
        ("fm", rows.assign(item_id="x1"), {}, "x1"),
        ("fm", sparse_file, {}, "trained on a table"),
        ("ffm", rows.assign(label=rows.score), {"init_model": sparse_model}, "on sparse rows"),
        ("ffm", tmp_path / "wide.txt", {"init_model": sparse_model}, "line 1.*field 3"),
        ("fm", clicks, {"implicit": True}, "without"),
        ("fm", clicks, {"init_model": ranker, "implicit": True, "time_column": "time"}, "without"),
        ("fm", clicks.assign(item="x1"), {"init_model": ranker, "implicit": True}, "whole number"),
        ("fm", rows, {"init_model": None, "init_weight": 1}, "needs"),
        (
            "rfgf",
            generate_ratings(1, 9, [1], [2]),
            {"init_model": rating_model, "factors": 5},
            "4 factors",
        ),
    ]:
        with pytest.raises(edgefm.Error, match=cause):
            edgefm.train(
                architecture, data, output_path, verbose=False, **{"init_model": old, **options}
            )
    assert not output_path.exists()
    with pytest.raises(edgefm.Error, match="input"):
        edgefm.train("fm", rows, old.path, init_model=old.path)
