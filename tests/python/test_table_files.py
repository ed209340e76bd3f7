"""How the command reads table files: rows, dialects, ids, numbers, dates and column roles."""

import bz2
import gzip
import io
import lzma
import pickle
import shutil
import sqlite3
import subprocess
import unicodedata
import zipfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import edgefm

FM_OPTIONS = ("--epochs", "3", "--validation", "0", "--quiet")
RFGF_OPTIONS = ("--epochs", "2", "-k", "2", "--threads", "1", "--quiet")
TOWNS = ["Lyon", "Malmö", "# 9 Dream", "SUM"]


@pytest.fixture(autouse=True)
def change_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_command(*arguments):
    command = [shutil.which("edgefm"), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")


def get_output(*arguments):
    result = run_command(*arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def get_error(*arguments):
    result = run_command(*arguments)
    assert result.returncode == 1, result.stdout
    return result.stderr


def write_lines(path, lines):
    Path(path).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def score_lines(lines, *options):
    output = get_output("score", "model.efm", write_lines("rows.txt", lines), *options)
    return np.array(output.split(), dtype=np.float32)


def get_score_error(lines, *options):
    return get_error("score", "model.efm", write_lines("rows.txt", lines), *options)


def train_fm(lines, *options):
    path = write_lines("train.txt", lines)
    get_output("train", "fm", path, *FM_OPTIONS, *options, "-o", "model.efm")
    return edgefm.Model("model.efm")


def get_training_error(lines, *options):
    path = write_lines("train.txt", lines)
    return get_error("train", "fm", path, *FM_OPTIONS, *options, "-o", "model.efm")


def predict_rows(model, **columns):
    return model.predict(columns, on_unknown="ignore")


@pytest.fixture
def town_model():
    rows = (f"{TOWNS[n % 4]},{n * 37 % 2000}.5,{n * 7 % 5 % 2}" for n in range(120))
    return train_fm(["town,rent,label", *rows])


@pytest.fixture
def single_field_model():
    return train_fm(["town,label", *(f"{TOWNS[n % 2]},{n % 6 // 5 + n % 2}" for n in range(60))])


def test_rows_that_resemble_structure_are_scored(town_model):
    lines = ["town,rent", "SUM,5", ",", "# 9 Dream,700", "#tag,1", "", "# a comment", "SUM,90"]
    towns = ["SUM", None, "# 9 Dream", "#tag", "SUM"]
    expected = predict_rows(town_model, town=towns, rent=[5, None, 700, 1, 90])
    np.testing.assert_array_equal(score_lines(lines), expected)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["rent,town", "1,Lyon", "Sum,Lyon", "2,Lyon"], "line 3"),
        (["town,rent", "Lyon,1", "Total,1"], "line 3"),
        (["town,rent", "Lyon,1", ",", ","], "line 3: this empty row"),
        (["town,rent", "Lyon,1", "# note,", "Lyon,2"], "line 3"),
    ],
)
@pytest.mark.usefixtures("town_model")
def test_ambiguous_row_is_rejected_at_its_line(lines, message):
    assert message in get_score_error(lines)


@pytest.mark.usefixtures("town_model")
def test_empty_rows_option_resolves_trailing_rows():
    lines = ["town,rent", "Lyon,1", ",", ","]
    assert len(score_lines(lines, "--empty-rows", "keep")) == 3
    assert len(score_lines(lines, "--empty-rows", "skip")) == 1


def test_single_column_keeps_each_row(single_field_model):
    expected = predict_rows(single_field_model, town=["Lyon", None, "town", "Malmö"])
    np.testing.assert_array_equal(
        score_lines(["town", "Lyon", '""', "town", "Malmö", ""]), expected
    )
    lines = ["town", "Lyon", "", "town", "Malmö"]
    assert "line 3: this empty row" in get_score_error(lines)
    np.testing.assert_array_equal(score_lines(lines, "--empty-rows", "keep"), expected)
    assert "line 2" in get_score_error(["town", "# 9 Dream", "Lyon"])


def test_empty_rows_at_block_boundaries_are_scored(town_model, random):
    is_empty = random.random(60000) < 0.8
    is_empty[[0, -1]] = False
    scores = score_lines(["town,rent", *np.where(is_empty, ",", "Malmö,1500.25")])
    expected = predict_rows(town_model, town=["Malmö", None], rent=[1500.25, None])
    np.testing.assert_array_equal(scores, expected[is_empty.astype(int)])


