"""Generated rows and models for the commands and for Python, made again when they are stale."""

import os
import struct
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from rfgf.common import run

BUILD_DIRECTORY = Path(os.environ["EDGEFM_HOST_BUILD"])
WORK_DIRECTORY = BUILD_DIRECTORY / "benchmarks"
EDGEFM = BUILD_DIRECTORY / "bin/edgefm"
HAS_XLEARN = find_spec("xlearn") is not None
XLEARN = [sys.executable, Path(__file__).with_name("xlearn_job.py")]

SMALL = [957, 4082, 7, 7, 2, 3, 2, 9, 80, 233]
NAMES = [f"field{index}" for index in range(len(SMALL))]
ITEM = NAMES[1]
ROWS = 1_000_000
# Features, fields and k of the models to convert.
LIBFFM_SHAPE = (100_000, 39, 4)
LIBFM_SHAPE = (500_000, 1, 16)


def generate_rows(
    sizes: list[int], count: int, zipf: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Per-field ids, and labels that depend on them."""
    random = np.random.default_rng(1)
    quantiles = random.random((count, len(sizes)))
    ids = (np.power(np.add(sizes, 1), quantiles) - 1 if zipf else quantiles * sizes).astype(
        np.int64
    )
    effects = np.sin(ids * 7.0 + np.arange(len(sizes))).sum(axis=1)
    return ids, (effects + random.logistic(size=count) > 0).astype(int)


def to_categoricals(ids: np.ndarray) -> pd.DataFrame:
    """Small rows as categoricals of strings."""
    words = [[f"value{id_}" for id_ in range(size)] for size in SMALL]
    return pd.DataFrame(
        {name: pd.Categorical.from_codes(ids[:, i], words[i]) for i, name in enumerate(NAMES)}
    )


def write_sparse(path: Path, sizes: list[int], count: int, zipf: bool) -> None:
    """libffm or libsvm rows, by the path's suffix."""
    ids, labels = generate_rows(sizes, count, zipf)
    entries = (f"{f}:%d:1" if path.suffix == ".ffm" else "%d:1" for f in range(len(sizes)))
    rows = np.column_stack([labels, ids + np.cumsum(sizes) - sizes])
    np.savetxt(path, rows, " ".join(["%d", *entries]))


def write_csv(path: Path, count: int, excluded_columns: tuple[str, ...] = ()) -> None:
    ids, labels = generate_rows(SMALL, count)
    to_categoricals(ids).assign(label=labels).drop(columns=[*excluded_columns]).to_csv(
        path, index=False
    )


def write_libffm(path: Path) -> None:
    features, fields, k = LIBFFM_SHAPE
    weights_and_sums = np.ones((features * fields, 2, k), np.float32)
    weights_and_sums[:, 0] = np.random.default_rng(1).normal(0, 0.1, (features * fields, k))
    path.write_bytes(struct.pack("<iii?", *LIBFFM_SHAPE, True) + weights_and_sums.tobytes())


def write_libfm(path: Path) -> None:
    features, _, k = LIBFM_SHAPE
    weights = np.random.default_rng(1).normal(0, 0.1, (features, 1 + k))
    with path.open("w") as file:
        file.write("#global bias W0\n0.1\n#unary interactions Wj\n")
        np.savetxt(file, weights[:, :1], "%g")
        file.write("#pairwise interactions Vj,f\n")
        np.savetxt(file, weights[:, 1:], "%g")


def ensure_file(name: str, make: Callable[..., None], *arguments) -> None:
    path = WORK_DIRECTORY / name
    if not path.exists():
        make(temporary := path.with_stem("temporary"), *arguments)
        temporary.rename(path)


def train_int8(path: Path, kind: str, rows: str, training=(), converting=()) -> None:
    once = ["--validation", "0", "--epochs", "1"]
    run(
        EDGEFM,
        "train",
        kind,
        WORK_DIRECTORY / rows,
        *once,
        *training,
        "-o",
        WORK_DIRECTORY / "f32.efm",
    )
    run(
        EDGEFM,
        "convert",
        WORK_DIRECTORY / "f32.efm",
        "--precision",
        "int8",
        *converting,
        "-o",
        path,
    )


def convert_xlearn(path: Path) -> None:
    run(
        *XLEARN,
        "train",
        "ffm",
        WORK_DIRECTORY / "small.ffm",
        "4",
        "3",
        WORK_DIRECTORY / "xlearn.bin",
    )
    options = ["--normalize", "true", "--precision", "int8"]
    run(EDGEFM, "convert", WORK_DIRECTORY / "xlearn.bin", *options, "-o", path)


def prepare() -> None:
    WORK_DIRECTORY.mkdir(exist_ok=True)
    for model in WORK_DIRECTORY.rglob("*.efm"):
        if model.stat().st_mtime < EDGEFM.stat().st_mtime:
            model.unlink()
    ensure_file("million.ffm", write_sparse, SMALL, ROWS, False)
    for suffix in ("svm", "ffm"):
        ensure_file(f"small.{suffix}", write_sparse, SMALL, 60_000, False)
        ensure_file(f"large.{suffix}", write_sparse, [8_000] * 22, 100_000, True)
    ensure_file("million.csv", write_csv, ROWS)
    ensure_file("small.csv", write_csv, 60_000)
    ensure_file("contexts.csv", write_csv, 50_000, (ITEM, "label"))
    ensure_file("source.libffm", write_libffm)
    ensure_file("source.libfm", write_libfm)
    ensure_file("fm.efm", train_int8, "fm", "small.csv", [], ["--items", ITEM])
    ensure_file("deepfm.efm", train_int8, "deepfm", "small.csv", ["--hidden", "256,128"])
    if HAS_XLEARN:
        ensure_file("xlearn.efm", convert_xlearn)
    else:
        ensure_file("ffm.efm", train_int8, "ffm", "small.ffm")
