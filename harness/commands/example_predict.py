"""An example submission. Replace `predict` with your model."""

import csv
import json
import os
import sys
from collections import Counter
from pathlib import Path

Row = dict[str, str]


def predict(train: list[Row], test: list[Row], label: str, guess: str) -> list[str]:
    """Answer every item with the commonest training label, or `guess` if there is no such data."""
    counts = Counter(str(row[label]) for row in train)
    return [max(counts, key=counts.__getitem__, default=guess)] * len(test)


def read(split: str) -> list[Row]:
    for path in Path(os.environ["BENCHVET_INPUT"]).glob(f"{split}.*"):
        with path.open(encoding="utf-8", newline="") as file:
            return list(map(json.loads, file) if path.suffix == ".jsonl" else csv.DictReader(file))
    return []


def main() -> None:
    test = read("test")
    *labels, guess = sys.argv[1:]
    if len(labels) == 1:
        columns = {"prediction": predict(read("train"), test, labels[0], guess)}
    else:  # Several labels take a column each.
        columns = {label: [guess] * len(test) for label in labels}
    path = Path(os.environ["BENCHVET_OUTPUT"], "predictions.csv")
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = zip((row["id"] for row in test), *columns.values(), strict=True)
        csv.writer(file).writerows([("id", *columns), *rows])


if __name__ == "__main__":
    main()