def test_decimal_mark_is_inferred_for_each_column(town_model):
    expected = predict_rows(town_model, town=["Lyon"] * 2, rent=[1.25, 2.5])
    lines = ["town\trent\tarea", "Lyon\t1,250\t0.5", "Lyon\t2,5\t1.5"]
    np.testing.assert_array_equal(score_lines(lines), expected)
    lines = ["town\trent\tarea", "Lyon\t1.250\t0,5", "Lyon\t2.500\t1,5"]
    np.testing.assert_array_equal(score_lines(lines), expected)
    lines = ["town\trent\tarea", "Lyon\t1,250\t0,5", "Lyon\t2,500\t1,5"]
    assert 'field "rent"' in get_score_error(lines)
    assert "--decimal" in get_score_error(lines)
    np.testing.assert_array_equal(score_lines(lines, "--decimal", "comma"), expected)


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize(
    ("separator", "ambiguous", "other_mark"), [("\t", "1.250", "19,5"), (";", "1,250", "19.5")]
)
def test_decimal_mark_after_the_sample(town_model, separator, ambiguous, other_mark, threads):
    def make_lines(*rents):
        return [f"town{separator}rent", *(f"Lyon{separator}{rent}" for rent in rents)]

    integers = ["10"] * 30000
    options = ("--threads", threads)
    for cell, rent in [(ambiguous, 1.25), (other_mark, 19.5)]:
        expected = predict_rows(town_model, town=["Lyon"], rent=[rent])
        assert score_lines(make_lines(*integers, cell), *options)[-1] == expected[0]
    for rents in [
        [*integers, other_mark, ambiguous],
        [*integers, other_mark, *integers, ambiguous],
        [*integers, ambiguous, *integers, other_mark],
        [*[ambiguous] * 300, other_mark],
    ]:
        error = get_score_error(make_lines(*rents), *options)
        assert f'line {rents.index(other_mark) + 2}: column "rent"' in error
        assert "--decimal" in error


def test_decimal_mark_of_an_unused_column_is_ignored(town_model):
    lines = ["town\trent\tnote", *["Lyon\t1\t1.250"] * 300, "Lyon\t1\t2,5"]
    assert len(score_lines(lines)) == 301


def test_decimal_mark_after_the_sample_in_python(town_model):
    rents = [*["10"] * 300, "1.250", "19,5"]
    with pytest.raises(edgefm.Error, match="decimal"):
        predict_rows(town_model, town=["Lyon"] * len(rents), rent=rents)


@pytest.mark.usefixtures("town_model")
def test_quotation_marks_do_not_join_tab_separated_rows():
    header = "title\ttown\trent"
    lines = [header, "a\tLyon\t1", '"Open\tLyon\t2', "", 'disc 7"\tLyon\t3', "b\tLyon\t4"]
    assert "line 3: the quotation marks on this line and line 5" in get_score_error(lines)
    assert len(score_lines([header, '"two', 'lines"\tLyon\t3', "b\tLyon\t4"])) == 2


@pytest.mark.usefixtures("town_model")
@pytest.mark.parametrize("line", [r"a \"b\" c", r"disc 7\""])
def test_long_cell_with_escapes_is_one_row(line):
    lines = ["note,town,rent", r'"a \"b\"', *[line] * 40000, 'end",Lyon,1', "x,Lyon,1"]
    first, second = score_lines(lines)
    assert first == second


def test_other_unicode_form_and_padding_match_the_vocabulary(town_model):
    expected = predict_rows(town_model, town=["Malmö"] * 2, rent=[3, 3])
    towns = [unicodedata.normalize("NFD", "Malmö"), "  Malmö "]
    np.testing.assert_array_equal(score_lines(["town,rent", *(f"{t},3" for t in towns)]), expected)
    np.testing.assert_array_equal(town_model.predict({"town": towns, "rent": [3, 3]}), expected)


@pytest.mark.parametrize(
    ("cell", "separator", "value"),
    [
        (r'"7\" single"', ",", '7" single'),
        (r'"say \"a, b\""', ",", 'say "a, b"'),
        (r"say \"a\"", ";", 'say "a"'),
        ('"two \\"long\\"\nlines"', ",", 'two "long"\nlines'),
        ('"C:\\music\\"', ",", "C:\\music\\"),
        ('"Red" Album', "\t", '"Red" Album'),
        ('"Red" 7" single', "\t", '"Red" 7" single'),
        ('"a ""b"" c"', " ", 'a "b" c'),
    ],
)
def test_quoted_cell_gives_its_text(cell, separator, value):
    rows = [("name", "label"), *[(cell, "1"), ("plain", "0")] * 20]
    model = train_fm(separator.join(row) for row in rows)
    first, second = model.predict({"name": [value, "plain"]}, on_unknown="error")
    assert first > second


