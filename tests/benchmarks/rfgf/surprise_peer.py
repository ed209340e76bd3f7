"""Surprise's SVD++ and NMF on MovieLens 100K. Needs the scikit-surprise package."""

import argparse
import tempfile
import time
from pathlib import Path

from common import FOLDS, write_fold
from surprise import NMF, Dataset, Reader, SVDpp, accuracy

MODELS = {
    "svd++": (SVDpp, {}),
    "svd++-cached": (SVDpp, {"cache_ratings": True}),
    "svd++-tuned": (SVDpp, {"n_epochs": 40, "lr_all": 0.01, "reg_all": 0.08, "init_std_dev": 0.02}),
    "nmf": (NMF, {}),
    "nmf-tuned": (NMF, {"n_factors": 40, "n_epochs": 100, "reg_pu": 0.1, "reg_qi": 0.1}),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the ml-100k directory")
    parser.add_argument("models", nargs="+", choices=MODELS)
    parser.add_argument("--folds", nargs="+", type=int, choices=FOLDS, default=FOLDS)
    arguments = parser.parse_args()

    print("model fold rmse mae cpu_seconds_in_fit")
    for name in arguments.models:
        for fold in arguments.folds:
            with tempfile.TemporaryDirectory() as directory:
                files = tuple(map(str, write_fold(arguments.data, fold, Path(directory))))
                dataset = Dataset.load_from_folds([files], Reader("ml-100k"))
                train = dataset.construct_trainset(dataset.read_ratings(files[0]))
                test = dataset.construct_testset(dataset.read_ratings(files[1]))
            algorithm, settings = MODELS[name]
            model = algorithm(random_state=1, **settings)
            start = time.process_time()
            model.fit(train)
            seconds = time.process_time() - start
            predictions = model.test(test)
            rmse, mae = accuracy.rmse(predictions, False), accuracy.mae(predictions, False)
            print(f"{name} {fold} {rmse:.4f} {mae:.4f} {seconds:.2f}", flush=True)


if __name__ == "__main__":
    main()
