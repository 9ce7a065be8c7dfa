"""Events in time: how they are written, and which alarms detect them."""

import json
import math
import re
from dataclasses import dataclass

import numpy as np

from audit.arrays import Floats
from audit.cells import number

LASTING = " in "
"""Between a label's events and the seconds that its recording lasts."""
# Or one alarm that never stops would detect every event, and never be false.
_LONGEST_ALARM = 300.0
_MOST_PIECES = 1e6
_SLACK = 1e-9
_NUMPY_NUMBER = re.compile(r"np\.(?:float|u?int)\d+\(([^()]*)\)")
_NUMPY_ROW = re.compile(r"\[([^\[\],]*)\]")


@dataclass(frozen=True)
class Timing:
    """In seconds."""

    before: float = 0
    after: float = 0
    """How far an alarm may lie before an event's start, and after its end."""
    merge: float = 0
    """Events, or alarms, that are nearer to each other than this are one."""
    longest: float | None = None
    """Longer events and alarms are cut into pieces of this length."""


@dataclass(frozen=True)
class Detections:
    events: int
    detected: int
    false_alarms: int


def read_events(text: str) -> Floats | None:
    """Starts and ends, from `[12.5, [30, 42]]`, `12.5 80` or `none`. None if it is no such list.

    >>> read_events("[[30, 42], 12.5]").tolist()
    [[12.5, 12.5], [30.0, 42.0]]
    """
    text = _NUMPY_NUMBER.sub(r"\1", text).strip().replace("(", "[").replace(")", "]")
    if text.casefold() == "none":
        return np.empty((0, 2))
    try:
        given = json.loads(text) if text.startswith("[") else None
    except (ValueError, RecursionError):
        given = None
    if given is None and _NUMPY_ROW.sub("", text[1:]).strip() == "]" and text.startswith("[["):
        given = [list(map(number, row.split())) for row in _NUMPY_ROW.findall(text)]
    if given is None:
        # As NumPy prints an array, or as people type one. A bare 1,5 could be one time or two.
        words = (
            text.removeprefix("[").removesuffix("]").replace(";", " ").replace(", ", " ").split()
        )
        given = [math.nan if "," in word else number(word) for word in words] or [math.nan]
    try:
        spans = np.array([one if isinstance(one, list) else [one, one] for one in given], float)
        spans = spans.reshape(len(given), 2)
    except (ValueError, TypeError, OverflowError):
        return None
    if not (np.isfinite(spans).all() and (spans[:, 0] <= spans[:, 1]).all()):
        return None
    return spans[np.lexsort(spans.T[::-1])]


def counted(events: Floats, timing: Timing) -> Floats:
    return _cut(_merged(events, timing.merge), timing.longest or math.inf)


def detect(events: Floats, alarms: Floats, timing: Timing) -> Detections | None:
    """An event that lasts is detected by any alarms that reach it, and none of them is false.

    A moment, such as a heartbeat, takes one alarm for itself, and a second one is false.
    None if the alarms are too long to be cut into pieces.
    """
    longest, alarms = timing.longest or _LONGEST_ALARM, _merged(alarms, timing.merge)
    if np.diff(alarms).sum() > _MOST_PIECES * longest:
        return None
    alarms = _cut(alarms, longest)
    # A moment at the very limit of the tolerance is within it. Spans that only touch do not meet.
    inward = np.where(alarms[:, 1] > alarms[:, 0], _SLACK, -_SLACK)
    starts, ends = alarms[:, 0] + inward, alarms[:, 1] - inward
    firsts = np.searchsorted(np.maximum.accumulate(ends), events[:, 0] - timing.before)
    lasts = np.searchsorted(np.maximum.accumulate(starts), events[:, 1] + timing.after, "right")
    lasting = events[:, 1] > events[:, 0]
    true, detected, free = np.zeros(len(alarms), dtype=bool), 0, 0
    for first, last, lasts_long in zip(
        firsts.tolist(), lasts.tolist(), lasting.tolist(), strict=True
    ):
        if lasts_long:
            true[first:last], detected = True, detected + (first < last)
        elif (taken := max(first, free)) < last:
            true[taken], detected, free = True, detected + 1, taken + 1
    return Detections(len(events), detected, int((~true).sum()))


def _merged(spans: Floats, within: float) -> Floats:
    if not len(spans):
        return spans
    reached = np.maximum.accumulate(spans[:, 1])
    apart = spans[1:, 0] - reached[:-1] >= within - _SLACK
    return np.column_stack([spans[np.append(True, apart), 0], reached[np.append(apart, True)]])


def _cut(spans: Floats, longest: float) -> Floats:
    lengths = spans[:, 1] - spans[:, 0]
    if not (lengths > longest).any():
        return spans
    pieces = np.maximum(np.ceil(lengths / longest - _SLACK), 1).astype(int)
    place = np.arange(pieces.sum()) - np.repeat(np.cumsum(pieces) - pieces, pieces)
    starts = np.repeat(spans[:, 0], pieces) + place * longest
    return np.column_stack([starts, np.minimum(starts + longest, np.repeat(spans[:, 1], pieces))])
