"""Evidence for replication and generalization: further data, and what a submission offers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from audit.claims.elsewhere import judge_declared, judge_reimplementation
from audit.claims.further import OVERLAP_ALLOWED, REPEATS, Trial, judge_further
from audit.claims.prevalence import prevalence_shift
from audit.claims.result import Evidence, Shift, Stated, Transfer
from audit.claims.transfer import transfer
from audit.claims.wording import evidence, reason
from audit.metrics.catalogue import METRICS
from audit.metrics.scored import constant_score
from audit.statistics.intervals import estimate
from audit.statistics.shift import shifts
from harness.case import Answers, Case, Entrant
from harness.checks.leakage import shared_rows
from harness.checks.score import score_runs, scoring_rule
from harness.config.evidence import Reimplementation, Study
from harness.items.datasets import Dataset

MAX_SHIFTS = 5


def further_evidence(
    case: Case,
    claim: Stated,
    margin: float | None,
    answers: Answers,
    rivals: Mapping[str, Entrant],
    looks: Mapping[str, int],
) -> Iterator[Evidence]:
    on_test = score_runs(case, case.data.test, answers.get("test", ()))
    comparator = rivals.get(claim.beats or "")
    standing = {finding.code for finding in case.notes.findings} - set(case.benchmark.waive)
    _flag_skipped(case, answers)
    for name, further in case.benchmark.further.items():
        dataset = case.data.further.get(name)
        if dataset is None or not answers.get(name):
            why = reason("final_only" if dataset is None else "unanswered")
            yield evidence(
                name, REPEATS[further.kind], "not_assessed", why, changed=further.changed
            )
            continue
        runs = score_runs(case, dataset, answers[name])
        rule = replace(scoring_rule(case), metric=runs[0].metric)
        trial = Trial(
            name=name,
            kind=further.kind,
            runs=runs,
            on_test=on_test,
            comparator=score_runs(case, dataset, comparator.answers.get(name, ()))
            if comparator
            else (),
            constant=constant_score(rule, dataset.labels, dataset.groups),
            shared_rows=_shared(case, dataset),
            rows=len(dataset),
            synthetic=further.synthetic,
            leaked="label-leak" in standing,
        )
        context = {
            "changed": further.changed,
            "consultations": looks.get(name),
            "shifts": _shifts(case, dataset),
        }
        yield judge_further(trial, claim, margin).model_copy(update=context)


def offered_evidence(
    case: Case,
    claim: Stated,
    margin: float | None,
    answers: Answers,
    reimplementations: Mapping[str, Entrant],
) -> Iterator[Evidence]:
    test, higher = case.data.test, METRICS[case.benchmark.metric].higher_is_better
    original = score_runs(case, test, answers.get("test", ()))
    line = claim.at_least
    if line is None and claim.beats is None and original and margin is not None:
        line = (estimate(original).value or 0) + (-margin if higher else margin)
    for offer in case.submission.evidence:
        if isinstance(offer, Study):
            row = judge_declared(
                offer.name, offer.kind, offer.interval, line, higher_is_better=higher
            )
            facts = offer.model_dump(include={"changed", "source", "score", "n", "synthetic"})
            yield row.model_copy(update=facts)
        elif isinstance(offer, Reimplementation):
            if original and (other := reimplementations.get(offer.name)):
                runs = score_runs(case, test, other.answers["test"])
                row = judge_reimplementation(offer.name, runs, original, margin)
            else:
                row = evidence(offer.name, "implementation", "not_assessed", reason("unscored"))
            yield row.model_copy(update={"changed": offer.changed})


def measure_transfers(case: Case, entrants: Sequence[Entrant]) -> tuple[Transfer, ...]:
    """Each submission's latest answers, on every further data set that two or more answered."""
    latest = {(entrant.team, entrant.name): entrant for entrant in entrants}
    names = [name for _, name in latest]
    transfers = []
    for name, dataset in case.data.further.items():
        board = {
            entrant.name if names.count(entrant.name) == 1 else f"{entrant.name} ({team})": (
                score_runs(case, case.data.test, entrant.answers["test"]),
                score_runs(case, dataset, entrant.answers[name]),
            )
            for (team, _), entrant in latest.items()
            if entrant.answers.get("test") and entrant.answers.get(name)
        }
        if len(board) > 1 and all(new[0].defined for _, new in board.values()):
            transfers.append(transfer(name, board))
    return tuple(transfers)


def _flag_skipped(case: Case, answers: Answers) -> None:
    """Leaving out the hardest setting must not look like passing it."""
    for kind in REPEATS:
        asked = [name for name in case.data.further if case.benchmark.further[name].kind == kind]
        skipped = [name for name in asked if not answers.get(name)]
        if 0 < len(skipped) < len(asked):
            seen = f"The verdict on {kind} leaves out unanswered data: {', '.join(skipped)}."
            case.notes.flag("missing-predictions", seen)


def _shared(case: Case, dataset: Dataset) -> int:
    seen = filter(None, (case.data.test, case.data.train))
    shared = min(len(dataset), sum(shared_rows(case, old, dataset) for old in seen))
    if shared:
        case.notes.flag(
            "overlapping-data",
            f"{shared:,} of the {len(dataset):,} rows of {dataset.name} repeat a row or subject "
            "of the test or training set.",
            severity=None if shared >= OVERLAP_ALLOWED * len(dataset) else "info",
        )
    return shared


def _shifts(case: Case, dataset: Dataset) -> tuple[Shift, ...]:
    test = case.data.test
    found = shifts(test.inputs, dataset.inputs)
    classes = prevalence_shift(
        scoring_rule(case), case.benchmark.label, test.labels, dataset.labels
    )
    # The largest of each kind, so that many absent values do not crowd out a shifted input.
    inputs = [shift for shift in found if shift.kind == "input"][:MAX_SHIFTS]
    absences = [shift for shift in found if shift.kind == "missingness"][:MAX_SHIFTS]
    return (*filter(None, [classes]), *inputs, *absences)
