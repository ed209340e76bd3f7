"""RFGF's test RMSE and MAE on MovieLens 100K's five folds, and the time to train."""

import json
import tempfile
from pathlib import Path
from statistics import mean

from common import FOLDS, get_side_feature_options, parse_arguments, run, write_fold


def main() -> None:
    arguments = parse_arguments(__doc__)
    edgefm, sides = arguments.edgefm, get_side_feature_options(arguments.data)
    variants = {
        "side features": (sides, ("f32", "f16", "int8", "int4")),
        "ratings alone": ([], ("f32", "int8")),
        "rated set": ([*sides, "--rated-set"], ("f32", "int8")),
    }
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        trained, packed = directory / "trained.efm", directory / "packed.efm"
        folds = [write_fold(arguments.data, fold, directory) for fold in FOLDS]
        for variant, (options, precisions) in variants.items():
            results: dict[str, list[dict[str, float]]] = {p: [] for p in precisions}
            runs = []
            for train, test in folds:
                runs.append(run(edgefm, "train", "rfgf", train, *options, "-o", trained))
                for precision in precisions:
                    run(edgefm, "convert", trained, "--precision", precision, "-o", packed)
                    report = run(edgefm, "eval", packed, test, "--json").out
                    results[precision].append(json.loads(report))
            print(
                f"{variant}: {mean(r.seconds for r in runs):.2f} s,",
                f"{mean(r.cpu_seconds for r in runs):.2f} CPU s a fold",
            )
            for precision, rows in results.items():
                cells = [f"{row['rmse']:.4f}/{row['mae']:.4f}" for row in rows]
                means = [f"{mean(row[key] for row in rows):.4f}" for key in ("rmse", "mae")]
                print(f"  {precision:4}", *cells, "mean", "/".join(means), flush=True)


if __name__ == "__main__":
    main()
