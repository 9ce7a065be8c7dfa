"""Does the same code print the claimed number? benchvet has no answers to score.

Printing the right digits is no evidence unless they were worked out from this test set. So the
number must also move when the labels are replaced.
"""

from statistics import fmean

from audit.claims.claimed import Claimed
from audit.claims.reproduction import Attempt, Standard, judge_reproduction, prediction_interval
from audit.claims.result import Verdict
from audit.claims.wording import evidence, figure, reason
from audit.report.run import Printed


def values(printed: Printed) -> list[float]:
    """One for each seed. A repeat that differs is one more draw."""
    scores = [Claimed.parse(text).value for text in printed.scores]
    repeat = Claimed.parse(printed.repeat).value
    return scores if repeat == scores[0] else [*scores, repeat]


def as_shown(text: str, claimed: Claimed | None = None) -> str:
    """In the unit and digits of a report's other scores, but with none that was not printed."""
    score = Claimed.parse(text)
    places = claimed.places(score.value) if claimed else 3
    return figure(score.value, max(min(places, score.decimals), 0))


def follows_labels(printed: Printed) -> bool | None:
    """None where the run with placeholders gave no number, or one that chance could explain."""
    if printed.with_placeholders is None:
        return None
    control, scores = Claimed.parse(printed.with_placeholders).value, values(printed)
    if len(scores) == len(printed.scores):
        return control != scores[0]
    low, high = prediction_interval(scores)
    return None if low <= control <= high else True


def judge_printed(printed: Printed, claimed: Claimed | None, standard: Standard) -> Verdict:
    scores, shown = values(printed), Claimed.parse(printed.scores[0])
    attempt = Attempt(claimed, tuple(scores))
    status = judge_reproduction(attempt, standard).status
    key = f"printed_{status}"
    if claimed and shown.decimals < claimed.decimals and status == "not_supported":
        rounded = Standard(standard.margin, standard.tolerance + shown.half_unit)
        if judge_reproduction(attempt, rounded).status != "not_supported":
            status, key = "inconclusive", "printed_few_digits"
    if status == "supported" and not follows_labels(printed):
        untied = "printed_unmoved" if follows_labels(printed) is False else "printed_untied"
        status, key = "inconclusive", untied
    said = as_shown(shown.text, claimed)
    if len(set(scores)) > 1:
        said = f"{figure(min(scores))} to {figure(max(scores))} in {len(scores)} runs"
    why = reason(key, said=said, claim=claimed and claimed.beside(shown.value))
    row = evidence("Printed score", "printed", status, why, score=fmean(scores), origin="declared")
    return Verdict(status=status, reason=why, evidence=(row,))
