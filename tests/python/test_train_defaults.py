"""Column roles, sample weights, validation rows and sparse values of `train`."""

import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import edgefm

HOUR = 3600
DAY = 24 * HOUR
START = 1_700_006_400  # a midnight
# These skip the hyperparameter search.
FIXED = ("--learning-rate", 0.5, "--l2", 1)
FIXED_EPOCHS = (*FIXED, "--validation", 0, "--epochs", 8)


@pytest.fixture(autouse=True)
def change_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_command(*arguments, expected_status=0):
    result = subprocess.run(["edgefm", *map(str, arguments)], capture_output=True, text=True)
    assert result.returncode == expected_status, result.stderr
    return result


def write_rows(path, rows):
    """Writes a DataFrame as CSV, or a list of lines."""
    if isinstance(rows, pd.DataFrame):
        rows.to_csv(path, index=False)
    else:
        with open(path, "w") as file:
            file.writelines(f"{line}\n" for line in rows)
    return path


def train_rows(rows, *options, kind="fm", expected_status=0):
    """Writes model.efm, and returns the messages."""
    arguments = ("train", kind, write_rows("train.txt", rows), "-o", "model.efm", *options)
    return run_command(*arguments, expected_status=expected_status).stderr


def score_rows(rows, *options):
    output = run_command("score", "model.efm", write_rows("score.txt", rows), *options).stdout
    return np.array(output.split(), dtype=float)


def find_role(messages, column):
    return re.search(rf"^column {column} +(.*)$", messages, re.MULTILINE)[1]


def compute_rmse(predictions, expected):
    return np.sqrt(np.mean((predictions - np.asarray(expected)) ** 2))


@pytest.mark.parametrize("kind", ["fm", "ffm", "deepfm"])
def test_sparse_rows_reach_the_accuracy_of_their_table(kind, random):
    rows = pd.DataFrame({"built": random.uniform(1950, 2020, 900).round(1)})
    rows["latitude"] = random.normal(59.9, 0.03, 900).round(4)
    rows["district"] = random.integers(3, size=900)
    age = (rows.built - 1985) / 20
    expected = age * (rows.district - 1) + (rows.latitude - 59.9) / 0.03
    rows["label"] = expected + random.normal(0, 0.2, 900)
    lines = [
        f"{row.label} 0:0:{row.built} 1:1:{row.latitude} 2:{2 + row.district}:1"
        for row in rows.itertuples()
    ]
    errors = []
    for data in (rows, lines):
        train_rows(data[:600], *FIXED_EPOCHS, kind=kind)
        errors.append(compute_rmse(score_rows(data[600:]), expected[600:]))
    assert errors[1] < errors[0] + 0.05 < 0.3


@pytest.mark.parametrize(("count", "value"), [(1, 0.01), (1, 1e-9), (6, 1e-3), (50, 1e-6)])
def test_tiny_sparse_value_gets_no_huge_weight(count, value, random):
    lines = [f"{int(random.random() < 0.2 + 0.3 * (n % 3))} {n % 3}:1" for n in range(500)]
    lines[:count] = [f"{line} 9:{value}" for line in lines[:count]]
    train_rows(lines, *FIXED_EPOCHS)
    without_feature, with_feature = score_rows(["1:1", "1:1 9:1"], "--raw")
    assert abs(with_feature - without_feature) < 1


def test_predictive_sparse_feature_is_learned_in_a_tiny_unit(random):
    doses = random.uniform(1, 3, 600) * (np.arange(600) % 4 == 0)
    lines = [
        f"{dose} {n % 3}:1" + (f" 9:{dose * 1e-6}" if dose else "") for n, dose in enumerate(doses)
    ]
    train_rows(lines, *FIXED_EPOCHS)
    assert compute_rmse(score_rows(lines), doses) < 0.1


def test_sparse_timestamp_does_not_extrapolate(random):
    times = START + random.integers(DAY, size=300)
    lines = [f"{random.integers(2)} {n % 3}:1 5:{time}" for n, time in enumerate(times)]
    assert "ignoring id 5" in train_rows(lines, *FIXED_EPOCHS)
    assert np.ptp(score_rows([f"1:1 5:{START}", f"1:1 5:{START + 400 * DAY}"])) == 0


