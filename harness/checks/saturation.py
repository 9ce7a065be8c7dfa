"""Measures saturation from the submissions on record."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from statistics import fmean

import numpy as np

from audit.arrays import Floats
from audit.cells import extract
from audit.findings import Notes
from audit.metrics.catalogue import METRICS
from audit.metrics.predictions import Predictions
from audit.metrics.rule import LabelError, Rule
from audit.metrics.scored import Scored, constant_score, score
from audit.saturation.assess import assess
from audit.saturation.items import code_wrong_answers, item_credit
from audit.saturation.result import Saturation
from audit.saturation.results import Entry, Rescoring, Results, Standards
from audit.saturation.terms import declared_terms, unequal_terms
from audit.saturation.wording import flag_terms, flag_twins
from harness.case import Case, Entrant
from harness.checks.score import benchmark_rule
from harness.config.benchmark import Benchmark
from harness.config.project import Project
from harness.config.submission import FILE_NAME, read_submission
from harness.errors import InputError
from harness.items.datasets import Dataset, Splits

_Seeds = Sequence[Sequence[Predictions]]
"""For each entrant, one set of predictions a seed."""


def measure_saturation(case: Case, entrants: Sequence[Entrant]) -> Saturation | None:
    """The board's health, with only those findings that bear on this submission."""
    board = Notes()
    saturation = board_saturation(case.project, case.benchmark, case.data, entrants, board)
    case.notes.not_checked.extend(board.not_checked)
    case.notes.findings.extend(found for found in board.findings if found.code == "saturated")
    name = case.submission.name
    if saturation:
        twins = [p for p in saturation.near_identical if name in (p.a, p.b) and p.a != p.b]
        flag_twins(twins, case.notes)
    # Only a comparison that the submission itself makes is held against it.
    rival = case.submission.claim.beats
    folder = case.benchmark.baselines.get(rival or "")
    if rival and folder and (folder / FILE_NAME).is_file():
        own = Entry(name, terms=declared_terms(case.submission.about))
        theirs = Entry(rival, terms=declared_terms(read_submission(folder).about))
        flag_terms(name, unequal_terms(own, [theirs]), case.notes)
    return saturation


def board_saturation(
    project: Project,
    benchmark: Benchmark,
    splits: Splits,
    entrants: Sequence[Entrant],
    notes: Notes,
) -> Saturation | None:
    """The whole board's standings and findings. Each `position` indexes `entrants`."""
    positions = _standing(entrants)
    answered = [entrants[at] for at in positions]
    if not answered:
        notes.skip("saturation", "No submission has been scored.", "Audit some.")
        return None
    answers = [entrant.answers["test"] for entrant in answered]
    rule = benchmark_rule(benchmark, splits)
    try:
        results = _results(rule, splits.test, answered)
        rescorings = _without_disputed(rule, benchmark, splits, answers, notes)
        rescorings += _by_convention(rule, benchmark, splits.test, answers, notes)
    except LabelError as error:
        raise InputError(project.path, f"`label` and `conventions`: {error}") from None
    standards = Standards(
        ceiling=benchmark.ceiling,
        difference=benchmark.margin,
        disputed=frozenset(benchmark.disputed).intersection(splits.test.ids),
        rescorings=rescorings,
    )
    saturation = assess(results, notes, standards)
    standings = tuple(
        standing.model_copy(update={"position": positions[standing.position]})
        for standing in saturation.standings
    )
    return saturation.model_copy(update={"standings": standings})


def _standing(entrants: Sequence[Entrant]) -> list[int]:
    """Those with answers. One audited again after the test set changed stands once."""
    later: defaultdict[tuple[str, str], list[Sequence[Predictions]]] = defaultdict(list)
    kept = []
    for at, entrant in reversed(list(enumerate(entrants))):
        runs, namesakes = entrant.answers.get("test"), later[entrant.team, entrant.name]
        if runs and not any(_repeats(newer, runs) for newer in namesakes):
            namesakes.append(runs)
            kept.append(at)
    return kept[::-1]


