"""Scores a submission's answers, with their uncertainty."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from audit.data import Answers, Runs, Split
from audit.findings import Checked, Notes
from audit.masks.assess import describe_masks
from audit.masks.turned import note_turned
from audit.metrics.catalogue import METRICS
from audit.metrics.rule import Rule
from audit.metrics.scored import Scored, constant_score
from audit.score.calibration import calibrations
from audit.score.missing import EXPECTED, note_missing, note_unextracted
from audit.score.result import Comparison, Figure, Score, Subgroup, outcome
from audit.score.samples import describe_samples
from audit.score.secondary import per_label, secondary
from audit.score.seeds import split_variance
from audit.score.subgroups import MAX_SUBGROUPS, subgroups
from audit.statistics.bootstrap import bootstrap_interval
from audit.statistics.intervals import difference, estimate
from audit.statistics.variance import readers

ENOUGH_GROUPS = 30


@dataclass(frozen=True)
class Baseline:
    name: str
    runs: Runs
    trains: bool
    """Its seed matters: it trains, and was not seen to answer alike under another seed."""


@dataclass(frozen=True)
class Scoring:
    rule: Rule
    test: Split
    answers: Answers
    trains: bool
    bands: Mapping[str, Sequence[float]] = field(default_factory=dict)
    calibration: bool = True
    deterministic: bool = False
    """It gave the same answers under another seed."""
    _notes: Notes = field(default_factory=Notes)

    def assess(
        self,
        further: Sequence[Split],
        also: Sequence[str],
        columns: Sequence[str],
        baselines: Sequence[Baseline],
    ) -> Checked[Score | None]:
        """`also` names the secondary metrics, and `columns` those that mark subgroups."""
        test, runs, notes, given = self.test, self._runs, self._notes, self.answers["test"]
        first, overall = runs[0], estimate(runs)
        if overall.value is None:
            reason = f"{first.metric} has no value on a test set that lacks one of the classes."
            notes.skip("score", reason, "Add positive and negative cases.")
            return notes.checked(None)
        for data in (test, *further):
            note_missing(self.rule, data, self.answers.get(data.name, ()), notes)
            if self.rule.masks and self.answers.get(data.name):
                note_turned(data, self.answers[data.name], notes)
        note_unextracted(self.rule, given[0], notes)
        if test.groups and first.n_groups < ENOUGH_GROUPS:
            seen = f"The test set's {len(test):,} rows come from {first.n_groups} groups."
            notes.flag("few-groups", seen)
        if first.definition.reads == "score" and given[0] == given[0].unscored:
            notes.skip(
                "score.item_scores",
                "The predictions are the submission's own item scores, which nothing checked.",
                "Give the benchmark a `scorer`, or a metric that compares answers with labels.",
            )
        if overall.interval is None:
            reason = "There are too few independent items, or their scores do not vary."
            notes.skip("score.interval", reason, "Add items from more subjects.")
        bootstrap = bootstrap_interval(readers(runs), np.random.default_rng(0))
        if bootstrap is None:
            reason = "The resampled scores do not vary, or too many resamples lack a class."
            notes.skip("score.bootstrap_interval", reason, "Add items from more subjects.")
        rule = replace(self.rule, metric=first.metric)
        constant = constant_score(rule, test.labels, test.groups)
        if constant is None:
            reason = "Item scores were given, so other answers cannot be scored."
            if first.definition.samples:
                reason = "Only the submitted samples were judged."
            notes.skip("score.constant_score", reason, "Add a constant answer as a baseline.")
        score = Score(
            metric=first.metric,
            higher_is_better=first.higher_is_better,
            value=overall.value,
            n=first.n,
            missing=max(run.missing for run in runs),
            missing_rule=f"An item with no usable answer {first.definition.if_missing}.",
            scored_by="group" if rule.by_group else "row",
            samples=describe_samples(rule, given),
            groups=first.n_groups if test.groups else None,
            interval=overall.interval,
            standard_error=overall.standard_error,
            bootstrap_interval=bootstrap,
            per_seed=tuple(run.value for run in runs) if len(runs) > 1 else (),
            variance=split_variance(
                runs,
                notes,
                trains=self.trains,
                grouped=bool(test.groups),
                deterministic=self.deterministic,
            ),
            constant_score=constant.value if constant else None,
            also=tuple(map(self._secondary, also)),
            per_label=per_label(rule, test, given),
            calibration=calibrations(self.rule, test, given, notes) if self.calibration else (),
            subgroups=tuple(part for name in columns for part in self._subgroups(name)),
            masks=describe_masks(rule, also, test, given, notes),
            comparisons=tuple(filter(None, map(self._compare, baselines))),
        )
        return notes.checked(score)

    @cached_property
    def _runs(self) -> tuple[Scored, ...]:
        return self.test.score(self.rule, self.answers["test"])

    def _secondary(self, metric: str) -> Figure:
        figure = secondary(self.rule, metric, self.test, self.answers["test"])
        if figure.value is not None:
            return figure
        if figure.missing == self._runs[0].n:
            reason = f"No prediction is {EXPECTED[METRICS[metric].reads]}."
            supply = "Give both `prediction` and `probability`, or set the benchmark's `threshold`."
            supply = "Set the benchmark's `threshold`." if self.rule.labels else supply
        else:
            reason, supply = "The test set lacks one of the classes.", "Add cases of each."
        self._notes.skip(f"score.also.{metric}", reason, supply)
        return figure

    def _subgroups(self, column: str) -> Iterator[Subgroup]:
        rule, test, notes = self.rule, self.test, self._notes
        cells, edges = test.table.text(column), self.bands.get(column, ())
        if not edges and len(set(cells)) > MAX_SUBGROUPS:
            reason = f"The column has more than {MAX_SUBGROUPS} different values."
            notes.skip(f"score.subgroups.{column}", reason, "Give its edges under `bands`.")
            return
        for part in subgroups(
            rule, test.labels, self.answers["test"], test.groups, column, cells, edges
        ):
            if part.interval is None:
                reason = (
                    "A subgroup lacks one of the classes, or has too few subjects for an interval."
                )
                notes.skip("score.subgroups", reason, "Add cases to the smallest subgroups.")
            yield part

    def _compare(self, baseline: Baseline) -> Comparison | None:
        name, runs, theirs = baseline.name, self._runs, self.test.score(self.rule, baseline.runs)
        value = estimate(theirs).value if theirs else None
        found = difference(runs, theirs) if theirs else None
        if found is None or found.difference is None or value is None:
            reason = "The baseline has no predictions for the test set."
            self._notes.skip(f"score.comparisons.{name}", reason, "Mend the baseline.")
            return None
        seeded = self.trains and not self.deterministic
        sides = (("the submission", seeded, runs), (name, baseline.trains, theirs))
        if once := [who for who, trains, seeds in sides if trains and len(seeds) == 1]:
            seen = (
                f"The comparison with {name} rests on one training run of {' and of '.join(once)}."
            )
            self._notes.flag("single-seed", seen)
        return Comparison(
            baseline=name,
            baseline_value=value,
            difference=found.difference,
            interval=found.interval,
            p_value=found.p_value,
            outcome=outcome(found.interval, runs[0].higher_is_better),
            baseline_seeds=len(theirs),
        )
