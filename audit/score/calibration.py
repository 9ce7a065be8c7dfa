"""Whether probabilities match the rates that were observed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from audit.arrays import Codes, Floats
from audit.cells import extract
from audit.data import Runs, Split
from audit.findings import Notes
from audit.metrics.catalogue import METRICS
from audit.metrics.grading import Graded, pooled
from audit.metrics.labels import read_labels
from audit.metrics.probabilities import grade_probabilities
from audit.metrics.rule import LabelError, Rule
from audit.metrics.tasks import answers_to, tasks_of
from audit.score.result import Calibration, RiskGroup
from audit.statistics.calibration import intercept, log_odds, over_seeds, slope
from audit.statistics.intervals import binomial_interval
from audit.values import Interval

MAX_CURVES = 30
MAX_BINS = 10
SMALLEST_BIN = 20
"""In independent groups, so that no point of the plot shows a handful of labels."""
# Smaller departures are not called miscalibration, however large the data set.
INTERCEPT_ALLOWED = 0.2
SLOPES_ALLOWED = (0.8, 1.25)
# A figure with all its digits could carry many labels to someone who crafted the probabilities.
_DIGITS = 3


def calibrations(rule: Rule, data: Split, runs: Runs, notes: Notes) -> tuple[Calibration, ...]:
    """One for the positive class, or for each label or class. None without probabilities."""
    if METRICS[rule.metric].reads not in ("class", "probability") or rule.samples or not runs:
        return ()
    found = []
    for name, graded, groups in _graded(replace(rule, metric="auroc"), data, runs):
        if max(len(np.unique(one.answer[~one.failed])) for one in graded) <= 2:
            continue
        if failed := max(int(one.failed.sum()) for one in graded):
            # Leaving them out would let a submission choose the items that it is judged on.
            reason = f"{failed:,} answers in {data.name} are not a probability from 0 to 1."
            notes.skip("score.calibration", reason, "Give a probability for every item.")
        elif groups.max() + 1 >= SMALLEST_BIN:
            found.append(_calibration(name, graded, groups))
    return tuple(found)


def _graded(
    rule: Rule, data: Split, runs: Runs
) -> Iterator[tuple[str | None, list[Graded], Codes]]:
    codes = np.unique(data.groups or np.arange(len(data)), return_inverse=True)[1]
    tasks = tasks_of(rule, data.labels)
    for task in tasks if len(tasks) <= MAX_CURVES else ():
        given = [answers_to(rule, task.name, run).take(task.rows) for run in runs]
        if task.rows and (found := _of(task.rule, task.labels, given, codes[list(task.rows)])):
            yield task.name, *found
    if not tasks and (found := _of(rule, data.labels, runs, codes)):
        yield None, *found


def _of(
    rule: Rule, labels: tuple[str, ...], runs: Runs, groups: Codes
) -> tuple[list[Graded], Codes] | None:
    groups, graded = np.unique(groups, return_inverse=True)[1], []
    try:
        for run in runs:
            answers = extract(rule.prediction_pattern, run.values)
            chances = run.probabilities if any(run.probabilities or ()) else None
            one = grade_probabilities(read_labels(rule, labels), answers, chances)
            graded.append(pooled(one, groups, one_label=True, vote=False) if rule.by_group else one)
    except LabelError:  # No class is the positive one.
        return None
    return graded, np.arange(groups.max() + 1) if rule.by_group else groups


def _calibration(name: str | None, runs: Sequence[Graded], groups: Codes) -> Calibration:
    truth, odds = runs[0].truth, [log_odds(run.answer) for run in runs]
    shift, shifts = _rounded(*over_seeds([intercept(truth, one) for one in odds], groups))
    steep, steeps = _rounded(*over_seeds([slope(truth, one) for one in odds], groups))
    risks = np.mean([run.answer for run in runs], axis=0)
    faults = {
        "too_low": _beyond(shift, shifts, 0, INTERCEPT_ALLOWED),
        "too_high": _beyond(shift, shifts, 0, -INTERCEPT_ALLOWED),
        "too_extreme": _beyond(steep, steeps, 1, SLOPES_ALLOWED[0]),
        "too_moderate": _beyond(steep, steeps, 1, SLOPES_ALLOWED[1]),
    }
    return Calibration(
        name=name,
        n=len(truth),
        predicted=round(float(risks.mean()), _DIGITS + 1),
        observed=round(float(truth.mean()), _DIGITS + 1),
        intercept=shift,
        intercept_interval=shifts,
        slope=steep,
        slope_interval=steeps,
        faults=tuple(fault for fault, seen in faults.items() if seen),
        bins=tuple(_bins(truth, risks, groups)),
    )


def _beyond(value: float | None, interval: Interval | None, ideal: float, limit: float) -> bool:
    """Past the limit, and clearly not ideal."""
    if value is None or interval is None or interval[0] <= ideal <= interval[1]:
        return False
    return value > limit if limit > ideal else value < limit


def _rounded(
    value: float | None, interval: Interval | None
) -> tuple[float | None, Interval | None]:
    ends = interval and (round(interval[0], _DIGITS), round(interval[1], _DIGITS))
    return None if value is None else round(value, _DIGITS), ends


def _bins(truth: Floats, risks: Floats, groups: Codes) -> Iterator[RiskGroup]:
    """By quantile of risk. Equal risks stay together, and a small bin joins its neighbour."""

    def subjects(rows: Codes) -> int:
        return len(np.unique(groups[rows]))

    count = min(MAX_BINS, (groups.max() + 1) // SMALLEST_BIN)
    places = np.searchsorted(np.quantile(risks, np.arange(1, count) / count), risks)
    bins: list[Codes] = []
    for rows in (np.flatnonzero(places == place) for place in np.unique(places)):
        if bins and min(subjects(bins[-1]), subjects(rows)) < SMALLEST_BIN / 2:
            rows = np.append(bins.pop(), rows)
        bins.append(rows)
    for rows in bins:
        rate = float(truth[rows].mean())
        yield RiskGroup(
            n=len(rows),
            predicted=round(float(risks[rows].mean()), _DIGITS + 1),
            observed=round(rate, _DIGITS + 1),
            interval=binomial_interval(rate, subjects(rows)),
        )