def _repeats(newer: Sequence[Predictions], older: Sequence[Predictions]) -> bool:
    """Whether the newer runs give every answer that the older ones do."""

    def cells(runs: Sequence[Predictions]) -> Iterator[object]:
        return chain.from_iterable(chain(run.values, run.probabilities or ()) for run in runs)

    return all(old in (None, new) for new, old in zip_longest(cells(newer), cells(older)))


def _results(rule: Rule, test: Dataset, entrants: Sequence[Entrant]) -> Results:
    runs = tuple(_score(rule, test, entrant.answers["test"]) for entrant in entrants)
    first, every = runs[0][0], [run for seeds in runs for run in seeds]
    cells = None
    if all(run.item_scores is not None for run in every):
        cells = np.array([np.mean(np.array([r.item_scores for r in seeds]), 0) for seeds in runs])
    # On sensitivity alone a constant is perfect, which leaves no floor to measure from.
    one_sided = first.metric in ("sensitivity", "specificity")
    guess = constant_score(replace(rule, metric=first.metric), test.labels, test.groups)
    unit_range = all(run.unit_range for run in every)
    results = Results(
        entries=tuple(
            Entry(
                e.name, e.team, e.time, declared_terms(e.submission.about if e.submission else {})
            )
            for e in entrants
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
        chance=guess.value if guess and not one_sided else None,
    )
    credit = item_credit(results)
    if credit is None or METRICS[first.metric].reads not in ("class", "text"):
        return results
    given = [extract(rule.prediction_pattern, e.answers["test"][0].values) for e in entrants]
    return replace(results, wrong_answers=code_wrong_answers(given, credit))


def _without_disputed(
    rule: Rule, benchmark: Benchmark, splits: Splits, answers: _Seeds, notes: Notes
) -> list[Rescoring]:
    test, disputed = splits.test, set(benchmark.disputed)
    elsewhere = {key for dataset in splits.held_out.values() for key in dataset.ids}
    if unknown := disputed - elsewhere:
        reason = f"{len(unknown):,} of the disputed ids name no item."
        notes.skip("saturation.challenges.disputed", reason, "Correct `disputed`.")
    rows = [row for row, key in enumerate(test.ids) if key not in disputed]
    if len(rows) == len(test):
        return []
    kept = [[run.take(rows) for run in seeds] for seeds in answers]
    scores = _rescore(rule, test.take(rows), kept) if rows else np.array([np.nan])
    if np.isnan(scores).any():
        reason = "The metric has no value without the disputed items."
        notes.skip("saturation.challenges.disputed", reason, "List fewer.")
        return []
    higher = answers[0][0].item_scores is not None or METRICS[rule.metric].higher_is_better
    return [Rescoring("disputed", f"{len(test) - len(rows):,} disputed items", scores, higher)]


def _by_convention(
    own: Rule, benchmark: Benchmark, test: Dataset, answers: _Seeds, notes: Notes
) -> list[Rescoring]:
    found = []
    plain = [[replace(run, item_scores=None) for run in seeds] for seeds in answers]
    for name, convention in benchmark.conventions.items():
        rule = benchmark.rule(convention)
        if rule.label_pattern == own.label_pattern:
            rule = replace(rule, classes=own.classes)
        scores, higher = _rescore(rule, test, plain), METRICS[rule.metric].higher_is_better
        if np.isnan(scores).any():
            reason = f"{rule.metric} has no value on this test set."
            notes.skip(f"saturation.challenges.{name}", reason, "Add cases of each class.")
        else:
            found.append(Rescoring("convention", name, scores, higher))
    return found


def _score(rule: Rule, data: Dataset, seeds: Sequence[Predictions]) -> tuple[Scored, ...]:
    return tuple(score(rule, data.labels, run, data.groups) for run in seeds)


def _rescore(rule: Rule, data: Dataset, answers: _Seeds) -> Floats:
    return np.array([fmean(run.value for run in _score(rule, data, seeds)) for seeds in answers])
