"""Does the same code, on the same data, give the claimed number?

Sampling intervals play no part: the test set is the same, so only the runs can vary.
"""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from scipy.special import stdtrit

from audit.claims.claimed import Claimed
from audit.claims.result import Evidence, Status, Verdict
from audit.claims.wording import evidence, figure, reason
from audit.rerun.result import LogRerun
from audit.values import Interval

_SEALED_ERRORS = 3


@dataclass(frozen=True)
class Attempt:
    """What an audit obtained for the test set."""

    claimed: Claimed | None
    rerun: tuple[float, ...] = ()
    """One score a seed. Empty if nothing was rerun."""
    rescored: float | None = None
    """The score of the authors' own predictions."""
    trains: bool = False
    failure: str | None = None
    changed_on_repeat: int | None = None
    changed_from_authors: int | None = None
    uses_labels: bool = False
    """Its answers follow the test labels, for which the rerun had only placeholders."""
    partial_log: bool = False
    """The claim is a log's headline, and covers items that the log does not hold."""
    aggregation: str | None = None
    """The claim is a log's headline, and this is the other statistic that it gives."""
    sealed_error: float = 0
    """The standard error of the gap to a claim that also covers a sealed reserve."""


@dataclass(frozen=True)
class Standard:
    """What the benchmark accepts as the same result."""

    margin: float | None = None
    tolerance: float = 0
    identical_predictions: bool = False


def judge_reproduction(attempt: Attempt, standard: Standard) -> Verdict:
    rows = [
        row
        for row in (_rerun(attempt, standard), _rescored(attempt, standard), _repeat(attempt))
        if row is not None
    ]
    return Verdict(status=rows[0].status, reason=rows[0].reason, evidence=tuple(rows))


def judge_log_rerun(rerun: LogRerun) -> Verdict:
    row = evidence("Rerun", "checkpoint", rerun.status, rerun.reason, score=rerun.obtained)
    row = row.model_copy(update={"leaves_open": rerun.leaves_open})
    return Verdict(status=row.status, reason=row.reason, evidence=(row,))


def prediction_interval(scores: Sequence[float]) -> Interval:
    """Where one more run's score would fall, 95% of the time, if scores are normal."""
    runs, mean = len(scores), statistics.fmean(scores)
    half = float(stdtrit(runs - 1, 0.975)) * statistics.stdev(scores) * math.sqrt(1 + 1 / runs)
    return mean - half, mean + half


def _rerun(attempt: Attempt, standard: Standard) -> Evidence | None:
    score = spread = None
    if attempt.failure:
        status: Status = "not_supported"
        why = reason("failed", failure=attempt.failure)
    elif attempt.rerun:
        score = statistics.fmean(attempt.rerun)
        spread = prediction_interval(attempt.rerun) if len(set(attempt.rerun)) > 1 else None
        status, why = _against_claim(attempt, standard, score, spread)
        if standard.identical_predictions and status != "not_supported":
            if attempt.changed_from_authors is None:
                status, why = "inconclusive", reason("no_predictions")
            elif changed := attempt.changed_from_authors:
                status, why = "not_supported", reason("other_predictions", changed=changed)
        if attempt.uses_labels and status == "not_supported":
            status, why = "inconclusive", f"{why} {reason('uses_labels')}"
    else:
        return None
    if attempt.trains:
        return evidence(
            "Rerun", "training", status, why, score=score, spread=spread, changed=("training",)
        )
    return evidence("Rerun", "checkpoint", status, why, score=score, spread=spread)


def _against_claim(
    attempt: Attempt, standard: Standard, score: float, spread: Interval | None
) -> tuple[Status, str]:
    claimed = attempt.claimed
    if claimed is None and attempt.rescored is not None:
        # Submitting predictions claims their score, to every digit.
        claimed = Claimed(figure(attempt.rescored), attempt.rescored, decimals=9)
    if claimed is None:
        return "not_assessed", reason("no_claim", score=score)

    facts = {**_both(claimed, score), "seeds": len(attempt.rerun)}
    if claimed.matches(score):
        return "supported", reason("match_mean" if spread else "match", **facts)
    if claimed.matches(score, standard.tolerance):
        return "supported", reason("match_tolerance", **facts)
    if spread:
        low, high = spread
        half = (high - low) / 2
        if not claimed.matches(score, standard.tolerance + half):
            if _reserve_explains(attempt, score, standard.tolerance + half):
                return "inconclusive", reason("sealed", **facts)
            return "not_supported", reason("outside_spread", low=low, high=high, **facts)
        if standard.margin is not None and half <= standard.margin:
            return "supported", reason("within_spread", low=low, high=high, **facts)
        return "inconclusive", reason("wide_spread", low=low, high=high, **facts)
    # A repeat is compared and not scored, so it shows that runs vary but not by how much.
    if attempt.changed_on_repeat and claimed.matches(score, standard.margin or 0):
        return "inconclusive", reason("unknown_spread", **facts)
    if _reserve_explains(attempt, score, standard.tolerance):
        return "inconclusive", reason("sealed", **facts)
    return "not_supported", reason("mismatch", **facts)


def _reserve_explains(attempt: Attempt, score: float, tolerance: float) -> bool:
    reach = tolerance + _SEALED_ERRORS * attempt.sealed_error
    return attempt.claimed is not None and attempt.claimed.matches(score, reach)


def _rescored(attempt: Attempt, standard: Standard) -> Evidence | None:
    score, claimed = attempt.rescored, attempt.claimed
    if score is None:
        return None
    status: Status = "inconclusive"
    if attempt.rerun or attempt.failure:
        why = reason("rescored_beside", score=score)
    elif claimed is None:
        status, why = "not_assessed", reason("rescored_no_claim", score=score)
    elif claimed.matches(score, standard.tolerance):
        why = reason("rescored_match", score=score)
    elif _reserve_explains(attempt, score, standard.tolerance):
        why = reason("sealed", **_both(claimed, score))
    elif attempt.partial_log:
        why = reason("rescored_part", **_both(claimed, score))
    elif attempt.aggregation:
        why = reason("rescored_otherwise", **_both(claimed, score), how=attempt.aggregation)
    else:
        status = "not_supported"
        why = reason("rescored_mismatch", **_both(claimed, score))
    return evidence("Submitted predictions", "predictions", status, why, score=score)


def _repeat(attempt: Attempt) -> Evidence | None:
    changed = attempt.changed_on_repeat
    if changed is None:
        return None
    why = reason("repeat_differs", changed=changed) if changed else reason("repeat_same")
    return evidence("Repeat run", "same_run", "not_supported" if changed else "supported", why)


def _both(claimed: Claimed, score: float) -> dict[str, str]:
    return {"score": figure(score, claimed.places(score)), "claim": claimed.beside(score)}
