"""Whole audits, through the command line."""

import random

import pandas as pd
import pytest
import yaml


@pytest.fixture
def write(tmp_path):
    """Write a table, a mapping as YAML, or text."""

    def put(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        path.write_text(content if isinstance(content, str) else yaml.safe_dump(content), "utf-8")
        return path

    return put


class Quiz:
    """A private benchmark whose every id, item and label can be recognised in a file."""

    def __init__(self, write):
        self.write, rng = write, random.Random(0)
        self.sets = {name: self._items(name, rng) for name in ("test", "fresh")}
        for name, items in self.sets.items():
            write(f"{name}.csv", items)
        self.configure()

    def configure(self, corpora_entries=None, **keys):
        quiz = {"metric": "accuracy", "test": "test.csv", "id": "id", "label": "label", **keys}
        self.write(
            "benchmarks.yaml", {"benchmarks": {"quiz": quiz}, "corpora": corpora_entries or {}}
        )

    def answers(self, right, split="test"):
        items = self.sets[split]
        wrong = items.label.map({"zqlabel-a": "zqlabel-b", "zqlabel-b": "zqlabel-a"})
        chosen = items.label.where(items.index < right * len(items), wrong)
        return pd.DataFrame({"id": items.id, "prediction": chosen})

    def submit(self, name, right, fresh=None, **keys):
        shares = {"test": right} | ({"fresh": fresh} if fresh else {})
        for split, share in shares.items():
            self.write(f"{name}/{split}.csv", self.answers(share, split))
        files = {split: f"{split}.csv" for split in shares}
        self.write(
            f"{name}/submission.yaml",
            {"name": name, "team": "lab", "benchmark": "quiz", "predictions": files, **keys},
        )
        return name

    @staticmethod
    def _items(name, rng):
        def word():
            return "zqword" + "".join(rng.choices("bcdfghjklmnp", k=5))

        return pd.DataFrame(
            {
                "id": f"zqid-{name}-{row}",
                "question": " ".join(word() for _ in range(20)),
                "ward": "tiny" if row < 3 else rng.choice(["east", "west", "north"]),
                "label": rng.choice(["zqlabel-a", "zqlabel-b"]),
            }
            for row in range(400)
        )


@pytest.fixture
def quiz(write):
    return Quiz(write)


@pytest.fixture
def codes():
    return lambda report: {finding["code"]: finding["severity"] for finding in report["findings"]}
