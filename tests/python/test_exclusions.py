"""Ranking with exclusions equals the complete ranking with the excluded items filtered out."""

import subprocess

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import edgefm
from edgefm import _native
from support import make_fields_model

LIVE = make_fields_model(shopper=("category", 6), article=("category", 40))
# Item ids differ from both their encoded ids and their positions.
ITEMS = pd.DataFrame({"id": 3 * np.arange(40)[::-1] + 5, "article": np.arange(40)})
CONTEXTS = pd.DataFrame({"shopper": [4, 0, 4, 2]})


@pytest.fixture(params=["stored", "given"])
def rank(request, output_path):
    """Ranks a stored catalogue or the same items given as a table."""
    model = edgefm.Model(_native.Model.of_description(LIVE.description).image())
    edgefm.convert(model, output_path, "f32", items=ITEMS, verbose=False)
    if request.param == "stored":
        return edgefm.Model(output_path).rank
    return lambda *arguments, **options: model.rank(*arguments, items=ITEMS, **options)


def filter_rankings(rank, contexts, histories, top):
    rankings = rank(contexts, len(ITEMS)).items.tolist()
    return [
        [item for item in ranking if item not in history][:top]
        for ranking, history in zip(rankings, histories, strict=True)
    ]


def make_sparse_matrix(histories):
    matrix = sparse.lil_array((len(histories), 200))
    for row, history in enumerate(histories):
        matrix[row, history] = 4.5
    return matrix


def run_command(*arguments):
    result = subprocess.run(["edgefm", *map(str, arguments)], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return [line.split(",") for line in result.stdout.splitlines()[1:]], result.stderr


def test_every_form_of_an_exclusion_for_each_context(rank):
    best = rank(CONTEXTS, 3).items.tolist()
    histories = [best[0][:2], [], best[2][1:], best[3][:1]]
    expected = filter_rankings(rank, CONTEXTS, histories, 3)
    matrix = make_sparse_matrix(histories)
    stored_zero = matrix.tocoo()
    stored_zero = sparse.coo_array(
        ([*stored_zero.data, 0], ([*stored_zero.row, 1], [*stored_zero.col, best[1][0]])), (4, 200)
    )
    for exclude in (
        histories,
        tuple(map(set, histories)),
        (np.array(history, np.int32) for history in histories),
        [[str(item) for item in history] for history in histories],
        [history or None for history in histories],
        np.array([[*history, np.nan, np.nan][:2] for history in histories]),
        pd.Series([history or np.nan for history in histories]),
        pl.Series(histories),
        pa.chunked_array([histories[:2], histories[2:]]),
        matrix,
        matrix.tocsc(),
        stored_zero,
    ):
        assert rank(CONTEXTS, 3, exclude=exclude).items.tolist() == expected, type(exclude)


def test_one_list_applies_to_all_contexts(rank):
    history = rank(CONTEXTS, 4).items[0].tolist()  # as many ids as contexts
    expected = filter_rankings(rank, CONTEXTS, [history] * 4, 3)
    for exclude in (history, set(history), np.array(history, float), pd.Series(history)):
        assert rank(CONTEXTS, 3, exclude=exclude).items.tolist() == expected


@pytest.mark.parametrize("seed", range(3))
def test_random_histories_on_several_threads(rank, seed):
    random = np.random.default_rng(seed)
    contexts = {"shopper": random.integers(6, size=7000)}
    histories = [
        random.choice(ITEMS.id.values, size).tolist() for size in random.integers(9, size=7000)
    ]
    actual = rank(contexts, 4, exclude=histories, threads=3).items.tolist()
    assert actual == filter_rankings(rank, contexts, histories, 4)


def test_exclusions_by_user(rank, tmp_path):
    best = rank(CONTEXTS, 2).items.tolist()
    by_user = {2: best[3], 5: [5], 4: best[0][:1]}
    pairs = pd.DataFrame(
        [(item, user) for user, items in by_user.items() for item in items],
        columns=["sku", "shopper"],
    )
    pairs.to_csv(path := tmp_path / "pairs.csv", index=False)
    renamed = pairs.set_axis(["a", "b"], axis=1).assign(c=1)
    expected = filter_rankings(rank, CONTEXTS, [by_user.get(u, []) for u in CONTEXTS.shopper], 3)
    for options in (
        {"exclude": by_user},
        {"exclude": pairs.groupby("shopper").sku.agg(list)},
        {"exclude": pairs.set_index("shopper").sku},
        {"exclude_pairs": pairs},
        {"exclude_pairs": pairs.astype(float)},
        {"exclude_pairs": pl.DataFrame(pairs.to_dict("list")).group_by("shopper").all()},
        {"exclude_pairs": path},
        {"exclude_pairs": renamed, "user_column": "b", "item_column": "a"},
    ):
        assert rank(CONTEXTS, 3, **options).items.tolist() == expected, options


def test_short_rows_are_padded_with_none(rank):
    complete = rank(CONTEXTS[:2], 40).items.tolist()
    best = rank(CONTEXTS[:2], 3, exclude=[complete[0][1:], []])
    assert best.items.tolist() == [[complete[0][0], None, None], complete[1][:3]]
    assert np.isnan(best.scores).tolist() == [[False, True, True], [False] * 3]
    assert best.counts.tolist() == [1, 3]
    assert rank(CONTEXTS[:2], 3, exclude=ITEMS.id).items.shape == (2, 0)


@pytest.mark.parametrize(
    ("exclude", "cause"),
    [
        (np.arange(40) < 3, "mask"),
        ([True, False], "mask"),
        (pd.Series(np.arange(40) < 3, dtype="boolean"), "mask"),
        ((np.arange(40) < 3).astype(int), "mask"),
        (np.eye(4, 40, dtype=bool), "mask"),
        (np.eye(4, 200) * 5, "mask"),
        ([[5], [8]], "2 rows, but there are 4 contexts"),
        (sparse.csr_array((6, 200)), "6 rows, but there are 4 contexts"),
        (sparse.eye(4, 40), "not positions"),
        (sparse.csr_array(([1], ([0], [5])), shape=(4, 40)), "not positions"),
        (pd.Series({0: [5], 2: [8], 4: [11], 5: []}), "to_dict"),
        ([[5], 8, [11], []], "mixes"),
        ([[[5]], [], [], []], "row 0"),
        (ITEMS, "exclude_pairs"),
        ({5: 1}, "collection of item ids"),
        (np.array([2**24 + 2], np.float32), "float32"),
    ],
)
def test_ambiguous_exclusions_are_rejected(rank, exclude, cause):
    with pytest.raises(edgefm.Error, match=cause):
        rank(CONTEXTS, 3, exclude=exclude)


def test_exclusions_without_effect_are_reported(rank):
    for options, message in [
        ({"exclude": [5, 6]}, 'no item has 1 of these ids, the first being "6"'),
        ({"exclude": [[], [6, 7], [], [9]]}, "no item has 3 of these ids"),
        ({"exclude_pairs": {"shopper": [1], "item": [5]}}, "no context has"),
    ]:
        with pytest.warns(edgefm.UnknownValueWarning, match=message) as caught:
            rank(CONTEXTS, 3, **options)
        assert caught[0].filename == __file__
        rank(CONTEXTS, 3, **options, on_unknown="ignore")


@pytest.fixture
def rating_model(random, output_path):
    """Item 9 is best for every user, then item 8, and so on."""
    ratings = pd.DataFrame({"user": random.integers(20, size=900)})
    ratings["item"] = random.integers(1, 10, 900)
    ratings["rating"] = ratings.item / 2
    return edgefm.train("rfgf", ratings, output_path, factors=2, epochs=5, verbose=False)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("userId,movieId,rating\n3,9,1\n500,8,1\n3,7.0,1\n", []),
        ("3\t9\n500\t8\n3\t7\n", []),
        ('item,user\n"9|7",3\n8,500\n', []),
        ("a,b,c\n0,9,3\n0,8,500\n0,7,3\n", ["--user-column", "c", "--item-column", "b"]),
    ],
)
def test_command_excludes_pairs_by_raw_user_id(text, options, rating_model, output_path, tmp_path):
    """The users 500 and 501 are both unknown to the model, but only 500 has pairs."""
    (tmp_path / "pairs.txt").write_text(text)
    (tmp_path / "users.csv").write_text("user\n3\n500\n501\n")
    rows, _ = run_command(
        *("rank", output_path, tmp_path / "users.csv", "--top", 2, "--exclude", 6),
        *("--exclude-pairs", tmp_path / "pairs.txt", *options),
    )
    assert [(row[0], row[2]) for row in rows] == [*zip("001122", "859798", strict=True)]


