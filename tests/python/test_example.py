"""The DeepCTR example in targets/examples, from training to a C program."""

import os
import runpy
import subprocess
from pathlib import Path

import pytest

import edgefm

pytest.importorskip("torch")


def test_a_c_program_scores_raw_strings(pytestconfig, tmp_path):
    example = pytestconfig.rootpath / "targets/examples/deepctr"
    script = runpy.run_path(str(example / "train.py"))
    script["main"](str(tmp_path / "movies.efm"))

    library = Path(os.environ["EDGEFM_HOST_BUILD"]) / "runtime/libedgefm.a"
    headers = pytestconfig.rootpath / "runtime/include"
    flags = ["-std=c11", "-Wall", "-Wextra", "-Werror", "-I.", f"-I{headers}"]
    for command in (
        ["edgefm", "embed", "movies.efm", "-o", "movies.c"],
        ["cc", *flags, example / "main.c", "movies.c", library, "-lm", "-o", "rate"],
    ):
        subprocess.run(command, cwd=tmp_path, check=True)

    ratings = script["make_ratings"]()
    predictions = edgefm.Model(tmp_path / "movies.efm").predict(ratings)
    assert (predictions - ratings["rating"]).std() < 0.8 * ratings["rating"].std()
    for row, prediction in zip(ratings.head(8).to_numpy(), predictions, strict=False):
        command = [tmp_path / "rate", *map(str, row[:4]), *row[4].split("|")]
        assert float(subprocess.check_output(command)) == pytest.approx(prediction, abs=1e-4)
