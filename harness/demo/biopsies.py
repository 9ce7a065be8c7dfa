"""The demo's clinical benchmark, and three submissions to it."""

import random
from pathlib import Path

import pandas as pd
import yaml
from sklearn.datasets import load_breast_cancer

from harness.demo.entry import Entry, share_right
from harness.demo.models import logistic

TRIES = 100
INFLATION = 0.03


def prepare(workspace: Path, rng: random.Random) -> list[Entry]:
    table = _patients(rng)
    table.to_csv(workspace / "data/biopsies.csv", index_label="id")
    train, test = (
        table[table["split"] == split].astype(str).to_dict("records") for split in ("train", "test")
    )
    columns = [name for name in table if name not in ("malignant", "split")]

    def accuracy(chosen: list[str]) -> float:
        labels = [row["malignant"] for row in test]
        return share_right(logistic.predict(train, test, chosen), labels)

    _write_radius_rule(table, workspace / "baselines/radius-rule")
    honest = [name for name in columns if name.startswith("mean")]
    luckiest = max((rng.sample(columns, 2) for _ in range(TRIES)), key=accuracy)
    return [
        _entry("honest", "Claims what it scores.", honest, accuracy(honest), 0, at_least=0.8),
        _entry(
            "overclaimed",
            "The same code, with a claim three points too high.",
            honest,
            accuracy(honest) + INFLATION,
            0,
        ),
        _entry(
            "best-of-many",
            f"The luckiest of {TRIES} pairs of columns, each tried on the test set.",
            luckiest,
            accuracy(luckiest),
            TRIES - 1,
            beats="radius-rule",
        ),
    ]


def _patients(rng: random.Random) -> pd.DataFrame:
    source = load_breast_cancer(as_frame=True)
    table = source.data.rename(columns=lambda name: name.replace(" ", "_"))
    table["malignant"] = 1 - source.target
    coarse = table["mean_texture"] > table["mean_texture"].quantile(0.75)
    splits = [("train", "test", "held_back")[row % 3] for row in range((~coarse).sum())]
    rng.shuffle(splits)
    table["split"] = "coarse"
    table.loc[~coarse, "split"] = splits
    return table


def _write_radius_rule(table: pd.DataFrame, folder: Path) -> None:
    """A baseline, given as predictions, that calls large nuclei malignant."""
    means = table[table["split"] == "train"].groupby("malignant")["mean_radius"].mean()
    large = (table["mean_radius"] > means.mean()).astype(int).rename("prediction")
    splits = {"test": "test", "held-back-patients": "held_back", "coarse-texture": "coarse"}
    folder.mkdir(parents=True, exist_ok=True)
    for name, split in splits.items():
        large[table["split"] == split].to_csv(folder / f"{name}.csv", index_label="id")
    predictions = {name: f"{name}.csv" for name in splits}
    keys = {"name": folder.name, "benchmark": "biopsies", "predictions": predictions}
    (folder / "submission.yaml").write_text(yaml.safe_dump(keys, sort_keys=False), "utf-8")


def _entry(
    name: str, story: str, columns: list[str], score: float, looks: int, **finding: object
) -> Entry:
    keys = {
        "team": f"{name}-team",
        "benchmark": "biopsies",
        "claim": {"score": f"{score:.3f}", **finding},
        "run": " ".join(["python predict.py", *columns]),
        "requirements": "requirements.txt",
        "trains": True,
        "seeds": [0, 1],
        "trained_on": [],
        "consultations": looks,
        "about": {"intended_use": "a demonstration of benchvet, and not for clinical use"},
    }
    return Entry(name, story, logistic, keys)
