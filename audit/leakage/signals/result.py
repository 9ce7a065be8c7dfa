"""How the test windows were found to overlap the training windows."""

from typing import Annotated, Literal

from audit.values import ItemLevel, Value


class WindowPair(Value):
    test_id: str
    train_id: str
    found_by: Literal["time", "gap", "samples"]
    share: float
    """How much of the test window is in this training window."""


class WindowLeaks(Value):
    """Counts of test windows. A null one was not sought in that way."""

    by_time: int | None = None
    """Those whose times overlap a training window's."""
    within_gap: int | None = None
    """Others that lie within the gap of one."""
    gap: float = 0
    recording: tuple[str, ...] = ()
    """The columns that say which windows share a clock."""
    by_samples: int | None = None
    """Those that share a stretch of samples with a training window."""
    shortest_stretch: int | None = None
    """In samples. A shorter one may be missed."""
    unjudged: int = 0
    """Those not found that could not have been: with no time, or too flat, periodic or coarse."""
    pairs: Annotated[tuple[WindowPair, ...], ItemLevel] = ()
    """Up to twenty examples."""
