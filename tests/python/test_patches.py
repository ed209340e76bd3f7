"""`edgefm diff` and `edgefm patch`, and their equivalents in Python."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import edgefm

GOLDEN_DIRECTORY = Path(__file__).parents[1] / "fixtures/golden-v1"


def run_command(*arguments, **options):
    return subprocess.run(["edgefm", *map(str, arguments)], capture_output=True, **options)


def generate_plays(count, user_count, seed):
    random = np.random.default_rng(seed)
    users = (random.random(count) ** 3 * user_count).astype(int)
    songs = (random.random(count) ** 3 * 400).astype(int)
    probabilities = 1 / (1 + np.exp(songs / 100 - 3 * (users % 5 == songs % 5)))
    return pd.DataFrame(
        {
            "user": [f"user{user}" for user in users],
            "song": [f"song{song}" for song in songs],
            "label": (random.random(count) < probabilities).astype(int),
        }
    )


@pytest.fixture(scope="module")
def models_directory(tmp_path_factory):
    """Has old.efm, and new.efm from a warm start on 1% more rows."""
    directory = tmp_path_factory.mktemp("models")
    old_rows, new_rows = generate_plays(20000, 1000, 1), generate_plays(200, 1020, 2)
    trained, retrained = directory / "trained.efm", directory / "retrained.efm"
    edgefm.train("fm", old_rows, trained, factors=16, l2=1, verbose=False)
    edgefm.train("fm", new_rows, retrained, init_model=trained, verbose=False)
    edgefm.convert(trained, directory / "old.efm", precision="int8", rows=old_rows)
    edgefm.convert(
        retrained,
        directory / "new.efm",
        rows=pd.concat([old_rows, new_rows]),
        compatible_with=directory / "old.efm",
    )
    return directory


@pytest.fixture(autouse=True)
def _copy_models(models_directory, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("old.efm", "new.efm"):
        Path(name).write_bytes((models_directory / name).read_bytes())


def test_patch_after_a_warm_start_is_a_tenth_of_the_file():
    size = edgefm.diff("old.efm", "new.efm", "update.patch")
    assert size == Path("update.patch").stat().st_size
    assert size <= Path("new.efm").stat().st_size / 10
    assert edgefm.patch("old.efm", "update.patch", "out.efm") == Path("new.efm").stat().st_size
    assert Path("out.efm").read_bytes() == Path("new.efm").read_bytes()


def test_command_and_python_agree():
    edgefm.diff("old.efm", "new.efm", "python.patch")
    result = run_command("diff", "old.efm", "new.efm", "-o", "command.patch", check=True)
    assert result.stdout == b""
    assert b"% of new.efm" in result.stderr
    contents = Path("command.patch").read_bytes()
    assert contents == Path("python.patch").read_bytes()
    run_command("patch", "old.efm", "-", "-o", "out.efm", input=contents, check=True)
    assert Path("out.efm").read_bytes() == Path("new.efm").read_bytes()


@pytest.mark.parametrize(
    ("old", "edit", "message"),
    [
        ("new.efm", lambda contents: contents, "for another model than new.efm"),
        ("old.efm", lambda contents: contents[:-1], "corrupt or truncated"),
        ("old.efm", lambda contents: b"", "not a patch"),
        ("old.efm", lambda contents: Path("new.efm").read_bytes(), "not a patch"),
        ("old.efm", lambda contents: contents[:20] + bytes(4) + contents[24:], "checksum"),
    ],
)
def test_invalid_patch_changes_no_file(old, edit, message):
    edgefm.diff("old.efm", "new.efm", "update.patch")
    Path("update.patch").write_bytes(edit(Path("update.patch").read_bytes()))
    Path("out.efm").write_text("earlier")
    with pytest.raises(edgefm.Error, match=f"update.patch: .*{message}"):
        edgefm.patch(old, "update.patch", "out.efm")
    assert run_command("patch", old, "update.patch", "-o", "out.efm").returncode == 1
    assert Path("out.efm").read_text() == "earlier"


def test_diff_refuses_invalid_arguments():
    with pytest.raises(edgefm.Error, match="patches need format version 2, not 1"):
        edgefm.diff(GOLDEN_DIRECTORY / "fm-f32.efm", "new.efm", "update.patch")
    with pytest.raises(FileNotFoundError):
        edgefm.diff("absent.efm", "new.efm", "update.patch")
    with pytest.raises(edgefm.Error, match=r"old\.efm"):
        edgefm.diff("old.efm", "new.efm", "old.efm")
    assert sorted(path.name for path in Path().iterdir()) == ["new.efm", "old.efm"]


def test_inspect_states_the_ram_for_external_flash():
    memory = json.loads(run_command("inspect", "old.efm", "--json", check=True).stdout)["memory"]
    assert 500 < memory["external_ram"] < 2000
