"""What readers are told of a board: its verdict, its findings and what was not measured."""

from collections.abc import Sequence

from audit.findings import Notes
from audit.saturation.pairs import MAX_SUBMISSIONS
from audit.saturation.result import Measures, Remedy, Status, Twins, UnequalTerm, Verdict
from audit.saturation.trend import MIN_DATED
from audit.saturation.verdict import LEADERS, MIN_SUBMISSIONS

Reason = tuple[str, str]
"""Why a measure is null, and what would supply it."""

ONLY_SCORES = "It needs per-item results.", "Give a result for each submission and item."
ALONE = "There is only one submission.", "Add others."
FEW_LEADERS = f"It needs {MIN_SUBMISSIONS} distinct submissions.", "Add others."
FEW_GROUPS = "There are too few independent items.", "Add items from more subjects."
TOO_MANY = f"It is limited to {MAX_SUBMISSIONS:,} submissions.", "Give only the best ones."
NO_DISAGREEMENT = "The leaders do not differ on any item.", "Add harder items."
NO_SIZE = "The number of items is unknown.", "Give it with --n."
NO_FIFTH = f"It needs {LEADERS} submissions.", "Add others."
NO_RANGE = "The metric does not run from 0 to 1.", "Use one that does, such as accuracy."
NO_CEILING = "The ceiling or the chance score is unknown.", "Give a ceiling better than chance."
NO_WANTED = "No difference that matters was stated.", "Give --difference, or set `margin`."
NO_CREDIT = "The metric does not mark items right or wrong.", "Use one that does."
NO_ANSWERS = (
    "The answers themselves are unknown.",
    "Give `saturation` the predictions or the logs.",
)
NO_DATES = f"It needs {MIN_DATED} submissions with dates, not all alike.", "Give their dates."
NO_CHALLENGE = (
    "No disputed item or other scoring convention is listed.",
    "List them under `disputed` or `conventions`, or with --disputed.",
)

_TITLES: dict[Status, str] = {
    "near_ceiling": "Near the ceiling",
    "too_small": "Too small to separate the leaders",
    "plateau": "The record has stopped rising",
    "not_saturated": "Not saturated",
    "inconclusive": "Not enough is known to judge",
    "too_few": "Too few submissions to judge",
}
_ADVICE: dict[Remedy, str] = {
    "enlarge": "Enlarge the test set{size}.",
    "relabel": "Relabel: have the {doubtful} disputed or suspect items checked.",
    "harden": "Harden it with items that today's leaders fail.",
    "retire": "Or retire it as a ranking, and keep it as a regression test.",
}


def show_score(score: float, unit_range: bool) -> str:
    return f"{score:.1%}" if unit_range else f"{score:.4g}"


def show_gap(gap: float, unit_range: bool) -> str:
    if not unit_range:
        return f"{gap:.3g}"
    points = f"{gap * 100:.2g}" if abs(gap) < 0.1 else f"{gap * 100:.0f}"
    return f"{points} point{'' if points == '1' else 's'}"


def word_verdict(
    status: Status,
    saturated: bool | None,
    remedies: tuple[Remedy, ...],
    found: Measures,
    leaders: int,
    doubtful: int,
) -> Verdict:
    size, needed, wanted = "", found.items_needed, found.wanted_difference
    if needed and wanted and needed > (found.n_items or 0):
        size = f": about {needed:,} items would show a gap of {show_gap(wanted, found.unit_range)}"
    return Verdict(
        status=status,
        saturated=saturated,
        title=_TITLES[status],
        summary=" ".join(_summary(status, saturated, found, leaders)),
        remedies=remedies,
        advice=tuple(_ADVICE[remedy].format(size=size, doubtful=doubtful) for remedy in remedies),
    )


def flag_twins(twins: Sequence[Twins], notes: Notes) -> None:
    if twins:
        pairs = "; ".join(f"{pair.a} and {pair.b}" for pair in twins[:3])
        more = ", among others" if len(twins) > 3 else ""
        notes.flag("near-identical", f"Results nearly match item for item: {pairs}{more}.")


def flag_terms(name: str, unequal: Sequence[UnequalTerm], notes: Notes) -> None:
    if unequal:
        firsts = {each.term: each for each in reversed(unequal)}.values()
        parts = [
            f"{each.term} is {each.leader_value!r} for {name} and "
            f"{each.rival_value!r} for {each.rival}"
            for each in firsts
        ]
        notes.flag("unequal-terms", f"The declared terms differ: {'; '.join(parts)}.")


def _summary(status: Status, saturated: bool | None, found: Measures, leaders: int) -> list[str]:
    if status == "too_few":
        if leaders < MIN_SUBMISSIONS:
            return [f"A verdict needs at least {MIN_SUBMISSIONS} distinct submissions."]
        return [
            f"The {leaders} distinct submissions cannot be told apart, but it takes "
            f"{LEADERS} to lay that on the test set."
        ]
    said, left, unit_range = [], found.to_ceiling, found.unit_range
    if left is not None and left <= 0:
        said.append("The best score has reached the ceiling.")
    elif left is not None:
        said.append(f"The best score is {show_gap(left, unit_range)} from the ceiling.")
    if found.could_be_best is None:
        said.append("These results cannot show whether the leaders differ by more than noise.")
    elif (tied := len(found.could_be_best)) == 1:
        said.append("The leader is ahead of every other submission by more than noise.")
    else:
        said.append(f"Any of {tied:,} submissions could be the best.")
    if found.min_detectable_difference:
        gap = show_gap(found.min_detectable_difference, unit_range)
        said.append(f"Its {found.n_items:,} items reliably show only gaps of {gap} or more.")
    if found.trend and found.trend.plateau:
        said.append("The record has reached a plateau, which can also mean lost interest.")
    if status == "too_small" and saturated is False:
        said.append("It is not saturated: there is much room left to improve.")
    if saturated:
        said.append("None of this shows that the task itself is solved.")
    return said
