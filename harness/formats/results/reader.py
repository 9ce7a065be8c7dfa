"""Chooses between a table and logs, and turns logs into results."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from audit.findings import Notes
from audit.metrics.catalogue import METRICS
from audit.metrics.scored import constant_score, score
from audit.saturation.items import code_wrong_answers
from audit.saturation.results import Entry, Results
from harness.errors import InputError
from harness.formats.logs import EvalLog, LogChoice, is_log, read_logs
from harness.formats.logs.runs import run_names
from harness.formats.results.columns import Columns
from harness.formats.results.matrix import empty_matrix, per_item
from harness.formats.results.rescored import names_a_metric, rescored
from harness.formats.results.tables import read_results_table
from harness.formats.table import read_table


def read_results(path: Path, columns: Columns, choice: LogChoice, notes: Notes) -> Results:
    """Submissions by items, or their scores alone where the table holds no more."""
    if path.is_dir() or is_log(path):
        choice = replace(choice, lower_is_better=columns.lower_is_better)
        return _log_results(read_logs(path, choice, notes), columns, notes)
    if choice.task or choice.filter:
        raise InputError(path, "is a table, and --task and --filter choose only within logs.")
    name = None if columns.score else choice.metric
    if name and name in METRICS and names_a_metric(table := read_table(path), columns, name):
        marked = read_results_table(path, columns, notes)
        return rescored(_within(marked, columns, notes), table, columns, name)
    results = read_results_table(
        path, replace(columns, score=columns.score or choice.metric), notes
    )
    return _within(results, columns, notes)


def _log_results(logs: list[EvalLog], columns: Columns, notes: Notes) -> Results:
    """One submission a log, on every item that any of them holds."""
    first = logs[0]
    place = {key: at for at, key in enumerate(dict.fromkeys(k for log in logs for k in log.ids))}
    cells = empty_matrix(first.path, len(logs), len(place))
    answers: list[list[str | None]] = [[None] * len(place) for _ in logs]
    for row, log in enumerate(logs):
        if set(log.ids).isdisjoint(first.ids):
            raise InputError(log.path, f"shares no item with {first.path}, so they do not compare.")
        cells[row, [place[key] for key in log.ids]] = log.scores
        for item in log.items:
            answers[row][place[item.id]] = item.answer
    entries = [
        Entry(name, date=log.date, terms=log.terms, coverage=log.coverage)
        for name, log in zip(run_names(logs), logs, strict=True)
    ]
    columns = replace(columns, lower_is_better=not first.higher_is_better)
    # Each log has already told of its own items that lack a result.
    uneven = any(len(log.items) < len(place) for log in logs)
    told = notes if uneven else Notes()
    results = per_item(first.path, entries, list(place), cells, first.metric, columns, told)
    if graded := results.unit_range and results.higher_is_better:
        wrong = code_wrong_answers(answers, cells) if any(map(any, answers)) else None
        results = replace(results, wrong_answers=wrong, chance=first.chance)
    results = _within(results, columns, notes)
    return _by_class(results, logs) if graded and first.class_metric else results


def _within(results: Results, columns: Columns, notes: Notes) -> Results:
    if columns.subset is None:
        return results
    columns.subset.note(len(results.items), notes)
    return columns.subset.of(results)


def _by_class(results: Results, logs: list[EvalLog]) -> Results:
    """The same entries under a metric, such as F1, that is no mean of their item scores."""
    rule = logs[0].rule
    known = {key: label for log in logs for key, label in zip(log.ids, log.labels, strict=True)}
    labels = [known[key] for key in results.items]
    runs = tuple((score(rule, labels, log.predictions(results.items)),) for log in logs)
    constant = constant_score(rule, labels)
    return replace(
        results,
        scores=np.array([run.value for (run,) in runs]),
        item_scores=None,
        runs=runs,
        wrong_answers=None,
        unit_range=runs[0][0].unit_range,
        chance=constant.value if constant else None,
    )
