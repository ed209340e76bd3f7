"""Training on interactions, top-N evaluation, and the conversion of such models."""

import io
import json
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import ndcg_score

import edgefm

GENRE_COUNT = 6
ITEM_COUNT = 120
SHORT_RUN_OPTIONS = {
    "implicit": True,
    "factors": 8,
    "l2": 2,
    "epochs": 6,
    "validation": 0,
    "verbose": False,
}


def generate_clicks(user_count=240, click_count=10):
    """User u chooses distinct items of the genre u % GENRE_COUNT. Item i's is i % GENRE_COUNT."""
    random = np.random.default_rng(0)
    users = np.repeat(np.arange(user_count), click_count)
    ranks = np.argsort(random.random((user_count, ITEM_COUNT // GENRE_COUNT)))[:, :click_count]
    return pd.DataFrame({"user": users, "item": ranks.ravel() * GENRE_COUNT + users % GENRE_COUNT})


def run_edgefm(*arguments):
    return subprocess.run(["edgefm", *map(str, arguments)], capture_output=True, text=True)


def read_output(*arguments):
    result = run_edgefm(*arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def clicks():
    return generate_clicks()


@pytest.fixture(scope="module")
def split(clicks, tmp_path_factory):
    """A directory with train.csv, test.csv and f32.efm, which has the default settings."""
    directory = tmp_path_factory.mktemp("split")
    is_test = clicks.index % 5 == 0
    clicks[~is_test].to_csv(directory / "train.csv", index=False)
    clicks[is_test].to_csv(directory / "test.csv", index=False)
    read_output("train", "fm", directory / "train.csv", "--implicit", "-o", directory / "f32.efm")
    return directory


def test_three_commands_recommend_unseen_items_of_the_genre(split, tmp_path, output_path):
    (tmp_path / "users.csv").write_text("user\n7\n10\n")
    read_output("convert", split / "f32.efm", "-o", output_path, "--items", "item")
    result = run_edgefm(
        "rank", output_path, tmp_path / "users.csv", "--exclude-pairs", split / "train.csv"
    )
    assert result.stderr == ""
    ranked = pd.read_csv(io.StringIO(result.stdout))
    ranked["user"] = ranked.context.map({0: 7, 1: 10})
    assert len(ranked) == 20
    assert (ranked["item"] % GENRE_COUNT == ranked.user % GENRE_COUNT).all()
    assert ranked.merge(pd.read_csv(split / "train.csv")).empty


@pytest.mark.parametrize("architecture", ["fm", "ffm", "deepfm"])
@pytest.mark.parametrize("is_timed", [False, True])
def test_a_training_user_ranks_as_their_history(architecture, is_timed, clicks):
    log = clicks.assign(time=-clicks.index) if is_timed else clicks
    model = edgefm.train(
        architecture, log, time_column="time" if is_timed else None, **SHORT_RUN_OPTIONS
    )
    history = clicks["item"][clicks.user == 9].tolist()[:: -1 if is_timed else 1]
    by_id, by_history = model.rank({"user": [9]}), model.rank({"history": [history]})
    np.testing.assert_allclose(by_id.scores, by_history.scores, atol=1e-4)
    assert (by_history.items % GENRE_COUNT == 9 % GENRE_COUNT).all()
    pair = {"history": [history], "item": by_history.items[0, 0]}
    assert model.predict(pair)[0] == pytest.approx(by_history.scores[0, 0], abs=1e-4)


def test_time_makes_the_latest_item_predict_the_next(random):
    items = (random.integers(0, 30, (200, 1)) + np.arange(8)) % 30
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.tile(np.arange(8), 200), unit="D")
    log = pd.DataFrame({"user": np.repeat(range(200), 8), "item": items.ravel(), "day": days})
    options = {**SHORT_RUN_OPTIONS, "factors": 16, "l2": 0.1, "time_column": "day"}
    model = edgefm.train("fm", log.sample(frac=1, random_state=0), **options)
    histories = [[3, 4, 5], [20, 21]]
    assert model.rank({"history": histories}, 1, exclude=histories).items.tolist() == [[6], [22]]


@pytest.mark.parametrize("architecture", ["fm", "ffm"])
def test_context_and_features_rank_an_item_without_interactions(architecture, clicks, output_path):
    log = clicks.assign(user=clicks.index // 2 % 301, place=clicks.user % GENRE_COUNT)
    log["place"] = "room" + log.place.astype(str)
    ids = np.arange(ITEM_COUNT + GENRE_COUNT)
    items = pd.DataFrame({"item": ids, "genre": [f"g{i % GENRE_COUNT}" for i in ids]})
    trained = edgefm.train(architecture, log, items=items, **SHORT_RUN_OPTIONS)
    edgefm.convert(trained, output_path, items="item", verbose=False)
    ranked = edgefm.Model(output_path).rank({"history": [[]], "place": ["room4"]}, 21).items[0]
    assert set(ranked) == set(ids[4::GENRE_COUNT])
    later = {"item": [900, 901], "genre": ["g1", "g4"]}
    context = {"history": [[]], "place": ["room4"]}
    assert trained.rank(context, items=later, on_unknown="ignore").items[0, 0] == 901


def test_the_stored_catalogue_scores_as_its_table_of_features(clicks):
    ids = np.arange(ITEM_COUNT)
    tags = [f"g{i % GENRE_COUNT}|h{i % 4}" if i % 3 else "g0" for i in ids]
    items = pd.DataFrame({"item": ids, "tags": tags, "price": np.sqrt(ids)})
    model = edgefm.train("fm", clicks, items=items, **SHORT_RUN_OPTIONS)
    stored, given = (model.rank({"user": [5]}, 50, items=each) for each in (None, items))
    np.testing.assert_allclose(stored.scores, given.scores, atol=1e-4)


def test_weights_repeated_rows_and_a_sparse_matrix_give_one_model(clicks, random):
    log = clicks.sort_values(["user", "item"]).assign(plays=random.integers(1, 4, len(clicks)))
    expected = bytes(edgefm.train("fm", log, weight_column="plays", **SHORT_RUN_OPTIONS))
    matrix = sparse.csr_array((log.plays, (log.user, log["item"])))
    repeated = log.loc[log.index.repeat(log.plays), ["user", "item"]]
    assert bytes(edgefm.train("fm", matrix, **SHORT_RUN_OPTIONS)) == expected
    assert bytes(edgefm.train("fm", repeated, **SHORT_RUN_OPTIONS)) == expected
    assert bytes(edgefm.train("fm", log, **SHORT_RUN_OPTIONS)) != expected


def test_a_file_without_a_header_gives_the_model_of_its_table(clicks, tmp_path):
    log = clicks.assign(rating=5, time=clicks.index % 7)
    log.to_csv(tmp_path / "u.data", sep="\t", header=False, index=False)
    expected = bytes(edgefm.train("fm", log, time_column="time", **SHORT_RUN_OPTIONS))
    assert (
        bytes(edgefm.train("fm", tmp_path / "u.data", time_column=4, **SHORT_RUN_OPTIONS))
        == expected
    )


def test_the_thread_count_does_not_change_a_sharded_model(random):
    log = {"user": np.repeat(np.arange(4000), 110), "item": random.integers(0, 2000, 440000)}
    options = {**SHORT_RUN_OPTIONS, "epochs": 1}
    assert len({bytes(edgefm.train("fm", log, threads=n, **options)) for n in (1, 2)}) == 1


def test_dropped_users_leave_no_id_and_keep_histories(clicks, output_path):
    log = clicks.assign(user="person" + clicks.user.astype(str))
    trained = edgefm.train("fm", log, **SHORT_RUN_OPTIONS)
    assert "240 training users" in str(edgefm.convert(trained, output_path, verbose=False))
    assert b"person" in bytes(trained)
    assert b"person" not in output_path.read_bytes()
    edgefm.convert(trained, output_path, "f32", drop_users=True, verbose=False)
    context = {"history": [[2, 8]]}
    for model in (
        edgefm.Model(output_path),
        edgefm.train("fm", log, drop_users=True, **SHORT_RUN_OPTIONS),
    ):
        assert b"person" not in bytes(model)
        assert model.fields[0].size == 1
        np.testing.assert_array_equal(model.rank(context).scores, trained.rank(context).scores)


def test_metrics_match_scikit_learn(split):
    model = edgefm.Model(split / "f32.efm")
    train, test = (pd.read_csv(split / f"{name}.csv") for name in ("train", "test"))
    seen, relevant = (
        sparse.csr_array((np.ones(len(rows)), (rows.user, rows["item"])), (240, ITEM_COUNT))
        for rows in (train, test)
    )
    users, items = np.indices(seen.shape).reshape(2, -1)
    scores = model.predict({"user": users, "item": items}).reshape(seen.shape)
    popularity = seen.sum(axis=0) - np.arange(ITEM_COUNT) / 1000  # ties go to the earlier item
    expected = []
    for table in (scores, popularity):
        masked = np.where(seen.toarray() > 0, -1e9, table)
        hits = np.take_along_axis(relevant.toarray(), np.argsort(-masked)[:, :5], axis=1)
        expected += [hits.mean() * 5 / 2, ndcg_score(relevant.toarray(), masked, k=5)]

    arguments = (split / "test.csv", "--top", 5, "--exclude-pairs", split / "train.csv", "--json")
    printed = json.loads(read_output("eval", split / "f32.efm", *arguments))
    baseline = printed["most_popular"]
    actual = [printed["recall"], printed["ndcg"], baseline["recall"], baseline["ndcg"]]
    assert actual == pytest.approx(expected, abs=1e-9)
    for rows, excluded in ((test, train), (relevant, seen)):
        assert model.evaluate(rows, 5, exclude_pairs=excluded) == edgefm.RankingMetrics(
            *actual, 240
        )


def test_evaluation_counts_an_unknown_item_as_a_miss_and_skips_negative_rows(split, clicks):
    model = edgefm.Model(split / "f32.efm")
    best = model.rank({"user": [3]}).items[0, 0]
    with pytest.warns(edgefm.UnknownValueWarning, match="999"):
        metrics = model.evaluate({"user": [3] * 4, "item": [best, best, 999, 999]})
    assert (metrics.recall, metrics.ndcg) == pytest.approx((0.5, 1 / (1 + 1 / np.log2(3))))

    labeled = clicks.assign(label=clicks.user % 2)
    classifier = edgefm.train("fm", labeled, epochs=1, validation=0, verbose=False)
    assert classifier.evaluate(labeled, items="item").query_count == 120


def test_convert_reports_and_bounds_the_change_in_ndcg(split, output_path):
    files = {"rows": split / "test.csv", "exclude_pairs": split / "train.csv"}
    result = edgefm.convert(split / "f32.efm", output_path, max_metric_loss=0.002, **files)
    before, after = (
        edgefm.Model(path).evaluate(files["rows"], exclude_pairs=files["exclude_pairs"])
        for path in (split / "f32.efm", output_path)
    )
    assert result.figures["float_metrics"]["ndcg"] == pytest.approx(before.ndcg, abs=1e-4)
    assert result.figures["metrics"]["recall"] == pytest.approx(after.recall, abs=1e-4)
    assert after.ndcg >= before.ndcg - 0.002
    for candidate in result.figures["candidates"]:
        assert ("shortfall" in candidate) == (candidate["metrics"]["ndcg"] < before.ndcg - 0.002)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"label": [1, 0, 1]}, {}, "row 1.*negative example"),
        ({"history": ["a", "b", "a"]}, {}, 'two fields would be named "history"'),
        ({"user": [1, 2, 3]}, {}, "no user has two interactions"),
        ({"item": [5, 5, 5]}, {}, "only one item"),
        ({"item": [5, None, 6]}, {}, "row 1.*id is missing"),
        ({"t": [1, None, 2]}, {"time_column": "t"}, "row 1.*time is missing"),
        ({"n": [1, -1, 2]}, {"weight_column": "n"}, "row 1.*negative"),
        ({}, {"items": {"item": [5, 5], "genre": ["a", "b"]}}, "earlier row has this item"),
        ({}, {"label": "item"}, "takes no `label`"),
        ({}, {"implicit": False, "time_column": "item"}, "need `implicit`"),
        ({}, {"roles": {"absent": "category"}}, "absent"),
    ],
)
def test_invalid_training_input_raises_error(columns, options, message):
    with pytest.raises(edgefm.Error, match=message):
        edgefm.train(
            "fm", {"user": [1, 1, 2], "item": [5, 6, 5], **columns}, **SHORT_RUN_OPTIONS | options
        )


def test_invalid_use_of_a_trained_model_raises_error(split, output_path):
    with pytest.raises(edgefm.Error, match="weights of this model's history"):
        edgefm.convert(split / "f32.efm", output_path, drop_encoders=True)
    with pytest.raises(edgefm.Error, match='no column is named "user" or "history"'):
        edgefm.Model(split / "f32.efm").rank({"item": [1], "usr": [1]})
    with pytest.raises(edgefm.Error, match="row 1: the item's id is missing"):
        edgefm.Model(split / "f32.efm").evaluate({"user": [1, 1], "item": [1, None]})