@pytest.mark.parametrize("words", [("N", "Y"), ("f", "t"), ("No", "YES"), ("negative", "positive")])
def test_label_words_train_as_zero_and_one(words):
    def train_with_labels(labels):
        train_fm(["town,label", *(f"{TOWNS[n % 2]},{labels[n % 3 % 2]}" for n in range(30))])
        return Path("model.efm").read_bytes()

    assert train_with_labels(words) == train_with_labels("01")


def test_table_without_header_trains_and_scores():
    rows = [(n % 3 % 2, f"{n * 0.37:.2f}", "constant", TOWNS[n % 2]) for n in range(50)]
    lines = [",".join(map(str, row)) for row in rows]
    train_fm(["label,a,b,c", *lines])
    expected = score_lines(["label,a,b,c", *lines])
    train_fm(lines)
    np.testing.assert_array_equal(score_lines(lines), expected)
    np.testing.assert_array_equal(score_lines(",".join(row[1:]) for row in rows), expected)
    assert "rows      50" in get_output("eval", "model.efm", "train.txt")
    assert "trained on 4" in get_score_error(line + ",1" for line in lines)

    label_last = [",".join(map(str, (*row[1:], row[0]))) for row in rows]
    assert "--label" in get_training_error(label_last)
    train_fm(label_last, "--label", "4")
    np.testing.assert_array_equal(score_lines(label_last), expected)


def test_integer_column_names_are_a_header():
    frame = pd.DataFrame({0: np.arange(40) / 8, 1: ["a", "b"] * 20, 2: [0, 0, 1, 1] * 10})
    lines = frame.to_csv(index=False).splitlines()
    assert [field.name for field in train_fm(lines, "--label", "2").fields] == ["0", "1"]
    assert len(score_lines(lines)) == 40


@pytest.mark.parametrize("ids", [("042", "42"), (str(2**64 - 1), str(2**64 - 2)), ("00", "0")])
def test_id_text_is_preserved(ids):
    train_fm(["part_id,label", *[f"{ids[0]},1", f"{ids[1]},0"] * 30])
    first, second = score_lines(["part_id", *ids])
    assert first > 0.5 > second


def test_typed_integer_matches_its_only_zero_padded_id():
    model = train_fm(["zip,label", *["02134,1", "90210,0"] * 30])
    expected = model.predict({"zip": ["02134", "90210"]})
    np.testing.assert_array_equal(
        model.predict({"zip": [2134, 90210]}, on_unknown="error"), expected
    )
    with pytest.raises(edgefm.Error, match="2134"):
        model.predict({"zip": ["2134"]}, on_unknown="error")


@pytest.mark.parametrize(
    "spellings", [("aB3x", "Ab3X"), ("Malmö", "Malmo\u0308"), ("a b", "a\u00a0b")]
)
def test_case_and_form_variants_need_an_explicit_category(spellings):
    lines = ["code,label", *[f"{spellings[0]},1", f"{spellings[1]},0"] * 30]
    assert "--category code" in get_training_error(lines)
    first, second = train_fm(lines, "--category", "code").predict({"code": list(spellings)})
    assert first > 0.5 > second


@pytest.mark.usefixtures("town_model")
def test_invalid_utf8_is_rejected_at_its_line():
    Path("rows.txt").write_bytes(b"town,rent,note,label\nLyon,1,a,0\nLyon,2,caf\xe9,1\n")
    for arguments in (("score", "model.efm"), ("train", "fm", "-o", "other.efm")):
        assert 'line 3: "caf\\x{e9}" is not valid UTF-8' in get_error(*arguments, "rows.txt")


@pytest.fixture
def datetime_model():
    times = pd.date_range("2023-01-01", periods=360, freq="25h")
    rows = (f"{time},{index / 360:.3f}" for index, time in enumerate(times))
    return train_fm(["sold,label", *rows], "--datetime", "sold")


