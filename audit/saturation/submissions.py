"""Measures saturation from the submissions on record."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

import numpy as np
from numpy.typing import NDArray

from audit.arrays import Floats
from audit.cells import Texts, extract
from audit.data import Runs, Split
from audit.findings import Checked, Notes, unscored
from audit.metrics.catalogue import METRICS
from audit.metrics.rule import Rule, convention_rule
from audit.metrics.scored import constant_score
from audit.saturation.assess import assess
from audit.saturation.items import code_wrong_answers, coverage, item_credit
from audit.saturation.raters import rate
from audit.saturation.result import VERDICT_CODES, Saturation
from audit.saturation.results import Entry, OnRecord, Rescoring, Results, Standards
from audit.saturation.terms import unequal_terms
from audit.saturation.wording import flag_terms, flag_twins
from audit.statistics.summary import item_table
from audit.stored import Cache, Scoresheet, Stored, likenesses


def bearing_on(
    own: Entry, beaten: Entry | None, board: Checked[Saturation | None]
) -> Checked[Saturation | None]:
    """The board's health, with only those findings that bear on one submission."""
    general = [found for found in board.findings if found.code in VERDICT_CODES]
    notes = Notes(general, list(board.not_checked))
    pairs = board.result.near_identical if board.result else ()
    flag_twins([p for p in pairs if own.name in (p.a, p.b) and p.a != p.b], notes)
    # Only a comparison that the submission itself makes is held against it.
    if beaten:
        flag_terms(own.name, unequal_terms(own, [beaten]), notes)
    return notes.checked(board.result)


def assess_submissions(
    rule: Rule,
    conventions: Mapping[str, Rule],
    held_out: Mapping[str, Split],
    submissions: Sequence[tuple[Entry, Stored]],
    standards: Standards,
    cache: Cache,
    audited: Sequence[int] | None = None,
    raters: Mapping[str, Texts] = {},
) -> Checked[Saturation | None]:
    """`audited`, and each standing's `position`, index `submissions`."""
    notes, test, positions = Notes(), held_out["test"], _standing(submissions, cache)
    if not positions:
        return unscored("saturation", "No submission has been scored.", "Audit some.")
    entries, answers = zip(*(submissions[at] for at in positions), strict=True)
    if unknown := standards.disputed.difference(*(data.ids for data in held_out.values())):
        reason = f"{len(unknown):,} of the disputed ids name no item."
        notes.skip("saturation.challenges.disputed", reason, "Correct `disputed`.")
    disputed = standards.disputed.intersection(test.ids)
    sheet = Scoresheet(rule, test, answers, cache)
    rescorings = _without_disputed(sheet, disputed, notes)
    rescorings += _by_convention(sheet, conventions, notes)
    standards = replace(standards, disputed=disputed, rescorings=rescorings, percent=False)
    if raters:
        standards = replace(standards, raters=rate(rule, test, raters, notes))
    own = None if audited is None else np.flatnonzero(np.isin(positions, audited)).tolist()
    saturation = assess(results_of(sheet, _with_votes(sheet, entries)), notes, standards, own)
    standings = tuple(
        standing.model_copy(update={"position": positions[standing.position]})
        for standing in saturation.standings
    )
    return notes.checked(saturation.model_copy(update={"standings": standings}))


def _standing(submissions: Sequence[tuple[Entry, Stored]], cache: Cache) -> list[int]:
    """One that was audited again after the test set changed stands once."""
    uses = Counter((entry.team, entry.name) for entry, _ in submissions)
    shared = [stored for entry, stored in submissions if uses[entry.team, entry.name] > 1]
    alike = dict(zip(shared, likenesses(cache, shared), strict=True))

    def repeats(newer: Stored, older: Stored) -> bool:
        possible = alike[older].unanswered or alike[older].values == alike[newer].values
        return bool(possible) and _repeats(newer.runs, older.runs)

    later: defaultdict[tuple[str | None, str], list[Stored]] = defaultdict(list)
    kept = []
    for at, (entry, stored) in reversed(list(enumerate(submissions))):
        namesakes = later[entry.team, entry.name]
        if not any(repeats(newer, stored) for newer in namesakes):
            namesakes.append(stored)
            kept.append(at)
    return kept[::-1]


