"""Which files store the text of their vocabularies, and what works without it."""

import csv
import io
import json
import subprocess

import numpy as np
import pandas as pd
import pytest

import edgefm

USERS = [f"person{number}@example.com" for number in range(30)]
FILMS = ["Alien", 'The "Thing"', "Paris, Texas", "Amélie"]
TAGS = ["indie", "noir", "western"]


def run_edgefm(*arguments, check=True):
    command = ["edgefm", *map(str, arguments)]
    return subprocess.run(command, check=check, capture_output=True, text=True)


def find_stored(values, path):
    return [value for value in values if value.encode() in path.read_bytes()]


def get_fingerprints(path):
    figures = json.loads(run_edgefm("inspect", path, "--json").stdout)
    return figures["fields_fingerprint"], figures["numbering_fingerprint"]


@pytest.fixture(scope="module")
def rows():
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "user": random.choice(USERS, 600),
            "film": random.choice(FILMS, 600),
            "tags": ["|".join(random.choice(TAGS, 2, replace=False)) for _ in range(600)],
        }
    )
    return table.assign(label=(table.film == "Alien") ^ (random.random(600) < 0.1))


@pytest.fixture(scope="module")
def rows_path(rows, tmp_path_factory):
    path = tmp_path_factory.mktemp("rows") / "rows.csv"
    rows.astype({"label": int}).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def trained_path(rows_path):
    path = rows_path.with_name("f32.efm")
    settings = ["--epochs", 3, "--l2", 1, "--learning-rate", 0.1]
    run_edgefm("train", "fm", rows_path, "-o", path, "-k", 4, *settings)
    return path


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, []),
        ({"precision": "f16"}, []),
        ({"self_test": 5}, []),
        ({"items": "film"}, FILMS),
        ({"precision": "f32"}, USERS + FILMS + TAGS),
        ({"keep_vocabulary_text": True}, USERS + FILMS + TAGS),
    ],
)
def test_text_is_stored_only_where_it_is_needed(options, expected, rows, trained_path, tmp_path):
    output = tmp_path / "model.efm"
    edgefm.convert(trained_path, output, **options)
    assert find_stored(USERS + FILMS + TAGS, output) == expected
    assert get_fingerprints(output) == get_fingerprints(trained_path)
    actual = edgefm.Model(output).predict(rows, on_unknown="error")
    np.testing.assert_allclose(actual, edgefm.Model(trained_path).predict(rows), atol=0.02)


def test_rfgf_keeps_the_text_of_items_and_traits(rows, tmp_path):
    ratings = rows[["user", "film"]].assign(rating=1 + 4 * rows.label)
    ratings.set_axis(["user", "item", "rating"], axis=1).to_csv(tmp_path / "r.csv", index=False)
    pd.DataFrame({"user": USERS, "taste": TAGS * 10}).to_csv(tmp_path / "u.csv", index=False)
    trained, output = tmp_path / "f32.efm", tmp_path / "model.efm"
    run_edgefm("train", "rfgf", tmp_path / "r.csv", "--users", tmp_path / "u.csv", "-o", trained)
    edgefm.convert(trained, output)
    assert find_stored(USERS + FILMS + TAGS, output) == FILMS + TAGS
    edgefm.convert(trained, output, drop_extras=True)
    assert find_stored(USERS + FILMS + TAGS, output) == FILMS


def test_f32_file_without_text_converts_again(rows, rows_path, trained_path, tmp_path):
    exact, output = tmp_path / "exact.efm", tmp_path / "model.efm"
    edgefm.convert(trained_path, exact, rows=rows_path, max_drift=(1e-7, 1e-6))
    assert find_stored(USERS, exact) == []
    for options in ({}, {"drop_encoders": True}):
        edgefm.convert(trained_path, tmp_path / "direct.efm", "int8", **options)
        edgefm.convert(exact, output, "int8", compatible_with=tmp_path / "direct.efm", **options)
        assert get_fingerprints(output) == get_fingerprints(tmp_path / "direct.efm")
    expected = edgefm.Model(trained_path).predict(rows)
    edgefm.convert(exact, output, "f32")
    np.testing.assert_array_equal(edgefm.Model(output).predict(rows), expected)
    with pytest.raises(edgefm.Error, match='"user" has no text to keep'):
        edgefm.convert(exact, output, keep_vocabulary_text=True)


def test_listing_values_without_text_names_the_option(rows, trained_path, tmp_path):
    output, contexts = tmp_path / "model.efm", tmp_path / "contexts.csv"
    rows[["user", "tags"]].head(1).to_csv(contexts, index=False)
    commands = [
        ["rank", output, contexts, "--items", "film"],
        ["inspect", output, "--vocabulary", "film"],
    ]
    run_edgefm("convert", trained_path, "-o", output)
    for command in commands:
        result = run_edgefm(*command, check=False)
        assert result.returncode != 0
        assert "--keep-vocabulary-text" in result.stderr
    run_edgefm("convert", trained_path, "-o", output, "--keep-vocabulary-text")
    for command in commands:
        assert "Amélie" in run_edgefm(*command).stdout


def test_exported_ids_score_as_their_values(rows, trained_path, tmp_path):
    ids = {}
    for field in ("user", "film", "tags"):
        text = run_edgefm("inspect", trained_path, "--vocabulary", field).stdout
        ids[field] = {row["value"]: int(row["id"]) for row in csv.DictReader(io.StringIO(text))}
    assert set(ids["film"]) == set(FILMS)
    listed = json.loads(run_edgefm("inspect", trained_path, "--vocabulary", 1, "--json").stdout)
    assert listed == [{"value": value, "id": id_} for value, id_ in ids["film"].items()]

    encoded = {field: rows[field].map(ids[field]) for field in ("user", "film")}
    encoded["tags"] = [[ids["tags"][tag] for tag in cell.split("|")] for cell in rows.tags]
    edgefm.convert(trained_path, tmp_path / "raw.efm", "int8")
    edgefm.convert(trained_path, tmp_path / "ids.efm", "int8", drop_encoders=True)
    expected = edgefm.Model(tmp_path / "raw.efm").predict(rows)
    np.testing.assert_array_equal(edgefm.Model(tmp_path / "ids.efm").predict(encoded), expected)
    result = run_edgefm("inspect", tmp_path / "ids.efm", "--vocabulary", "user", check=False)
    assert 'field "user" has no vocabulary' in result.stderr


def test_explain_prints_the_values_of_the_input(rows, rows_path, trained_path, tmp_path):
    output = tmp_path / "model.efm"
    edgefm.convert(trained_path, output)
    lines = run_edgefm("explain", output, rows_path, "--json").stdout.splitlines()
    for explanations in ([json.loads(line) for line in lines], edgefm.Model(output).explain(rows)):
        actual = [
            {term["input"]["field"]: term["input"]["value"] for term in explanation["linear"]}
            for explanation in explanations
        ]
        assert actual == rows.drop(columns="label").to_dict("records")


def test_report_quotes_values_that_the_model_lacks(rows_path, trained_path, tmp_path):
    output = tmp_path / "model.efm"
    result = edgefm.convert(trained_path, output, rows=rows_path, report_values=True)
    assert "user=person" in json.dumps(result.figures["worst_rows"])
    assert find_stored(USERS, output) == []
