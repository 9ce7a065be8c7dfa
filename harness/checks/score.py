"""Scores a submission's answers, with their uncertainty."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from audit.cells import extract
from audit.metrics.catalogue import METRICS
from audit.metrics.labels import known_classes, read_labels
from audit.metrics.predictions import Predictions
from audit.metrics.rule import LabelError, Rule
from audit.metrics.scored import Scored, constant_score, score
from audit.score.result import Comparison, Figure, Score, Subgroup
from audit.score.subgroups import MAX_SUBGROUPS, subgroups
from audit.statistics.bootstrap import bootstrap_interval
from audit.statistics.intervals import difference, estimate
from audit.statistics.variance import readers
from harness.case import Answers, Case, Entrant
from harness.checks.seeds import split_variance
from harness.config.benchmark import Benchmark
from harness.errors import InputError
from harness.items.datasets import Dataset, Splits

ENOUGH_GROUPS = 30

_EXPECTED = {
    "class": "one of the benchmark's classes",
    "probability": "a probability",
    "quantity": "a finite number",
    "text": "an answer of the kind that the metric compares",
    "score": "a finite score",
}


def scoring_rule(case: Case) -> Rule:
    return benchmark_rule(case.benchmark, case.data)


def benchmark_rule(benchmark: Benchmark, data: Splits) -> Rule:
    """The benchmark's rule, with the classes that any of its data sets hold."""
    rule, kinds = benchmark.rule(), {METRICS[m].reads for m in (benchmark.metric, *benchmark.also)}
    if kinds.isdisjoint({"class", "probability"}):
        return rule
    labels = (dataset.labels for dataset in (*data.held_out.values(), data.train) if dataset)
    return replace(rule, classes=known_classes(rule.label_pattern, *labels))


def check_labels(case: Case) -> None:
    """Refuse labels that the metrics cannot score, before any look is spent."""
    if case.benchmark.scorer:
        return
    rule = scoring_rule(case)
    for dataset in case.data.held_out.values():
        for metric in (rule.metric, *case.benchmark.also):
            unanswered = Predictions((None,) * len(dataset))
            scored = _score(replace(rule, metric=metric), dataset, unanswered)
            if dataset is case.data.test and metric == rule.metric and not scored.defined:
                raise InputError(
                    dataset.table.path,
                    f"label: {metric} has no value, because the test set lacks positive or "
                    "negative cases. Check `label`, `positive` and `where`.",
                )
    if rule.positive is not None and METRICS[rule.metric].reads in ("class", "probability"):
        known = read_labels(rule, case.data.test.labels)
        if not known.is_positive.any() and known.classes[known.positive] not in rule.classes:
            raise InputError(
                case.data.test.table.path,
                f"positive: no label is {rule.positive!r}. Name one of the labels.",
            )


def score_runs(case: Case, dataset: Dataset, runs: Sequence[Predictions]) -> tuple[Scored, ...]:
    rule = scoring_rule(case)
    return tuple(_score(rule, dataset, run) for run in runs)


def measure_score(case: Case, answers: Answers, baselines: Mapping[str, Entrant]) -> Score | None:
    test, given = case.data.test, answers.get("test")
    if not given:
        case.notes.skip("score", "There are no predictions for the test set.", "Mend the run.")
        return None
    runs = score_runs(case, test, given)
    first, overall = runs[0], estimate(runs)
    if overall.value is None:
        reason = f"{first.metric} has no value on a test set that lacks one of the classes."
        case.notes.skip("score", reason, "Add positive and negative cases.")
        return None
    _note_missing(case, answers)
    note_unextracted(case, given[0])
    _note_basis(case, first, given[0])
    if overall.interval is None:
        reason = "There are too few independent items, or their scores do not vary."
        case.notes.skip("score.interval", reason, "Add items from more subjects.")
    bootstrap = bootstrap_interval(readers(runs), np.random.default_rng(0))
    if bootstrap is None:
        reason = "The resampled scores do not vary, or too many resamples lack a class."
        case.notes.skip("score.bootstrap_interval", reason, "Add items from more subjects.")
    rule = replace(scoring_rule(case), metric=first.metric)
    constant = constant_score(rule, test.labels, test.groups)
    if constant is None:
        reason = "Item scores were given, so other answers cannot be scored."
        case.notes.skip("score.constant_score", reason, "Add a constant answer as a baseline.")
    return Score(
        metric=first.metric,
        higher_is_better=first.higher_is_better,
        value=overall.value,
        n=first.n,
        missing=max(run.missing for run in runs),
        missing_rule=f"An item with no usable answer {METRICS[first.metric].if_missing}.",
        scored_by=case.benchmark.score_by,
        groups=first.n_groups if test.groups else None,
        interval=overall.interval,
        standard_error=overall.standard_error,
        bootstrap_interval=bootstrap,
        per_seed=tuple(run.value for run in runs) if len(runs) > 1 else (),
        variance=split_variance(case, runs),
        constant_score=constant.value if constant else None,
        also=_secondary(case, given),
        subgroups=_subgroups(case, rule, given),
        comparisons=tuple(
            filter(None, (_compare(case, runs, *baseline) for baseline in baselines.items()))
        ),
    )


