"""The ceiling that further raters give: their own score against the labels.

It is the level of people, and no bound. A model that errs less than a rater does can pass it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from audit.cells import Texts, extract
from audit.data import Split
from audit.findings import Notes
from audit.metrics.catalogue import METRICS
from audit.metrics.labels import read_labels
from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from audit.metrics.scored import unusable
from audit.saturation.result import Rater, Raters
from audit.score.subgroups import score_rows
from audit.statistics.intervals import estimate

FEWEST_ITEMS = 10
"""Of one rater."""
ENOUGH_ITEMS = 100
"""Of all together, or else half of the test set."""
_CHECK = "saturation.raters"


def unreadable(rule: Rule, test: Split, cells: Texts) -> list[int]:
    """The rows in which a rater wrote something that is no label."""
    rule = _for_raters(rule)
    if METRICS[rule.metric].reads == "probability":
        rule = replace(rule, metric="accuracy", per_class=())
    failed = unusable(rule, test.labels, Predictions(tuple(cells)))
    return [row for row in np.flatnonzero(failed).tolist() if cells[row] is not None]


def rate(rule: Rule, test: Split, given: Mapping[str, Texts], notes: Notes) -> Raters | None:
    """`given` holds each rater's labels, with None where they gave none."""
    rule, kept = _for_raters(rule), {}
    for name, cells in given.items():
        rows = _labelled(cells)
        if len(rows) < FEWEST_ITEMS:
            reason = f"{name} labelled fewer than {FEWEST_ITEMS} test items, and is left out."
            notes.skip(_CHECK, reason, "Have them label more.")
        elif all(cells[row] == test.labels[row] for row in rows):
            reason = f"{name} never differs from the label, which may be theirs, and is left out."
            notes.skip(_CHECK, reason, "List only raters who worked apart from the label.")
        else:
            kept[name] = cells
    if not kept:
        return None
    covered = len({row for cells in kept.values() for row in _labelled(cells)})
    if covered < min(ENOUGH_ITEMS, len(test) / 2):
        reason = f"The raters labelled {covered:,} of {len(test):,} items, too few for a ceiling."
        notes.skip(_CHECK, reason, f"Have them label half, or {ENOUGH_ITEMS} chosen at random.")
        return None
    if METRICS[rule.metric].reads == "probability":
        if len(kept) < 2 or rule.per_class:
            reason = "A metric of probabilities needs the votes of several raters on two classes."
            notes.skip(_CHECK, reason, "List two or more `raters`, or give `ceiling`.")
            return None
        kept = {f"the votes of {', '.join(kept)}": _votes(rule, test, list(kept.values()))}
        rule = replace(rule, prediction_pattern=None)
    scores = [
        one for name, cells in kept.items() if (one := _score(rule, test, name, cells, notes))
    ]
    if not scores:
        return None
    mean = np.average([one.score for one in scores], weights=[one.n for one in scores])
    return Raters(score=float(mean), each=tuple(scores))


def _for_raters(rule: Rule) -> Rule:
    """They write labels, and not predictions."""
    return replace(rule.one_answer, prediction_pattern=rule.label_pattern, threshold=None)


def _labelled(cells: Texts) -> list[int]:
    return [row for row, cell in enumerate(cells) if cell is not None]


def _votes(rule: Rule, test: Split, raters: Sequence[Texts]) -> Texts:
    """The share of an item's raters who call it positive. One rater alone would rank nothing."""
    labels = read_labels(rule, test.labels)
    codes = (labels.encode(extract(rule.label_pattern, cells)) for cells in raters)
    positive = np.sum([labels.are_positive(one) for one in codes], axis=0)
    voters = np.sum([[cell is not None for cell in cells] for cells in raters], axis=0)
    return [str(yes / n) if n else None for yes, n in zip(positive, voters, strict=True)]


def _score(rule: Rule, test: Split, name: str, cells: Texts, notes: Notes) -> Rater | None:
    rows, voted = _labelled(cells), METRICS[rule.metric].reads == "probability"
    given = Predictions(tuple(cells), tuple(cells) if voted else None)
    found = estimate(score_rows(rule, test.labels, [given], test.groups, rows))
    if found.value is None:
        reason = f"The metric has no value on the items that {name} labelled."
        notes.skip(_CHECK, reason, "Have them label items of each class.")
        return None
    return Rater(name=name, n=len(rows), score=found.value, interval=found.interval)
