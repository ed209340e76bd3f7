"""Trains with the installed package, and compares its results with the command's output files."""

import csv

import numpy as np

import edgefm

with open("clicks.csv", newline="") as file:
    rows = [{**row, "battery": float(row["battery"])} for row in csv.DictReader(file)]
trained = edgefm.train("fm", "clicks.csv", factors=8)
edgefm.convert(trained, "module.efm", precision="int8", items="app")
model = edgefm.Model("module.efm")
np.testing.assert_allclose(model.predict(rows), np.loadtxt("wheel.scores"), atol=1e-5)

with open("wheel.ranking", newline="") as file:
    expected_items = [row[2] for row in csv.reader(file)][1:]
ranking = model.rank({"user": ["user7"], "place": ["home"], "battery": [0.75]}, top=10)
assert len(expected_items) == 10
assert list(ranking.items[0]) == expected_items
