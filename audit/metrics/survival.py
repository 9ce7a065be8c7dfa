"""Metrics of a risk, against the time until an event."""

from functools import lru_cache

import numpy as np

from audit.arrays import Floats
from audit.cells import Texts, numbers
from audit.metrics.definition import UNIT, Metric
from audit.metrics.grading import Graded
from audit.metrics.labels import Labels
from audit.metrics.parts import part, parted
from audit.metrics.rule import LabelError
from audit.statistics.concordance import Concordance, ends

_EVENTS = {"1": True, "yes": True, "0": False, "no": False}


def _grade(labels: Labels, answers: Texts, probabilities: Texts | None) -> Graded:
    risks = numbers(probabilities or answers)
    return Graded(_ends(labels), risks, np.isnan(risks))


@lru_cache(maxsize=16)
def _ends(labels: Labels) -> Floats:
    """Where the benchmark names no `event`, no case is censored."""
    if not parted(labels.texts[0]):
        return ends(labels.quantities, np.ones(len(labels.texts), dtype=bool))
    times, events = ([cell or "" for cell in part(labels.texts, key)] for key in ("time", "event"))
    for row, cell in enumerate(events):
        if cell.casefold() not in _EVENTS:
            raise LabelError(
                f"`event` should be 1 for an event and 0 for a censored case, and that of label "
                f"{row + 1} is {cell[:60]!r}. Recode the column."
            )
    happened = np.array([_EVENTS[cell.casefold()] for cell in events])
    return ends(Labels(labels.rule, tuple(times)).quantities, happened)


METRICS = (
    Metric(
        name="c_index",
        title="C-index",
        higher_is_better=True,
        range=UNIT,
        reads="risk",
        if_missing="loses every pair that it is in",
        grade=_grade,
        statistic=Concordance,
        constants=lambda *_: ["0"],
        known_chance=True,
        interval_scale="logit",
    ),
)
