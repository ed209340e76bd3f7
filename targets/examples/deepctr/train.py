"""Trains DeepCTR-Torch's DeepFM on synthetic film ratings, and converts it with its encoders.

Usage: train.py OUT.efm
"""

import sys

import numpy as np
import pandas as pd
import torch
from deepctr_torch.inputs import DenseFeat, SparseFeat, VarLenSparseFeat
from deepctr_torch.models import DeepFM
from sklearn.preprocessing import LabelEncoder, MinMaxScaler

import edgefm

GENRES = ["Action", "Comedy", "Drama", "Horror", "Romance", "Sci-Fi"]
OCCUPATIONS = ["artist", "doctor", "engineer", "student", "writer"]
MAX_GENRES = 3


def make_ratings(count: int = 6000, user_count: int = 100, movie_count: int = 80) -> pd.DataFrame:
    """MovieLens's columns, with preferences that depend on occupation and age."""
    random = np.random.default_rng(1)
    occupation = random.integers(len(OCCUPATIONS), size=user_count)
    age = random.integers(16, 70, user_count)
    genres = [
        random.permutation(GENRES)[: random.integers(MAX_GENRES) + 1] for _ in range(movie_count)
    ]
    genre_weights = np.array([np.isin(GENRES, names) / len(names) for names in genres])
    preference = random.normal(size=(len(OCCUPATIONS), len(GENRES)))
    user, movie = random.integers(user_count, size=count), random.integers(movie_count, size=count)
    rating_offset = (preference[occupation[user]] * genre_weights[movie]).sum(axis=1) + (
        age[user] - 40
    ) / 50
    return pd.DataFrame(
        {
            "user_id": user + 1,
            "movie_id": movie + 1,
            "occupation": np.array(OCCUPATIONS)[occupation[user]],
            "age": age[user],
            "genres": ["|".join(genres[index]) for index in movie],
            "rating": np.clip(np.round(3.3 + rating_offset + random.normal(0, 0.5, count)), 1, 5),
        }
    )


def main(path: str) -> None:
    data = make_ratings()

    # Standard DeepCTR preprocessing.
    labels = {
        name: LabelEncoder().fit(data[name]) for name in ("user_id", "movie_id", "occupation")
    }
    scaler = MinMaxScaler().fit(data[["age"]])
    genre_ids = {name: index + 1 for index, name in enumerate(GENRES)}  # 0 is padding
    inputs = {name: encoder.transform(data[name]) for name, encoder in labels.items()}
    inputs["age"] = scaler.transform(data[["age"]])
    lists = [[genre_ids[name] for name in cell.split("|")] for cell in data["genres"]]
    inputs["genres"] = np.array([ids + [0] * (MAX_GENRES - len(ids)) for ids in lists])

    columns = [SparseFeat(name, len(encoder.classes_), 8) for name, encoder in labels.items()]
    columns += [
        DenseFeat("age"),
        VarLenSparseFeat(SparseFeat("genres", len(GENRES) + 1, 8), MAX_GENRES),
    ]
    model = DeepFM(columns, columns, dnn_hidden_units=(32, 16), task="regression", init_std=0.05)
    model.compile(torch.optim.Adam(model.parameters(), lr=0.01), "mse")
    model.fit(inputs, data["rating"].to_numpy(), batch_size=128, epochs=4, verbose=0)

    # Raw rows with DeepCTR's own predictions check the encoders as well as the weights.
    edgefm.convert(
        model,
        path,
        encoders={**labels, "age": scaler, "genres": genre_ids},
        rows=data,
        expected=model.predict(inputs),
        labels=data["rating"],
    )


if __name__ == "__main__":
    main(sys.argv[1])
