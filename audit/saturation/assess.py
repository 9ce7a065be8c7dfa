"""From a board's results to its standings and health."""

from collections.abc import Sequence

from audit.findings import Notes
from audit.saturation import wording
from audit.saturation.measures import Measurer
from audit.saturation.pairs import compare
from audit.saturation.result import Comparison, Saturation
from audit.saturation.results import Results, Standards
from audit.saturation.terms import unequal_terms
from audit.saturation.verdict import Judgement


def assess(
    results: Results,
    notes: Notes,
    standards: Standards = Standards(),  # noqa: B008
    audited: Sequence[int] | None = None,
) -> Saturation:
    """Every measure that the results allow. `notes` gets the findings and the reason for nulls.

    Given the `audited` entries, a large board's standings are abridged. Its verdict is the same.
    """
    measurer = Measurer(results, standards, notes, audited)
    found = measurer.measure().model_copy(update={"raters": standards.raters})
    if not (standards.raters or any("raters" in gap.check for gap in notes.not_checked)):
        notes.skip("saturation.raters", *wording.NO_RATERS)
    front = [standing for standing in found.standings if standing.position in measurer.front]
    doubtful = len(standards.disputed.union(found.suspect_ids))
    judged = Judgement(found, front, doubtful, standards.percent and found.unit_range)
    verdict = wording.word_verdict(judged)
    if judged.saturated:
        notes.flag("saturated", f"{verdict.title}. {wording.of_headroom(judged)}")
    if judged.needs_more_items:
        notes.flag("leaders-not-separated", wording.of_separation(judged))
    wording.flag_twins(found.near_identical, notes)
    wording.flag_terms(found.leader, found.unequal_terms, notes)
    wording.flag_varying_terms(found, notes)
    return Saturation(verdict=verdict, **dict(found))


def assess_pair(results: Results, a: int, b: int, notes: Notes) -> Comparison:
    """The entries at two positions, with the findings on them and the reason for nulls."""
    found = compare(results, a, b)
    if found.significant and (ranking := Measurer(results, Standards(), Notes()).ranking):
        found = compare(results, a, b, ranking[0])
    reason = wording.FEW_GROUPS if results.per_item else wording.ONLY_SCORES
    for key in ("interval", "p_value"):
        if getattr(found, key) is None:
            notes.skip(key, *reason)
    wording.flag_terms(found.a, unequal_terms(results.entries[a], [results.entries[b]]), notes)
    return found
