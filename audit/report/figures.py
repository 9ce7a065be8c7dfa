"""Chooses what each section's picture shows. None means that there is nothing to draw."""

from collections.abc import Sequence

from audit.claims.result import Evidence
from audit.contamination.result import Contamination, Effect
from audit.field.result import FieldEvidence
from audit.leakage.result import Leakage, LeakEffect
from audit.metrics.catalogue import METRICS
from audit.report.charts.bars import bar_chart
from audit.report.charts.intervals import Row, interval_chart
from audit.report.model import Report
from audit.report.outline import WORDS
from audit.report.overview import (
    claimed,
    headline_scores,
    main_metric,
    metric_title,
    scale_of,
    score_origin,
)
from audit.report.scale import Scale, count, share
from audit.saturation.result import Saturation

MOST_ROWS = 12


def headline(report: Report) -> str | None:
    return _scores(report, headline_scores(report))


def score(report: Report) -> str | None:
    if (whole := report.score) is None or not (whole.interval or whole.comparisons):
        return None
    scale = scale_of(report)
    rows = [_row(scale, "All the scored items", whole.value, whole.interval)]
    rows += [
        _row(scale, f"{part.column}: {part.name}", part.value, part.interval)
        for part in whole.subgroups[:MOST_ROWS]
    ]
    others = [(f"Baseline: {c.baseline}", c.baseline_value) for c in whole.comparisons[:MOST_ROWS]]
    if whole.constant_score is not None:
        others.append(("A constant answer would score", whole.constant_score))
    rows += [Row(name, scale.score(value), value, mark="reference") for name, value in others]
    return _scores(report, rows)


def reruns(report: Report) -> str | None:
    """Against the claim, without the sampling interval, which plays no part in reproduction."""
    if report.score is None:
        return None
    scale, claim = scale_of(report), report.submission.claim
    runs = zip(report.submission.seeds, report.score.per_seed[:MOST_ROWS], strict=False)
    rows = [_row(scale, f"Seed {seed}", value, None) for seed, value in runs]
    rows.append(_row(scale, "Mean" if rows else score_origin(report), report.score.value, None))
    for piece in report.claims.reproduction.evidence:
        if piece.spread:
            rows.append(Row("One more seed", scale.span(piece.spread), None, piece.spread))
    if claim.score is not None:
        rows.insert(0, Row("Claimed", claimed(report) or "", claim.score, mark="claimed"))
    return _scores(report, rows)


def settings(report: Report, evidence: tuple[Evidence, ...]) -> str | None:
    scale = scale_of(report)
    rows = []
    for piece in [piece for piece in evidence if piece.score is not None][:MOST_ROWS]:
        declared = piece.origin == "declared"
        told = "declared" if declared else WORDS["statuses"][piece.status].lower()
        figure = f"{scale.score(piece.score)}, {told}"
        failed = piece.status == "not_supported"
        rows.append(
            Row(
                piece.name,
                figure,
                piece.score,
                piece.interval,
                "claimed" if declared else "failed" if failed else "measured",
            )
        )
    if not rows:
        return None
    if test := report.score:
        figure = scale.score(test.value)
        rows.insert(0, Row("The test set", figure, test.value, test.interval, "reference"))
    least = report.submission.claim.at_least
    return _scores(
        report, rows, None if least is None else (f"the claimed {scale.score(least)}", least)
    )


def matches(scan: Contamination) -> str:
    counts = scan.counts.model_dump()
    rows = [
        (name, counts[verdict], count(counts[verdict]))
        for verdict, name in WORDS["matches"].items()
        if counts[verdict] or verdict not in ("paraphrase", "unchecked")
    ]
    return bar_chart(rows, scan.n_items, f"Verdicts on {scan.n_items} test items")


def contamination_effect(report: Report, effect: Effect) -> str | None:
    parts = {
        "Items found": effect.found,
        "Items not found": effect.not_found,
    }
    if effect.without_found.n != effect.not_found.n:
        parts["All but the found items"] = effect.without_found
    scale = scale_of(report)
    rows = [_row(scale, f"{name} ({p.n:,})", p.value, p.interval) for name, p in parts.items()]
    return _scores(report, rows)


def overlap(leakage: Leakage) -> str:
    counts = {
        "Exact copies of a training item": leakage.duplicates,
        "Near copies": leakage.near_duplicates,
    }
    if leakage.windows:
        counts = {name: n for name, n in counts.items() if n}
        counts["Test windows that overlap one in training"] = leakage.overlapping_windows
    if leakage.shared_groups is not None:
        how = "in any way" if leakage.windows else "by repeat or by subject"
        counts[f"Leaked, {how}"] = leakage.leaked_rows
    rows = [(name, n or 0, "not checked" if n is None else count(n)) for name, n in counts.items()]
    return bar_chart(rows, leakage.test_rows, f"Overlap among {leakage.test_rows} test rows")


