"""The files that `convert` reads and writes."""

import json
import signal
import struct
import subprocess
import threading

import numpy as np
import pandas as pd
import pytest

import edgefm


@pytest.fixture
def source_path(tmp_path):
    rows = pd.DataFrame({"name": ["ada", "bob", "cy", "dee"] * 10, "hour": ["am", "pm"] * 20})
    edgefm.train("fm", rows.assign(label=[0, 1, 1, 1] * 10), tmp_path / "f32.efm", epochs=2)
    return tmp_path / "f32.efm"


def test_a_clamp_implies_regression(tmp_path, output_path):
    path = tmp_path / "model.libfm"
    path.write_text(
        "#global bias W0\n7\n#unary interactions Wj\n2\n3\n#pairwise interactions Vj,f\n1\n4\n"
    )
    for source in (path, (7, [2, 3], [[1], [4]])):
        edgefm.convert(source, output_path, "f32", clamp="none")
        assert edgefm.Model(output_path).predict([[1, 1]]) == pytest.approx([16])
    edgefm.convert(path, output_path, "f32", clamp="none", link="logistic")
    assert edgefm.Model(output_path).info.task == "classification"


def test_xlearn_text_truncated_at_any_line_is_rejected(tmp_path, output_path):
    lines = ["bias: 1\n", "i_0: 2\n", "i_1: 3\n", "v_0: 1 2 3 4\n", "v_1: 4 3 2 1\n"]
    path = tmp_path / "model.txt"
    for line_count in range(1, len(lines)):
        path.write_text("".join(lines[:line_count]))
        with pytest.raises(edgefm.Error, match="cut short"):
            edgefm.convert(path, output_path, task="regression", normalize=False)
    path.write_text("".join(lines[:3]))
    edgefm.convert(path, output_path, task="regression")
    assert edgefm.Model(output_path).info.kind == "linear"


@pytest.mark.parametrize("signature", [b"\xff\xfe\0\0", b"\xfe\xff\0\0", b"\x1f\x8b\x08\0"])
def test_libffm_feature_count_that_equals_a_signature(signature, tmp_path, output_path):
    (feature_count,) = struct.unpack("<i", signature)
    # Without SSE, each weight is followed by its AdaGrad sum.
    weights = np.ones((feature_count, 2), "<f4")
    weights[:2, 0] = 0.5, -3
    path = tmp_path / "model.bin"
    path.write_bytes(signature + struct.pack("<ii?", 1, 1, False) + weights.tobytes())
    edgefm.convert(path, output_path, "f32")
    (tmp_path / "rows.ffm").write_text("1 0:0:1 0:1:1\n")
    command = ["edgefm", "score", output_path, tmp_path / "rows.ffm", "--raw"]
    assert float(subprocess.check_output(command)) == pytest.approx(-1.5)


def test_no_output_replaces_the_file_of_a_model(source_path, tmp_path, output_path):
    original = source_path.read_bytes()
    (tmp_path / "link.efm").symlink_to(source_path)
    model = edgefm.Model(source_path)
    for path, report in [
        (source_path, None),
        (tmp_path / "link.efm", None),
        (output_path, source_path),
    ]:
        with pytest.raises(edgefm.Error, match="input"):
            edgefm.convert(model, path, report=report)
    assert source_path.read_bytes() == original
    assert not output_path.exists()


def test_interrupt_stops_the_conversion_before_it_writes(source_path, tmp_path, output_path):
    """The rows come from a pipe, so the signal arrives while the native code is running."""
    pipe_path = tmp_path / "rows.csv"
    subprocess.run(["mkfifo", pipe_path], check=True)

    def write_rows():
        with pipe_path.open("w") as pipe:
            signal.raise_signal(signal.SIGINT)
            pipe.write("name,hour\nada,am\nbob,pm\n")

    output_path.write_bytes(b"old")
    writer = threading.Thread(target=write_rows, daemon=True)
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        writer.start()
        with pytest.raises(KeyboardInterrupt):
            edgefm.convert(source_path, output_path, rows=pipe_path)
    finally:
        signal.signal(signal.SIGINT, previous_handler)
    writer.join()
    assert output_path.read_bytes() == b"old"


@pytest.mark.parametrize("report_values", [False, True])
def test_unknown_values_are_quoted_only_on_request(
    report_values, source_path, tmp_path, output_path
):
    (tmp_path / "rows.csv").write_text("name,hour\nada,am\nzachary,pm\n")
    report_path = tmp_path / "report.html"
    options = {"rows": tmp_path / "rows.csv", "report": report_path}
    result = edgefm.convert(source_path, output_path, report_values=report_values, **options)
    assert "zachary" in result.summary
    for text in (report_path.read_text(), json.dumps(result.figures)):
        assert "unknown" in text
        assert ("zachary" in text) == report_values


@pytest.mark.parametrize(
    "arguments",
    [
        {"path": None},
        {"path": "nul\0.efm"},
        {"model": (0, ["x"], [[1]]), "task": "regression"},
        {"model": "absent.efm"},
        {"rows": 5},
        {"rows": {"name": ["ada"], "hour": ["am"]}, "expected": ["high"]},
        {"field_precision": {"name": object()}},
        {"encoded": "no"},
        {"items": 3.5},
    ],
)
def test_bad_arguments_raise_error(arguments, source_path, output_path):
    with pytest.raises(edgefm.Error):
        edgefm.convert(**{"model": source_path, "path": output_path, **arguments})
    assert not output_path.exists()
