"""RMSE for users absent from training, after their first few ratings, on MovieLens 100K.

Five groups of users are held out in turn. Each user's ratings are shuffled, and those after the
first 20 are scored. One shuffle is too noisy to judge by, so there are many. The model is int8 and
holds no training users, as on a device. Needs the edgefm Python package.
"""

import random
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from common import get_side_feature_options, parse_arguments, run
from numpy.typing import NDArray

import edgefm

RATING_COUNTS = (0, 5, 10, 20)
GROUP_COUNT = 5
SHUFFLE_COUNT = 20


def sum_squared_errors(
    model: edgefm.Model, traits: dict[str, str], ratings: list[tuple[str, int]]
) -> NDArray[np.float64]:
    """One sum for each of RATING_COUNTS."""
    user = model.new_user(**traits)
    items, stars = zip(*ratings[RATING_COUNTS[-1] :], strict=True)
    sums = []
    for count in RATING_COUNTS:
        for item, rating in ratings[user.rating_count : count]:
            user.rate(item, rating)
        sums.append(np.sum((user.predict(items) - np.array(stars)) ** 2))
    return np.array(sums)


def main() -> None:
    arguments = parse_arguments(__doc__)
    command, data = arguments.edgefm, arguments.data
    ratings = defaultdict(list)
    for line in (data / "u.data").read_text().splitlines():
        user, item, rating, _ = line.split()
        ratings[user].append((item, int(rating)))
    traits = {}
    for line in (data / "u.user").read_text().splitlines():
        user, age, gender, occupation, _ = line.split("|")
        traits[user] = {"age": age, "gender": gender, "occupation": occupation}
    shuffler = random.Random(1)
    users = sorted(ratings)
    shuffler.shuffle(users)

    sums = np.zeros((SHUFFLE_COUNT, len(RATING_COUNTS)))
    with tempfile.TemporaryDirectory() as name:
        train, trained, packed = (Path(name) / n for n in ("train.csv", "f32.efm", "int8.efm"))
        for group in range(GROUP_COUNT):
            held_out = users[group::GROUP_COUNT]
            others = sorted(set(users) - set(held_out))
            train.write_text("".join(f"{u},{i},{r}\n" for u in others for i, r in ratings[u]))
            run(command, "train", "rfgf", train, *get_side_feature_options(data), "-o", trained)
            run(command, "convert", trained, "--precision", "int8", "--drop-users", "-o", packed)
            model = edgefm.Model(packed)
            for user in (user for user in held_out if len(ratings[user]) > RATING_COUNTS[-1]):
                for shuffle in range(SHUFFLE_COUNT):
                    shuffler.shuffle(ratings[user])
                    sums[shuffle] += sum_squared_errors(model, traits[user], ratings[user])
    scored = sum(len(own) - RATING_COUNTS[-1] for own in ratings.values())
    print(f"{scored} ratings scored in each of {SHUFFLE_COUNT} shuffles")
    for count, rmse in zip(RATING_COUNTS, np.sqrt(sums / scored).T, strict=True):
        print(f"{count:2} ratings: RMSE {rmse.mean():.4f}, deviation {rmse.std():.4f}")


if __name__ == "__main__":
    main()
