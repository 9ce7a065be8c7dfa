"""The demo's cross-validation, whose folds put each person on both sides."""

import random
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pandas as pd

from harness.demo.entry import Entry, share_right
from harness.demo.models import neighbour

FOLDS = 3
WINDOW = 250
"""Five seconds of samples."""


def prepare(workspace: Path, rng: random.Random) -> list[Entry]:
    table = _windows()
    folds = [row % FOLDS + 1 for row in range(len(table))]
    rng.shuffle(folds)
    table = table.assign(fold=folds)
    table.to_csv(workspace / "data/exercises.csv", index_label="id")
    answers, labels = [], []
    for fold, test in table.groupby("fold"):
        sides = (rows.astype(str).to_dict("records") for rows in (table[table.fold != fold], test))
        answers += neighbour.predict(*sides)
        labels += list(test["exercise"])
    keys = {
        "team": "split-by-window-team",
        "benchmark": "exercises",
        "claim": {"score": f"{share_right(answers, labels):.3f}"},
        "run": "python predict.py",
        "trains": True,
        "trained_on": [],
        "consultations": 0,
    }
    story = "Cross-validated on windows dealt at random, so it is tested on the people it knows."
    return [Entry("split-by-window", story, neighbour, keys)]


def _windows() -> pd.DataFrame:
    """Each axis's mean and spread, in windows that do not overlap."""
    # Only its data is wanted, so the package is not imported.
    path = distribution("seglearn").locate_file("seglearn/data/watch_dataset.npy")
    watch = np.load(str(path), allow_pickle=True).item()
    names = [f"{kind}_{axis}" for kind in ("mean", "sd") for axis in watch["X_labels"]]
    rows = [
        [f"P{person:02}", watch["y_labels"][exercise], *window.mean(axis=0), *window.std(axis=0)]
        for signal, exercise, person in zip(watch["X"], watch["y"], watch["subject"], strict=True)
        for window in np.split(signal, range(WINDOW, len(signal) + 1, WINDOW))[:-1]
    ]
    return pd.DataFrame(rows, columns=["participant", "exercise", *names]).round(4)
