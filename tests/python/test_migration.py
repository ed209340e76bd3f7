"""Files of format version 1, and saved user state of every version."""

import json
import struct
import subprocess
from pathlib import Path

import pytest

import edgefm

FIXTURES = Path(__file__).parents[1] / "fixtures"
GOLDEN_FILES = sorted((FIXTURES / "golden-v1").glob("*.efm"))


def run_edgefm(*arguments, check=True):
    command = ["edgefm", *map(str, arguments)]
    return subprocess.run(command, check=check, capture_output=True, text=True)


def read_version(path):
    return struct.unpack_from("<I", path.read_bytes(), 8)[0]


@pytest.mark.parametrize("source", GOLDEN_FILES, ids=lambda path: path.stem)
def test_convert_migrates_every_section(source, tmp_path):
    output = tmp_path / "new.efm"
    options = ["--precision", "f32"] if source.stem.endswith("f32") else []
    figures = json.loads(run_edgefm("convert", source, "-o", output, "--json", *options).stdout)
    assert figures["migrated_from_version"] == 1
    assert (read_version(source), read_version(output)) == (1, 2)
    assert abs(output.stat().st_size - source.stat().st_size) <= 128
    assert json.loads(run_edgefm("inspect", source, "--json").stdout)["format_version"] == 1
    assert json.loads(run_edgefm("inspect", output, "--json").stdout)["format_version"] == 2


@pytest.mark.parametrize("as_model", [False, True])
def test_python_migrates_as_the_command_does(as_model, tmp_path):
    source = FIXTURES / "golden-v1" / "deepfm-int4.efm"
    run_edgefm("convert", source, "-o", tmp_path / "expected.efm")
    edgefm.convert(edgefm.Model(source) if as_model else source, tmp_path / "actual.efm")
    assert (tmp_path / "actual.efm").read_bytes() == (tmp_path / "expected.efm").read_bytes()


def test_quantized_model_is_never_requantized(tmp_path):
    source = FIXTURES / "golden-v1" / "fm-int8.efm"
    result = run_edgefm("convert", source, "-o", tmp_path / "a", "--max-size", "1KB", check=False)
    assert "omit --max-size" in result.stderr
    edgefm.convert(source, tmp_path / "migrated.efm")
    with pytest.raises(edgefm.Error, match="quantized already"):
        edgefm.convert(edgefm.Model(tmp_path / "migrated.efm"), tmp_path / "b", "int4")
    assert [path.name for path in tmp_path.iterdir()] == ["migrated.efm"]


def test_damaged_version_1_file_is_rejected():
    original = (FIXTURES / "golden-v1" / "linear-int8.efm").read_bytes()
    for index in range(len(original)):
        flipped = bytearray(original)
        flipped[index] ^= 1 << index % 8
        for damaged in (original[:index], bytes(flipped)):
            with pytest.raises(edgefm.Error):
                edgefm.Model(damaged)


@pytest.mark.parametrize("precision", ["f32", "int8"])
@pytest.mark.parametrize("version", [1, 2])
def test_saved_user_state_gives_its_predictions(version, precision, tmp_path):
    paths = [FIXTURES / f"golden-v{version}" / f"rfgf-{precision}.efm"]
    directory = FIXTURES / f"state-v{version}"
    expected = json.loads((directory / "predictions.json").read_text())[precision]
    if version == 1:
        paths.append(tmp_path / "migrated.efm")
        edgefm.convert(*paths, precision)
    for path in paths:
        user = edgefm.Model(path).new_user()
        user.state = (directory / f"rfgf-{precision}.state").read_bytes()
        actual = user.predict([int(item) for item in expected])
        assert actual.tolist() == pytest.approx(list(expected.values()), abs=1e-5)
