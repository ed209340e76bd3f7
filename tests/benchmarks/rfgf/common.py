"""Utilities for the RFGF benchmarks: MovieLens 100K's folds, and timed commands."""

import argparse
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

FOLDS = (1, 2, 3, 4, 5)
FOLD_SIZE = 20_000


def write_fold(data: Path, fold: int, directory: Path) -> tuple[Path, Path]:
    """Fold n tests on the n-th block of u.data. Returns the training and the test file."""
    lines = (data / "u.data").read_text().splitlines(keepends=True)
    start, end = (fold - 1) * FOLD_SIZE, fold * FOLD_SIZE
    train, test = directory / f"u{fold}.base", directory / f"u{fold}.test"
    train.write_text("".join(lines[:start] + lines[end:]))
    test.write_text("".join(lines[start:end]))
    return train, test


def get_side_feature_options(data: Path) -> list[str | Path]:
    return ["--users", data / "u.user", "--items", data / "u.item"]


@dataclass
class Run:
    out: str
    err: str
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def run(*command: str | Path) -> Run:
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=out, stderr=err)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if process.returncode != 0:
            raise SystemExit(err.read())
        cpu_seconds = usage.ru_utime + usage.ru_stime
        return Run(out.read(), err.read(), seconds, cpu_seconds, usage.ru_maxrss / 1024)


def parse_arguments(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("edgefm", type=Path, help="the built command")
    parser.add_argument("data", type=Path, help="the ml-100k directory")
    return parser.parse_args()
