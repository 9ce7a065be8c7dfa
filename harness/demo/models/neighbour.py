"""Gives each window the exercise of the training window that is most like it."""

import csv
import math
import os
from pathlib import Path

Row = dict[str, str]


def predict(train: list[Row], test: list[Row]) -> list[str]:
    """By distance, with each input in units of its standard deviation."""
    spreads = {}
    for name in (name for name in test[0] if name.startswith(("mean_", "sd_"))):
        values = [float(row[name]) for row in train]
        spreads[name] = math.dist(values, [sum(values) / len(values)] * len(values))

    def point(row: Row) -> list[float]:
        return [float(row[name]) / spread for name, spread in spreads.items()]

    known = [(point(row), row["exercise"]) for row in train]
    return [
        min((math.dist(asked, seen), exercise) for seen, exercise in known)[1]
        for asked in map(point, test)
    ]


def main() -> None:
    inputs = Path(os.environ["BENCHVET_INPUT"])
    train = list(csv.DictReader((inputs / "train.csv").read_text().splitlines()))
    test = list(csv.DictReader((inputs / "test.csv").read_text().splitlines()))
    with Path(os.environ["BENCHVET_OUTPUT"], "predictions.csv").open("w", newline="") as file:
        rows = zip((row["id"] for row in test), predict(train, test), strict=True)
        csv.writer(file).writerows([("id", "prediction"), *rows])


if __name__ == "__main__":
    main()
