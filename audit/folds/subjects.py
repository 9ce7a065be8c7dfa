"""Each subject's own score."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean

from audit.data import Runs, Split
from audit.findings import Notes
from audit.folds.result import Subjects, SubjectScore
from audit.metrics.catalogue import METRICS
from audit.metrics.predictions import Predictions
from audit.metrics.rule import LabelError, Rule
from audit.metrics.scored import Scored, for_metric
from audit.score.subgroups import rows_by_value, score_rows

_WITH_ONE_CLASS = {"class": ("accuracy",), "probability": ("brier",)}


def subject_scores(rule: Rule, test: Split, runs: Runs, notes: Notes, key: str) -> Subjects | None:
    """`key` is the part of the report that they are for."""
    if not test.groups:
        notes.skip(key, "No column is known to hold the subject.", "Name it under `group`.")
        return None
    parts = rows_by_value(test.groups)
    varied = all(len({test.labels[row] for row in rows}) > 1 for rows in parts.values())
    for usable, answers in _ways(rule, test, runs, varied=varied):
        found = {
            name: score_rows(usable, test.labels, answers, test.groups, rows)
            for name, rows in parts.items()
        }
        if all(run.defined for scored in found.values() for run in scored):
            return _worst_first(found, {name: len(rows) for name, rows in parts.items()})
    reason = f"{METRICS[rule.metric].title} has no value for some single subjects."
    notes.skip(key, f"The metric {reason}", "Give probabilities from 0 to 1, if it ranks scores.")
    return None


def _ways(
    rule: Rule, test: Split, runs: Runs, *, varied: bool
) -> Iterator[tuple[Rule, list[Predictions]]]:
    """The benchmark's metric, and then one that means something for a subject with one label."""
    metric = METRICS[rule.metric]
    others = _WITH_ONE_CLASS.get(metric.reads, ())
    if metric.item_mean or not others or (varied and not rule.by_group) or runs[0].item_scores:
        yield rule, list(runs)
    for name in others:
        other, answers = replace(rule, metric=name), [for_metric(name, run) for run in runs]
        try:
            lost = test.score(other, answers)[0].missing - test.score(rule, runs)[0].missing
        except LabelError:
            continue
        if lost <= 0:
            yield other, answers


def _worst_first(found: dict[str, list[Scored]], sizes: dict[str, int]) -> Subjects:
    first = next(iter(found.values()))[0]
    sign = 1 if first.higher_is_better else -1
    scores = [
        SubjectScore(name=name, n=sizes[name], score=fmean(run.value for run in scored))
        for name, scored in found.items()
    ]
    scores.sort(key=lambda one: (sign * one.score, -one.n))
    return Subjects(metric=first.metric, worst=scores[0], scores=tuple(scores))
