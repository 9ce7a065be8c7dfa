"""The deployment logs that a submission offers."""

from functools import cached_property

from audit.field.assess import Expected, assess_log
from audit.field.log import DeploymentLog, LogError
from audit.field.result import FieldEvidence
from audit.field.study import StoppingRules, Study
from audit.findings import Checked, Notes
from audit.metrics.catalogue import METRICS
from audit.metrics.rule import Rule
from harness.checks.interface import Check, Record
from harness.config.benchmark import Benchmark
from harness.config.field import FieldStudy, LogColumns, Rollout
from harness.config.plan import Plan
from harness.errors import InputError
from harness.formats.table import read_table
from harness.items.datasets import Dataset
from harness.ledger.consultation import registered_plan


class FieldCheck(Check[tuple[FieldEvidence, ...]]):
    """It needs no answers, so all of it is done before the look."""

    def validate(self) -> None:
        self.run(Record())

    def run(self, record: Record) -> Checked[tuple[FieldEvidence, ...]]:
        return self._judged

    @cached_property
    def _judged(self) -> Checked[tuple[FieldEvidence, ...]]:
        case, notes = self.case, Notes()
        if not (
            studies := [one for one in case.submission.evidence if isinstance(one, FieldStudy)]
        ):
            reason = "No deployment log was offered."
            notes.skip("field", reason, "List one under `evidence`, with `kind: field`.")
            return notes.checked(())
        plan = registered_plan(case.project, case.submission.benchmark, case.data, case.team)
        expected = expected_of(case.benchmark, case.data.test, case.rule, plan)
        return notes.checked(tuple(p for one in studies for p in judge_log(one, expected, notes)))


def expected_of(benchmark: Benchmark, test: Dataset, rule: Rule, plan: Plan | None) -> Expected:
    if rule.labels or METRICS[rule.metric].reads == "risk":
        problem = "a deployment log has one reference a case, so it cannot be held to several"
        raise InputError(
            "field", f"{problem} labels or to `c_index`. Add a benchmark for one label."
        )
    if rule.timing:
        problem = "a deployment log has one reference a case, so it cannot be held to lists"
        raise InputError("field", f"{problem} of events. Add a benchmark with a row for each case.")
    usual = {"subject": benchmark.group, "device": benchmark.device, "site": benchmark.site}
    roles = [test.table.find(name) for name in (*usual.values(), benchmark.time) if name]
    baseline = test.inputs.drop(columns=roles, errors="ignore")
    rules = stopping_rules(plan.rollout) if plan and plan.rollout else None
    return Expected(
        rule, baseline, usual | {"reference": benchmark.label_name}, rules, registered=True
    )


def stopping_rules(rollout: Rollout) -> StoppingRules:
    stages = tuple((stage.name, stage.cases) for stage in rollout.stages)
    return StoppingRules(stages, rollout.at_most, rollout.alpha)


def judge_log(study: FieldStudy, expected: Expected, notes: Notes) -> list[FieldEvidence]:
    """A role's column is the one declared, else the one named after it, else its usual one."""
    table, columns = read_table(study.log), {}
    table.refuse_summary()
    if not len(table):
        raise InputError(table.path, "has no rows.")
    for role in LogColumns.model_fields:
        if declared := getattr(study.columns, role):
            columns[role] = table.column(declared)
        elif found := table.find(role) or table.find(expected.usual_columns.get(role) or role):
            columns[role] = found
    design = study.model_dump(exclude={"kind", "log", "columns", "name"})
    try:
        log = DeploymentLog(table, columns)
        return assess_log(log, Study(name=study.name or study.log.name, **design), expected, notes)
    except LogError as error:
        raise InputError(study.log, str(error)) from None


CHECK = FieldCheck
