"""The keys for windows of signal, and for events in time."""

from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import Field, model_validator

from audit.metrics.catalogue import METRICS
from audit.metrics.timing import Timing
from harness.config.fields import Names, Number, Section

Positive = Annotated[Number, Field(gt=0)]
NotNegative = Annotated[Number, Field(ge=0)]


class Window(Section):
    """Where each row lies in its recording, or which columns hold its samples."""

    start: str | None = None
    """A column of numbers, timestamps or times such as 00:01:30."""
    end: str | None = None
    """The column of ends. A window stops just before its end."""
    length: Positive | None = None
    """In place of `end`: in seconds, or in the unit of a column of numbers."""
    gap: NotNegative = 0
    """A test window that is nearer than this to a training window counts as overlapping it."""
    recording: str | None = None
    """The column that names the recording, where times start anew in each."""
    samples: Names = ()
    """The columns that hold the samples, as patterns such as `acc_*`, or one column of lists."""

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.end is not None and self.length is not None:
            raise ValueError("give `end` or `length`, and not both.")
        if self.start is None and (self.end or self.length or self.gap or self.recording):
            raise ValueError("`start` is needed too: the column that says when a window starts.")
        if self.start is not None and self.end is None and self.length is None:
            raise ValueError("`start` needs `end`, or `length` if all windows are equally long.")
        return self


class Events(Section):
    """How alarms are matched to the events in a recording. All times are in seconds."""

    tolerance: NotNegative | tuple[NotNegative, NotNegative]
    """How far from an event an alarm may lie, or how far before it and how far after."""
    duration: Annotated[Positive | str, Field(union_mode="left_to_right")] | None = None
    """The column that says how long each recording lasts, or one length for all."""
    merge: NotNegative = 0
    """Events, or alarms, that are nearer to each other than this are one."""
    longest: Annotated[Number, Field(ge=1)] | None = None
    """Longer events and alarms are cut to this. Without it, only alarms are, at 300."""

    @property
    def timing(self) -> Timing:
        given = self.tolerance
        before, after = given if isinstance(given, tuple) else (given, given)
        return Timing(before, after, self.merge, self.longest)


def check_events(events: Events | None, metrics: Sequence[str], *, by_group: bool) -> None:
    timed = [METRICS[name].reads == "events" for name in metrics]
    if events is None and any(timed):
        raise ValueError("this metric needs `events`, such as {tolerance: 0.15, duration: 1800}.")
    if events and not all(timed):
        known = ", ".join(name for name, metric in METRICS.items() if metric.reads == "events")
        raise ValueError(f"`events` goes with these metrics only: {known}.")
    if events and by_group:
        raise ValueError("events are pooled over all recordings, so leave `score_by` out.")