def test_new_users_rated_items_are_excluded(rating_model, output_path, tmp_path):
    user = rating_model.new_user()
    user.rate(9, 4.5)
    user.rate(7.0, 3.5)
    assert rating_model.rank([user, rating_model.new_user()], 2).items.tolist() == [[8, 6], [9, 8]]
    assert rating_model.rank(user, 2, exclude=8).items.tolist() == [[6, 5]]
    assert rating_model.rank(user, 2, include_rated=True).items.tolist() == [[9, 8]]
    titled = rating_model.rank(user, 2, items=[7, 8, 9], item_ids=["seven", "eight", "nine"])
    assert titled.items.tolist() == [["eight"]]

    (ratings := tmp_path / "ratings.csv").write_text("item,rating\n9,4.5\n7,3.5\n")
    edgefm.convert(rating_model, stored := tmp_path / "stored.efm", items="item", verbose=False)
    for path in (output_path, stored):
        for options, expected in [
            ([], "86"),
            (["--exclude", 8], "65"),
            (["--include-rated"], "98"),
        ]:
            rows, _ = run_command("new-user", path, "--ratings", ratings, "--top", 2, *options)
            assert "".join(row[0] for row in rows) == expected


def test_series_by_user_ignores_the_order_of_the_contexts(rank):
    contexts = pd.DataFrame({"shopper": [2, 0, 1]})
    histories = rank(contexts, 2).items.tolist()
    expected = filter_rankings(rank, contexts, histories, 3)
    by_user = pd.Series(histories, index=contexts.shopper).sort_index()
    for rows in (contexts, contexts.set_index("shopper")):
        assert rank(rows, 3, exclude=by_user).items.tolist() == expected
