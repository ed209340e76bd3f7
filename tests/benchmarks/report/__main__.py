"""Runs parts of the benchmark, keeps their results and prints their tables. See ../run.sh."""

import argparse
import json
import sys
from functools import partial

from report import commands, inputs, kernels, page, predict, tables
from report.inputs import WORK_DIRECTORY

PARTS = {
    "fm": partial(kernels.time_scoring, "fm-"),
    "ffm": partial(kernels.time_scoring, "ffm-"),
    "deepfm": partial(kernels.time_scoring, "deepfm-small"),
    "deepfm-large": partial(kernels.time_scoring, "deepfm-large"),
    "drawn": kernels.time_drawn,
    "cliffs": kernels.time_cliffs,
    "rank": partial(kernels.time_ranking, kernels.CATALOGUES),
    "rank-large": partial(kernels.time_ranking, kernels.LARGE_CATALOGUES),
    "score": commands.time_score,
    "convert": commands.time_convert,
    "train": partial(commands.time_train, "small", ("fm", "ffm"), 2, 12),
    "train-large-fm": partial(commands.time_train, "large", ("fm",), 1, 6),
    "train-large-ffm": partial(commands.time_train, "large", ("ffm",), 1, 4),
    "python": predict.measure,
}


def load_tables(parts) -> dict[str, tables.Table]:
    files = {part: WORK_DIRECTORY / f"{part}.json" for part in parts}
    return tables.render_tables(
        {part: json.loads(file.read_text()) for part, file in files.items()}
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="run.sh")
    parser.add_argument("--ready", action="store_true")
    parser.add_argument("--docs", action="store_true")
    parser.add_argument("parts", nargs="*", default="all", choices=[*PARTS, "all", "none"])
    arguments = parser.parse_args()
    parts = [part for part in PARTS if part in arguments.parts or "all" in arguments.parts]

    if not arguments.ready:
        print("Preparing rows and models", file=sys.stderr)
        inputs.prepare()
        kernels.train_models()
    for part in parts:
        print("Timing", part, file=sys.stderr)
        (WORK_DIRECTORY / f"{part}.json").write_text(json.dumps(PARTS[part](), indent=1))
    for name, table in load_tables(parts).items():
        print(f"{name}\n\n{table}\n")
    if arguments.docs:
        if missing := [part for part in PARTS if not (WORK_DIRECTORY / f"{part}.json").exists()]:
            raise SystemExit(f"--docs needs results for {', '.join(missing)}")
        page.rewrite_page(load_tables(PARTS))


main()
