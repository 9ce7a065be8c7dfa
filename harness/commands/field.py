"""A deployment log or paired readings, judged outside an audit."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from audit.field.assess import Expected, with_plan_file
from audit.field.log import LogError, readings, unit_codes
from audit.field.result import FieldEvidence
from audit.findings import Finding, Notes
from audit.metrics.catalogue import METRICS
from audit.metrics.rule import Rule
from audit.statistics.agreement import Agreement, agreement
from audit.values import NotChecked, Value
from harness.checks.field import expected_of, judge_log, stopping_rules
from harness.config.document import describe, read_document
from harness.config.field import FieldStudy
from harness.config.fields import suggestion
from harness.config.plan import Plan
from harness.config.project import Project
from harness.errors import InputError
from harness.formats.table import read_table
from harness.items.datasets import benchmark_rule, load_splits
from harness.ledger.consultation import registered_plan
from harness.ledger.reserve import set_aside


class FieldReport(Value):
    """What `benchvet field` prints."""

    studies: tuple[FieldEvidence, ...]
    """One for each intervention in the log."""
    findings: tuple[Finding, ...]
    not_checked: tuple[NotChecked, ...]


class AgreementReport(Agreement):
    """What `benchvet agreement` prints."""

    not_checked: tuple[NotChecked, ...]


def describe_study(columns: list[str], **keys: Any) -> FieldStudy:
    """The study that the options describe. Each of `columns` is `ROLE=HEADER`."""
    if unpaired := [given for given in columns if "=" not in given]:
        raise InputError("--column", f"{unpaired[0]!r} should look like reference=diagnosis.")
    named = dict(given.split("=", 1) for given in columns)
    try:
        return FieldStudy.model_validate({"kind": "field", "columns": named, **keys})
    except ValidationError as error:
        raise InputError("options", describe(error)) from None


def expected_by_benchmark(project: Project, name: str, team: str | None) -> Expected:
    benchmark = project.benchmark(name)
    splits = set_aside(project, name, load_splits(benchmark))
    plan = registered_plan(project, name, splits, team or "")
    return expected_of(benchmark, splits.test, benchmark_rule(benchmark, splits), plan)


def report_field(
    study: FieldStudy,
    expected: Expected | None,
    baseline: Path | None,
    plan: Path | None,
    **scoring: Any,
) -> FieldReport:
    """`scoring` holds the fields of the rule that the options set, and None for the others."""
    notes, expected = (
        Notes(),
        expected or Expected(Rule("accuracy"), usual_columns={"reference": "label"}),
    )
    if (metric := scoring["metric"]) and metric not in (known := list(METRICS)):
        raise InputError("--metric", f"no metric is named {metric!r}. {suggestion(metric, known)}")
    chosen = {key: value for key, value in scoring.items() if value is not None}
    expected = replace(expected, rule=replace(expected.rule, **chosen))
    if baseline:
        table = read_table(baseline)
        roles = {
            "id",
            "label",
            "time",
            *study.columns.model_dump(),
            *study.columns.model_dump().values(),
        }
        others = [table.find(role) for role in roles if role]
        expected = replace(expected, baseline=table.frame.drop(columns=others, errors="ignore"))
    if plan:
        rollout = read_document(plan, Plan).rollout
        if rollout is None:
            raise InputError(plan, "rollout: the plan has no stopping rules. Add them.")
        expected = with_plan_file(expected, stopping_rules(rollout), plan.name, notes)
    studies = judge_log(study, expected, notes)
    return FieldReport(
        studies=studies, findings=tuple(notes.findings), not_checked=tuple(notes.not_checked)
    )


def report_agreement(
    path: Path, device: str, reference: str, subject: str | None, tolerable_error: float | None
) -> AgreementReport:
    table, notes = read_table(path), Notes()
    table.refuse_summary()
    if table.column(device) == table.column(reference):
        raise InputError(path, "--device and --reference are the same column. Name two.")
    if tolerable_error is not None and not 0 < tolerable_error < float("inf"):
        raise InputError("--tolerable-error", "should be a number above 0.")
    try:
        pairs = readings(table, device), readings(table, reference)
        found = agreement(*pairs, unit_codes(table, subject), tolerable_error)
    except LogError as error:
        raise InputError(path, str(error)) from None
    if found is None:
        raise InputError(path, "needs both readings from at least two subjects. Add more.")
    if found.verdict is None:
        reason = "No tolerable error was stated."
        notes.skip(
            "verdict", reason, "Choose one on practical grounds, and give --tolerable-error."
        )
    if found.proportional_bias is None:
        reason = "There are under three subjects, or the readings do not vary."
        notes.skip("proportional_bias", reason, "Add subjects from across the range.")
    if subject is None:
        reason = "Each row was taken to be a different subject."
        notes.skip("repeated_measures", reason, "If subjects repeat, give --subject.")
    return AgreementReport(**dict(found), not_checked=tuple(notes.not_checked))
