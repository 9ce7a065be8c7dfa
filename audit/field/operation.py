"""How a system behaved on incoming cases, and what people did with it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from audit.arrays import Floats, Mask
from audit.cells import GAPS, each_distinct, numbers
from audit.claims.result import Shift
from audit.columns import read_column
from audit.field.log import YES_NO, DeploymentLog, LogError
from audit.field.rates import duration, rate
from audit.field.result import Operation, Performance, Use
from audit.field.study import Study
from audit.metrics.catalogue import METRICS
from audit.metrics.rule import Rule
from audit.metrics.scored import Scored, unusable
from audit.score.subgroups import score_rows
from audit.statistics.agreement import Agreement, agreement
from audit.statistics.intervals import estimate
from audit.statistics.shift import shifts

_MODES_SHOWN = 10
_SHIFTS_SHOWN = 20
_NO_FAILURE = {*GAPS, "0", "0.0", "ok", *(word for word, yes in YES_NO.items() if not yes)}


@dataclass(frozen=True, eq=False)
class Cases:
    """Part of a log, with what its answers and inputs are held against."""

    log: DeploymentLog
    study: Study
    rule: Rule
    inputs: Sequence[str]
    baseline: pd.DataFrame | None
    """The benchmark's inputs."""

    def take(self, rows: Sequence[int]) -> "Cases":
        return replace(self, log=self.log.take(rows))

    @cached_property
    def references(self) -> list[str]:
        if "reference" not in self.log.columns:
            return [""] * len(self.log)
        gaps = GAPS - {name.casefold() for name in self.rule.classes}
        cells = self.log.cells("reference")
        return each_distinct(lambda cell: "" if cell.casefold() in gaps else cell, cells, "")

    @cached_property
    def verified(self) -> Mask:
        return np.array([reference != "" for reference in self.references])

    @cached_property
    def unanswered(self) -> Mask:
        """Cases with no answer, or with one that the metric cannot use, such as `timeout`."""
        answers, rule = self.log.answers, replace(self.rule, label_pattern=None)
        if METRICS[rule.metric].reads == "class" and not rule.classes and rule.threshold is None:
            gaps = GAPS - {reference.casefold() for reference in self.references} | {""}
            return np.array([(value or "").casefold() in gaps for value in answers.values])
        # Whether an answer is usable does not depend on the label, so any will do.
        return unusable(rule, (rule.classes[:1] or ("0",)) * len(self.log), answers)

    @cached_property
    def errors(self) -> Floats:
        """1 for a wrong answer or none, and NaN with no reference standard or no way to tell."""
        errors, reads = np.full(len(self.log), np.nan), METRICS[self.rule.metric].reads
        if not self.verified.any():
            return errors
        if reads != "quantity":
            metric = self.rule.metric if reads == "text" else "accuracy"
            run = self._scored(replace(self.rule, metric=metric))
            # With no threshold, a probability is neither right nor wrong.
            if run.item_scores is not None and run.missing <= self.unanswered[self.verified].sum():
                errors[self.verified] = run.item_scores < 1
        elif self.study.tolerable_error is not None:
            gaps = np.abs(numbers(self.log.answers.values) - numbers(self.references))
            errors[self.verified] = ~(gaps[self.verified] <= self.study.tolerable_error)
        return errors

    def happened(self, event: str) -> Floats:
        """For each case: 1 if the event happened, 0 if not, and NaN if that is unknown."""
        log, deadline = self.log, self.study.deadline
        match event:
            case "no_answer":
                return self.unanswered.astype(float)
            case "late":
                if deadline is None:
                    raise LogError("the rule on `late` needs a deadline. Set one.")
                latency = log.times("latency")
                late = np.where(np.isnan(latency), np.nan, latency > deadline)
                return np.where(self.unanswered, 1, late)
            case "error":
                return self.errors
            case "override":
                # With no answer, there was nothing to set aside.
                return np.where(self.unanswered, 0, log.events(log.header("override")))
            case "failure":
                return np.array(
                    [cell.casefold() not in _NO_FAILURE for cell in log.cells("failure")],
                    dtype=float,
                )
            case _:
                return log.events(log.table.column(event))

    def operation(self) -> Operation:
        log, subjects = self.log, self.log.subjects
        absent = {name: self._absent(name) for name in self.inputs}
        timed = self.study.deadline is not None and "latency" in log.columns
        return Operation(
            cases=len(log),
            inputs_available=rate(~np.any(list(absent.values()), axis=0), subjects)
            if absent
            else None,
            missing_inputs={name: gaps.mean() for name, gaps in absent.items() if gaps.any()},
            no_answer=rate(self.unanswered, subjects),
            latency=duration(log.times("latency")),
            late=rate(self.happened("late"), subjects) if timed else None,
            verified=rate(self.verified, subjects) if "reference" in log.columns else None,
            performance=self._performance(),
            drift=self._drift(),
        )

    def use(self) -> Use:
        log, subjects = self.log, self.log.subjects
        overrides = np.where(self.unanswered, np.nan, log.events(log.columns.get("override")))
        failures, modes = None, Counter[str]()
        if "failure" in log.columns:
            failed = self.happened("failure")
            failures = rate(failed, subjects)
            modes.update(c[:100] for c, f in zip(log.cells("failure"), failed, strict=True) if f)
        return Use(
            overrides=rate(overrides, subjects),
            overrides_right=rate(np.where(overrides == 1, self.errors, np.nan), subjects),
            alerts=rate(log.events(log.columns.get("alert")), subjects),
            review_time=duration(log.times("review_time")),
            failures=failures,
            failure_modes=dict(modes.most_common(_MODES_SHOWN)),
        )

    def agreement(self) -> Agreement | None:
        readings = numbers(self.log.answers.values), numbers(self.references)
        return agreement(*readings, self.log.subjects, self.study.tolerable_error)

    def _scored(self, rule: Rule) -> Scored:
        groups, rows = list(map(str, self.log.subjects)), np.flatnonzero(self.verified).tolist()
        return score_rows(rule, self.references, [self.log.answers], groups, rows)[0]

    def _performance(self) -> Performance | None:
        if not self.verified.any():
            return None
        run = self._scored(self.rule)
        found = estimate([run])
        return Performance(
            metric=run.metric,
            n=run.n,
            missing=run.missing,
            value=found.value,
            interval=found.interval,
        )

    def _absent(self, name: str) -> Mask:
        return read_column(self.log.table.text(name)).codes < 0

    def _drift(self) -> tuple[Shift, ...] | None:
        if self.baseline is None:
            return None
        logged = {name: self.log.table.text(name) for name in self.inputs if name in self.baseline}
        return (
            tuple(shifts(self.baseline[list(logged)], pd.DataFrame(logged))[:_SHIFTS_SHOWN])
            if logged
            else None
        )
