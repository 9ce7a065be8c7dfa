"""A table of predictions and labels, scored by another metric than accuracy."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from audit.metrics.catalogue import METRICS
from audit.metrics.labels import known_classes
from audit.metrics.predictions import Predictions
from audit.metrics.rule import LabelError, Rule
from audit.metrics.scored import constant_score, score
from audit.saturation.results import Results
from harness.errors import InputError
from harness.formats.results.columns import Columns, Roles, find_roles
from harness.formats.results.fields import read_keys, read_submissions
from harness.formats.table import Table

_READABLE = ("class", "probability", "quantity", "risk")
_ELSEWHERE = "For `positive` and other keys, audit the predictions, and name the benchmark instead."


def names_a_metric(table: Table, columns: Columns, name: str) -> bool:
    """A column of that name holds scores, and wins."""
    roles = find_roles(table, columns)
    known = METRICS[name].reads in _READABLE and not table.find(name)
    return known and bool(roles["item"] and roles["label"]) and not roles["score"]


def rescored(results: Results, table: Table, columns: Columns, name: str) -> Results:
    """The same entries and items."""
    roles = find_roles(table, columns)
    if METRICS[name].reads == "risk" and table.find("event"):
        raise InputError(table.path, f"`event` is read only for a benchmark. {_ELSEWHERE}")
    what, items = read_keys(table, roles.headers["item"])
    keys = [items[at] for at in what]
    known = dict(zip(keys, table.text(roles.headers["label"]), strict=True))
    labels = tuple(known[item] for item in results.items)
    rule = Rule(name, classes=known_classes(None, labels))
    try:
        runs = tuple(
            tuple(score(rule, labels, given, results.groups) for given in seeds)
            for seeds in _answers(table, roles, keys, results)
        )
        constant = constant_score(rule, labels, results.groups)
    except LabelError as error:
        raise InputError(table.path, f"{error} {_ELSEWHERE}") from None
    for entry, (first, *_) in zip(results.entries, runs, strict=True):
        if not first.defined:
            raise InputError(table.path, f"{name} has no value, since the labels lack a class.")
        if first.missing == first.n:
            raise InputError(table.path, f"{name} can read no prediction of {entry.name!r}.")
    return replace(
        results,
        scores=np.array([np.mean([run.value for run in seeds]) for seeds in runs]),
        item_scores=None,
        runs=runs,
        wrong_answers=None,
        metric=name,
        higher_is_better=METRICS[name].higher_is_better,
        unit_range=METRICS[name].unit_range,
        chance=constant.value if constant and not METRICS[name].one_sided else None,
    )


def _answers(
    table: Table, roles: Roles, keys: list[str], results: Results
) -> Iterator[list[Predictions]]:
    """For each entry, one run for each time that it answered an item."""
    if not roles["submission"]:
        for name in results.names:
            cells = dict(zip(keys, table.text(roles["prediction"] or name), strict=True))
            yield [Predictions(tuple(cells[item] or None for item in results.items))]
        return
    who = read_submissions(table, roles, read_keys(table, roles.headers["item"])[0])[0].tolist()
    order = np.argsort(table.text(roles["repeat"] or roles.headers["item"]), kind="stable")
    rows = defaultdict(list)
    for row in order.tolist():
        rows[who[row], keys[row]].append(row)
    chances = tuple(table.text("probability")) if table.find("probability") else None
    every = Predictions(tuple(table.text(roles["prediction"] or "probability")), chances)
    for entry in range(len(results.entries)):
        runs = zip_longest(*(rows[entry, item] for item in results.items), fillvalue=-1)
        yield [every.take(run) for run in runs]
