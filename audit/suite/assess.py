"""Makes one report of the reports on a suite's tasks.

It reads nothing else that depends on a label, so the copies that may be shared give one that may.
"""

import hashlib
import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from audit.claims.assess import sealed_error
from audit.claims.claimed import Claimed
from audit.claims.reproduction import Attempt, Standard, judge_reproduction
from audit.claims.result import Claims, Stated, Verdict
from audit.findings import Finding, Notes, Severity, under_policy, worst_first
from audit.metrics.scores import MEAN_ERROR, MEAN_SCORE
from audit.report.closing import concluded
from audit.report.model import BenchmarkFacts, DataFacts, Report, in_report_order
from audit.report.run import RunRecord
from audit.score.result import Score
from audit.suite import claims
from audit.suite.average import Stratum, Weighting
from audit.suite.result import Average, Task
from audit.suite.reuse import suite_reuse
from audit.suite.score import suite_score
from audit.values import NotChecked

T = TypeVar("T")
_CLAIMS = tuple(Claims.model_fields)


@dataclass(frozen=True)
class Suite:
    name: str
    average: Average
    strata: Sequence[Stratum]
    tolerance: float = 0
    from_logs: bool = False
    """Nobody chose its claims, which are the logs' own headlines."""
    not_checked: Sequence[NotChecked] = ()
    severity: Mapping[str, Severity] = field(default_factory=dict)
    waive: Mapping[str, str] = field(default_factory=dict)
    """The maintainer's rulings that every task shares, for the findings on the whole."""

    @property
    def weighting(self) -> Weighting:
        return Weighting.of(self.average, self.strata)

    @property
    def metric(self) -> str:
        shared = {one.metric for one in self.strata}
        if len(shared) == 1 and self.average != "above_chance":
            return shared.pop()
        return (MEAN_SCORE if self.weighting.higher_is_better else MEAN_ERROR).name


def suite_report(suite: Suite, claim: Stated, reports: Mapping[str, Report]) -> Report:
    """`reports` holds one or more, by task. A task that has none was not answered."""
    notes, weighting, every = Notes(), suite.weighting, list(reports.values())
    tasks = tuple(
        _task(suite, one, share, reports.get(one.name))
        for one, share in zip(suite.strata, weighting.shares.tolist(), strict=True)
    )
    if absent := [one.name for one in suite.strata if one.name not in reports]:
        seen = f"{len(absent)} of the {len(tasks)} tasks have no answers: {claims.named(absent)}."
        notes.flag("missing-predictions", f"{seen} Each stays in the average, at its worst score.")
    withheld = tuple(dict.fromkeys(key for report in every for key in report.withheld))
    limited = "score.interval" in withheld
    scored = any(task.score for task in tasks)
    score = suite_score(suite.metric, weighting, suite.strata, tasks, notes) if scored else None
    run = _run(every)
    verdicts = {name: claims.on_new_data(name, claim, tasks) for name in _CLAIMS}
    exact = None if limited else score
    verdicts["reproduction"] = _reproduction(suite, claim, reports, tasks, exact, run, notes)
    said = every[0].submission.about.items()
    about = {key: v for key, v in said if all(r.submission.about.get(key) == v for r in every)}
    prints = json.dumps([(task.name, task.weight, task.chance, task.fingerprint) for task in tasks])
    skipped = [*suite.not_checked, *(() if limited else notes.not_checked)]
    for gap, names in _merged(reports, _gaps):
        skipped.append(gap.model_copy(update={"reason": f"{names}: {gap.reason}"}))
    report = Report(
        **every[-1].model_dump(include={"benchvet_version", "created", "audience", "ledger"}),
        auditor=every[0].auditor.model_copy(update={"changed_defaults": _changed(reports)}),
        submission=every[0].submission.model_copy(update={"claim": claim, "about": about}),
        benchmark=_facts(suite, every),
        average=suite.average,
        tasks=tasks,
        score=score,
        reuse=suite_reuse(exact, every),
        claims=Claims(**verdicts),
        findings=_findings(under_policy(notes.findings, suite.severity, suite.waive), reports),
        not_checked=in_report_order(skipped),
        withheld=withheld,
        fingerprint=hashlib.sha256(prints.encode()).hexdigest(),
        run=run,
        inputs=tuple(dict.fromkeys(file for report in every for file in report.inputs)),
    )
    return concluded(report)


def _task(suite: Suite, stratum: Stratum, share: float, report: Report | None) -> Task:
    unanswered = Task(
        name=stratum.name,
        weight=share,
        counted=stratum.unanswered,
        chance=stratum.chance if suite.average == "above_chance" else None,
        verdicts=dict.fromkeys(_CLAIMS, "not_assessed"),
    )
    if report is None:
        return unanswered
    scan, health = report.contamination, report.saturation and report.saturation.verdict
    return unanswered.model_copy(
        update={
            "score": report.score,
            "counted": report.score.value if report.score else stratum.unanswered,
            "metric_name": report.benchmark.metric_name,
            "claimed": report.submission.claim.score_text,
            "verdicts": {name: verdict.status for name, verdict in report.claims},
            "found": scan and scan.found,
            "undecidable": scan and scan.counts.undecidable,
            "unchecked": scan.unchecked if scan else 0,
            "complete": not report.incomplete,
            "consultations": report.reuse and report.reuse.consultations,
            "saturation": health and health.title,
            "saturated": health and health.saturated,
            "fingerprint": report.fingerprint,
        }
    )


