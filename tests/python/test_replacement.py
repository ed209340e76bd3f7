"""`convert --compatible-with`, `--drop-encoders` and `embed`, through the command."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import edgefm

GOLDEN_DIRECTORY = Path(__file__).parents[1] / "fixtures/golden-v1"


@pytest.fixture(autouse=True)
def _change_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_command(*arguments):
    return subprocess.run(["edgefm", *map(str, arguments)], capture_output=True, text=True)


def train_songs(path, songs, **options):
    index = np.arange(6 * len(songs))
    rows = pd.DataFrame(
        {
            "mood": np.array(["calm", "lively", "sad"])[index // len(songs) % 3],
            "song": np.array(songs)[index % len(songs)],
            "label": index // 2 % 2,
        }
    )
    edgefm.train("fm", rows, path, epochs=1, validation=0, verbose=False, **options)


def name_songs(count):
    return [f"song{index:03}" for index in range(count)]


def convert(source, path, *options):
    return run_command("convert", source, "-o", path, "--precision", "f32", *options)


def get_replacement_error(source, *options):
    """The error of replacing deployed.efm, or None."""
    Path("next.efm").unlink(missing_ok=True)
    result = convert(source, "next.efm", "--compatible-with", "deployed.efm", *options)
    assert Path("next.efm").exists() == (result.returncode == 0)
    return result.stderr if result.returncode != 0 else None


def get_numbering(path):
    return json.loads(run_command("inspect", path, "--json").stdout)["numbering_fingerprint"]


def test_dropped_vocabulary_is_compared_after_another_conversion():
    train_songs("old.efm", name_songs(5))
    train_songs("new.efm", [*name_songs(5)[1:], "zither"])
    convert("old.efm", "deployed.efm", "--drop-encoders").check_returncode()
    convert("new.efm", "dropped.efm", "--drop-encoders").check_returncode()
    assert get_numbering("deployed.efm") == get_numbering("old.efm")
    assert get_numbering("dropped.efm") != get_numbering("old.efm")

    assert get_replacement_error("old.efm", "--drop-encoders") is None
    assert "--allow-renumbering" in get_replacement_error("dropped.efm")
    assert get_replacement_error("dropped.efm", "--drop-encoders", "--allow-renumbering") is None
    assert get_numbering("next.efm") == get_numbering("new.efm")


def test_changed_outputs_are_named():
    train_songs("old.efm", name_songs(5))
    train_songs("regression.efm", name_songs(5), task="regression")
    convert("old.efm", "deployed.efm", "--items", "song").check_returncode()
    refusal = get_replacement_error("regression.efm", "--items", "song")
    assert "its task is regression, not classification" in refusal
    assert "its link is identity, not logistic" in refusal
    assert '"mood", not "song"' in get_replacement_error("old.efm", "--items", "mood")
    assert "lacks the catalogue" in get_replacement_error("old.efm")
    Path("songs.csv").write_text("id,song\n1,song000\n2,song001\n")
    assert "integers, not names" in get_replacement_error(
        "old.efm", "--items", "songs.csv", "--id", "id"
    )


def test_more_items_fail_only_past_the_capacity():
    for count in (5, 32, 33):
        train_songs(f"{count}.efm", name_songs(count))
    convert("5.efm", "deployed.efm", "--items", "song").check_returncode()
    assert get_replacement_error("32.efm", "--items", "song") is None
    assert "--item-capacity" in get_replacement_error("33.efm", "--items", "song")
    assert get_replacement_error("33.efm", "--items", "song", "--item-capacity", 33) is None
    assert "exceeds" in get_replacement_error("32.efm", "--items", "song", "--item-capacity", 31)


@pytest.mark.parametrize("name", ["fm", "deepfm", "rfgf"])
def test_deployed_file_of_format_version_1_is_accepted(name):
    golden_path = GOLDEN_DIRECTORY / f"{name}-f32.efm"
    Path("deployed.efm").write_bytes(golden_path.read_bytes())
    assert get_replacement_error(golden_path, "--user-version", 2) is None


@pytest.mark.parametrize("name", ["songs.c", "songs.h"])
@pytest.mark.parametrize("content", ["int volume;\n", "", "/* Written by hand. */\n" * 9])
def test_embed_replaces_only_its_own_files(name, content):
    model_path = GOLDEN_DIRECTORY / "fm-f32.efm"
    for _ in range(2):
        run_command("embed", model_path, "-o", "songs.c").check_returncode()
    Path(name).write_text(content)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run_command("embed", model_path, "-o", "songs.c", "--section", ".changed")
    assert result.returncode == 1
    assert f"{name}: `edgefm embed` did not write this file" in result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_embed_replaces_the_output_of_release_0_1():
    for name in ("songs.c", "songs.h"):
        Path(name).write_bytes(b"/* Written by `edgefm embed`. Do not edit. */\r\nint old;\r\n")
    run_command("embed", GOLDEN_DIRECTORY / "fm-f32.efm", "-o", "songs.c").check_returncode()
    assert "songs_bytes" in Path("songs.c").read_text()
