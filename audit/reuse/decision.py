"""Applies the rule that a plan registered."""

from collections.abc import Sequence
from typing import Literal

from scipy import special

from audit.reuse.result import Clause, Condition
from audit.values import Interval


def judge(
    clause: Clause,
    subject: str,
    line: float,
    value: float | None,
    interval: Interval | None,
    *,
    higher_is_better: bool,
    candidates: int,
) -> Condition:
    """A clause holds if the worse end of the interval clears the line.

    Any of several candidates may ship, so the interval is widened for their number. Every clause
    must hold, so the number of clauses needs no allowance.
    """
    if value is None or interval is None:
        return Condition(clause=clause, subject=subject, line=line, estimate=value)
    widening = float(special.ndtri(0.025 / candidates) / special.ndtri(0.025))
    bound = value + (interval[0 if higher_is_better else 1] - value) * widening
    margin = bound - line if higher_is_better else line - bound
    met = margin > 0 if clause == "beats_by" else margin >= 0
    return Condition(
        clause=clause, subject=subject, line=line, estimate=value, bound=bound, met=met
    )


def decide(conditions: Sequence[Condition]) -> Literal["ship", "do_not_ship", "undecided"]:
    outcomes = {condition.met for condition in conditions}
    return "do_not_ship" if False in outcomes else "ship" if outcomes == {True} else "undecided"
