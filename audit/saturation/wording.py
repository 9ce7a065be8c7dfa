"""What readers are told of a board: its verdict, its findings and what was not measured."""

from collections.abc import Sequence

from audit.cells import listed
from audit.findings import Notes
from audit.report.scale import Scale
from audit.saturation.pairs import MAX_SUBMISSIONS
from audit.saturation.result import Measures, Remedy, Status, Twins, UnequalTerm, Verdict
from audit.saturation.trend import MIN_DATED
from audit.saturation.verdict import LEADERS, MIN_SUBMISSIONS, Judgement

Reason = tuple[str, str]
"""Why a measure is null, and what would supply it."""

ONLY_SCORES = "It needs per-item results.", "Give a result for each submission and item."
ALONE = "It needs at least two submissions.", "Add more submissions."
FEW_LEADERS = f"It needs {MIN_SUBMISSIONS} distinct submissions.", "Add more submissions."
FEW_GROUPS = "There are too few independent items.", "Add items from more subjects."
ABRIDGED = (
    "The board is large, so this report gives standings and near-identical pairs only for the "
    "leaders and this submission, and their rank ranges may be a little wider than the board's. "
    "Every other measure counts all submissions.",
    "Run `benchvet board` for the rest.",
)
TOO_MANY = f"It is limited to {MAX_SUBMISSIONS:,} submissions.", "Give only the best ones."
NO_DISAGREEMENT = "The leaders do not differ on any item.", "Add harder items."
NO_SIZE = "The number of items is unknown.", "Give it with --n."
NO_FIFTH = f"It needs {LEADERS} submissions.", "Add more submissions."
NO_RANGE = "The metric does not run from 0 to 1.", "Use one that does, such as accuracy."
NO_CEILING = "The ceiling or the chance score is unknown.", "Give a ceiling better than chance."
NO_RATERS = (
    "No further rater's labels were given, so what people score is unknown.",
    "List their columns under a benchmark's `raters`, or state a ceiling.",
)
NO_WANTED = "No difference that matters was stated.", "Give --difference, or set `margin`."
NO_CREDIT = "The metric does not mark items right or wrong.", "Use a metric that does."
NO_ANSWERS = (
    "The answers themselves are unknown.",
    "Give `saturation` the predictions or the logs.",
)
NO_DATES = (
    f"It needs {MIN_DATED} submissions with dates, not all alike.",
    "Add submissions, each with its date.",
)
NO_CHALLENGE = (
    "No disputed item or other scoring convention is listed.",
    "List them under `disputed` or `conventions`, or with --disputed.",
)

_TITLES: dict[Status, str] = {
    "near_ceiling": "The best scores are near the ceiling",
    "too_small": "The test set has too few items to rank its leaders",
    "plateau": "The record has stopped rising",
    "not_saturated": "The benchmark is not saturated",
    "inconclusive": "Not enough is known to judge the benchmark",
    "too_few": "There are too few submissions to judge the benchmark",
}
_ADVICE: dict[Remedy, str] = {
    "enlarge": "Enlarge the test set{size}.",
    "relabel": "Relabel: have the {doubtful} disputed or suspect items checked.",
    "harden": "Harden it with items that today's leaders fail.",
    "retire": "Or retire it as a ranking, and keep it as a regression test.",
}


def word_verdict(judged: Judgement) -> Verdict:
    found = judged.found
    size, needed, wanted = "", found.items_needed, found.wanted_difference
    if needed and wanted and needed > (found.n_items or 0):
        size = f": about {needed:,} items would show a gap of {Scale(judged.percent).size(wanted)}"
    facts = {"size": size, "doubtful": judged.doubtful_items}
    return Verdict(
        status=judged.status,
        saturated=judged.saturated,
        separates_leaders=judged.separates_leaders,
        title=_title(judged),
        summary=_summary(judged),
        remedies=judged.remedies,
        advice=tuple(_ADVICE[remedy].format(**facts) for remedy in judged.remedies),
    )


def of_headroom(judged: Judgement) -> str:
    found, said = judged.found, []
    if (left := found.to_ceiling) is not None:
        place = f"is {Scale(judged.percent).size(left)} from" if left > 0 else "has reached"
        whose = ", which is what further raters score" * found.ceiling_is_raters
        said.append(f"The best score {place} the ceiling{whose}.")
    best_of = f"the best of {found.n_submissions:,}"
    if judged.may_be_luck:
        said.append(
            f"Allowing for its luck as {best_of}, up to {found.headroom_bound:.1%} of the way "
            "from guessing may still be to go."
        )
    elif judged.saturated and found.headroom_bound is None:
        said.append(f"It is {best_of}, and how much of it is luck in selection was not checked.")
    if judged.plateau:
        said.append("The record has reached a plateau, which can also mean lost interest.")
    if judged.status == "too_small" and judged.saturated is False:
        said.append("It is not saturated: better scores are still possible.")
    return " ".join(said)


def of_separation(judged: Judgement) -> str:
    found, crowded = judged.found, judged.separates_leaders is False
    if found.could_be_best is None:
        if crowded:
            return f"On {found.n_items:,} items, no test could tell the leaders' scores apart."
        return "These results cannot show whether the leaders differ by more than noise."
    if len(found.could_be_best) > 1:
        said = f"Any of {len(found.could_be_best):,} submissions could be the best."
    else:
        behind = ", but the places behind it are mostly noise" if crowded else ""
        said = f"The leader is ahead of every other submission by more than noise{behind}."
    if not found.min_detectable_difference:
        return said
    gap = Scale(judged.percent).size(found.min_detectable_difference)
    beyond = 0 < (found.to_ceiling or 0) < found.min_detectable_difference
    more = ", which is more than is left to the ceiling" * beyond
    return f"{said} The {found.n_items:,} items reliably show only gaps of {gap} or more{more}."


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


def flag_varying_terms(found: Measures, notes: Notes) -> None:
    """The settings that differ further down, which the leaders' own finding does not name."""
    named = {each.term for each in found.unequal_terms}
    parts = [
        f"{term} is {listed(list(values), 5)}"
        for term, values in found.varying_terms.items()
        if term not in named
    ]
    if parts:
        notes.flag("unequal-terms", f"Ranked together on differing terms: {'; '.join(parts)}.")


def _title(judged: Judgement) -> str:
    if judged.status == "too_small" and not judged.needs_more_items:
        return "The test set has too few items to be judged"
    if judged.status == "too_small" and len(judged.found.could_be_best or ()) == 1:
        return "The test set has too few items to rank those behind the leader"
    return _TITLES[judged.status]


def _summary(judged: Judgement) -> str:
    if len(judged.front) < MIN_SUBMISSIONS:
        return f"A verdict needs at least {MIN_SUBMISSIONS} distinct submissions."
    if judged.status == "too_few":
        return (
            f"The {len(judged.front)} distinct submissions cannot be told apart, but with "
            f"fewer than {LEADERS} they may simply be alike."
        )
    said = [of_headroom(judged), of_separation(judged)]
    if judged.saturated:
        said.append("None of this shows that the task itself is solved.")
    return " ".join(filter(None, said))
