"""The report. Every rendering is a pure function of it."""

from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import JsonValue

from audit.claims.result import Claims, Stated, Transfer
from audit.contamination.result import Contamination
from audit.field.result import FieldEvidence
from audit.findings import Finding
from audit.folds.result import CrossValidation, FoldScore, Regrouped
from audit.leakage.result import Leakage
from audit.metrics.catalogue import MetricName
from audit.probe.result import Probe
from audit.report.run import Manifest, RunRecord
from audit.reuse.result import ChainHead, PlanOutcome, Reuse
from audit.saturation.result import Saturation
from audit.score.result import Score
from audit.suite.result import Average, Task
from audit.values import Interval, NotChecked, Value

SCHEMA_VERSION = 1

Feedback = Literal["full", "score", "rounded", "ladder"]
GivenAs = Literal["submission", "model", "results"]
QuoteBasis = Literal[
    "score", "adjusted", "worst_case", "without_found", "without_leak", "regrouped", "none"
]


class Auditor(Value):
    """Who ran the audit, on their own word. A signature is what proves it."""

    name: str | None = None
    self_audit: bool | None = None
    """Null when the auditor gave no name, so that it may or may not be the authors."""
    changed_defaults: dict[str, str] = {}
    """Settings that differ from benchvet's defaults and bear on a verdict or a finding."""


class SubmissionFacts(Value):
    """What the submission says of itself."""

    name: str
    team: str
    given_as: GivenAs = "submission"
    """A `submission.yaml`, a model's name, or finished results: a log or a table."""
    claim: Stated = Stated()
    trains: bool = False
    seeds: tuple[int, ...] = ()
    trained_on: tuple[str, ...] | None = None
    """Null means unknown."""
    about: dict[str, JsonValue] = {}


class DataFacts(Value):
    """One of the benchmark's data sets."""

    name: str
    rows: int
    groups: int | None = None


class BenchmarkFacts(Value):
    name: str
    metric: MetricName
    metric_name: str | None = None
    """What the audited log calls it, such as `acc_norm`, or its name with samples: `pass@10`."""
    right_or_wrong: bool = False
    """Finished results mark each item so, whatever they call their metric."""
    higher_is_better: bool
    visibility: Literal["private", "public"]
    feedback: Feedback = "full"
    digits: int | None = None
    """Decimal places, under `feedback: rounded`."""
    margin: float | None = None
    label: str | None = None
    """The name of the label's column."""
    group: str | None = None
    inputs: tuple[str, ...] = ()
    """The names of the columns that a run sees."""
    data: tuple[DataFacts, ...] = ()
    about: dict[str, JsonValue] = {}


class InputFile(Value):
    """A file that a reader may hold too. A private benchmark's data is not listed."""

    role: Literal["data", "submission", "predictions"]
    name: str
    sha256: str


class Quote(Value):
    """The one number to quote."""

    basis: QuoteBasis
    value: float | None
    """Null where no figure is safe to quote."""
    interval: Interval | None = None
    reason: str


class Closing(Value):
    """A report's conclusions."""

    summary: str | None = None
    """What the audit establishes. Null, as is `quote`, in reports of release 1.0."""
    quote: Quote | None = None
    informed: str
    """Which choices the test set has already informed."""
    next_study: str
    """Which further study would settle the most."""
    improvement: Literal["none", "computational", "predictive", "operational", "clinical"]
    """The furthest kind of improvement that the evidence shows."""
    improvement_reason: str


class FromCheck:
    """Marks a key that a check fills. The check has the key's name, in `audit` and in `harness`."""


class Report(Value):
    """One audit. Each null measurement is named in `withheld`, or explained in `not_checked`."""

    schema_version: int = SCHEMA_VERSION
    benchvet_version: str
    created: str
    """ISO 8601, in UTC."""
    first_audited: str | None = None
    """On a board, when this same submission was first audited, if that was earlier."""
    audience: Literal["shareable", "maintainer"]
    """The maintainer's copy withholds nothing, and is not for submitters."""
    auditor: Auditor = Auditor()
    submission: SubmissionFacts
    benchmark: BenchmarkFacts

    score: Annotated[Score | None, FromCheck] = None
    """Under `feedback: rounded` or `ladder`, its value is the one that the submitter is shown."""
    claims: Claims
    findings: tuple[Finding, ...] = ()
    """Worst first."""
    not_checked: tuple[NotChecked, ...] = ()
    withheld: tuple[str, ...] = ()
    """Report keys, such as `saturation` or `score.interval`, that this copy leaves out by policy.
    `items` stands for everything that holds an item, a label, a per-item result or a log."""

    fingerprint: str | None = None
    run: RunRecord | None = None
    manifest: Manifest | None = None
    inputs: tuple[InputFile, ...] = ()
    folds: Annotated[tuple[FoldScore, ...], FromCheck] = ()
    """Empty unless it is a cross-validation, whose `score` pools their predictions."""
    cross_validation: Annotated[CrossValidation | None, FromCheck] = None
    regrouped: Annotated[Regrouped | None, FromCheck] = None
    """Only where the folds split a subject."""
    contamination: Annotated[Contamination | None, FromCheck] = None
    probe: Annotated[Probe | None, FromCheck] = None
    """Null unless the submission is a `model`."""
    leakage: Annotated[Leakage | None, FromCheck] = None
    reuse: Annotated[Reuse | None, FromCheck] = None
    ledger: ChainHead | None = None
    plan: Annotated[PlanOutcome | None, FromCheck] = None
    saturation: Annotated[Saturation | None, FromCheck] = None
    transfers: Annotated[tuple[Transfer, ...], FromCheck] = ()
    """Old against new scores over all submissions, for each further data set."""
    field: Annotated[tuple[FieldEvidence, ...], FromCheck] = ()
    average: Average | None = None
    tasks: tuple[Task, ...] = ()
    """For a suite, whose `score` is their average. Each has a report with its own measurements."""
    closing: Closing | None = None

    @property
    def fails(self) -> bool:
        return any(finding.fails for finding in self.findings)

    @property
    def incomplete(self) -> bool:
        scans = (self.contamination, *self.tasks)
        return any(scan is not None and not scan.complete for scan in scans)


CHECK_NAMES = (
    *(name for name, field in Report.model_fields.items() if FromCheck in field.metadata),
    "label_leaks",  # It gives only findings.
)


def in_report_order(skipped: Iterable[NotChecked]) -> tuple[NotChecked, ...]:
    keys = list(Report.model_fields)
    return tuple(sorted(skipped, key=lambda gap: keys.index(gap.check.partition(".")[0])))
