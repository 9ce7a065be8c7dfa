"""Evidence that other people produced: independent code, and studies done elsewhere."""

from collections.abc import Sequence

from audit.claims.further import REPEATS, against_line, gain
from audit.claims.result import Evidence, Kind, Status
from audit.claims.wording import evidence, reason
from audit.metrics.scored import Scored
from audit.statistics.intervals import difference, estimate
from audit.values import Interval


def judge_reimplementation(
    name: str, runs: Sequence[Scored], original: Sequence[Scored], margin: float | None
) -> Evidence:
    """Independent code on the same test set can contradict a result, but not replicate it."""
    scored = estimate(runs)
    if scored.value is None:
        return evidence(name, "implementation", "not_assessed", reason("undefined"))
    change, interval = gain(difference(runs, original), higher_is_better=runs[0].higher_is_better)
    status: Status = "inconclusive"
    outcome = "agrees" if abs(change) <= (margin or 0) else "unclear"
    if against_line(interval, -(margin or 0), higher_is_better=True) == "not_supported":
        status, outcome = "not_supported", "differs"
    why = reason(f"reimplementation_{outcome}", score=scored.value)
    return evidence(
        name,
        "implementation",
        status,
        why,
        n=runs[0].n,
        score=scored.value,
        interval=scored.interval,
    )


def judge_declared(
    name: str, kind: Kind, interval: Interval | None, line: float | None, *, higher_is_better: bool
) -> Evidence:
    """A study that benchvet did not measure. Its own figures can count against the finding only."""
    status: Status = "inconclusive"
    if line is not None:
        status = against_line(interval, line, higher_is_better=higher_is_better)
    why = reason(f"declared_{status}")
    status = "inconclusive" if status == "supported" else status
    return evidence(name, REPEATS[kind], status, why, origin="declared", interval=interval)
