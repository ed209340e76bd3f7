import subprocess

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import edgefm


@pytest.fixture
def clicks(random):
    """Only the pair of `city` and `device` determines the label."""
    count = 1500
    city, device = random.integers(4, size=count), random.integers(2, size=count)
    tags = [[*random.choice(["new", "sale", "top"], random.integers(3))] for _ in range(count)]
    return pd.DataFrame(
        {
            "city": np.array(["Oslo", "Åre", "東京", "Lima"])[city],
            "device": pd.Categorical(device),
            "price": random.normal(50, 20, count),
            "tags": tags,
            "clicked": (city % 2 == device) ^ (random.uniform(size=count) < 0.05),
        }
    )


@pytest.mark.parametrize("kind", ["fm", "ffm", "deepfm"])
def test_training_from_a_dataframe(kind, clicks, output_path):
    model = edgefm.train(kind, clicks[:1200], output_path, label="clicked")
    assert output_path.read_bytes() == bytes(model)
    assert (model.info.kind, model.info.task) == (kind, "classification")
    assert [field.kind for field in model.fields] == ["category", "category", "dense", "list"]
    assert roc_auc_score(clicks["clicked"][1200:], model.predict(clicks[1200:])) > 0.9

    (terms,) = model.explain(clicks[:1], pairs=1)
    assert terms["raw"] == pytest.approx(model.predict(clicks[:1], raw=True)[0], abs=1e-4)
    assert len(terms["pairs"]) == 1


def test_a_dataframe_and_its_csv_train_identically(clicks, tmp_path):
    clicks = clicks.drop(columns=["tags", "price"])
    clicks.loc[::9, "city"] = None
    clicks.to_csv(tmp_path / "clicks.csv", index=False)
    options = {"label": "clicked", "roles": {"device": "category"}, "epochs": 3, "seed": 5}
    scores = [
        edgefm.train("fm", data, **options).predict(clicks, on_unknown="ignore")
        for data in (clicks, clicks.to_dict("list"), tmp_path / "clicks.csv")
    ]
    np.testing.assert_array_equal(scores[1:], [scores[0]] * 2)


def test_invalid_input_raises_error(clicks, tmp_path):
    clicks.to_csv(data := tmp_path / "clicks.csv")
    for arguments, options, cause in [
        (("fm", clicks), {}, "label"),
        (("fm", clicks), {"label": "clicked", "epoch": 1}, "no option 'epoch'"),
        (("fm", clicks), {"label": "clicked", "epochs": -1}, "epochs cannot be -1"),
        (("fm", {"a": [1], "label": [1, 0]}), {}, "differ in length"),
        (("fm", data, data), {}, "clicks.csv"),
        ((clicks, "out.efm"), {}, "first argument"),
    ]:
        with pytest.raises(edgefm.Error, match=cause):
            edgefm.train(*arguments, **options)


def test_rfgf_learns_a_new_user(random, output_path):
    genres = np.array(["Comedy", "Horror"])[np.arange(30) % 2]
    items = pd.DataFrame({"item": [f"film{i}" for i in range(30)], "genre": genres})
    users = pd.DataFrame({"user": range(120), "job": ["clown", "ghost"] * 60})
    user, item = np.nonzero(random.uniform(size=(120, 30)) < 0.6)
    rating = np.where(user % 2 == item % 2, 5, 1)
    ratings = {"user": user, "item": items["item"].to_numpy()[item], "rating": rating}
    model = edgefm.train("rfgf", ratings, output_path, users=users, items=items, factors=8)
    assert np.abs(model.predict(ratings) - rating).mean() < 0.5
    (terms,) = model.explain({"user": 0, "item": "film0"})
    assert sum(term["contribution"] for term in terms["terms"]) == pytest.approx(
        terms["raw"], abs=1e-4
    )
    subprocess.run(["edgefm", "inspect", output_path], check=True)

    assert np.diff(model.new_user(job="ghost").predict(["film0", "film1"])) > 0
    fan = model.new_user()
    for index in range(2, 14):
        fan.rate(f"film{index}", 1 if index % 2 else 5)
    with pytest.warns(edgefm.UnknownValueWarning):
        fan.rate("no such film", 3)
    assert fan.predict("film0") > fan.predict("film1") + 1
    assert fan.explain("film0")["prediction"] == pytest.approx(fan.predict("film0")[0], abs=1e-4)

    restored = model.new_user()
    restored.state = fan.state
    assert restored.rating_count == 12
    np.testing.assert_array_equal(restored.vector, fan.vector)
    with pytest.raises(edgefm.Error):
        restored.state = fan.state[::-1]


def test_a_frame_scores_on_the_model_of_its_own_csv(random, tmp_path):
    frame = pd.DataFrame({"member": random.random(60) < 0.5, "size": [7.5, 8.5, 9.5] * 20})
    frame["label"] = random.integers(0, 2, 60)
    frame.to_csv(tmp_path / "rows.csv", index=False)
    options = {"roles": {"size": "category"}, "epochs": 1, "validation": 0, "verbose": False}
    model = edgefm.train("fm", tmp_path / "rows.csv", **options)
    assert bytes(model) == bytes(edgefm.train("fm", frame, **options))
    assert len(set(model.predict(frame, on_unknown="error"))) == 6