def _score(rule: Rule, dataset: Dataset, run: Predictions) -> Scored:
    try:
        return score(rule, dataset.labels, run, dataset.groups)
    except LabelError as error:
        raise InputError(dataset.table.path, f"label: {error}") from None


def _note_missing(case: Case, answers: Answers) -> None:
    for name, dataset in {"test": case.data.test, **case.data.further}.items():
        runs = score_runs(case, dataset, answers.get(name, ()))
        worst = max(runs, key=lambda run: run.missing, default=None)
        if worst and worst.missing:
            metric = METRICS[worst.metric]
            hint = ""
            if metric.reads == "class" and case.benchmark.threshold is None:
                hint = " A probability becomes a class only if the benchmark sets `threshold`."
            case.notes.flag(
                "missing-predictions",
                f"{worst.missing:,} of {worst.n:,} items in {name} have no answer, NaN, or "
                f"something other than {_EXPECTED[metric.reads]}. "
                f"Each {metric.if_missing}.{hint}",
            )


def note_unextracted(case: Case, given: Predictions) -> None:
    """A few such answers are the model's failures. Most of them are a slip in the format."""
    pattern = case.benchmark.rule().prediction_pattern
    unmatched = extract(pattern, given.values).count(None) - given.values.count(None)
    if given.item_scores is None and 2 * unmatched > len(given.values):
        case.notes.flag(
            "missing-predictions",
            f"{unmatched:,} of {len(given.values):,} answers do not match the benchmark's pattern, "
            f"{pattern!r}, and count as wrong.",
        )


def _note_basis(case: Case, run: Scored, given: Predictions) -> None:
    if case.data.test.groups and run.n_groups < ENOUGH_GROUPS:
        seen = f"The test set's {len(case.data.test):,} rows come from {run.n_groups} groups."
        case.notes.flag("few-groups", seen)
    if run.metric == "mean_score" and given.item_scores is None:
        case.notes.skip(
            "score.item_scores",
            "The predictions are the submission's own item scores, which nothing checked.",
            "Give the benchmark a `scorer`, or a metric that compares answers with labels.",
        )


def _secondary(case: Case, given: Sequence[Predictions]) -> tuple[Figure, ...]:
    figures = []
    for metric in case.benchmark.also:
        rule = replace(scoring_rule(case), metric=metric)
        answers = given if metric == "mean_score" else [replace(g, item_scores=None) for g in given]
        runs = [_score(rule, case.data.test, run) for run in answers]
        found, missing = estimate(runs), max(run.missing for run in runs)
        if found.value is None:
            reason, supply = "The test set lacks one of the classes.", "Add cases of each."
        elif missing == runs[0].n:
            reason = f"No prediction is {_EXPECTED[METRICS[metric].reads]}."
            supply = "Give both `prediction` and `probability`, or set the benchmark's `threshold`."
        else:
            figures.append(
                Figure(metric=metric, value=found.value, interval=found.interval, missing=missing)
            )
            continue
        case.notes.skip(f"score.also.{metric}", reason, supply)
        figures.append(Figure(metric=metric, value=None, missing=missing))
    return tuple(figures)


def _subgroups(case: Case, rule: Rule, given: Sequence[Predictions]) -> tuple[Subgroup, ...]:
    test = case.data.test
    parts: list[Subgroup] = []
    for column in case.benchmark.subgroups:
        if len(set(cells := test.table.text(column))) <= MAX_SUBGROUPS:
            parts += subgroups(rule, test.labels, given, test.groups, column, cells)
        else:
            reason = f"The column has more than {MAX_SUBGROUPS} different values."
            case.notes.skip(f"score.subgroups.{column}", reason, "Declare a column of bands.")
    if any(part.interval is None for part in parts):
        reason = "A subgroup lacks one of the classes, or has too few subjects for an interval."
        case.notes.skip("score.subgroups", reason, "Add cases to the smallest subgroups.")
    return tuple(parts)


def _compare(case: Case, runs: Sequence[Scored], name: str, rival: Entrant) -> Comparison | None:
    theirs = score_runs(case, case.data.test, rival.answers.get("test", ()))
    value = estimate(theirs).value if theirs else None
    found = difference(runs, theirs) if theirs else None
    if found is None or found.difference is None or value is None:
        reason = "The baseline has no predictions for the test set."
        case.notes.skip(f"score.comparisons.{name}", reason, "Mend the baseline.")
        return None
    sides = (("the submission", case.submission, runs), (name, rival.submission, theirs))
    if once := [who for who, declared, s in sides if declared and declared.trains and len(s) == 1]:
        seen = f"The comparison with {name} rests on one training run of {' and of '.join(once)}."
        case.notes.flag("single-seed", seen)
    low, high = found.interval or (0, 0)
    better = (low > 0) == runs[0].higher_is_better
    return Comparison(
        baseline=name,
        baseline_value=value,
        difference=found.difference,
        interval=found.interval,
        p_value=found.p_value,
        outcome="unclear" if low <= 0 <= high else "better" if better else "worse",
        baseline_seeds=len(theirs),
    )
