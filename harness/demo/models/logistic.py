"""Logistic regression on the columns named as arguments, or on all of them."""

import csv
import os
import sys
from pathlib import Path

from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

Row = dict[str, str]


def predict(train: list[Row], test: list[Row], columns: list[str]) -> list[str]:
    def matrix(rows: list[Row]) -> list[list[float]]:
        return [[float(row[column]) for column in columns] for row in rows]

    model = make_pipeline(StandardScaler(), LogisticRegression())
    model.fit(matrix(train), [row["malignant"] for row in train])
    return [str(label) for label in model.predict(matrix(test))]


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
