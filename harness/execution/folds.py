"""Runs a cross-validation: the single audit's runs, once for each fold."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from audit.data import Answers
from audit.folds.plan import REGROUPED, Fold
from audit.folds.pooling import pooled
from audit.metrics.predictions import Predictions
from audit.report.run import Failure
from audit.runs.differences import count_differences
from harness.execution.runs import Runs
from harness.items.datasets import Splits


def runs_on(data: Splits, name: str) -> Iterator[Splits]:
    """What each run is given that answers part of this data. Further data follows all the rows."""
    assert data.folding
    if name in data.further:
        return iter([Splits(replace(data.further[name], name="test"), data.training)])
    return map(data.of_fold, data.folding.regrouped if name == REGROUPED else data.folding.folds)


@dataclass
class FoldRuns(Runs):
    """No run is given another's inputs or outputs, and one fold's are on disk at a time."""

    _repeat_differences: int = 0
    _seed_matters: bool | None = False
    _failures: list[Failure] = field(default_factory=list)

    def answer_all(self) -> tuple[Answers, dict[str, object]]:
        case = self.prepared.case
        data, seeds = case.data, case.submission.seeds
        folding = data.folding
        assert folding
        runs = len(seeds) * (len(folding.folds) + len(folding.regrouped) + len(data.further))
        case.progress.step("Running the submission on each fold", runs + len(folding.folds))
        if not (tested := self._pooled("test", folding.folds)):
            return {}, {"failure": self._failures[0], **self.facts()}
        answers = {"test": tested, REGROUPED: self._pooled(REGROUPED, folding.regrouped)}
        for name in data.further:
            with self._on(next(runs_on(data, name)), name) as single:
                answers[name] = self._each_seed(single)
        facts: dict[str, object] = {
            "further_failures": tuple(self._failures),
            "repeat_identical": not self._repeat_differences,
            "repeat_differences": self._repeat_differences,
        }
        if self.rests_on_one_seed and not self._repeat_differences:
            facts["seed_matters"] = self._seed_matters
        return {name: given for name, given in answers.items() if given}, facts | self.facts()

    def _pooled(self, name: str, folds: Sequence[Fold]) -> tuple[Predictions, ...]:
        """One set of out-of-fold answers for each seed, or none if any run failed."""
        data, parts = self.prepared.case.data, []
        for number, splits in enumerate(runs_on(data, name), 1):
            with self._on(splits, name, number) as single:
                if not (given := self._each_seed(single, repeat=name == "test")):
                    return ()
                parts.append(given)
        rows = [np.flatnonzero(fold.test) for fold in folds]
        return tuple(pooled(seed, rows) for seed in zip(*parts, strict=True))

    def _each_seed(self, single: Runs, *, repeat: bool = False) -> tuple[Predictions, ...]:
        case, given = self.prepared.case, []
        seeds = case.submission.seeds
        for at, seed in enumerate(seeds + seeds[:1] * repeat):
            outcome = single.answer("test", seed, repeat=at == len(seeds))
            if isinstance(outcome, Failure):
                self._failures.append(outcome)
                self.log = single.log
                return ()
            given.append(outcome)
            case.progress.advance(1)
        if repeat:
            self._repeat_differences += count_differences(given[0], given.pop())
            if self.rests_on_one_seed and self._seed_matters is False:
                self._seed_matters = single.seed_matters(given[0], seeds[0])
        self.log = self.log or single.log
        return tuple(given)

    @contextmanager
    def _on(self, data: Splits, name: str, fold: int | None = None) -> Iterator[Runs]:
        workspace = self.prepared.workspace
        with TemporaryDirectory(dir=workspace.scratch) as scratch:
            Path(scratch).chmod(0o755)
            prepared = self.prepared.on(data, replace(workspace, scratch=Path(scratch)))
            yield Runs(prepared, self.notes, self.timings, called=name, fold=fold)
