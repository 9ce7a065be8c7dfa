"""What a reader is told about reuse: whether the history was adaptive, and what to quote."""

from audit.findings import Notes
from audit.reuse.adaptivity import MIN_LOOKS
from audit.reuse.result import Adaptivity, Reuse
from audit.values import NotChecked

_PATTERNS = {
    "boosting": "is a blend of {looks} earlier ones, weighted by differences in their scores "
    "that are no more than chance",
    "hill_climbing": "was reached by keeping whichever of {looks} small changes raised the score, "
    "though the gains were no more than chance",
}
_NO_BOUND = {
    "labels": (
        "The labels or per-item errors have been seen, and nothing limits what can be learned "
        "from those.",
        "Score the submission once on a sealed reserve or on new private data.",
    ),
    "grouped": (
        "The bound assumes independent items, and these are grouped.",
        "Seal a `reserve`, which is split by group.",
    ),
    "metric": (
        "The bound holds only for a mean of item scores from 0 to 1.",
        "Seal a `reserve`, which serves any metric.",
    ),
}


def no_worst_case(cause: str) -> NotChecked:
    reason, supply = _NO_BOUND[cause]
    return NotChecked(check="reuse.worst_case_bound", reason=reason, supply=supply)


def note_adaptivity(notes: Notes, found: Adaptivity, looks: int) -> None:
    if found.pattern:
        how = _PATTERNS[found.pattern].format(looks=found.looks_tested)
        seen = f"A candidate {how} (p = {found.p_value:.1g}). It climbed by {found.climb:.3g}."
        notes.flag("adaptive-reuse", seen)
    elif found.status == "not_tested" and looks > 1:
        notes.skip(
            "reuse.adaptivity",
            f"Tracing adaptation needs the per-item results of {MIN_LOOKS} or more earlier "
            "evaluations.",
            "Audit each candidate, or give each one's per-item results.",
        )


def note_selection(notes: Notes, reuse: Reuse) -> None:
    """Only a note, or declaring looks would leave an author worse off than silence."""
    chosen = reuse.applicable
    steered = reuse.adaptivity and reuse.adaptivity.status == "adaptive"
    if chosen.is_adjusted and not steered:
        whose = "the team's" if chosen is reuse else "this leaderboard's"
        notes.flag(
            "best-of-many",
            f"It scored {chosen.reported:.3f} as one of {whose} {chosen.consultations:,} "
            f"evaluations on the test set. On new items, expect {chosen.estimate:.3f}.",
        )


def history(reuse: Reuse) -> str:
    """Whether the candidates learned from one another's scores."""
    status = reuse.adaptivity.status if reuse.adaptivity else "not_tested"
    looks = f"{reuse.consultations:,}{' or more' * reuse.is_floor} evaluations"
    if status == "adaptive":
        return "The history was adaptive: later candidates were steered by earlier scores."
    if reuse.consultations == 1:
        return "No other evaluation by this team is known."
    if status == "no_evidence":
        return (
            f"Across {looks}, no candidate was seen to follow earlier scores, though mild "
            "adaptation leaves no trace."
        )
    return f"Whether any of the {looks} learned from earlier scores could not be tested."


def advised(reuse: Reuse) -> Reuse:
    """Fill in `quote` and `advice`."""
    side = "at least" if reuse.higher_is_better else "at most"
    if reuse.adaptivity and reuse.adaptivity.status == "adaptive":
        quote, advice = "none", "No figure here is safe to quote. Score it once on unseen data."
        if reuse.worst_case_bound is not None:
            quote = "worst_case_bound"
            advice = f"Quote only the worst case: {side} {reuse.worst_case_bound:.3f}."
    elif reuse.consultations == 1:
        quote, advice = "reported", "Quote the reported score with its interval."
    else:
        quote = "estimate"
        advice = (
            f"Quote the score to expect on new items from the same source, {reuse.estimate:.3f}. "
            f"With 95% confidence it is {side} {reuse.selection_bound:.3f}."
        )
    return reuse.model_copy(update={"quote": quote, "advice": f"{history(reuse)} {advice}"})
