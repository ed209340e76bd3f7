"""Two-stage DeepFM ranking against the predictions for every joined row."""

import numpy as np
import pandas as pd
import pytest

import edgefm
from edgefm import _native
from edgefm.description import Description, Field, Layer

USER_COUNT, ITEM_COUNT = 40, 300


@pytest.fixture(scope="module")
def rows():
    random = np.random.default_rng(0)
    users = random.integers(USER_COUNT, size=4000)
    items = random.permutation(4000) % ITEM_COUNT
    clicks = (users + items) % 3 + random.normal(size=4000) + items / 100 > 2.5
    return pd.DataFrame({"user": users, "item": items, "label": clicks.astype(int)})


@pytest.fixture(scope="module")
def trained(rows):
    roles = {"user": "category", "item": "category"}
    return edgefm.train(
        "deepfm", rows, label="label", roles=roles, factors=4, hidden=[64, 8], epochs=3
    )


def measure_overlap(model, users):
    items = np.arange(ITEM_COUNT)
    scores = [model.predict({"user": user, "item": items}, raw=True) for user in range(USER_COUNT)]
    expected = np.argsort(-np.array(scores), axis=1)[users, :10]
    best = model.rank({"user": users}, 10).items
    return (best[:, :, None] == expected[:, None, :]).any(axis=2).mean()


def test_auto_selects_the_shortest_sufficient_list(trained, rows, output_path):
    rows = rows.head(400)

    def convert(shortlist):
        options = {"rows": rows, "items": "item", "shortlist": shortlist, "self_test": 2}
        return edgefm.convert(trained, output_path, "f32", **options)

    conversion = convert("auto")
    figures = conversion.figures["shortlist"]
    assert 10 < figures["length"] < ITEM_COUNT / 2
    assert f"{figures['length']} items, with" in conversion.summary
    held_out_users = rows["user"].to_numpy()[1::2]
    overlap = measure_overlap(edgefm.Model(output_path), held_out_users)
    assert overlap == pytest.approx(figures["overlap"])
    assert overlap >= 0.99

    convert(figures["length"] - 1)
    assert measure_overlap(edgefm.Model(output_path), held_out_users) < 0.99


def test_the_first_stage_follows_an_mlp_term_that_depends_on_the_context(output_path):
    # The score is u * x - 10 * |u + x|, so the users u = -1 and u = 1 have disjoint top items, and
    # the MLP's mean term is the same for all items between them.
    users = np.array([[-1.0], [1.0]])
    items = np.linspace(-2, 2, ITEM_COUNT)[:, None]
    fields = [
        Field(name, "category", len(factors), factors, np.zeros_like(factors), fm_group=0)
        for name, factors in (("user", users), ("item", items))
    ]
    layers = [
        Layer(np.array([[1.0, 1.0], [-1.0, -1.0]]), np.zeros(2), "relu"),
        Layer(np.array([[-10.0, -10.0]]), np.zeros(1)),
    ]
    description = Description("test", fields, mlp_inputs=["user", "item"], layers=layers)
    description.set_output(sigmoid=False)
    source = edgefm.Model(_native.Model.of_description(description).image())
    contexts = pd.DataFrame({"user": np.arange(200) // 2 % 2, "item": 0})
    edgefm.convert(source, output_path, "f32", rows=contexts, items="item", shortlist=12)

    scores = users * items.T - 10 * np.abs(users + items.T)
    best = edgefm.Model(output_path).rank({"user": [0, 1]}, 10).items
    np.testing.assert_array_equal(best, np.argsort(-scores, axis=1)[:, :10])


def test_an_f32_file_keeps_its_shortlist_unless_it_is_zero(trained, output_path, tmp_path):
    source = tmp_path / "source.efm"
    edgefm.convert(trained, source, "f32", items="item", shortlist=30)
    assert edgefm.convert(source, output_path).figures["shortlist"]["length"] == 30
    assert "shortlist" not in edgefm.convert(source, output_path, shortlist=0).figures


def test_max_size_suggests_a_shortlist(trained, output_path):
    size = edgefm.convert(trained, output_path, "int8", items="item", shortlist=30).figures["size"]
    with pytest.raises(edgefm.Error, match=r"first layer does not fit.*shortlist.*no_first_layer"):
        edgefm.convert(trained, output_path, items="item", max_size=size)


def test_shortlist_names_what_it_lacks(trained, output_path):
    with pytest.raises(edgefm.Error, match="needs `items`"):
        edgefm.convert(trained, output_path, shortlist=30)
    with pytest.raises(edgefm.Error, match="needs `rows`"):
        edgefm.convert(trained, output_path, items="item", shortlist="auto")
    with pytest.raises(edgefm.Error, match="has no MLP"):
        edgefm.convert(
            (0.0, np.ones(3), np.ones((3, 2))), output_path, task="regression", shortlist=5
        )
