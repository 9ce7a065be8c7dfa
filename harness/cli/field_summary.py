"""Field evidence and agreement, for a terminal."""

from collections.abc import Iterator

from audit.field.result import Duration, FieldEvidence, Operation, Performance, Rate, Use
from audit.metrics.catalogue import METRICS
from audit.statistics.agreement import Agreement
from audit.values import Interval
from harness.cli.terminal import say, show_notes, show_table
from harness.commands.field import FieldReport

_STAGES = {
    "retrospective": "Retrospective study",
    "silent": "Silent operation",
    "early_live": "Early live use",
    "rollout": "Staged rollout",
    "comparative": "Comparative study",
}
_MEASURES = {
    "inputs_available": "All inputs available",
    "no_answer": "No answer",
    "latency": "Latency",
    "late": "Not answered in time",
    "verified": "With a reference",
    "performance": "Score on those",
    "overrides": "Overridden",
    "overrides_right": "  rightly",
    "alerts": "Alerts",
    "review_time": "Review time",
    "failures": "Failures",
}
_VERDICTS = {
    "acceptable": "Both limits lie within the tolerable error of {:g}.",
    "not_acceptable": "A limit lies beyond the tolerable error of {:g}.",
    "inconclusive": "A limit could lie on either side of the tolerable error of {:g}.",
}


def show_field(report: FieldReport) -> None:
    for study in report.studies:
        version = "".join(
            f", {role.replace('_', ' ')} {x}" for role, x in study.intervention.items()
        )
        say(f"{_STAGES[study.stage]}: {study.cases:,} cases{version}", bold=True)
        _show_study(study)
        say(f"Shows: {study.shows}")
        say(f"Cannot establish: {study.cannot_establish}\n")
    show_notes(report.findings, report.not_checked)


def show_agreement(found: Agreement) -> None:
    left_out = f"; {found.incomplete:,} rows lack a reading" if found.incomplete else ""
    say(
        f"Device less reference: {found.n:,} pairs from {found.subjects:,} subjects{left_out}",
        bold=True,
    )
    rows = [
        ("Bias", found.bias, found.bias_interval),
        ("Lower limit", found.lower_limit, found.lower_limit_interval),
        ("Upper limit", found.upper_limit, found.upper_limit_interval),
    ]
    if trend := found.proportional_bias:
        rows.append(("Slope against the mean", trend.slope, trend.interval))
    show_table(("", "Estimate", "95% interval"), [(n, f"{x:.4g}", _span(i)) for n, x, i in rows])
    if trend and trend.p_value < 0.05:
        say("The bias changes with the size of the reading, so one pair of limits fits poorly.")
    if found.verdict:
        verdict = found.verdict.replace("_", " ").capitalize()
        say(f"{verdict}. {_VERDICTS[found.verdict].format(found.tolerable_error)}", bold=True)


def _show_study(study: FieldEvidence) -> None:
    if study.operation:
        show_table(None, [*_rows(study.operation), *_rows(study.use or Use())])
    if study.strata:
        say()
        rows = [
            (
                f"{part.column} {part.name}",
                f"{part.operation.cases:,}",
                _cell(part.operation.no_answer),
                _cell(part.operation.performance),
                _drift(part.operation, 1),
            )
            for part in study.strata
        ]
        show_table(("", "Cases", "No answer", "Score", "Drift"), rows)
    if study.agreement:
        show_agreement(study.agreement)
    for stage in study.rollout:
        say(f"\n{stage.name}, {stage.cases:,} cases: {stage.decision}. {stage.reason}", bold=True)
        rules = [
            (
                f"  {r.event}",
                f"{r.count:,} of {r.n:,}",
                _span(r.interval, ".1%"),
                f"limit {r.at_most:.1%}",
            )
            for r in stage.rules
        ]
        show_table(None, rules)
    if found := study.effect:
        arms = [
            (arm.name, f"{arm.units:,}", f"{arm.cases:,}", f"{arm.lost:,}", f"{arm.mean:.4g}")
            for arm in (found.treated, found.control)
        ]
        show_table(("Arm", "Units", "Cases", "Lost", "Mean outcome"), arms)
        say(found.statement)
    say()


def _rows(measures: Operation | Use) -> Iterator[tuple[str, str]]:
    for name, value in measures:
        if isinstance(value, Rate | Duration | Performance):
            yield _MEASURES[name], _cell(value)
    if isinstance(measures, Operation) and measures.drift is not None:
        yield "Drift", _drift(measures, 5)
    if isinstance(measures, Use) and measures.failure_modes:
        yield "  commonest", ", ".join(f"{m} ({n:,})" for m, n in measures.failure_modes.items())


def _cell(value: Rate | Duration | Performance | None) -> str:
    match value:
        case Rate():
            share = f"{value.value:.1%} ({_span(value.interval, '.1%')})"
            return f"{share}, {value.count:,} of {value.n:,}"
        case Duration():
            return (
                f"median {value.median:g}, 95th percentile {value.p95:g}, longest {value.longest:g}"
            )
        case Performance(value=float(score)):
            return f"{METRICS[value.metric].title} {score:.3f} ({_span(value.interval, '.3f')})"
    return "not measured"


def _drift(operation: Operation, most: int) -> str:
    if operation.drift is None:
        return "not measured"
    shown = (
        f"{shift.column} missing in {shift.after:.0%}, was {shift.before:.0%}"
        if shift.kind == "missingness"
        else f"{shift.column}: {shift.after:.3g}, was {shift.before:.3g}"
        for shift in operation.drift[:most]
    )
    return "; ".join(shown) or "none found"


def _span(interval: Interval | None, style: str = ".4g") -> str:
    return f"{interval[0]:{style}} to {interval[1]:{style}}" if interval else "no interval"
