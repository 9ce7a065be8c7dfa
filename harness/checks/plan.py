"""The plan that was registered, set beside what was done."""

from collections.abc import Iterator

from audit.findings import Checked
from audit.plan.assess import Conduct, ShipIf, assess_plan, unplanned
from audit.reuse.result import PlanOutcome
from harness.checks.interface import Check, Record
from harness.config.document import read_document
from harness.config.plan import Plan
from harness.errors import InputError
from harness.ledger.counts import tally
from harness.ledger.lineage import trace_split
from harness.ledger.plans import Binding, binding, plan_digest, preceded
from harness.ledger.store import open_ledger


class PlanCheck(Check[PlanOutcome | None]):
    def run(self, record: Record) -> Checked[PlanOutcome | None]:
        case, benchmark, submission = self.case, self.case.benchmark, self.case.submission
        if record.receipt is None:
            return Checked(None)
        with open_ledger(case.project) as ledger:
            if (bound := binding(ledger, record.receipt.test, case.team)) is None:
                return unplanned(named=bool(submission.plan or benchmark.plan))
            plan, detail = bound.plan, bound.entry.detail
            late, looks, changed = detail["earlier_looks"] > 0, 0, False
            if data := case.data.held_out.get(plan.split):
                split = trace_split(
                    ledger, case.project, submission.benchmark, case.data, plan.split
                )
                late = preceded(ledger, split, bound.entry)
                looks = tally(ledger, split).consultations(case.team)
                changed = all(same.digest != detail["data"] for same in split.unchanged.values())
        planned = PlanOutcome(
            digest=plan_digest(plan),
            registered=bound.entry.time,
            after_look=late,
            **plan.model_dump(include={"split", "metric", "comparator", "candidates", "subgroups"}),
        )
        rival = record.baselines.get(plan.comparator or "")
        conduct = Conduct(
            candidate=submission.name,
            comparator=submission.claim.beats,
            subgroups=benchmark.subgroups,
            bands=benchmark.bands,
            splits=["test", *benchmark.further],
            amended=bool(bound.amendments),
            other_plans=list(self._other_plans(bound)),
            looks=looks,
            items_changed=changed,
            private=benchmark.visibility == "private",
            rule=case.rule,
            data=data,
            runs=record.answers.get(plan.split, ()),
            comparator_runs=rival.answers.get(plan.split, ()) if rival else (),
        )
        return assess_plan(planned, ShipIf(**plan.ship_if.model_dump()), conduct)

    def _other_plans(self, bound: Binding) -> Iterator[tuple[str, bool]]:
        case = self.case
        if named := case.submission.plan or (None if bound.plan.team else case.benchmark.plan):
            try:
                if plan_digest(read_document(named, Plan)) != bound.entry.key:
                    yield named.name, True
            except InputError:
                yield named.name, False


CHECK = PlanCheck
