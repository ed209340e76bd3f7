"""Times `edgefm score`, `rank`, `convert` and `train` as whole commands, from cached files."""

import math
from collections.abc import Callable, Hashable
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from report.inputs import EDGEFM, HAS_XLEARN, LIBFFM_SHAPE, LIBFM_SHAPE, WORK_DIRECTORY, XLEARN
from rfgf.common import Run, run

ROUNDS = 3
# Elapsed time on two threads varies more than CPU time does.
THREAD_ROUNDS = 9


def run_interleaved(jobs: dict[Hashable, Callable], rounds: int = ROUNDS) -> dict[Hashable, list]:
    """Returns each job's results from `rounds` rounds, each of which runs every job once."""
    results = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            results[name].append(job())
    return results


def edgefm(*arguments: str | Path) -> Run:
    # A child of this process would be charged with this process's memory.
    result = run("time", "-f", "%M", EDGEFM, *arguments)
    result.peak_megabytes = int(result.err.split()[-1]) / 1024
    return result


def xlearn(*arguments: str | Path) -> Run:
    result = run(*XLEARN, *arguments)
    result.cpu_seconds = float(result.err.split()[-1])
    return result


def get_median_cpu_seconds(runs: list[Run]) -> float:
    return median(each.cpu_seconds for each in runs)


def xlearn_predict() -> Run:
    # Rows to score are new, so it has no parsed copy from an earlier run.
    (WORK_DIRECTORY / "million.ffm.bin").unlink(missing_ok=True)
    return xlearn(
        "predict",
        "ffm",
        WORK_DIRECTORY / "million.ffm",
        WORK_DIRECTORY / "xlearn.bin",
        WORK_DIRECTORY / "xlearn.txt",
    )


def time_score() -> dict:
    ffm = WORK_DIRECTORY / ("xlearn.efm" if HAS_XLEARN else "ffm.efm")
    commands = {
        "`edgefm score`, FFM, libffm rows": ["score", ffm, WORK_DIRECTORY / "million.ffm"],
        "`edgefm score`, FM, CSV of strings": [
            "score",
            WORK_DIRECTORY / "fm.efm",
            WORK_DIRECTORY / "million.csv",
        ],
        "`edgefm rank`, FM, 50,000 contexts": [
            "rank",
            WORK_DIRECTORY / "fm.efm",
            WORK_DIRECTORY / "contexts.csv",
        ],
    }
    jobs = {
        (name, threads): partial(edgefm, *command, "--threads", str(threads))
        for name, command in commands.items()
        for threads in (1, 2)
    }
    runs = run_interleaved(jobs | ({"xLearn": xlearn_predict} if HAS_XLEARN else {}), THREAD_ROUNDS)
    for name in commands:
        if runs[name, 1][0].out != runs[name, 2][0].out:
            raise SystemExit(f"{name}: two threads give another output than one")
    ours = runs[next(iter(commands)), 1]
    result = {
        "cpu_seconds": get_median_cpu_seconds(ours),
        "extra_mebibytes": ours[0].peak_megabytes - ffm.stat().st_size / 2**20,
        "threads": {
            name: [median(each.seconds for each in runs[name, threads]) for threads in (1, 2)]
            for name in commands
        },
    }
    if HAS_XLEARN:
        scores = np.array(ours[0].out.split(), float)
        if not (error := np.abs(scores - np.loadtxt(WORK_DIRECTORY / "xlearn.txt")).mean()) < 0.005:
            raise SystemExit(f"edgefm score differs from xLearn by {error:.2g} on average")
        result["xlearn_cpu_seconds"] = get_median_cpu_seconds(runs["xLearn"])
    return result


def time_convert() -> dict:
    sources = {"binary": ("source.libffm", LIBFFM_SHAPE), "text": ("source.libfm", LIBFM_SHAPE)}
    trainer_options = {"binary": [], "text": ["--task", "classification", "--link", "logistic"]}
    output = ["-o", WORK_DIRECTORY / "converted.efm"]
    runs = run_interleaved(
        {
            form: partial(edgefm, "convert", WORK_DIRECTORY / name, *trainer_options[form], *output)
            for form, (name, _) in sources.items()
        }
    )
    return {
        form: {
            "megabytes_a_second": (WORK_DIRECTORY / name).stat().st_size
            / 1e6
            / get_median_cpu_seconds(runs[form]),
            "memory_over_weights": runs[form][0].peak_megabytes * 2**20 / (4 * math.prod(shape)),
        }
        for form, (name, shape) in sources.items()
    }


def time_train(
    size: str, kinds: tuple[str, ...], short_epoch_count: int, long_epoch_count: int
) -> list[dict]:
    """Derives the epoch time from the difference between a short run and a long run."""
    results = []
    for kind in kinds:
        k, rows = (
            ("16", WORK_DIRECTORY / f"{size}.svm")
            if kind == "fm"
            else ("4", WORK_DIRECTORY / f"{size}.ffm")
        )
        jobs = {}
        for epochs in (short_epoch_count, long_epoch_count):
            options = ["-k", k, "--validation", "0", "--epochs", str(epochs)]
            jobs["edgefm", epochs] = partial(
                edgefm, "train", kind, rows, *options, "-o", WORK_DIRECTORY / "f32.efm"
            )
            if HAS_XLEARN:
                jobs["xLearn", epochs] = partial(
                    xlearn, "train", kind, rows, k, str(epochs), WORK_DIRECTORY / "trained.bin"
                )
        seconds = {
            name: get_median_cpu_seconds(runs) for name, runs in run_interleaved(jobs).items()
        }
        whole = {tool: seconds[tool, long_epoch_count] for tool, _ in jobs}
        epoch = {
            tool: (whole[tool] - seconds[tool, short_epoch_count])
            / (long_epoch_count - short_epoch_count)
            for tool in whole
        }
        results.append(
            {
                "model": kind,
                "rows": size,
                "epochs": long_epoch_count,
                "whole": whole,
                "epoch": epoch,
            }
        )
    return results
