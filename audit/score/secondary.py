"""The figures beside a score: other metrics, and each label's or class's own."""

from collections.abc import Iterator
from dataclasses import replace

from audit.data import Runs, Split
from audit.metrics.catalogue import METRICS
from audit.metrics.rule import Rule
from audit.metrics.scored import Scored, for_metric, score
from audit.metrics.tasks import answers_to, tasks_of
from audit.score.result import Figure, LabelScore
from audit.score.samples import own_title, secondary_rule
from audit.statistics.intervals import estimate


def secondary_runs(rule: Rule, metric: str, data: Split, runs: Runs) -> tuple[Scored, ...]:
    return data.score(secondary_rule(rule, metric), [for_metric(metric, run) for run in runs])


def secondary(rule: Rule, metric: str, data: Split, runs: Runs) -> Figure:
    """It has no value where a class is absent, or no answer is of the kind that it reads."""
    scored, own = secondary_runs(rule, metric, data, runs), secondary_rule(rule, metric)
    found, missing = estimate(scored), max(run.missing for run in scored)
    figure = Figure(metric=metric, title=own_title(own), value=None, missing=missing)
    if missing == scored[0].n:
        return figure
    parts = per_label(own, data, [for_metric(metric, run) for run in runs])
    return figure.model_copy(
        update={"value": found.value, "interval": found.interval, "per_label": parts}
    )


def per_label(rule: Rule, data: Split, runs: Runs) -> tuple[LabelScore, ...]:
    given_scores = runs[0].item_scores is not None or METRICS[rule.metric].reads == "score"
    return () if given_scores else tuple(_each_label(rule, data, runs))


def _each_label(rule: Rule, data: Split, runs: Runs) -> Iterator[LabelScore]:
    for task in tasks_of(rule, data.labels):
        left_out = len(data) - len(task.rows)
        if not task.rows:
            yield LabelScore(name=task.name, n=0, left_out=left_out)
            continue
        answers = (answers_to(rule, task.name, run).take(task.rows) for run in runs)
        scored = [score(task.rule, task.labels, one, task.groups(data.groups)) for one in answers]
        found = estimate([replace(run, inflation=data.inflation) for run in scored])
        yield LabelScore(
            name=task.name,
            n=scored[0].n,
            left_out=left_out,
            groups=scored[0].n_groups if data.groups else None,
            value=found.value,
            interval=found.interval,
        )
