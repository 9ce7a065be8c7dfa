"""Gathers what bears on the three claims, once every check has finished."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from audit.claims.assess import assess_claims, default_margin, refused
from audit.claims.offered import Declared, Further, Reimplemented
from audit.claims.reproduction import Standard
from audit.claims.result import Claims, Stated
from audit.claims.tested import Tested
from audit.data import Answers
from audit.findings import Checked, Finding
from audit.metrics.catalogue import METRICS
from harness.case import Case
from harness.checks.interface import Record
from harness.config.evidence import Reimplementation, Study
from harness.config.fields import suggestion
from harness.config.submission import FILE_NAME
from harness.errors import InputError
from harness.items.datasets import Dataset
from harness.items.overlap import benchmark_overlap
from harness.sources.interface import Response


def validate_claims(case: Case) -> None:
    """Refuse a claim that cannot be judged, and evidence that cannot be read."""
    for data in case.data.further.values():
        for old in filter(None, (case.data.test, case.data.train)):
            benchmark_overlap(case.benchmark, old, data)
    claim, path = case.submission.claim.stated, case.folder / FILE_NAME
    known, metric = list(case.benchmark.baselines), case.benchmark.metric
    if not case.submission.rerunnable and "test" not in case.submission.predictions:
        raise InputError(path, "predictions: give those for `test`, or give `run` or a `model`.")
    if case.submission.claim.tasks:
        raise InputError(path, "claim.tasks: this is one benchmark, and no suite. Give `score`.")
    if claim.beats is not None and claim.beats not in known:
        problem = f"the benchmark has no baseline named {claim.beats!r}."
        raise InputError(path, f"claim.beats: {problem} {suggestion(claim.beats, known)}")
    require_in_range(claim, metric, path)


def require_in_range(claim: Stated, metric: str, path: Path) -> None:
    low, high = METRICS[metric].range
    for key, value in (("score", claim.score), ("at_least", claim.at_least)):
        if value is not None and METRICS[metric].bounded and not low <= value <= high:
            raise InputError(
                path,
                f"claim.{key}: {metric} runs from {low:g} to {high:g}, so it cannot be {value:g}. "
                f"If that is a percentage, write {value:g}%.",
            )


def margin(case: Case) -> float | None:
    chosen = case.benchmark.margin
    return default_margin(case.benchmark.metric) if chosen is None else chosen


def judge(
    case: Case,
    response: Response | None,
    record: Record,
    reimplementations: Mapping[str, Answers],
    findings: Sequence[Finding],
) -> Checked[Claims]:
    if response is None or not (
        record.receipt or response.record.failure or response.record.printed
    ):
        return refused()
    benchmark, claim = case.benchmark, case.submission.claim.stated
    comparator = record.baselines.get(claim.beats or "")
    tested = Tested(
        stated=claim,
        standard=Standard(margin(case), benchmark.tolerance, benchmark.reproduce == "predictions"),
        rule=case.rule,
        test=case.data.test,
        label=benchmark.label_name,
        answers=record.answers,
        comparator=comparator.answers if comparator else {},
        record=response.record,
        submitted=() if benchmark.scorer else response.submitted.get("test", ()),
        trains=case.submission.trains,
        from_log=case.from_log,
        aggregation=case.log.result.aggregation if case.log else None,
        sealed=len(case.data.reserve or ()),
        also=benchmark.also,
        calibration=benchmark.calibration,
    )
    further = [_further(case, name, record) for name in benchmark.further]
    offers = [
        Declared(**offer.model_dump())
        if isinstance(offer, Study)
        else Reimplemented(offer.name, offer.changed, reimplementations.get(offer.name, {}))
        for offer in case.submission.evidence
        if isinstance(offer, Study | Reimplementation)
    ]
    return assess_claims(tested, further, offers, findings, benchmark.waive)


def _shared_rows(case: Case, data: Dataset) -> int:
    seen = filter(None, (case.data.test, case.data.train))
    return sum(len(benchmark_overlap(case.benchmark, old, data).leaked) for old in seen)


def _further(case: Case, name: str, record: Record) -> Further:
    about, data = case.benchmark.further[name], case.data.further.get(name)
    shared = _shared_rows(case, data) if data and record.answers.get(name) else 0
    looks = record.receipt.consultations.get(name) if record.receipt else None
    return Further(name, about.kind, about.changed, about.synthetic, data, shared, looks)