@pytest.mark.parametrize(
    "date_format",
    [
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y-%m-%d %H:%M:%S.000+00:00",
        "%Y/%m/%d %H:%M",
        "%Y%m%dT%H%M%S",
        "%d/%m/%Y %H:%M",
        "%m/%d/%Y %I:%M %p",
        "%m/%d/%y %H:%M",
        "%d.%m.%Y %H:%M:%S",
        "%d-%b-%Y %H:%M",
        '"%B %d, %Y %I:%M:%S %p"',
        '"%a, %d %b %Y %H:%M:%S GMT"',
    ],
)
def test_datetime_formats_parse_to_unix_seconds(date_format, datetime_model):
    times = pd.to_datetime(["2023-02-03 00:10", "2023-11-25 12:45", "2023-07-06 19:00"])
    expected = predict_rows(datetime_model, sold=[time.timestamp() for time in times])
    assert len(set(expected)) == 3
    lines = ["sold,x", *(f"{text},1" for text in times.strftime(date_format))]
    np.testing.assert_array_equal(score_lines(lines), expected)


@pytest.mark.parametrize("row_count", [1, 5000])
def test_an_integer_array_of_milliseconds_is_no_unix_time(datetime_model, row_count):
    with pytest.raises(edgefm.Error, match="Unix seconds"):
        predict_rows(datetime_model, sold=np.full(row_count, 1693526400000))


@pytest.mark.usefixtures("datetime_model")
def test_ambiguous_datetimes_are_rejected():
    assert "--date-order" in get_score_error(["sold", "03/09/2023"])
    for order, date in (("dmy", "2023-09-03"), ("mdy", "2023-03-09")):
        actual = score_lines(["sold", "03/09/2023"], "--date-order", order)
        assert actual == score_lines(["sold", date])
    offset_time = score_lines(["sold", "2023-05-01T01:30:00+02:00"])
    assert offset_time == score_lines(["sold", "2023-04-30T23:30:00"])
    for cell in ("2023-02-30", "45100", "20230901", "1693526400000"):
        assert 'line 2: field "sold"' in get_score_error(["sold", cell])


RATINGS = [(user, item, 1 + user * item % 5) for user, item in product(range(1, 7), range(1, 9))]


def format_ratings(header, row_formats):
    rows = (row_formats[n % len(row_formats)].format(*row, n) for n, row in enumerate(RATINGS))
    return [*([header] if header else []), *rows]


def train_rfgf(lines, *options):
    """Returns the predictions for the training file."""
    path = write_lines("ratings.txt", lines)
    get_output("train", "rfgf", path, *RFGF_OPTIONS, *options, "-o", "model.efm")
    return get_output("score", "model.efm", path)


def get_rfgf_error(lines):
    return get_error("train", "rfgf", write_lines("ratings.txt", lines), "-o", "model.efm")


@pytest.mark.parametrize(
    ("header", "row_formats", "options"),
    [
        ("user_id:token\titem_id:token\trating:float", ["{0}\t{1}\t{2}"], ()),
        ("review_id,game_id,user_id,rating,helpful", ["{3},{1},{0},{2},0"], ()),
        ("player_id,game_id,rating,hours", ["{0},{1},{2},{3}"], ()),
        ("who,what,liking,created_at", ["{0},{1},{2},2024-01-01"], ()),
        ("", ["{0} {1}\t{2}"], ()),
        ("", ["{0}\t{1}\t{2}", "{0} {1}  {2}", "{0}\t{1} {2}"], ()),
        ("user\titem\trating", ["{0}\t{1}\t{2}", "{0} {1}\t{2}"], ()),
        (
            "n,dish,guest,taste",
            ["{3},{1},{0},{2}"],
            ("--user-column", "guest", "--item-column", "dish", "--label", "taste"),
        ),
        ("", ["{1},{0},{2}"], ("--user-column", "2", "--item-column", "1")),
    ],
)
def test_ratings_layouts_train_and_score_identically(header, row_formats, options):
    expected = train_rfgf(format_ratings("user,item,rating", ["{0},{1},{2}"]))
    assert train_rfgf(format_ratings(header, row_formats), *options) == expected


@pytest.mark.parametrize(
    ("header", "row_format", "options"),
    [
        ("game_id,rating", "{1},{2}", ()),
        ("rating,game", "{2},{1}", ()),
        ("user_id,game_id,rating", "new,{1},{2}", ()),
        ("player_id,game_id,rating", "new,{1},{2}", ()),
        ("review_id,game_id,rating,note", "{3},{1},{2},x", ()),
        ("shop_id,dish,rating", "1,{1},{2}", ("--item-column", "dish")),
    ],
)
def test_new_user_finds_the_item_column(header, row_format, options):
    def rank_items(header, row_format):
        path = write_lines("mine.csv", format_ratings(header, [row_format])[:6])
        return get_output("new-user", "model.efm", "--ratings", path)

    item_name = options[1] if options else "game_id"
    train_rfgf(format_ratings(f"user_id,{item_name},rating", ["{0},{1},{2}"]), *options)
    assert rank_items(header, row_format) == rank_items("item,rating", "{1},{2}")