def _repeats(newer: Runs, older: Runs) -> bool:
    """Whether the newer runs give every answer that the older ones do."""

    def cells(runs: Runs) -> Iterator[object]:
        for run in runs:
            yield from chain((own or None for own in run.tries), run.probabilities or ())

    return all(old in (None, new) for new, old in zip_longest(cells(newer), cells(older)))


@dataclass(frozen=True)
class _WrongAnswers:
    """Coded when asked for, since only the leaders' are."""

    sheet: Scoresheet
    credit: Floats

    def __getitem__(self, entries: list[int]) -> NDArray[np.int32]:
        pattern, stored = self.sheet.rule.prediction_pattern, self.sheet.stored
        given = [extract(pattern, stored[at].runs[0].values) for at in entries]
        return code_wrong_answers(given, self.credit[entries])


def results_of(sheet: Scoresheet, entries: tuple[Entry, ...]) -> Results:
    test, summaries, first = sheet.data, sheet.summaries, sheet.scored(0)[0]
    guess = constant_score(replace(sheet.rule, metric=first.metric), test.labels, test.groups)
    results = Results(
        entries=tuple(
            replace(entry, coverage=coverage(first.n, one.missing)) if one.missing else entry
            for entry, one in zip(entries, summaries, strict=True)
        ),
        scores=np.array([one.value for one in summaries]),
        n_items=first.n,
        items=test.ids,
        item_scores=item_table(summaries),
        groups=test.groups,
        on_record=OnRecord(summaries, sheet.scored),
        metric=first.metric,
        higher_is_better=first.higher_is_better,
        unit_range=all(one.unit_range for one in summaries),
        # On sensitivity alone a constant is perfect, which leaves no floor to measure from.
        chance=guess.value if guess and not first.definition.one_sided else None,
    )
    credit = item_credit(results)
    if credit is None or sheet.rule.samples or first.definition.reads not in ("class", "text"):
        return results
    return replace(results, wrong_answers=_WrongAnswers(sheet, credit))


def _with_votes(sheet: Scoresheet, entries: tuple[Entry, ...]) -> tuple[Entry, ...]:
    """More votes raise a score. More samples only make a mean or pass@k more precise."""
    if sheet.rule.samples != "majority":
        return entries

    def most(runs: Runs) -> int:
        return max(len(own) for run in runs for own in run.tries)

    pairs = zip(entries, sheet.cache.each("votes", sheet.stored, most, int), strict=True)
    return tuple(replace(one, terms={**one.terms, "tries": str(votes)}) for one, votes in pairs)


def _without_disputed(sheet: Scoresheet, disputed: frozenset[str], notes: Notes) -> list[Rescoring]:
    test = sheet.data
    rows = [row for row, key in enumerate(test.ids) if key not in disputed]
    if len(rows) == len(test):
        return []
    scores = sheet.scores(rows) if rows else np.array([np.nan])
    if np.isnan(scores).any():
        reason = "The metric has no value without the disputed items."
        notes.skip("saturation.challenges.disputed", reason, "List fewer.")
        return []
    higher = METRICS[sheet.rule.metric].higher_is_better
    return [Rescoring("disputed", f"{len(test) - len(rows):,} disputed items", scores, higher)]


def _by_convention(
    sheet: Scoresheet, conventions: Mapping[str, Rule], notes: Notes
) -> list[Rescoring]:
    found = []
    for name, rule in conventions.items():
        other = replace(sheet, rule=convention_rule(sheet.rule, rule))
        # Another k reads the same tests' outcomes. Any other convention reads the answers.
        judged = METRICS[rule.metric].samples is not None
        scores = other.scores(range(len(sheet.data)), own_scores=judged)
        higher = METRICS[rule.metric].higher_is_better
        if np.isnan(scores).any():
            reason = f"{rule.metric} has no value on this test set."
            notes.skip(f"saturation.challenges.{name}", reason, "Add cases of each class.")
        else:
            found.append(Rescoring("convention", name, scores, higher))
    return found