@pytest.mark.parametrize("kind", ["fm", "ffm", "deepfm"])
def test_hashed_ids_score_as_consecutive_ids(kind, random, tmp_path):
    hashes = [*random.integers(2**32 - 2, size=18), 2**32 - 2, 2**32 - 1]
    pairs = [(n % 10, 10 + n // 10 % 10) for n in range(200)]
    predictions = []
    for ids in (range(20), hashes):
        lines = [f"{(a + b) % 2} 0:{ids[a]}:1 1:{ids[b]}:1" for a, b in pairs]
        train_rows(lines, *FIXED_EPOCHS, kind=kind)
        predictions.append(score_rows(lines))
    np.testing.assert_allclose(predictions[1], predictions[0], atol=1e-5)
    assert (tmp_path / "model.efm").stat().st_size < 30_000


TIME_FORMATS = {
    "seconds": lambda seconds: seconds,
    "milliseconds": lambda seconds: seconds * 1000,
    "text": lambda seconds: pd.to_datetime(seconds, unit="s").astype(str),
    "digits": lambda seconds: pd.to_datetime(seconds, unit="s").strftime("%Y%m%d%H"),
}


@pytest.mark.parametrize("time_format", TIME_FORMATS)
def test_hour_of_day_generalizes_to_the_next_year(time_format, random):
    """The hour matters only together with the meal, and the column's name is no hint."""

    def generate_rows(start):
        seconds = start + random.integers(10 * DAY, size=1500)
        is_lunch = random.random(1500) < 0.5
        labels = is_lunch == (seconds % DAY >= 12 * HOUR)
        times = TIME_FORMATS[time_format](seconds)
        return pd.DataFrame({"meal": is_lunch, "c2": times, "label": labels})

    messages = train_rows(generate_rows(START), *FIXED_EPOCHS)
    assert find_role(messages, "c2") == "datetime: hour of the day"
    later_rows = generate_rows(START + 365 * DAY)
    assert np.mean((score_rows(later_rows) > 0.5) == later_rows.label) > 0.98


def test_trend_is_constant_past_the_trained_range(random):
    days = random.integers(90, size=600)
    dates = pd.to_datetime(START + days * DAY, unit="s").strftime("%Y%m%d")
    rows = pd.DataFrame({"day": dates, "label": days / 30 + random.normal(0, 0.1, 600)})
    assert "trend" in find_role(train_rows(rows, *FIXED_EPOCHS), "day")
    last, later = score_rows(pd.DataFrame({"day": [dates.max(), "20310101"]}))
    assert later == pytest.approx(last, abs=1e-5)
    assert last == pytest.approx(2.9, abs=0.3)


def test_datetime_without_signal_is_ignored_unless_requested(random):
    rows = pd.DataFrame({"shop": random.integers(5, size=800)})
    rows["seen"] = pd.to_datetime(START + random.integers(30 * DAY, size=800), unit="s")
    rows["label"] = random.random(800) < (rows.shop + 1) / 6
    for roles, expected in (({}, ["shop"]), ({"seen": "datetime"}, ["shop", "seen"])):
        model = edgefm.train("fm", rows, roles=roles, epochs=2, validation=0, verbose=False)
        assert [field.name for field in model.fields] == expected


def test_number_is_clipped_to_its_trained_range(random):
    sizes = random.uniform(10, 20, 200).round(2)
    train_rows(pd.DataFrame({"size": sizes, "label": 3 * sizes}), *FIXED_EPOCHS)
    predictions = score_rows(pd.DataFrame({"size": [-1e6, sizes.min(), sizes.max(), 1e9]}))
    np.testing.assert_allclose(predictions[[0, 3]], predictions[[1, 2]], rtol=1e-6)
    np.testing.assert_allclose(predictions[[1, 2]], [30, 60], atol=1)


@pytest.mark.parametrize("name", ["play_count", "c1"])
def test_skewed_count_is_learned_on_a_log_scale(name, random):
    counts = random.lognormal(1.5, 1.3, 1500).astype(int)
    rows = pd.DataFrame({name: counts, "label": np.log1p(counts) + random.normal(0, 0.3, 1500)})
    assert find_role(train_rows(rows, *FIXED_EPOCHS), name).startswith("log_count")
    expected = np.log1p([0, 7, 123, counts.max()])
    predictions = score_rows(pd.DataFrame({name: [0, 7, 123, 10**7]}))
    np.testing.assert_allclose(predictions, expected, atol=0.15)


def test_skewed_ids_stay_a_category(random):
    ids = random.lognormal(1.5, 1.3, 1500).astype(int)
    labels = random.normal(size=ids.max() + 1)[ids] + 0.2 * np.log1p(ids)
    messages = train_rows(pd.DataFrame({"c1": ids, "label": labels}), *FIXED_EPOCHS)
    assert find_role(messages, "c1").startswith("category")


def test_placeholder_word_among_numbers_is_rejected(random):
    cells = [f"{random.uniform(1, 9):.2f}" if n % 2 == 0 else "tbd" for n in range(100)]
    rows = pd.DataFrame({"fee": cells, "label": random.integers(2, size=100)})
    messages = train_rows(rows, expected_status=1)
    assert re.search(r'3: column "fee": "tbd".*--category', messages)


@pytest.mark.parametrize(("negative", "stray"), [(0, 10), (0, -1), (-1, 0), (0, 0.5)])
@pytest.mark.parametrize("is_sparse", [False, True])
def test_invalid_label_error_names_its_line(negative, stray, is_sparse):
    labels = [negative, 1] * 100
    labels[40] = stray
    row_format = "{} {}:1" if is_sparse else "{},s{}"
    lines = ["# comment" if is_sparse else "label,shop"]
    lines += [row_format.format(label, n % 3) for n, label in enumerate(labels)]
    assert re.search(r"\b42: .*--task", train_rows(lines, expected_status=1))
    assert "for classification" in train_rows(lines, "--task", "classification", *FIXED_EPOCHS)


def test_second_label_is_not_a_feature(random):
    rows = pd.DataFrame({"shop": random.integers(4, size=300)})
    rows["stars"] = random.integers(1, 6, size=300)
    rows["label"] = random.integers(2, size=300)
    rows["stars_text"] = np.where(rows.stars > 3, "good", "bad")
    rows["target_group"] = random.choice(["young", "old"], 300)
    train_rows(rows, "--label", "stars", *FIXED_EPOCHS)
    assert [field.name for field in edgefm.Model("model.efm").fields] == ["shop", "target_group"]


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize(
    ("name", "options"), [("sample_weight", ()), ("w", ("--weight-column", "w"))]
)
def test_prediction_is_the_weighted_mean(task, name, options):
    rows = pd.DataFrame(
        [("a", 1, 300), ("a", 0, 100), ("b", 1, 50), ("b", 0, 200), ("b", 1, 0)] * 200,
        columns=["shop", "label", name],
    )
    train_rows(rows, "--task", task, *options, *FIXED_EPOCHS)
    predictions = score_rows(pd.DataFrame({"shop": ["a", "b"]}))
    np.testing.assert_allclose(predictions, [3 / 4, 1 / 5], atol=0.03)


@pytest.mark.parametrize(("cell", "cause"), [("-2", "negative"), ("", "missing"), ("x", "number")])
def test_invalid_sample_weight_is_rejected(cell, cause):
    lines = ["shop,sample_weight,label", "a,1,0", f"b,{cell},1"]
    assert re.search(f'3: column "sample_weight": .*{cause}', train_rows(lines, expected_status=1))


def test_validation_loss_is_that_of_the_saved_model(random):
    """The validation rows have weights, unseen categories and items, and numbers out of range."""

    def generate_rows(limit):
        rows = pd.DataFrame({"shop": random.integers(limit, size=300)})
        rows["tags"] = [f"t{a}|t{b}" for a, b in random.integers(limit, size=(300, 2))]
        rows["size"] = random.uniform(0, limit, 300)
        rows["label"] = rows.shop % 2 + rows["size"] + random.normal(0, 0.3, 300)
        return rows.assign(sample_weight=random.uniform(0, 5, 300))

    training_rows, rows = generate_rows(6), generate_rows(9)
    messages = train_rows(training_rows, "--validation-rows", write_rows("later.csv", rows), *FIXED)
    errors = score_rows(rows) - rows.label
    expected = np.sqrt(np.average(errors**2, weights=rows.sample_weight))
    printed = float(re.search(r"best: .*RMSE ([\d.]+)", messages)[1])
    assert printed == pytest.approx(expected, rel=1e-3)

    options = {"learning_rate": 0.5, "l2": 1, "verbose": False}
    model = edgefm.train("fm", training_rows, validation_rows=rows, **options)
    predictions = model.predict(rows, on_unknown="ignore")
    np.testing.assert_allclose(predictions, score_rows(rows), atol=1e-4)


def test_sparse_validation_rows(random):
    def generate_lines(id_count):
        ids, years = random.integers(1, id_count, 300), random.integers(1990, 2020, 300)
        labels = random.random(300) < (years - 1990) / 30
        return ["{:d} 0:{} {}:1".format(*row) for row in zip(labels, years, ids, strict=True)]

    options = ("--validation-rows", write_rows("later.svm", generate_lines(9)), *FIXED)
    messages = train_rows(generate_lines(6), *options)
    expected = json.loads(run_command("eval", "model.efm", "later.svm", "--json").stdout)["logloss"]
    printed = float(re.search(r"best: .*log loss ([\d.]+)", messages)[1])
    assert printed == pytest.approx(expected, abs=2e-4)
    assert "must be too" in train_rows(["a,label", "x,0", "y,1"], *options, expected_status=1)
    run_command("train", "fm", "train.txt", *options, "-o", "later.svm", expected_status=1)


def test_duplicated_noise_is_not_overfitted(random):
    rows = pd.DataFrame({name: random.integers(30, size=600) for name in ("user", "item", "sku")})
    rows["label"] = random.integers(2, size=600)
    train_rows(pd.concat([rows[:300]] * 4))
    assert np.abs(score_rows(rows[300:]) - 0.5).mean() < 0.1


def test_list_memory_is_linear_in_the_items(random):
    def measure_peak_bytes(row_count):
        items = random.integers(1000, size=(row_count, 50))
        lines = [f"{n % 2}," + "|".join(map(str, row)) for n, row in enumerate(items.tolist())]
        path = write_rows("lists.csv", ["label,items", *lines])
        command = ["edgefm", "train", "fm", path, "-q", "--validation=0", "--epochs=1", "-om.efm"]
        # A child inherits its parent's peak, so a small interpreter starts the command.
        script = (
            f"import resource, subprocess; subprocess.run({command}, check=True);"
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        return 1024 * int(subprocess.check_output([sys.executable, "-S", "-c", script]))

    assert (measure_peak_bytes(20_000) - measure_peak_bytes(2_000)) / (18_000 * 50) < 40


def test_missing_value_with_trained_weights_is_not_unknown():
    rows = pd.DataFrame({"plan": ["free", "paid", None] * 50, "label": [0, 0, 1] * 50})
    model = edgefm.train("fm", rows, epochs=5, validation=0, verbose=False)
    assert (model.predict(rows[:3], on_unknown="error") > 0.5).tolist() == [False, False, True]


@pytest.mark.parametrize(("start", "step"), [(900_000_000, HOUR), (20240101, 1)])
def test_rfgf_rejects_timestamps_as_ratings(start, step):
    lines = ["user,item,rating", *(f"{n % 7},{n % 5},{start + n % 20 * step}" for n in range(35))]
    assert "timestamps" in train_rows(lines, kind="rfgf", expected_status=1)


def test_drop_users_removes_identifying_traits(random, tmp_path):
    users = pd.DataFrame({"user": range(90), "age": [20, 30] * 44 + [47, 70]})
    users["town"] = ["Bergen", "Malmo"] * 42 + ["Hamlet"] * 4 + ["Islet", "Cabin"]
    users["income"] = 1000 * random.choice(900, 90, replace=False) + 100_123
    ratings = pd.DataFrame({"user": np.arange(900) % 90, "item": random.integers(20, size=900)})
    ratings["rating"] = random.integers(1, 6, 900)
    trained = edgefm.train("rfgf", ratings, "model.efm", users=users, factors=4, verbose=False)
    run_command("convert", "model.efm", "--drop-users", "--precision", "f32", "-o", "device.efm")

    data = (tmp_path / "device.efm").read_bytes()
    for text in ("Hamlet", "Islet", "Cabin", "45 to", "56 or", *map(str, users.income)):
        assert text.encode() not in data
    assert not any(np.float32(income).tobytes() in data for income in users.income)
    for income in users.income[:20]:
        traits = {"age": 30, "town": "Malmo", "income": int(income)}
        expected = trained.new_user(**traits).predict([1, 2])
        actual = edgefm.Model("device.efm").new_user(**traits).predict([1, 2])
        np.testing.assert_array_equal(actual, expected)

    run_command("convert", "model.efm", "--drop-explanations", "--precision", "f32", "-o", "a.efm")
    result = run_command("convert", "a.efm", "--drop-users", "-o", "b.efm", expected_status=1)
    assert "--drop-explanations" in result.stderr


def test_explain_shows_raw_counts():
    counts = np.arange(400) % 100
    rows = {"clicks": counts, "shop": ["a", "b"] * 200, "label": counts > 30}
    options = {"roles": {"clicks": "log_count"}, "epochs": 2, "validation": 0, "verbose": False}
    model = edgefm.train("fm", rows, **options)
    explanations = model.explain({"clicks": [0, 7, 99], "shop": "a"})
    inputs = [term["input"] for explanation in explanations for term in explanation["linear"]]
    assert [item["value"] for item in inputs if item["field"] == "clicks"] == ["0", "7", "99"]


def find_column_role(name, cells, labels=None):
    """Trains on the column and a second one, and returns the column's printed role."""
    indices = np.arange(len(cells))
    labels = indices % 2 if labels is None else labels
    rows = pd.DataFrame({name: cells, "shop": indices % 7, "label": labels})
    return find_role(train_rows(rows, *FIXED_EPOCHS), name)


@pytest.mark.parametrize("kind", ["fm", "rfgf"])
@pytest.mark.parametrize(
    "ids",
    [["2E3", "20E2", "7"], ["4e2", "400", "7"], ["+31", "31", "-1"], ["2.1", "2.10", "2.00"]],
)
def test_text_ids_keep_their_spelling(kind, ids):
    indices = np.arange(300)
    rows = pd.DataFrame({"user": indices % 20, "item_id": ids * 100, "label": indices % 3 + 1})
    if kind == "fm":
        train_rows(rows, *FIXED_EPOCHS)
        ranking = edgefm.Model("model.efm").rank({"user": [1]}, top=3, items="item_id")
    else:
        ranking = edgefm.train(kind, rows, factors=2, verbose=False).rank([1], top=3)
    assert np.ravel(ranking.items).tolist() == ids[::-1]


@pytest.mark.parametrize(
    ("name", "cell_format", "expected"),
    [
        ("diag_code", "410.{:02}", "category: 40 values"),
        ("app_version", "3.{}", "category: 40 values"),
        ("price_index", "3.{}", "number"),
        ("spend_per_user", "3.{}", "number"),
        ("temperature", "+{}", "number"),
        ("price", "{}e3", "number"),
    ],
)
def test_name_distinguishes_codes_from_quantities(name, cell_format, expected):
    cells = [cell_format.format(n % 40) for n in range(400)]
    assert find_column_role(name, cells).startswith(expected)


@pytest.mark.parametrize("cells", [["25.0", "25", "3"], ["1e+05", "100000", "3"]])
def test_formatted_integers_are_one_id(cells):
    assert find_column_role("shop_id", cells * 50).startswith("category: 2 values")


@pytest.mark.parametrize(
    ("classes", "outlier", "outlier_count"),
    [([1, 2], 0, 1), ([2, 4], 3, 5), ([0, 1], 9, 40), ([0, 1], 2, 20), ([-1, 1], -99, 40)],
)
def test_outlier_among_two_classes_is_rejected(classes, outlier, outlier_count):
    labels = classes * 500
    labels[40 : 40 + outlier_count] = [outlier] * outlier_count
    rows = pd.DataFrame({"shop": np.arange(1000) % 3, "label": labels})
    assert re.search(r"\b42: .*--task", train_rows(rows, expected_status=1))


@pytest.mark.parametrize(
    "row_counts", [[780, 195, 25], [600, 300, 80, 15, 5], [0, 5, 10, 25, 300, 660]]
)
def test_counts_and_ratings_are_a_regression(row_counts):
    labels = np.repeat(np.arange(len(row_counts)), row_counts)
    rows = pd.DataFrame({"shop": np.arange(1000) % 3, "label": labels})
    assert "for regression" in train_rows(rows, *FIXED_EPOCHS)


@pytest.mark.parametrize(
    "time_format",
    [
        "%d/%b/%Y:%H:%M:%S +0000",
        "[%d/%b/%Y:%H:%M:%S +0000]",
        "%a %b %d %H:%M:%S +0000 %Y",
        "%a %b %e %H:%M:%S %Y",
        "%H:%M:%S",
        "%H:%M",
    ],
)
def test_log_datetimes_and_times_of_day_are_datetimes(time_format, random):
    seconds = START + random.integers(30 * DAY, size=1000)
    times = pd.to_datetime(seconds, unit="s").strftime(time_format)
    labels = seconds % DAY >= 17 * HOUR
    assert find_column_role("c1", times, labels) == "datetime: hour of the day"
    later_rows = pd.DataFrame({"c1": ["2031-05-06 16:30", "2031-05-06 17:30"], "shop": 1})
    assert (score_rows(later_rows) > 0.5).tolist() == [False, True]


@pytest.mark.parametrize("cell_format", ["{}:15", "09:00-10:{:02}", "{}:9"])
def test_durations_intervals_and_ratios_are_categories(cell_format):
    cells = [cell_format.format(n % 30) for n in range(300)]
    assert find_column_role("c1", cells).startswith("category")


@pytest.mark.parametrize(
    ("name", "expected"), [("note", "ignore"), ("request_id", "ignore"), ("userId", "category")]
)
def test_nearly_unique_text_is_ignored_except_user_ids(name, expected):
    assert find_column_role(name, [f"t{n % 290}" for n in range(300)]).startswith(expected)


@pytest.mark.parametrize("name", ["clicks_per_user", "count_by_item", "num_clicks_user", "c1"])
def test_grouped_counts_and_counts_with_a_sentinel_are_log_counts(name, random):
    counts = random.lognormal(1.5, 1.3, 1500).astype(int)
    labels = np.log1p(counts) + random.normal(0, 0.3, 1500)
    if name == "c1":
        counts[:3] = -1
    assert find_column_role(name, counts, labels).startswith("log_count")


@pytest.mark.parametrize(("name", "sentinel"), [("last_seen", 0), ("c1", 0), ("c1", -1)])
def test_timestamps_with_a_sentinel_are_datetimes(name, sentinel, random):
    seconds = START + random.integers(10 * DAY, size=1000)
    labels = seconds % DAY >= 17 * HOUR
    seconds[5] = sentinel
    assert find_column_role(name, seconds, labels) == "datetime: hour of the day"


@pytest.mark.parametrize(
    ("first_cells", "last_cells", "is_ambiguous"),
    [
        (range(1, 41), [0.5, 1.25, 7.5], True),
        ([0, 1], [0, 1, 1], True),
        ([0, 1], ["a", "b", "c"], False),
        (range(1, 6), [0.5, 1.25, 7.5, 2, 3, 4], False),
    ],
)
def test_ambiguous_label_without_a_header_is_rejected(first_cells, last_cells, is_ambiguous):
    lines = [
        f"{first_cells[n % len(first_cells)]},{n / 7:.2f},{last_cells[n % len(last_cells)]}"
        for n in range(200)
    ]
    messages = train_rows(lines, *FIXED_EPOCHS, expected_status=int(is_ambiguous))
    assert ("--label" in messages) == is_ambiguous
    if is_ambiguous:
        train_rows(lines, "--label", 3, *FIXED_EPOCHS)


def test_time_without_a_date_is_refused_by_a_trend():
    days = np.arange(730)
    rows = {"created": (np.datetime64("2024-01-01") + days).astype(str), "label": days / 100}
    rows["shop"] = ["a", "b"] * 365
    options = {"roles": {"created": "datetime"}, "epochs": 2, "validation": 0, "verbose": False}
    model = edgefm.train("fm", rows, **options)
    with pytest.raises(edgefm.Error, match="has no date"):
        model.predict({"created": "09:30", "shop": "a"})
