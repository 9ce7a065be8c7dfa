"""What got worse on further data, in words that a headline can carry."""

from collections.abc import Sequence

from audit.claims.result import Evidence, Fall
from audit.claims.wording import reason
from audit.values import Interval


def fall(gained: float, interval: Interval | None, margin: float | None) -> Fall | None:
    """Whether a change, signed so that positive is better, is a loss that a reader should see."""
    if interval and interval[1] < 0:
        return "clearly"
    return "possibly" if margin is not None and gained < -max(margin, 1e-12) else None


def moved(what: str, before: float, after: float) -> str:
    return reason("falls" if after < before else "rises", what=what, before=before, after=after)


def score_fall(row: Evidence) -> str:
    return moved("the score", row.test_score or 0.0, row.score or 0.0)


def within_margin(row: Evidence) -> bool:
    return any(test.question == "holds" and test.status == "supported" for test in row.tests)


def clearly_fell(row: Evidence) -> bool:
    measured = row.test_score is not None and row.score is not None
    return measured and row.fell == "clearly" and not within_margin(row)


def worst(rows: Sequence[Evidence]) -> Evidence | None:
    """Where the score clearly fell furthest, or else where most other metrics clearly did."""

    def gravity(row: Evidence) -> tuple[float, int]:
        return abs((row.score or 0) - (row.test_score or 0)) * clearly_fell(row), len(falls(row))

    return max((row for row in rows if any(gravity(row))), key=gravity, default=None)


def falls(row: Evidence) -> list[str]:
    """A clause for each secondary metric that clearly fell, in the benchmark's order."""
    return [
        moved(one.name, one.test_value, one.value)
        for one in row.also
        if one.fell and one.test_value is not None and one.value is not None
    ]


def miscalibration(row: Evidence) -> str | None:
    """A clause, where the one risk that is predicted is too high or too low on the whole."""
    for curve in row.calibration if len(row.calibration) == 1 else ():
        for fault in {"too_low", "too_high"}.intersection(curve.faults):
            return reason(fault, predicted=curve.predicted, observed=curve.observed)
    return None
