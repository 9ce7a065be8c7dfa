import gzip
import json
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pytest
import yaml


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


@dataclass
class Lab:
    """A project whose one benchmark, `b`, has a prompt."""

    root: Path

    def configure(self, test, train=None, **keys):
        keys = {"metric": "accuracy", "label": "answer"} | keys
        for name, rows in {"test": test, "train": train}.items():
            if isinstance(rows, list):
                write_lines(self.root / f"{name}.jsonl", rows)
            if rows:
                keys[name] = rows if isinstance(rows, str) else f"{name}.jsonl"
        (self.root / "benchmarks.yaml").write_text(yaml.safe_dump({"benchmarks": {"b": keys}}))

    def submit(self, model, **keys):
        (folder := self.root / "entry").mkdir(exist_ok=True)
        keys = {"name": "entry", "benchmark": "b", "model": model} | keys
        (folder / "submission.yaml").write_text(yaml.safe_dump(keys))
        return folder


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


@pytest.fixture
def ready_lab(lab, lm_eval):
    lm_eval.lend(lab.root / ".benchvet/state", lab.root / ".benchvet/cache")
    return lab


@pytest.fixture(scope="session")
def items(data):
    """Rows of a real benchmark."""

    def read(name, start, stop):
        path = data / "items" / name
        with (gzip.open if name.endswith(".gz") else open)(path, "rt") as lines:
            return list(map(json.loads, islice(lines, start, stop)))

    return read
