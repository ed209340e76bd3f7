"""Runs the two C++ programs. A result is a list with a dict for each line of their CSV."""

import io

import pandas as pd
from report.inputs import BUILD_DIRECTORY, WORK_DIRECTORY
from rfgf.common import run

SCORING = BUILD_DIRECTORY / "tests/benchmarks/edgefm_benchmarks"
RANKING = BUILD_DIRECTORY / "tests/benchmarks/edgefm_rank_benchmarks"
TRAINED = ["--trained", WORK_DIRECTORY / "trained"]

BATCHES = (1, 8, 64, 256, 4096)
PRECISIONS = ("int8", "f32", "f16", "int4")
CATALOGUES = (
    *(f"{model}-{n}" for model in ("fm-k16", "ffm-k4", "deepfm-256-128") for n in (4082, 100000)),
    "deepfm-256-128-4082-no-first-layer",
)
LARGE_CATALOGUES = ("fm-k16-1000000", "ffm-k4-1000000")


def run_for_records(*command) -> list[dict]:
    return pd.read_csv(io.StringIO(run(*command, "--csv").out)).to_dict("records")


def get_path_options() -> list[str]:
    """The best kernels and, on a processor with AVX-512, those for AVX2 alone."""
    with open("/proc/cpuinfo") as processor:
        return ["--path", "best,avx2" if "avx512bw" in processor.read() else "best"]


def train_models() -> None:
    single_round = [*TRAINED, "--peers", "none", "--rounds", "1"]
    run(SCORING, *single_round, "--filter", "deepfm,drawn-deepfm")
    run(RANKING, *single_round, *(name for name in CATALOGUES if name.startswith("deepfm")))


def time_scoring(prefix: str) -> list[dict]:
    batches = ["--batches", ",".join(map(str, BATCHES))]
    variants = ["--precisions", ",".join(PRECISIONS), *get_path_options()]
    return run_for_records(
        SCORING, "--filter", prefix, *TRAINED, *batches, *variants, "--rounds", "5"
    )


def time_drawn() -> list[dict]:
    return run_for_records(SCORING, "--filter", "drawn,encoding", *TRAINED)


def time_cliffs() -> list[dict]:
    return run_for_records(SCORING, "--cliffs")


def time_ranking(catalogues: tuple[str, ...]) -> list[dict]:
    return run_for_records(RANKING, *catalogues, *TRAINED, *get_path_options(), "--rounds", "7")
