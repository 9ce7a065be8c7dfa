"""Measures saturation from the submissions on record."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from statistics import fmean

import numpy as np

from audit.arrays import Floats
from audit.cells import extract
from audit.data import Runs, Split
from audit.findings import Checked, Notes, unscored
from audit.metrics.catalogue import METRICS
from audit.metrics.rule import Rule
from audit.metrics.scored import constant_score
from audit.saturation.assess import assess
from audit.saturation.items import code_wrong_answers, coverage, item_credit
from audit.saturation.result import VERDICT_CODES, Saturation
from audit.saturation.results import Entry, Rescoring, Results, Standards
from audit.saturation.terms import unequal_terms
from audit.saturation.wording import flag_terms, flag_twins
from audit.score.subgroups import score_rows

_Seeds = Sequence[Runs]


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
    submissions: Sequence[tuple[Entry, Runs]],
    standards: Standards,
) -> Checked[Saturation | None]:
    """Each standing's `position` indexes `submissions`."""
    notes, test, positions = Notes(), held_out["test"], _standing(submissions)
    if not positions:
        return unscored("saturation", "No submission has been scored.", "Audit some.")
    entries, answers = zip(*(submissions[at] for at in positions), strict=True)
    if unknown := standards.disputed.difference(*(data.ids for data in held_out.values())):
        reason = f"{len(unknown):,} of the disputed ids name no item."
        notes.skip("saturation.challenges.disputed", reason, "Correct `disputed`.")
    disputed = standards.disputed.intersection(test.ids)
    rescorings = _without_disputed(rule, disputed, test, answers, notes)
    rescorings += _by_convention(rule, conventions, test, answers, notes)
    standards = replace(standards, disputed=disputed, rescorings=rescorings)
    saturation = assess(_results(rule, test, entries, answers), notes, standards)
    standings = tuple(
        standing.model_copy(update={"position": positions[standing.position]})
        for standing in saturation.standings
    )
    return notes.checked(saturation.model_copy(update={"standings": standings}))


def _standing(submissions: Sequence[tuple[Entry, Runs]]) -> list[int]:
    """Those with answers. One audited again after the test set changed stands once."""
    later: defaultdict[tuple[str | None, str], list[Runs]] = defaultdict(list)
    kept = []
    for at, (entry, runs) in reversed(list(enumerate(submissions))):
        namesakes = later[entry.team, entry.name]
        if runs and not any(_repeats(newer, runs) for newer in namesakes):
            namesakes.append(runs)
            kept.append(at)
    return kept[::-1]


def _repeats(newer: Runs, older: Runs) -> bool:
    """Whether the newer runs give every answer that the older ones do."""

    def cells(runs: Runs) -> Iterator[object]:
        return chain.from_iterable(chain(run.values, run.probabilities or ()) for run in runs)

    return all(old in (None, new) for new, old in zip_longest(cells(newer), cells(older)))


def _results(rule: Rule, test: Split, entries: tuple[Entry, ...], answers: _Seeds) -> Results:
    runs = tuple(test.score(rule, seeds) for seeds in answers)
    first, every = runs[0][0], [run for seeds in runs for run in seeds]
    cells = None
    if all(run.item_scores is not None for run in every):
        cells = np.array([np.mean(np.array([r.item_scores for r in seeds]), 0) for seeds in runs])
    guess = constant_score(replace(rule, metric=first.metric), test.labels, test.groups)
    unit_range = all(run.unit_range for run in every)
    results = Results(
        entries=tuple(
            replace(entry, coverage=coverage(first.n, max(run.missing for run in seeds)))
            for entry, seeds in zip(entries, runs, strict=True)
        ),
        scores=np.array([fmean(run.value for run in seeds) for seeds in runs]),
        n_items=first.n,
        items=test.ids,
        item_scores=cells,
        groups=test.groups,
        runs=runs,
        metric=first.metric,
        higher_is_better=first.higher_is_better,
        unit_range=unit_range,
        # On sensitivity alone a constant is perfect, which leaves no floor to measure from.
        chance=guess.value if guess and not first.definition.one_sided else None,
    )
    credit = item_credit(results)
    if credit is None or first.definition.reads not in ("class", "text"):
        return results
    given = [extract(rule.prediction_pattern, seeds[0].values) for seeds in answers]
    return replace(results, wrong_answers=code_wrong_answers(given, credit))


def _without_disputed(
    rule: Rule, disputed: frozenset[str], test: Split, answers: _Seeds, notes: Notes
) -> list[Rescoring]:
    rows = [row for row, key in enumerate(test.ids) if key not in disputed]
    if len(rows) == len(test):
        return []
    scores = _rescore(rule, test, answers, rows) if rows else np.array([np.nan])
    if np.isnan(scores).any():
        reason = "The metric has no value without the disputed items."
        notes.skip("saturation.challenges.disputed", reason, "List fewer.")
        return []
    higher = METRICS[rule.metric].higher_is_better
    return [Rescoring("disputed", f"{len(test) - len(rows):,} disputed items", scores, higher)]


def _by_convention(
    own: Rule, conventions: Mapping[str, Rule], test: Split, answers: _Seeds, notes: Notes
) -> list[Rescoring]:
    found = []
    plain = [[replace(run, item_scores=None) for run in seeds] for seeds in answers]
    for name, rule in conventions.items():
        if rule.label_pattern == own.label_pattern:
            rule = replace(rule, classes=own.classes)
        scores, higher = (
            _rescore(rule, test, plain, range(len(test))),
            METRICS[rule.metric].higher_is_better,
        )
        if np.isnan(scores).any():
            reason = f"{rule.metric} has no value on this test set."
            notes.skip(f"saturation.challenges.{name}", reason, "Add cases of each class.")
        else:
            found.append(Rescoring("convention", name, scores, higher))
    return found


def _rescore(rule: Rule, data: Split, answers: _Seeds, rows: Sequence[int]) -> Floats:
    scored = (score_rows(rule, data.labels, seeds, data.groups, rows) for seeds in answers)
    return np.array([fmean(run.value for run in runs) for runs in scored])
