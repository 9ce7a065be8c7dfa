"""Plans in the ledger: sealing one, and finding the one that binds a team."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from audit.reuse.result import ChainHead
from audit.values import Value
from harness.config.document import read_document
from harness.config.fields import suggestion
from harness.config.plan import Plan
from harness.config.project import Project
from harness.errors import InputError
from harness.items.datasets import Splits
from harness.ledger.counts import tally
from harness.ledger.entry import Entry
from harness.ledger.lineage import Lineage, trace_split
from harness.ledger.reserve import sealed_splits
from harness.ledger.store import Ledger, open_ledger


class Registration(Value):
    benchmark: str
    team: str | None
    digest: str
    registered: str
    after_look: bool
    earlier_looks: int
    """Looks at the planned split, by those whom the plan binds, before it was registered."""
    ledger: ChainHead
    """Publish this, and nobody can swap the plan unseen."""


@dataclass(frozen=True)
class Binding:
    """The plan that holds, and any that were registered too late to replace it."""

    entry: Entry
    amendments: list[Entry]

    @property
    def plan(self) -> Plan:
        return Plan.model_validate(self.entry.detail["plan"])


def plan_digest(plan: Plan) -> str:
    text = json.dumps(plan.model_dump(mode="json", exclude_defaults=True), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


def register(project: Project, path: Path) -> Registration:
    """Seal the plan. Registering the same plan again keeps its first time."""
    plan = read_document(path, Plan)
    project.benchmark(plan.benchmark, path)
    splits = sealed_splits(project, plan.benchmark)
    _check(project, path, plan, splits)
    digest = plan_digest(plan)
    with open_ledger(project) as ledger, ledger.writing():
        test = trace_split(ledger, project, plan.benchmark, splits, "test")
        entry = next(reversed(_plans(ledger, test, plan.team)), None)
        if entry is None or entry.key != digest:
            planned = trace_split(ledger, project, plan.benchmark, splits, plan.split)
            counts = tally(ledger, planned)
            detail = {
                "plan": plan.model_dump(mode="json", exclude_defaults=True),
                "data": planned.today.digest,
                "earlier_looks": counts.consultations(plan.team) if plan.team else counts.board,
            }
            test.enrol(ledger)
            planned.enrol(ledger)
            items = test.today.name
            entry = Entry(kind="plan", items=items, team=plan.team, key=digest, detail=detail)
            ledger.append([entry])
        return Registration(
            benchmark=plan.benchmark,
            team=plan.team,
            digest=digest,
            registered=entry.time,
            after_look=entry.detail["earlier_looks"] > 0,
            earlier_looks=entry.detail["earlier_looks"],
            ledger=ledger.head(),
        )


def binding(ledger: Ledger, test: Lineage, team: str) -> Binding | None:
    """A plan can be replaced until the first look. The team's own comes before the benchmark's."""
    plans = _plans(ledger, test, team) or _plans(ledger, test, None)
    if not plans:
        return None
    timely = [index for index, entry in enumerate(plans) if not entry.detail["earlier_looks"]]
    index = timely[-1] if timely else len(plans) - 1
    return Binding(plans[index], plans[index + 1 :])


def preceded(ledger: Ledger, planned: Lineage, entry: Entry) -> bool:
    """Whether a look came first, even one that was imported only afterwards."""
    return entry.detail["earlier_looks"] > 0 or bool(
        ledger.query(
            f"""SELECT 1 FROM entries WHERE kind = 'look' AND {planned.clause} AND looks > 0
            AND team = coalesce(?, team) AND time < ? LIMIT 1""",
            entry.team,
            entry.time,
        )
    )


def _plans(ledger: Ledger, test: Lineage, team: str | None) -> list[Entry]:
    return ledger.entries(f"kind = 'plan' AND {test.clause} AND team IS ?", team)


def _check(project: Project, path: Path, plan: Plan, splits: Splits) -> None:
    baselines = list(project.benchmark(plan.benchmark).baselines)
    for key, name, known in (
        ("split", plan.split, ["test", *splits.further]),
        ("comparator", plan.comparator, baselines),
    ):
        if name is not None and name not in known:
            raise InputError(
                path, f"{key}: the benchmark has no {name!r}. {suggestion(name, known)}"
            )
    for column in plan.subgroups:
        splits.held_out[plan.split].table.column(column)
