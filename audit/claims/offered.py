"""Evidence for replication and generalization: further data, and what a submission offers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from audit.claims.beside import with_figures
from audit.claims.elsewhere import judge_declared, judge_reimplementation
from audit.claims.further import OVERLAP_ALLOWED, REPEATS, Trial, judge_further
from audit.claims.prevalence import prevalence_shifts
from audit.claims.result import Change, Evidence, Kind, Shift
from audit.claims.tested import Tested
from audit.claims.wording import evidence, reason
from audit.data import Answers, Split
from audit.findings import Notes
from audit.metrics.catalogue import METRICS
from audit.metrics.scored import constant_score
from audit.statistics.intervals import estimate
from audit.statistics.shift import shifts
from audit.values import Interval

MAX_SHIFTS = 5


@dataclass(frozen=True)
class Further:
    name: str
    kind: Kind
    changed: tuple[Change, ...]
    synthetic: bool
    data: Split | None
    """None if it is kept for final audits."""
    shared_rows: int
    """Its rows that repeat a row or subject of the test set, plus those of the training set."""
    looks: int | None


@dataclass(frozen=True)
class Reimplemented:
    name: str
    changed: tuple[Change, ...]
    answers: Answers


@dataclass(frozen=True)
class Declared:
    """A study that was done elsewhere."""

    name: str
    kind: Kind
    changed: tuple[Change, ...]
    synthetic: bool
    source: str | None
    score: float | None
    n: int | None
    interval: Interval | None


def further_evidence(
    tested: Tested, further: Sequence[Further], notes: Notes, *, leaked: bool
) -> Iterator[Evidence]:
    _note_skipped(further, tested.answers, notes)
    for one in further:
        if (data := one.data) is None or not (runs := tested.scored(data, tested.answers)):
            why = reason("final_only" if data is None else "unanswered")
            yield evidence(one.name, REPEATS[one.kind], "not_assessed", why, changed=one.changed)
            continue
        if shared := min(len(data), one.shared_rows):
            notes.flag(
                "overlapping-data",
                f"{shared:,} of the {len(data):,} rows of {one.name} repeat a row or subject "
                "of the test or training set.",
                severity=None if shared >= OVERLAP_ALLOWED * len(data) else "info",
            )
        rule = replace(tested.rule, metric=runs[0].metric)
        trial = Trial(
            name=one.name,
            kind=one.kind,
            runs=runs,
            on_test=tested.runs,
            comparator=tested.scored(data, tested.comparator),
            constant=constant_score(rule, data.labels, data.groups),
            shared_rows=shared,
            rows=len(data),
            synthetic=one.synthetic,
            leaked=leaked,
        )
        context = {
            "changed": one.changed,
            "consultations": one.looks,
            "shifts": _shifts(tested, data),
        }
        row = judge_further(trial, tested.stated, tested.standard.margin)
        yield with_figures(row.model_copy(update=context), tested, data, notes)


def offered_evidence(tested: Tested, offer: Declared | Reimplemented) -> Evidence:
    margin, claim = tested.standard.margin, tested.stated
    if isinstance(offer, Reimplemented):
        if tested.runs and (runs := tested.scored(tested.test, offer.answers)):
            row = judge_reimplementation(offer.name, runs, tested.runs, margin)
        else:
            row = evidence(offer.name, "implementation", "not_assessed", reason("unscored"))
        return row.model_copy(update={"changed": offer.changed})
    line, higher = claim.at_least, METRICS[tested.rule.metric].higher_is_better
    if line is None and claim.beats is None and tested.runs and margin is not None:
        line = (estimate(tested.runs).value or 0) + (-margin if higher else margin)
    row = judge_declared(offer.name, offer.kind, offer.interval, line, higher_is_better=higher)
    return row.model_copy(update={key: v for key, v in vars(offer).items() if key != "kind"})


def _note_skipped(further: Sequence[Further], answers: Answers, notes: Notes) -> None:
    """Leaving out the hardest setting must not look like passing it."""
    for kind in REPEATS:
        asked = [one.name for one in further if one.kind == kind and one.data]
        skipped = [name for name in asked if not answers.get(name)]
        if 0 < len(skipped) < len(asked):
            seen = f"The verdict on {kind} leaves out unanswered data: {', '.join(skipped)}."
            notes.flag("missing-predictions", seen)


def _shifts(tested: Tested, data: Split) -> tuple[Shift, ...]:
    found = shifts(tested.test.inputs, data.inputs)
    classes = prevalence_shifts(tested.rule, tested.label, tested.test.labels, data.labels)
    # The largest of each kind, so that many absent values do not crowd out a shifted input.
    inputs = [shift for shift in found if shift.kind == "input"][:MAX_SHIFTS]
    absences = [shift for shift in found if shift.kind == "missingness"][:MAX_SHIFTS]
    return (*classes[:MAX_SHIFTS], *inputs, *absences)
