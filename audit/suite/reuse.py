"""A suite's average, adjusted for the looks that it was chosen among."""

from collections.abc import Sequence

import numpy as np

from audit.report.model import Report
from audit.reuse.advice import advised
from audit.reuse.bounds import Measurement
from audit.reuse.result import Reuse
from audit.reuse.selection import Looks, adjust
from audit.score.result import Score
from audit.statistics.intervals import Z


def suite_reuse(score: Score | None, reports: Sequence[Report]) -> Reuse | None:
    """From the count on its most consulted task.

    The tasks' own adjusted scores would take off too much, as each is for a winner of that task.
    """
    if not (each := [report.reuse for report in reports if report.reuse]):
        return None
    most = max(each, key=lambda reuse: reuse.consultations)
    kept = {"consultations", "allowance", "allowed_for", "board_consultations", "recorded"}
    counts = Reuse(
        **most.model_dump(include={*kept, "declared", "teams"}),
        is_floor=any(reuse.is_floor for reuse in each),
        higher_is_better=score.higher_is_better if score else most.higher_is_better,
        n=sum(reuse.n for reuse in each),
    )
    if score is None or score.interval is None:
        return counts
    arm = abs(score.value - score.interval[0 if score.higher_is_better else 1])
    chosen = Measurement(score.value, arm / Z, higher_is_better=score.higher_is_better)
    looks = Looks(most.consultations, most.allowed_for, most.allowance)
    adjusted = dict(adjust(most.candidate, chosen, looks, np.random.default_rng(0)))
    steered = (one.adaptivity for one in each if one.adaptivity and one.adaptivity.pattern)
    changes = {"interval": score.interval, "adaptivity": next(steered, None)}
    return advised(counts.model_copy(update=adjusted | changes))
