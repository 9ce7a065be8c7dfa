"""Names each departure from a plan, and applies the rule that it registered."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from audit.data import Runs, Split
from audit.findings import Checked, Notes
from audit.metrics.catalogue import METRICS
from audit.metrics.rule import LabelError, Rule
from audit.report.withhold import SMALLEST_GROUP
from audit.reuse.decision import decide, judge
from audit.reuse.result import Condition, PlanOutcome
from audit.score.subgroups import subgroups
from audit.statistics.intervals import difference, estimate


@dataclass(frozen=True)
class ShipIf:
    at_least: float | None
    beats_by: float | None
    subgroups_at_least: float | None


@dataclass(frozen=True, kw_only=True)
class Conduct:
    """What was done."""

    candidate: str
    comparator: str | None
    subgroups: Sequence[str]
    splits: Sequence[str]
    amended: bool
    other_plans: Sequence[tuple[str, bool]]
    """Files named as the plan that are not it, each with whether it is a plan at all."""
    private: bool
    rule: Rule
    data: Split | None
    """The planned split, if this audit uses it. The rest is about that split."""
    looks: int
    items_changed: bool
    runs: Runs
    comparator_runs: Runs
    bands: Mapping[str, Sequence[float]] = field(default_factory=dict)


def unplanned(*, named: bool) -> Checked[None]:
    notes = Notes()
    if named:
        notes.flag("plan-deviation", "A plan is named, but was never registered.")
    notes.skip(
        "plan",
        "No plan was registered.",
        "Before the next study uses its test set, run `benchvet register`.",
    )
    return notes.checked(None)


def assess_plan(plan: PlanOutcome, ship_if: ShipIf, done: Conduct) -> Checked[PlanOutcome]:
    """Fills in the plan's deviations, conditions and decision."""
    notes, deviations = Notes(), tuple(_deviations(plan, done))
    for deviation in deviations:
        notes.flag("plan-deviation", deviation)
    conditions: tuple[Condition, ...] = ()
    if done.data and done.runs:
        try:
            conditions = tuple(_conditions(plan, ship_if, done, done.data))
        except LabelError:
            reason = f"The labels do not suit the planned metric, {plan.metric}."
            notes.skip("plan.conditions", reason, "Register a metric that they suit.")
    else:
        reason = f"This audit has no predictions for the planned split, {plan.split}."
        notes.skip("plan.conditions", reason, "Answer it, with `--final` if it is kept back.")
    outcome = {"deviations": deviations, "decision": decide(conditions), "conditions": conditions}
    return notes.checked(plan.model_copy(update=outcome))


def _deviations(plan: PlanOutcome, done: Conduct) -> Iterator[str]:
    if plan.after_look:
        yield "The plan was registered after the data had been used."
    if done.amended:
        yield "The plan was amended after an evaluation. The earlier plan is the one applied."
    for name, is_plan in done.other_plans:
        fault = (
            "is not the plan that was registered"
            if is_plan
            else "is missing or is not a valid plan"
        )
        yield f"{name} {fault}."
    if done.rule.metric != plan.metric:
        yield f"The primary metric is {done.rule.metric}, and the plan's is {plan.metric}."
    if plan.candidates and done.candidate not in plan.candidates:
        yield f"{done.candidate} is not among the planned candidates."
    if done.comparator and done.comparator != plan.comparator:
        planned = plan.comparator or "none"
        yield f"The claim's comparator is {done.comparator}, and the plan's is {planned}."
    if added := [column for column in done.subgroups if column not in plan.subgroups]:
        yield f"Subgroups are reported that were not planned: {', '.join(added)}."
    if dropped := [column for column in plan.subgroups if column not in done.subgroups]:
        yield f"Planned subgroups are not among the benchmark's: {', '.join(dropped)}."
    if plan.split not in done.splits:
        yield f"The planned split, {plan.split}, is no longer in the benchmark."
    if done.looks > (allowed := len(plan.candidates) or 1):
        yield f"The team has made {done.looks} evaluations, and planned {allowed}."
    if done.items_changed:
        yield f"The items of the {plan.split} data have changed since the plan."


def _conditions(
    plan: PlanOutcome, wanted: ShipIf, done: Conduct, data: Split
) -> Iterator[Condition]:
    rule, higher = replace(done.rule, metric=plan.metric), METRICS[plan.metric].higher_is_better
    test = partial(judge, higher_is_better=higher, candidates=len(plan.candidates) or 1)
    runs, theirs = (data.score(rule, side) for side in (done.runs, done.comparator_runs))
    if wanted.at_least is not None:
        found = estimate(runs)
        yield test("at_least", plan.split, wanted.at_least, found.value, found.interval)
    if wanted.beats_by is not None and plan.comparator:
        lead = difference(*((runs, theirs) if higher else (theirs, runs))) if theirs else None
        figures = (lead.difference, lead.interval) if lead else (None, None)
        yield test("beats_by", plan.comparator, wanted.beats_by, *figures, higher_is_better=True)
    if (floor := wanted.subgroups_at_least) is not None:
        for column in plan.subgroups:
            cells = data.table.text(column) if data.table.find(column) else []
            edges = done.bands.get(column, ())
            parts = subgroups(rule, data.labels, done.runs, data.groups, column, cells, edges)
            large = [part for part in parts if (part.groups or part.n) >= SMALLEST_GROUP]
            # With the others' scores, a reader could work out a small subgroup's by subtraction.
            telling = len(large) < len(parts) and done.private
            for part in large:
                subject = f"{column} = {part.name}"
                judged = test("subgroups_at_least", subject, floor, part.value, part.interval)
                yield judged.model_copy(update={"estimate": None, "bound": None} if telling else {})
            if len(large) < max(len(parts), 1):
                subject = f"{column}: subgroups of under {SMALLEST_GROUP} items"
                yield test("subgroups_at_least", subject, floor, None, None)
