"""Scores each fold, and says where the pooled score needs care."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Literal

import numpy as np

from audit.arrays import Mask
from audit.cells import canonical
from audit.claims.wording import figure
from audit.data import Runs, Split
from audit.findings import Checked, Notes
from audit.folds.plan import Fold, are_classes, inflation, split_groups
from audit.folds.result import CrossValidation, FoldScore
from audit.folds.subjects import subject_scores
from audit.metrics.catalogue import METRICS
from audit.metrics.rule import Rule
from audit.score.subgroups import score_rows
from audit.statistics.intervals import estimate

# Between the pooled score and the mean of the folds', beyond which the choice changes a reading.
_POOLING_GAP = 0.02


@dataclass(frozen=True)
class Folded:
    """Out-of-fold answers. `test` holds the rows of `whole` that some fold answers, in order."""

    rule: Rule
    whole: Split
    test: Split
    folds: Sequence[Fold]
    runs: Runs

    @cached_property
    def scores(self) -> tuple[FoldScore, ...]:
        return tuple(map(self._score, self.folds))

    def assess(
        self,
        kind: Literal["by", "column", "forward"],
        column: str | None,
        *,
        rerun: bool,
        trains: bool,
    ) -> Checked[CrossValidation]:
        notes, values = Notes(), [fold.score for fold in self.scores if fold.score is not None]
        mean = fmean(values) if len(values) == len(self.folds) else None
        self._note_unseen_classes(notes)
        subjects = None
        if self.runs:
            self._note_pooling(mean, notes)
            key = "cross_validation.subjects"
            subjects = subject_scores(self.rule, self.test, self.runs, notes, key)
            if mean is None:
                reason = "Some folds lack one of the classes, so the metric has no value on them."
                notes.skip("cross_validation.mean_of_folds", reason, "Use fewer, larger folds.")
        if not rerun:
            notes.skip(
                "cross_validation.out_of_fold",
                "Nothing shows that each prediction was made without its own fold's labels.",
                "Give `run`, so that benchvet runs each fold itself.",
            )
        elif not trains:
            notes.skip(
                "cross_validation.out_of_fold",
                "The run does not say that it trains, and a model fitted earlier may have seen "
                "every fold.",
                "Train inside `run`, on the rows that it is given, and set `trains: true`.",
            )
        result = CrossValidation(
            kind=kind,
            column=column,
            untested_rows=len(self.whole) - len(self.test),
            variance_inflation=inflation(self.folds),
            mean_of_folds=mean,
            subjects=subjects,
        )
        return notes.checked(result)

    @cached_property
    def _tested(self) -> Mask:
        rows: Mask = np.any([fold.test for fold in self.folds], axis=0)
        return rows

    @cached_property
    def _labels(self) -> np.ndarray[tuple[int], np.dtype[np.object_]]:
        return np.array(list(map(canonical, self.whole.labels)), dtype=object)

    def _score(self, fold: Fold) -> FoldScore:
        test, groups = self.test, self.whole.groups
        rows = np.flatnonzero(fold.test[self._tested]).tolist()
        runs = score_rows(self.rule, test.labels, self.runs, test.groups, rows)
        return FoldScore(
            name=fold.name,
            n=len(rows),
            train_rows=int(fold.train.sum()),
            groups=len({test.groups[row] for row in rows}) if test.groups else None,
            shared_groups=len(split_groups([fold], groups)) if groups else None,
            score=fmean(run.value for run in runs)
            if runs and all(run.defined for run in runs) and self._means_something(fold)
            else None,
        )

    def _means_something(self, fold: Fold) -> bool:
        """A mean over classes, taken on one class, is another metric under the same name."""
        by_class = METRICS[self.rule.metric].by_class
        return not by_class or len(set(self._labels[fold.test])) > 1

    def _note_unseen_classes(self, notes: Notes) -> None:
        labels = self._labels
        if METRICS[self.rule.metric].reads not in ("class", "probability") or self.rule.labels:
            return
        lacking = sum(not set(labels[f.test]) <= set(labels[f.train]) for f in self.folds)
        if lacking and are_classes(list(labels)):
            seen = f"This is so for {lacking:,} of {len(self.folds):,} folds."
            notes.flag("fold-lacks-class", seen)

    def _note_pooling(self, mean: float | None, notes: Notes) -> None:
        """A ranking sets one fold's scores against another's, which came from another model."""
        metric = METRICS[self.rule.metric]
        if metric.reads != "probability" or metric.item_mean:
            return
        pooled = estimate(self.test.score(self.rule, self.runs)).value
        if one_class := sum(len(set(self._labels[fold.test])) == 1 for fold in self.folds):
            notes.flag(
                "pooled-ranking",
                f"{one_class:,} of {len(self.folds):,} folds hold one class only, so "
                f"{metric.title} can only be taken across folds, and tends to come out too low.",
                severity=None if 2 * one_class >= len(self.folds) else "info",
            )
        elif pooled is not None and mean is not None and abs(pooled - mean) > _POOLING_GAP:
            seen = f"Pooled, {metric.title} is {figure(pooled)}. The folds' mean is {figure(mean)}."
            notes.flag("pooled-ranking", seen, severity="info")


def note_other_folds(
    theirs: Sequence[str], ours: Sequence[str], groups: Sequence[str] | None, notes: Notes
) -> None:
    """Each row's fold by the submitted predictions, and by the benchmark. Names do not matter."""
    known = [row for row, name in enumerate(theirs) if name]
    pairs = {(theirs[row], ours[row]) for row in known}
    if len(pairs) == len({a for a, _ in pairs}) == len({b for _, b in pairs}):
        return
    seen = "The `fold` column of the predictions divides the rows otherwise than the benchmark."
    split = 0
    if groups:
        spread: dict[str, set[str]] = {}
        for row in known:
            spread.setdefault(groups[row], set()).add(theirs[row])
        if split := sum(len(names) > 1 for names in spread.values()):
            seen += f" It puts {split:,} of {len(spread):,} subjects in more than one fold."
    notes.flag("other-folds", seen, variant="subjects" if split else None)
