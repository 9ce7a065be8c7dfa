"""Judges deployment logs, one intervention at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from audit.cells import extract
from audit.field.log import DeploymentLog, LogError, refuse_rows
from audit.field.operation import Cases
from audit.field.result import FieldEvidence, Operation, Stratum, Use
from audit.field.study import StoppingRules, Study
from audit.field.trials import compare_arms, judge_rollout, treated_cases
from audit.field.wording import CANNOT_ESTABLISH, SHOWS
from audit.findings import Notes
from audit.metrics.catalogue import METRICS
from audit.metrics.labels import known_classes, read_labels
from audit.metrics.rule import LabelError, Rule
from audit.score.subgroups import rows_by_value

_MAX_STRATA = 50
# For each null: why, and what would fill it.
_UNLOGGED = {
    "inputs_available": ("No column is known to be an input.", "Log the model's inputs."),
    "latency": ("No latency was logged.", "Add a `latency` column."),
    "late": ("There is no deadline, or no latency.", "Give both."),
    "verified": ("No reference standard was logged.", "Add a `reference` column."),
    "performance": (
        "No case has a reference standard.",
        "Fill in `reference` for a random sample.",
    ),
    "drift": ("There are no benchmark inputs to compare with.", "Log them under the same headers."),
    "overrides": ("No override was logged.", "Add an `override` column."),
    "overrides_right": ("No override could be checked.", "Fill in `reference` for some."),
    "alerts": ("No alert was logged.", "Add an `alert` column."),
    "review_time": ("No review time was logged.", "Add a `review_time` column."),
    "failures": ("No failure was logged.", "Add a `failure` column."),
}


@dataclass(frozen=True, eq=False)
class Expected:
    """What a log is held against."""

    rule: Rule
    baseline: pd.DataFrame | None = None
    """The benchmark's inputs."""
    usual_columns: Mapping[str, str | None] = field(default_factory=dict)
    rollout: StoppingRules | None = None
    registered: bool = False


def assess_log(
    log: DeploymentLog, study: Study, expected: Expected, notes: Notes
) -> list[FieldEvidence]:
    name = study.name
    treated = treated_cases(log, study) if study.stage == "comparative" else None
    parts = (log if treated is None else log.take(np.flatnonzero(treated).tolist())).interventions()
    if len(parts) > 1:
        outcome = "Each is judged apart." if treated is None else "The effect is that of their mix."
        seen = f"{name} covers {len(parts)} combinations of {', '.join(parts[0][0])}. {outcome}"
        notes.flag("changed-intervention", seen)
    about: dict[str, Any] = {
        "name": name,
        "stage": study.stage,
        "shows": SHOWS[study.stage],
        "cannot_establish": CANNOT_ESTABLISH[study.stage],
    }
    if treated is not None:
        mix = {role: ", ".join(dict.fromkeys(p[role] for p, _ in parts)) for role in parts[0][0]}
        found = compare_arms(log, study, treated)
        if found.interval is None:
            reason = "An arm has under two units with an outcome, or the units do not vary."
            notes.skip("field.effect.interval", reason, "Add units.")
        if found.causal and study.better is None:
            reason = "The study does not say which way its outcome is good."
            notes.skip("field.effect.benefit", reason, "Set `better` to higher or lower.")
        return [FieldEvidence(**about, intervention=mix, cases=len(log), effect=found)]
    try:
        cases = _cases(log, study, expected, notes)
        return [
            FieldEvidence(
                **about,
                intervention=intervention,
                cases=len(part),
                **_measures(replace(cases, log=part), expected, notes),
            )
            for intervention, part in parts
        ]
    except LabelError as error:
        raise LogError(f"reference: {error}") from None


def with_plan_file(expected: Expected, rules: StoppingRules, name: str, notes: Notes) -> Expected:
    """Rules from a file apply only where none were registered."""
    if expected.rollout is None:
        reason = "The rules come from a file, so they may have been written after the results."
        notes.skip("field.plan_registered", reason, "Register it, and give --benchmark.")
        return replace(expected, rollout=rules, registered=False)
    if rules != expected.rollout:
        seen = f"{name} differs from the registered plan, whose rules were applied."
        notes.flag("plan-deviation", seen)
    return expected


def _cases(log: DeploymentLog, study: Study, expected: Expected, notes: Notes) -> Cases:
    baseline = expected.baseline
    wanted = study.inputs or (() if baseline is None else tuple(baseline))
    if study.inputs and baseline is not None:
        spelt = {log.table.find(name): name for name in baseline}
        wanted = tuple(spelt.get(log.table.column(name), name) for name in study.inputs)
    inputs = [name for name in wanted if study.inputs or log.table.find(name)]
    if inputs and len(inputs) < len(wanted):
        reason = f"The log has only {len(inputs)} of the {len(wanted)} inputs."
        notes.skip("field.operation.missing_inputs", reason, "Log the others.")
    rule = replace(expected.rule, by_group=False)
    cases = Cases(log, study, rule, inputs, baseline)
    if not rule.classes and METRICS[rule.metric].reads in ("class", "probability"):
        classes = known_classes(rule.label_pattern, tuple(filter(None, cases.references)))
        cases = replace(cases, rule=replace(rule, classes=classes))
    elif rule.classes and "reference" in log.columns:
        known = read_labels(replace(rule, label_pattern=None), rule.classes)
        codes = known.encode(extract(rule.label_pattern, cases.references))
        problem = "is not one of the benchmark's classes. Correct it or leave it empty."
        refuse_rows(log.table, log.header("reference"), cases.verified & (codes < 0), problem)
    if cases.unanswered.all() and any(log.answers.values):
        raise LogError(
            f"no prediction suits {rule.metric}. Choose another metric, or set a threshold.",
        )
    return cases


def _measures(cases: Cases, expected: Expected, notes: Notes) -> dict[str, Any]:
    stage = cases.study.stage
    found: dict[str, Any] = {"operation": cases.operation(), "strata": tuple(_strata(cases, notes))}
    if stage in ("early_live", "rollout"):
        found["use"] = cases.use()
    for key, part in found.items():
        if isinstance(part, Operation | Use):
            for name in (name for name, value in part if value is None):
                notes.skip(f"field.{key}.{name}", *_UNLOGGED[name])
    if METRICS[cases.rule.metric].reads == "quantity":
        found["agreement"] = cases.agreement()
    if stage == "rollout" and expected.rollout:
        found["rollout"] = judge_rollout(cases, expected.rollout)
        found["plan_registered"] = expected.registered
    elif stage == "rollout":
        reason = "No registered plan has stopping rules."
        notes.skip("field.rollout", reason, "Add `rollout` to a plan, and run `benchvet register`.")
    return found


def _strata(cases: Cases, notes: Notes) -> Iterator[Stratum]:
    for role in ("device", "firmware", "site"):
        parts = rows_by_value(cases.log.cells(role)) if role in cases.log.columns else {}
        if len(parts) > _MAX_STRATA:
            reason = f"The log has more than {_MAX_STRATA} values for {role}."
            notes.skip(f"field.strata.{role}", reason, "Log the make or kind, not the unit.")
        elif len(parts) > 1:
            # Within one site, the site is no input that could have drifted or gone missing.
            own = cases.log.header(role)
            others = [name for name in cases.inputs if cases.log.table.find(name) != own]
            for name, rows in parts.items():
                part = replace(cases.take(rows), inputs=others)
                yield Stratum(column=role, name=name[:100], operation=part.operation())
