"""Metrics of events in time, such as seizures or heartbeats. An item is a recording."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from audit.arrays import Codes, Floats
from audit.cells import Texts, number
from audit.metrics.definition import NOT_NEGATIVE, UNIT, Metric
from audit.metrics.grading import Graded
from audit.metrics.labels import Labels
from audit.metrics.rule import LabelError
from audit.metrics.timing import LASTING, Detections, Timing, counted, detect, read_events
from audit.statistics.ratios import Ratios, mean_of

_HOUR = 3600
_ALWAYS = "always"
"""The answer that raises an alarm at every moment, which no list could hold."""
# A recording with no event and no alarm still bears on F1's variance, as another model's may not.
_WEIGHTLESS = 1e-12


@dataclass(frozen=True, eq=False)
class _Recording:
    events: Floats
    seconds: float
    """NaN where it is not known."""

    @property
    def flooded(self) -> int:
        """The false alarms that it is charged when it has no usable answer: one a second."""
        return math.ceil(self.events.max(initial=1) if math.isnan(self.seconds) else self.seconds)


@lru_cache(maxsize=4)
def _recordings(texts: tuple[str, ...], timing: Timing) -> list[_Recording]:
    recordings = []
    for row, text in enumerate(texts, 1):
        written, _, lasting = text.partition(LASTING)
        if (events := read_events(written)) is None:
            raise LabelError(
                f"label {row}, {written[:60]!r}, is no list of events. Write times in seconds, as "
                "[12.5, 80], or spans, as [[30, 42]], or [] for none."
            )
        if events.max(initial=0) > (seconds := number(lasting)) + 1:
            raise LabelError(
                f"label {row} has an event at {events.max():g}, in a recording of {seconds:g} "
                "seconds. Give both in seconds, from the start of the recording."
            )
        recordings.append(_Recording(counted(events, timing), seconds))
    return recordings


def _detections(recording: _Recording, answer: str | None, timing: Timing) -> Detections | None:
    if answer == _ALWAYS:
        return Detections(len(recording.events), len(recording.events), recording.flooded)
    alarms = read_events(answer or "")
    # Sample numbers in place of seconds are a slip in the format, and no score of zero.
    if alarms is None or alarms.max(initial=0) > recording.seconds + timing.after + 1:
        return None
    return detect(recording.events, alarms, timing)


def _grade(
    terms: Callable[[Detections, float], tuple[float, float]],
    labels: Labels,
    answers: Texts,
    _: Texts | None,
) -> Graded:
    """`terms` gives what a recording adds to the denominator, and to the numerator."""
    timing, graded = labels.rule.timing or Timing(), []
    for recording, answer in zip(_recordings(labels.texts, timing), answers, strict=True):
        found = _detections(recording, answer, timing)
        charged = found or Detections(len(recording.events), 0, recording.flooded)
        graded.append((*terms(charged, recording.seconds), found is None))
    below, above, failed = np.array(graded, dtype=float).T
    return Graded(below, above, failed > 0)


def _false_alarms(found: Detections, seconds: float) -> tuple[float, float]:
    if math.isnan(seconds):
        raise LabelError("false alarms an hour need each recording's length: `events.duration`.")
    return seconds / _HOUR, found.false_alarms


def _f1(found: Detections, _: float) -> tuple[float, float]:
    return found.events + found.detected + found.false_alarms or _WEIGHTLESS, 2 * found.detected


def _pooled(below: Floats, above: Floats, groups: Codes) -> Ratios:
    return replace(mean_of(above, groups), below=below)


_metric = partial(
    Metric,
    higher_is_better=True,
    range=UNIT,
    reads="events",
    if_missing="detects no event, and is charged a false alarm every second",
    statistic=_pooled,
    constants=lambda labels, groups: ["[]", _ALWAYS],
)

METRICS = (
    _metric(
        name="event_sensitivity",
        title="sensitivity to events",
        grade=partial(_grade, lambda found, _: (found.events, found.detected)),
        one_sided=True,
    ),
    _metric(
        name="false_alarms_per_hour",
        title="false alarms an hour",
        grade=partial(_grade, _false_alarms),
        higher_is_better=False,
        range=NOT_NEGATIVE,
        interval_scale="log",
        heavy_tailed=True,
        one_sided=True,
    ),
    _metric(name="event_f1", title="F1 of events", grade=partial(_grade, _f1)),
)
