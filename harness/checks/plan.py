"""Holds an audit to the plan that was registered for it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from audit.metrics.catalogue import METRICS
from audit.metrics.predictions import Predictions
from audit.metrics.rule import LabelError
from audit.metrics.scored import Scored, score
from audit.report.withhold import SMALLEST_GROUP
from audit.reuse.decision import decide, judge
from audit.reuse.result import Condition, PlanOutcome
from audit.score.subgroups import subgroups
from audit.statistics.intervals import difference, estimate
from harness.case import Answers, Case, Entrant
from harness.checks.score import scoring_rule
from harness.config.document import read_document
from harness.config.plan import Plan
from harness.errors import InputError
from harness.ledger.counts import tally
from harness.ledger.items import Lineage, trace_split
from harness.ledger.plans import Binding, binding, plan_digest, preceded
from harness.ledger.store import Ledger, open_ledger


def registered_plan(case: Case) -> Plan | None:
    with open_ledger(case.project) as ledger:
        bound = binding(ledger, _trace(case, ledger, "test"), case.team)
    return bound.plan if bound else None


def apply_plan(
    case: Case, answers: Answers, baselines: Mapping[str, Entrant]
) -> PlanOutcome | None:
    with open_ledger(case.project) as ledger:
        bound = binding(ledger, _trace(case, ledger, "test"), case.team)
        if bound is None:
            if case.submission.plan or case.benchmark.plan:
                case.notes.flag("plan-deviation", "A plan is named, but was never registered.")
            case.notes.skip(
                "plan", "No plan was registered.", "Run `benchvet register` before the first look."
            )
            return None
        plan, late = bound.plan, bound.entry.detail["earlier_looks"] > 0
        deviations = list(_departures(case, bound))
        if plan.split in case.data.held_out:
            planned = _trace(case, ledger, plan.split)
            late = preceded(ledger, planned, bound.entry)
            looks = tally(ledger, planned).consultations(case.team)
            if looks > (allowed := len(plan.candidates) or 1):
                deviations.append(f"The team has taken {looks} looks, and planned {allowed}.")
            if planned.today.digest != bound.entry.detail["data"]:
                deviations.append(
                    f"The items of the {plan.split} data have changed since the plan."
                )
    if late:
        deviations.insert(0, "The plan was registered after the data had been consulted.")
    for deviation in deviations:
        case.notes.flag("plan-deviation", deviation)
    conditions: tuple[Condition, ...] = ()
    if answers.get(plan.split):
        try:
            conditions = tuple(_conditions(case, plan, answers[plan.split], baselines))
        except LabelError:
            reason = f"The labels do not suit the planned metric, {plan.metric}."
            case.notes.skip("plan.conditions", reason, "Register a metric that they suit.")
    else:
        reason = f"This audit has no predictions for the planned split, {plan.split}."
        case.notes.skip("plan.conditions", reason, "Answer it, with `--final` if it is kept back.")
    return PlanOutcome(
        digest=plan_digest(plan),
        registered=bound.entry.time,
        after_look=late,
        split=plan.split,
        metric=plan.metric,
        comparator=plan.comparator,
        candidates=plan.candidates,
        subgroups=plan.subgroups,
        deviations=tuple(deviations),
        decision=decide(conditions),
        conditions=conditions,
    )


def _trace(case: Case, ledger: Ledger, split: str) -> Lineage:
    return trace_split(ledger, case.project, case.submission.benchmark, case.data, split)


def _departures(case: Case, bound: Binding) -> Iterator[str]:
    plan, benchmark, submission = bound.plan, case.benchmark, case.submission
    if bound.amendments:
        yield "The plan was amended after a look. The earlier plan is the one applied."
    if named := submission.plan or (None if plan.team else benchmark.plan):
        try:
            if plan_digest(read_document(named, Plan)) != bound.entry.key:
                yield f"{named.name} is not the plan that was registered."
        except InputError:
            yield f"{named.name} is missing or is not a valid plan."
    if benchmark.metric != plan.metric:
        yield f"The primary metric is {benchmark.metric}, and the plan's is {plan.metric}."
    if plan.candidates and submission.name not in plan.candidates:
        yield f"{submission.name} is not among the planned candidates."
    if submission.claim.beats and submission.claim.beats != plan.comparator:
        planned = plan.comparator or "none"
        yield f"The claim's comparator is {submission.claim.beats}, and the plan's is {planned}."
    if added := [column for column in benchmark.subgroups if column not in plan.subgroups]:
        yield f"Subgroups are reported that were not planned: {', '.join(added)}."
    if dropped := [column for column in plan.subgroups if column not in benchmark.subgroups]:
        yield f"Planned subgroups are not among the benchmark's: {', '.join(dropped)}."
    if plan.split != "test" and plan.split not in benchmark.further:
        yield f"The planned split, {plan.split}, is no longer in the benchmark."


def _conditions(
    case: Case, plan: Plan, given: Sequence[Predictions], baselines: Mapping[str, Entrant]
) -> Iterator[Condition]:
    dataset, rule = case.data.held_out[plan.split], replace(scoring_rule(case), metric=plan.metric)
    higher, wanted = METRICS[plan.metric].higher_is_better, plan.ship_if
    test = partial(judge, higher_is_better=higher, candidates=len(plan.candidates) or 1)

    def scored(runs: Sequence[Predictions]) -> list[Scored]:
        return [score(rule, dataset.labels, run, dataset.groups) for run in runs]

    runs = scored(given)
    if wanted.at_least is not None:
        found = estimate(runs)
        yield test("at_least", plan.split, wanted.at_least, found.value, found.interval)
    if wanted.beats_by is not None and plan.comparator:
        rival = baselines.get(plan.comparator)
        theirs = scored(rival.answers.get(plan.split, ())) if rival else []
        lead = difference(*((runs, theirs) if higher else (theirs, runs))) if theirs else None
        figures = (lead.difference, lead.interval) if lead else (None, None)
        yield test("beats_by", plan.comparator, wanted.beats_by, *figures, higher_is_better=True)
    if (floor := wanted.subgroups_at_least) is not None:
        for column in plan.subgroups:
            cells = dataset.table.text(column) if dataset.table.find(column) else []
            parts = subgroups(rule, dataset.labels, given, dataset.groups, column, cells)
            large = [part for part in parts if (part.groups or part.n) >= SMALLEST_GROUP]
            # With the others' scores, a reader could work out a small subgroup's by subtraction.
            telling = len(large) < len(parts) and case.benchmark.visibility == "private"
            for part in large:
                subject = f"{column} = {part.name}"
                judged = test("subgroups_at_least", subject, floor, part.value, part.interval)
                yield judged.model_copy(update={"estimate": None, "bound": None} if telling else {})
            if len(large) < max(len(parts), 1):
                subject = f"{column}: subgroups of under {SMALLEST_GROUP} items"
                yield test("subgroups_at_least", subject, floor, None, None)
