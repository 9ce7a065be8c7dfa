import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from audit.metrics.predictions import Predictions
from harness import pipeline
from harness.case import Case
from harness.config.project import Project
from harness.config.submission import Submission
from harness.intake.options import AuditOptions
from harness.intake.submission import submission_case
from harness.ledger.consultation import entrants, reserve_look
from harness.ledger.reserve import sealed_splits
from harness.ledger.store import open_ledger


@dataclass
class Board:
    """A synthetic benchmark whose labels are coin flips, in a folder of its own."""

    folder: Path
    rows: pd.DataFrame
    name: str = "coins"

    def configure(self, file="test.csv", **keys):
        self.rows.to_csv(self.folder / file, index=False)
        benchmark = {"metric": "accuracy", "test": file, "id": "id", "label": "y", **keys}
        benchmark = {key: value for key, value in benchmark.items() if value is not None}
        config = {"benchmarks": {self.name: benchmark}}
        (self.folder / "benchmarks.yaml").write_text(yaml.safe_dump(config))
        return self

    @property
    def project(self):
        return Project.open(self.folder / "benchmarks.yaml")

    @property
    def splits(self):
        return sealed_splits(self.project, self.name)

    @property
    def entrants(self):
        return entrants(self.project, self.name, self.splits)

    def ledger(self):
        return open_ledger(self.project)

    def guesses(self, seed, accuracy=0.5):
        """Answers by id, each right with this probability."""
        right = np.random.default_rng([seed, 1]).random(len(self.rows)) < accuracy
        return dict(zip(self.rows.id, np.where(right, self.rows.y, 1 - self.rows.y), strict=True))

    def submit(self, answers, name="model", team="lab", further=(), **keys):
        folder = self.folder / "submissions" / f"{team}-{name}"
        folder.mkdir(parents=True, exist_ok=True)
        files = {}
        for split, given in {"test": answers, **dict(further)}.items():
            files[split] = f"{split}.csv"
            lines = [f"{item},{answer}\n" for item, answer in given.items()]
            (folder / files[split]).write_text("id,prediction\n" + "".join(lines))
        keys = {"name": name, "team": team, "benchmark": self.name, "predictions": files, **keys}
        (folder / "submission.yaml").write_text(yaml.safe_dump(keys))
        return folder

    def audit(self, answers, final=False, **keys):
        """The whole pipeline, short of rendering."""
        folder = self.submit(answers, **keys)
        with submission_case(self.project, str(folder), AuditOptions(final=final)) as case:
            return pipeline.Audit(case).run()

    def case(self, name="model", team="lab"):
        project = self.project
        submission = Submission(name=name, benchmark=self.name, run="true")
        return Case(
            project, project.benchmark(self.name), self.splits, submission, self.folder, team
        )

    def look(self, answers, **keys):
        """Only the ledger's part of an audit."""
        case = self.case(**keys)
        with reserve_look(case) as look:
            return look.record(self.lined_up(case, answers), "fingerprint")

    @staticmethod
    def lined_up(case, answers):
        return {
            name: (Predictions(tuple(str(answers[item]) for item in dataset.ids)),)
            for name, dataset in case.data.held_out.items()
        }

    def forget(self):
        shutil.rmtree(self.folder / ".benchvet")


def coins(n, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "id": [f"item-{seed}-{row}" for row in range(n)],
            "x": rng.random(n).round(9),
            "patient": [f"p{seed}-{row // 4}" for row in range(n)],
            "y": rng.integers(2, size=n),
        }
    )


@pytest.fixture(scope="session")
def make_board():
    return lambda folder, n=200, seed=0, **keys: Board(folder, coins(n, seed)).configure(**keys)


@pytest.fixture(scope="session")
def make_rows():
    return coins


@pytest.fixture
def board(tmp_path, make_board):
    return make_board(tmp_path)
