"""The files and variables that the manual's examples use without defining them.

`set_up_PAGE` writes the input files of PAGE.md to the current directory, and returns the variables
for its Python blocks.
"""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import edgefm

ROOT = Path(__file__).parents[3]
DEMO = ROOT / "tests/fixtures/demo"
FILMS = ["Alien", "Aliens", "Amélie", *(f"Film {number}" for number in range(17))]


def generate_table(row_count=400, **choices):
    random = np.random.default_rng(1)
    return pd.DataFrame(
        {name: random.choice(values, row_count) for name, values in choices.items()}
    )


def generate_clicks():
    return generate_table(user=["ann", "bo", "cy"], app=["maps", "mail", "news"], clicked=[0, 1])


def write_csv_files(**tables):
    for name, table in tables.items():
        table.to_csv(f"{name}.csv", index=False)


def train_on_clicks(path, architecture="fm"):
    edgefm.train(architecture, generate_clicks(), path, label="clicked", epochs=2)


def generate_rating_tables():
    users = generate_table(20, age=range(15, 60), gender=["F", "M"]).assign(user=range(20))
    items = generate_table(len(FILMS), genre=["Action", "Drama"]).assign(item=FILMS)
    return generate_table(user=range(20), item=FILMS, rating=range(1, 6)), users, items


def set_up_readme():
    shutil.copytree(DEMO, ".", dirs_exist_ok=True)


def set_up_converting():
    shutil.copytree(DEMO, "tests/fixtures/demo")


def set_up_compression():
    train_on_clicks("f32.efm")
    write_csv_files(test=generate_clicks())


def set_up_command():
    train_on_clicks("model.efm")
    write_csv_files(test=generate_clicks())


def set_up_encoders():
    train_on_clicks("f32.efm")


def set_up_training():
    write_csv_files(clicks=generate_clicks(), today=generate_clicks().tail(100))


def set_up_updating():
    train_on_clicks("trained.efm", "deepfm")
    edgefm.convert("trained.efm", "clicks.efm", precision="int8", rows=generate_clicks())
    subprocess.run(["edgefm", "embed", "clicks.efm", "-o", "clicks.c"], check=True)
    train_on_clicks("retrained.efm", "deepfm")
    write_csv_files(recent=generate_clicks())


def set_up_ranking():
    ratings, users, _ = generate_rating_tables()
    write_csv_files(ratings=ratings, users=users[["user"]])


def set_up_recommending():
    clicks = generate_table(user=range(20), item=range(100, 130), time=range(1000))
    films = pd.DataFrame({"item": range(100, 132), "genre": ["Action", "Drama"] * 16})
    clicks = clicks.drop_duplicates(["user", "item"])
    log, held_out = clicks[:-30], clicks[-30:][["user", "item"]]
    write_csv_files(clicks=log[["user", "item"]], log=log, test=held_out, films=films)
    write_csv_files(users=log[["user"]].head(2))
    als = pytest.importorskip("implicit.cpu.als").AlternatingLeastSquares(4, num_threads=1)
    matrix = sparse.csr_matrix((np.ones(len(log)), (log.user, log["item"] - 100)))
    als.fit(matrix, show_progress=False)
    return {
        "clicks": log[["user", "item"]],
        "held_out": held_out,
        "als": als,
        "film_ids": np.arange(100, 130),
        "user_vectors": als.user_factors,
        "item_vectors": als.item_factors,
    }


def set_up_rfgf():
    ratings, users, items = generate_rating_tables()
    write_csv_files(ratings=ratings, users=users, movies=items, test=ratings.head(50))
    write_csv_files(
        pairs=ratings[["user", "item"]].head(2), mine=ratings[["item", "rating"]].head(5)
    )
    write_csv_files(catalogue=items[["item"]].head(10))


def set_up_converting_in_python():
    return set_up_python()


def set_up_python():
    pytest.importorskip("torch")
    from deepctr_torch.inputs import DenseFeat, SparseFeat, VarLenSparseFeat
    from deepctr_torch.models import DeepFM
    from sklearn.preprocessing import LabelEncoder, MinMaxScaler

    genre_ids = {"Comedy": 1, "Drama": 2}
    data = generate_table(
        user_id=range(10), movie_id=range(40, 45), age=range(15, 60), genres=[*genre_ids]
    )
    label_encoders = {name: LabelEncoder().fit(data[name]) for name in ("user_id", "movie_id")}
    scaler = MinMaxScaler().fit(data[["age"]])
    inputs = {name: encoder.transform(data[name]) for name, encoder in label_encoders.items()}
    inputs["age"] = scaler.transform(data[["age"]])
    inputs["genres"] = np.array([[genre_ids[name], 0] for name in data.genres])
    columns = [SparseFeat("user_id", 10, 4), SparseFeat("movie_id", 5, 4), DenseFeat("age")]
    columns.append(VarLenSparseFeat(SparseFeat("genres", 3, 4), 2))
    trained = DeepFM(columns, columns, dnn_hidden_units=(8,), init_std=0.05)
    encoders = {**label_encoders, "age": scaler, "genres": genre_ids}
    edgefm.convert(trained, "given.efm", encoders=encoders, rows=data)

    frame = generate_clicks().assign(zip=np.arange(400) % 7)
    ratings, users, items = generate_rating_tables()
    return {
        "trained": trained,
        "rows": inputs,
        "inputs": inputs,
        "data": data,
        "label_encoders": label_encoders,
        "scaler": scaler,
        "genre_ids": genre_ids,
        "model": edgefm.Model("given.efm"),
        "movies": pd.DataFrame({"id": [41, 42], "genres": ["Comedy", "Comedy|Drama"]}),
        "products": pd.DataFrame({"movie_id": range(5), "genres": [[1]] * 5}),
        "sold_out": [3],
        "purchases": pd.DataFrame({"user_id": [7, 7, 8], "movie_id": [0, 2, 4]}),
        "frame": frame,
        "held_out": frame.head(100),
        "ratings": ratings,
        "users": users,
        "items": items,
    }