@pytest.mark.parametrize(
    ("header", "row_format", "message"),
    [
        ("user,item,played", "{0},{1},17000000{3:02}", "a time is not one"),
        ("", "{0},{1},17000000{3:02}", "a time is not one"),
        ("user,item,ts", "{0},{1},{3}", "a time is not one"),
        ("user_id,shop_id,game_id,rating", "{0},1,{1},{2}", "--item-column"),
    ],
)
def test_unclear_ratings_columns_are_rejected(header, row_format, message):
    assert message in get_rfgf_error(format_ratings(header, [row_format]))


@pytest.mark.parametrize(
    ("header", "row_format"),
    [
        ("isbn,book_id,genre", "x{0},0{0},g{1}|all"),
        ("book_id:token\tgenre:token_seq", "0{0}\tg{1} all"),
    ],
)
def test_side_table_is_joined_by_the_ratings_column(header, row_format):
    ratings = format_ratings("user,book_id,rating", ["{0},0{1},{2}"])
    write_lines("a.txt", ["item,genre", *(f"0{n},g{n % 2}|all" for n in range(1, 9))])
    write_lines("b.txt", [header, *(row_format.format(n, n % 2) for n in range(1, 9))])
    ignored = ("--ignore", "isbn") if "isbn" in header else ()
    expected = train_rfgf(ratings, "--items", "a.txt")
    assert train_rfgf(ratings, "--items", "b.txt", *ignored) == expected
    assert edgefm.Model("model.efm").rank([1], top=1).items[0][0].startswith("0")


@pytest.mark.parametrize(
    ("lines", "expected_ids"),
    [
        (["rent,flat_id", "10.5,f1", "20,f2"], {"f1", "f2"}),
        (["floor_id,rent,product_id", "1,10,p1", "2,20,p2"], {"p1", "p2"}),
        (["index,rent,sku", "0,10,007", "1,20,7"], {"007", "7"}),
        (["address,rent", "Elm St,10", "Oak St,20"], {"Elm St", "Oak St"}),
        (["rent,note", "10,a", "20,b"], None),
        (["index,rent", "0,10", "1,20"], None),
    ],
)
@pytest.mark.usefixtures("town_model")
def test_item_ids_are_never_quantities_or_row_numbers(lines, expected_ids):
    contexts = write_lines("contexts.txt", ["town", "Lyon"])
    arguments = ("rank", "model.efm", contexts, "--items", write_lines("items.txt", lines))
    if expected_ids is None:
        assert "--id" in get_error(*arguments)
    else:
        ranking = get_output(*arguments).splitlines()[1:]
        assert {line.split(",")[2] for line in ranking} == expected_ids


def serialize_rows(format_name):
    text = b"x,label\n1,0\n2,1\n"
    frame = pd.read_csv(io.BytesIO(text))
    buffer = io.BytesIO()
    if format_name == "NumPy":
        np.save(buffer, frame.to_numpy())
    elif format_name == "zip":
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr("rows.csv", text)
    elif format_name == "SQLite":
        database = sqlite3.connect("rows.db")
        frame.to_sql("rows", database)
        database.close()
        return Path("rows.db").read_bytes()
    elif format_name in ("Parquet", "Arrow"):
        pytest.importorskip("pyarrow")
        (frame.to_parquet if format_name == "Parquet" else frame.to_feather)(buffer)
    others = {
        "gzip": gzip.compress(text),
        "bzip2": bz2.compress(text),
        "xz": lzma.compress(text),
        "pickle": pickle.dumps(frame),
        "JSON": frame.to_json(orient="records", indent=2).encode(),
        "JSON Lines": frame.to_json(orient="records", lines=True).encode(),
        "HTML": frame.to_html().encode(),
    }
    return others.get(format_name, buffer.getvalue())


@pytest.mark.parametrize(
    "format_name",
    [
        "NumPy",
        "zip",
        "SQLite",
        "Parquet",
        "Arrow",
        "gzip",
        "bzip2",
        "xz",
        "pickle",
        "JSON",
        "JSON Lines",
        "HTML",
    ],
)
def test_unsupported_format_is_named(format_name):
    Path("rows.dat").write_bytes(serialize_rows(format_name))
    for kind in ("fm", "rfgf"):
        assert format_name in get_error("train", kind, "rows.dat", "-o", "model.efm")
