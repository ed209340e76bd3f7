"""Time and memory to train RFGF on 10 million generated ratings, shaped like MovieLens 10M."""

import argparse
import itertools
import random
import tempfile
from pathlib import Path

from common import run

RATINGS = 10_000_000
ITEMS = 10_677
USER_CLUSTER_COUNT = 8


def write_ratings(train: Path, test: Path) -> None:
    """Activity is log-normal and popularity has a long tail. The noise has a deviation of 0.8."""
    generator = random.Random(1)
    popularity = list(itertools.accumulate((rank + 150) ** -1.5 for rank in range(ITEMS)))
    item_effects = [
        [generator.gauss(0, 0.4) for _ in range(ITEMS)] for _ in range(USER_CLUSTER_COUNT + 1)
    ]
    written = 0
    with train.open("w") as train_file, test.open("w") as test_file:
        for user in itertools.count(1):
            count = min(20 + int(generator.lognormvariate(4.3, 1.25)), 12_000)
            items = set(generator.choices(range(ITEMS), cum_weights=popularity, k=count))
            bias, cluster_effects = (
                generator.gauss(3.5, 0.4),
                item_effects[user % USER_CLUSTER_COUNT],
            )
            lines = []
            for item in items:
                rating = generator.gauss(
                    bias + item_effects[USER_CLUSTER_COUNT][item] + cluster_effects[item], 0.8
                )
                stars = min(max(round(2 * rating), 1), 10) / 2
                lines.append(f"{user}::{item}::{stars}::{900_000_000 + written + len(lines)}\n")
            test_file.write(lines.pop(generator.randrange(len(lines))))
            train_file.writelines(lines[: RATINGS - written])
            written += len(lines)
            if written >= RATINGS:
                return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edgefm", type=Path, help="the built command")
    edgefm = parser.parse_args().edgefm
    with tempfile.TemporaryDirectory() as name:
        train, test, model = (Path(name) / n for n in ("ratings.dat", "test.dat", "model.efm"))
        write_ratings(train, test)
        result = run(edgefm, "train", "rfgf", train, "-o", model)
        print(result.err, run(edgefm, "eval", model, test).out, sep="")
    print(f"{result.seconds:.0f} s, {result.cpu_seconds:.0f} CPU s, {result.peak_megabytes:.0f} MB")


if __name__ == "__main__":
    main()
