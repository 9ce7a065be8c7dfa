"""Staged rollouts and comparative studies, read from a deployment log."""

import numpy as np

from audit.arrays import Mask
from audit.cells import canonical, each_distinct, listed
from audit.field.comparative import DesignError, effect, is_benefit
from audit.field.log import DeploymentLog, LogError, readings, refuse_rows, unit_codes
from audit.field.operation import Cases
from audit.field.result import Effect, RolloutStage
from audit.field.rollout import strictest, watch
from audit.field.study import StoppingRules, Study
from audit.field.wording import effect_statement, stage_reason


def judge_rollout(cases: Cases, plan: StoppingRules) -> tuple[RolloutStage, ...]:
    """Each stage on its own cases, so that a safe start cannot dilute later harm."""
    log, planned = cases.log, [_key(name) for name, _ in plan.stages]
    logged = np.array(planned[:1] * len(log), dtype=object)
    if len(planned) > 1 or "stage" in log.columns:
        logged = np.array(each_distinct(_key, log.cells("stage"), ""), dtype=object)
        problem = f"is not a stage of the plan, which has {listed([n for n, _ in plan.stages])}."
        refuse_rows(log.table, log.header("stage"), ~np.isin(logged, planned), problem)
    alpha = plan.alpha / (len(planned) * len(plan.at_most))
    judged: list[RolloutStage] = []
    for (name, fewest), key in zip(plan.stages, planned, strict=True):
        if not (rows := np.flatnonzero(logged == key).tolist()):
            continue
        part, rules = cases.take(rows), []
        for event, limit in plan.at_most.items():
            happened = part.happened(event)
            # Errors are watched among the cases with a reference standard.
            counted = part.verified if event == "error" else np.ones(len(rows), dtype=bool)
            rules.append(watch(event, happened[counted], part.log.subjects[counted], limit, alpha))
        decision = strictest([rule.decision for rule in rules])
        reason = stage_reason(decision, rules)
        if decision != "stop" and judged and judged[-1].decision == "stop":
            decision, reason = "stop", "An earlier stage met a stopping rule."
        elif decision == "widen" and len(rows) < fewest:
            decision, reason = "hold", f"The plan asks for {fewest:,} cases at this stage."
        judged.append(
            RolloutStage(name=name, cases=len(rows), decision=decision, reason=reason, rules=rules)
        )
    return tuple(judged)


def treated_cases(log: DeploymentLog, study: Study) -> Mask:
    arms = each_distinct(_key, log.cells("arm"), "")
    refuse_rows(log.table, log.header("arm"), np.array(arms) == "", "is empty. Fill it in.")
    if len(set(arms)) != 2 or _key(study.control) not in arms:
        raise LogError(
            f"column {log.header('arm')!r} should hold two arms, one of them {study.control!r}. It "
            f"holds {listed(sorted(set(arms)))}. Name the control with `control` or --control.",
        )
    return np.array([arm != _key(study.control) for arm in arms])


def compare_arms(log: DeploymentLog, study: Study, treated: Mask) -> Effect:
    arms, unit = log.cells("arm"), log.columns.get("unit")
    try:
        found = effect(
            readings(log.table, log.header("outcome")),
            treated,
            unit_codes(log.table, unit or log.columns.get("subject")),
            names=(arms[treated.argmax()][:100], study.control),
            unit=unit,
            randomised=study.randomised,
        )
    except DesignError as error:
        raise LogError(str(error)) from None
    kind = "clinical" if study.clinical else "operational"
    benefit = kind if is_benefit(found, study.better) else None
    return found.model_copy(update={"statement": effect_statement(found), "benefit": benefit})


def _key(name: str) -> str:
    return canonical(name).casefold()
