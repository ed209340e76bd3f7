"""Prints docs/reference/rfgf-epochs.svg: mean RMSE by epoch over MovieLens 100K's folds."""

import re
import tempfile
from pathlib import Path
from statistics import mean

from common import FOLDS, get_side_feature_options, parse_arguments, run, write_fold

LOW, HIGH = 0.87, 0.97


def to_x(epoch: float) -> float:
    return round(60 + (epoch - 1) * 21, 1)


def to_y(rmse: float) -> float:
    return round(250 - (rmse - LOW) / (HIGH - LOW) * 210, 1)


def measure_rmse_curve(edgefm: Path, data: Path, options: list[str | Path]) -> list[float]:
    folds = []
    with tempfile.TemporaryDirectory() as name:
        for fold in FOLDS:
            train, test = write_fold(data, fold, Path(name))
            model = Path(name) / "model.efm"
            log = run(edgefm, "train", "rfgf", train, "--test", test, *options, "-o", model).err
            folds.append([float(rmse) for rmse in re.findall(r"test RMSE (\S+)", log)])
    return [mean(epoch) for epoch in zip(*folds, strict=True)]


def main() -> None:
    arguments = parse_arguments(__doc__)
    print('<svg xmlns="http://www.w3.org/2000/svg" width="500" height="300" font-size="12"')
    print('     font-family="sans-serif" fill="#333">')
    print('<rect width="500" height="300" fill="white"/>')
    print('<text x="20" y="24" font-size="14">Test RMSE, mean of five MovieLens 100K folds</text>')
    for rmse in (0.88, 0.90, 0.92, 0.94, 0.96):
        print(f'<path d="M{to_x(1)} {to_y(rmse)}H{to_x(20)}" stroke="#ddd"/>')
        print(f'<text x="{to_x(1) - 8}" y="{to_y(rmse) + 4}" text-anchor="end">{rmse:.2f}</text>')
    for epoch in (1, 5, 10, 15, 20):
        print(f'<text x="{to_x(epoch)}" y="266" text-anchor="middle">{epoch}</text>')
    print(f'<text x="{to_x(10.5)}" y="286" text-anchor="middle">epoch</text>')
    sides = get_side_feature_options(arguments.data)
    lines = [("ratings alone", "#d55e00", []), ("side features", "#0072b2", sides)]
    for index, (label, color, options) in enumerate(lines):
        values = measure_rmse_curve(arguments.edgefm, arguments.data, options)
        points = " ".join(f"{to_x(i + 1)},{to_y(rmse)}" for i, rmse in enumerate(values))
        print(f'<polyline points="{points}" fill="none" stroke="{color}" stroke-width="2"/>')
        print(
            f'<text x="{to_x(20)}" y="{78 + 16 * index}" text-anchor="end" fill="{color}">', end=""
        )
        print(f"{label}: {values[0]:.3f} to {values[-1]:.3f}</text>")
    print("</svg>")


if __name__ == "__main__":
    main()