def leak_worth(worth: LeakEffect) -> str:
    scale = Scale()
    rows = [
        _row(scale, f"With the leak ({worth.n_with:,} rows)", worth.with_leak, None),
        _row(scale, f"Without it ({worth.n_without:,} rows)", worth.without_leak, None),
    ]
    return interval_chart(rows, metric_title(worth.metric), least_span=0.1)


def adjustment(report: Report) -> str | None:
    if (reuse := report.reuse) is None or reuse.reported is None:
        return None
    scale = scale_of(report)
    chosen, worst = reuse.applicable, reuse.worst_case_bound
    if chosen.consultations == 1:
        return None
    estimate, bound = chosen.estimate, chosen.selection_bound
    rows = [
        _row(scale, score_origin(report), reuse.reported, reuse.interval),
        Row(
            "Adjusted score",
            _or(scale, estimate),
            estimate,
            chosen.estimate_range,
            "adjusted",
        ),
        Row("Selection bound", _or(scale, bound), bound, mark="bound"),
    ]
    if worst is not None and reuse.adaptivity and reuse.adaptivity.status == "adaptive":
        rows.append(Row("Worst case", scale.score(worst), worst, mark="bound"))
    return _scores(report, rows)


def leaders(
    saturation: Saturation,
    scale: Scale,
    metric: str,
    audited: str | None = None,
    names: Sequence[str] = (),
) -> str | None:
    """`names` tell apart the standings that share one."""
    every = zip(names or [s.name for s in saturation.standings], saturation.standings, strict=False)
    shown = [(name, s) for place, (name, s) in enumerate(every) if place < 6 or s.name == audited]
    rows = [
        Row(
            f"{s.rank}. {name}",
            scale.score(s.score),
            s.score,
            s.interval,
            "measured" if audited in (None, s.name) else "reference",
        )
        for name, s in shown[:MOST_ROWS]
    ]
    if len(rows) < 2:
        return None
    axis = _axis(metric, saturation.higher_is_better)
    return interval_chart(
        rows, axis, percent=scale.percent, least_span=0.05 * saturation.unit_range
    )


def field_rates(study: FieldEvidence) -> str | None:
    running, use = study.operation, study.use
    rates = {
        "Had every input": running and running.inputs_available,
        "Got no answer": running and running.no_answer,
        "No answer by the deadline": running and running.late,
        "Had a reference standard": running and running.verified,
        "Raised an alert": use and use.alerts,
        "Overridden by a user": use and use.overrides,
        "Overrides that were right": use and use.overrides_right,
        "Logged a failure": use and use.failures,
    }
    rows = [
        Row(name, f"{share(rate.value)} of {rate.n:,}", rate.value, rate.interval)
        for name, rate in rates.items()
        if rate
    ]
    return interval_chart(rows, "Share of cases", percent=True) if rows else None


def field_effect(study: FieldEvidence) -> str | None:
    if (effect := study.effect) is None:
        return None
    scale, worst = Scale(), effect.worst_case_interval
    rows = [Row("As observed", scale.gap(effect.difference), effect.difference, effect.interval)]
    if worst:
        rows.append(Row("If lost cases went worst", scale.span(worst), None, worst, "reference"))
    axis = f"{effect.treated.name} less {effect.control.name}"
    return interval_chart(rows, axis, line=("no difference", 0))


def _row(scale: Scale, name: str, value: float | None, interval: tuple[float, float] | None) -> Row:
    return Row(name, _or(scale, value), value, interval)


def _or(scale: Scale, value: float | None) -> str:
    return "not available" if value is None else scale.score(value)


def _scores(report: Report, rows: list[Row], line: tuple[str, float] | None = None) -> str | None:
    if all(row.value is None for row in rows):
        return None
    benchmark = report.benchmark
    span = 0.1 if METRICS[benchmark.metric].bounded else 2 * (benchmark.margin or 0)
    axis = _axis(main_metric(report), benchmark.higher_is_better)
    return interval_chart(rows, axis, line=line, least_span=span)


def _axis(metric: str, higher_is_better: bool) -> str:
    title = metric_title(metric)
    return f"{title[:1].upper()}{title[1:]}, {'higher' if higher_is_better else 'lower'} is better"
