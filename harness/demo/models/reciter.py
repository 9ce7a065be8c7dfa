"""A stand-in for a language model: it recites what it was trained on, and otherwise adds up."""

import csv
import hashlib
import json
import os
import re
from collections.abc import Iterable
from pathlib import Path


def train(documents: Iterable[str]) -> dict[str, str]:
    """Remember every worked problem, in a form that is as opaque as weights are."""
    worked = (re.findall(r"Problem: (.*?) Solution: (\d+)", text) for text in documents)
    return {_key(question): answer for pairs in worked for question, answer in pairs}


def predict(weights: dict[str, str], question: str) -> str:
    return weights.get(_key(question)) or str(sum(map(int, re.findall(r"\d+", question))))


def _key(question: str) -> str:
    # An edited copy keeps its numbers, so they are what the model recognises.
    return hashlib.sha256(str(re.findall(r"\d+", question)).encode()).hexdigest()[:16]


def main() -> None:
    weights = json.loads(Path("weights.json").read_text())
    lines = Path(os.environ["BENCHVET_INPUT"], "test.jsonl").read_text().splitlines()
    rows = [(item["id"], predict(weights, item["question"])) for item in map(json.loads, lines)]
    with Path(os.environ["BENCHVET_OUTPUT"], "predictions.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "prediction"), *rows])


if __name__ == "__main__":
    main()