def _gaps(report: Report) -> list[NotChecked]:
    """A task's row shows that it has no score, and so nothing that needs one."""
    follows = () if report.score else ("score", "reuse", "saturation")
    return [gap for gap in report.not_checked if gap.check not in follows]


def _run(reports: Sequence[Report]) -> RunRecord | None:
    """What holds for every task's run."""
    if not (runs := [report.run for report in reports if report.run]):
        return None
    changed = [run.repeat_differences for run in runs if run.repeat_differences is not None]
    return RunRecord(
        rerun=all(run.rerun for run in runs),
        runner=runs[0].runner,
        isolated=all(run.isolated for run in runs),
        labels=next((run.labels for run in runs if run.labels != "absent"), runs[0].labels),
        seeds=runs[0].seeds,
        repeat_identical=not any(changed) if changed else None,
        repeat_differences=sum(changed) if changed else None,
        matches_earlier=False if any(run.matches_earlier is False for run in runs) else None,
    )


def _reproduction(
    suite: Suite,
    claim: Stated,
    reports: Mapping[str, Report],
    tasks: Sequence[Task],
    score: Score | None,
    run: RunRecord | None,
    notes: Notes,
) -> Verdict:
    """`score` is the exact average. One of rounded scores can refute nothing."""
    each = claims.over_tasks("reproduction", tasks)
    claimed = Claimed.parse(claim.score_text).as_share() if claim.score_text else None
    if untested := [name for name, report in reports.items() if _untested(report)]:
        why = f"cannot be tested with no score for {claims.named(untested)}."
        if claim.beats or claim.at_least is not None:
            notes.skip("claims.finding", f"The claim {why}", "See those tasks' reports.")
        if claimed and each.status != "not_supported":
            return Verdict(status="not_assessed", reason=f"The claimed average {why}")
        return each
    if score is None or suite.from_logs:
        return each
    claims.check_claim(claim, score, notes)
    whole, weighting = None, suite.weighting
    slopes = dict(zip((task.name for task in tasks), map(abs, weighting.slopes), strict=True))
    if claimed:
        errors = (slopes[name] * _sealed_error(report) for name, report in reports.items())
        attempt = Attempt(claimed, rescored=score.value, sealed_error=math.hypot(*errors))
        if run and run.rerun:
            attempt = replace(
                attempt,
                rerun=score.per_seed or (score.value,),
                rescored=None,
                trains=any(report.submission.trains for report in reports.values()),
                changed_on_repeat=run.repeat_differences,
            )
        margins = [
            slopes[name] * report.benchmark.margin
            for name, report in reports.items()
            if report.benchmark.margin is not None
        ]
        margin = float(sum(margins)) if len(margins) == len(reports) else None
        whole = judge_reproduction(attempt, Standard(margin, suite.tolerance))
    if whole is None or whole.status == "not_supported":
        claims.note_selection(claimed, suite.average, suite.strata, tasks, notes)
    return claims.reproduction(whole, tasks, notes) if whole else each


def _untested(report: Report) -> bool:
    """A refused look, an unreadable file or a printed score, none of which is a score of 0."""
    printed = report.run and report.run.printed
    unassessed = report.claims.reproduction.status == "not_assessed"
    return report.score is None and bool(printed or unassessed)


def _sealed_error(report: Report) -> float:
    sealed = sum(part.rows for part in report.benchmark.data if part.name == "reserve")
    return sealed_error(report.score.interval, report.score.n, sealed) if report.score else 0


def _facts(suite: Suite, reports: Sequence[Report]) -> BenchmarkFacts:
    private = any(report.benchmark.visibility == "private" for report in reports)
    return BenchmarkFacts(
        name=suite.name,
        metric=suite.metric,
        right_or_wrong=suite.average != "above_chance"
        and all(report.benchmark.right_or_wrong for report in reports),
        higher_is_better=suite.weighting.higher_is_better,
        visibility="private" if private else "public",
        **reports[0].benchmark.model_dump(include={"feedback", "digits"}),
        data=tuple(DataFacts(name=one.name, rows=one.n) for one in suite.strata),
    )


def _changed(reports: Mapping[str, Report]) -> dict[str, str]:
    settings = _merged(reports, lambda report: report.auditor.changed_defaults.items())
    return {f"{key} ({names})": value for (key, value), names in settings}


def _findings(own: Sequence[Finding], reports: Mapping[str, Report]) -> tuple[Finding, ...]:
    """Each task's findings stand as its own benchmark's severities and waivers left them."""
    theirs = [
        found.model_copy(update={"seen": f"{names}: {found.seen}"})
        for found, names in _merged(reports, lambda report: report.findings)
    ]
    return worst_first([*own, *theirs])


def _merged(
    reports: Mapping[str, Report], parts: Callable[[Report], Iterable[T]]
) -> Iterator[tuple[T, str]]:
    """Each distinct part, with the tasks that have it."""
    holders: dict[T, list[str]] = {}
    for name, report in reports.items():
        for part in parts(report):
            holders.setdefault(part, []).append(name)
    for part, names in holders.items():
        yield part, "Every task" if 1 < len(names) == len(reports) else claims.named(names)
