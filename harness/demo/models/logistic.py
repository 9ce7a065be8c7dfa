"""Logistic regression on the columns named as arguments, or on all of them."""

import csv
import os
import sys
from pathlib import Path

import numpy as np

Row = dict[str, str]


def predict(train: list[Row], test: list[Row], columns: list[str]) -> list[str]:
    """On standardised inputs, with a unit ridge penalty, by Newton's method."""
    raw = np.array([[float(row[column]) for column in columns] for row in train + test])
    scaled = (raw - raw[: len(train)].mean(axis=0)) / raw[: len(train)].std(axis=0)
    known, asked = np.split(np.column_stack([np.ones(len(raw)), scaled]), [len(train)])
    labels = np.array([float(row["malignant"]) for row in train])
    weights, penalty = np.zeros(len(columns) + 1), np.diag([0.0] + [1.0] * len(columns))
    for _ in range(12):
        risk = 1 / (1 + np.exp(-known @ weights))
        curvature = (known.T * risk * (1 - risk)) @ known + penalty
        weights -= np.linalg.solve(curvature, known.T @ (risk - labels) + penalty @ weights)
    return [str(int(score > 0)) for score in asked @ weights]


def main() -> None:
    inputs = Path(os.environ["BENCHVET_INPUT"])
    train = list(csv.DictReader((inputs / "train.csv").read_text().splitlines()))
    test = list(csv.DictReader((inputs / "test.csv").read_text().splitlines()))
    answers = predict(train, test, sys.argv[1:] or [name for name in test[0] if name != "id"])
    with Path(os.environ["BENCHVET_OUTPUT"], "predictions.csv").open("w", newline="") as file:
        rows = zip((row["id"] for row in test), answers, strict=True)
        csv.writer(file).writerows([("id", "prediction"), *rows])


if __name__ == "__main__":
    main()
