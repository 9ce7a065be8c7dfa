"""A report in a few lines of a terminal."""

from pathlib import Path

from audit.claims.wording import figure
from audit.report.model import Report
from audit.report.outline import gaps
from audit.report.overview import findings_tally, found_in, main_metric, scale_of
from audit.report.quote import quote
from audit.report.scale import Scale, count
from audit.report.summary import beyond_the_test_set, on_the_score
from audit.suite.result import Task
from harness.cli.terminal import say, show_notes, show_table
from harness.log_audits import Audits
from harness.publish.site import INDEX

_LAST_LINES = 5


def show_audits(audits: Audits, folder: Path) -> None:
    index = audits.index
    if not (index and index.tasks):
        show_report(audits.reports[0], folder)
    else:
        scale = Scale()
        rows = [
            (
                row.name,
                *map(scale.score, (row.score, *row.task_scores)),
                findings_tally(report) or "none",
            )
            for row, report in zip(index.entries, audits.reports, strict=True)
        ]
        show_table(("Model", "Average", *index.tasks, "Findings"), rows)
        show_notes((), index.not_checked)
    if index:
        say(f"index of {count(len(index.entries), 'report')}: {folder / INDEX}")


def show_report(report: Report, folder: Path) -> None:
    leak = f": {report.regrouped.headline}" if report.regrouped else ""
    say(f"{report.submission.name} on {report.benchmark.name}{leak}", bold=True)
    say(
        "It fails the audit. " * report.fails
        + f"{on_the_score(report)} {beyond_the_test_set(report)}"
    )
    rows = [
        (name.capitalize(), verdict.status.replace("_", " "), verdict.reason)
        for name, verdict in report.claims
    ]
    show_table(None, [*_figures(report), _to_quote(report), *rows])
    if report.tasks:
        show_table(
            ("Task", "Score", "Reproduction", "In its training text", "Evaluations"),
            [_task(task, averaged=report.score is not None) for task in report.tasks],
        )
    show_notes(report.findings, ())
    if report.run and report.run.failure and (lines := report.run.log.strip().splitlines()):
        say("Its output ended:\n" + "\n".join(f"  {line[:200]}" for line in lines[-_LAST_LINES:]))
    unchecked = (gap.title for gap in gaps(report) if gap.major and not gap.withheld)
    if titles := dict.fromkeys(unchecked):
        say(f"not checked: {'; '.join(titles)}. The report says why.")
    say(f"report: {folder / 'report.html'}\n")


def _task(task: Task, *, averaged: bool) -> tuple[str, ...]:
    score = figure(task.counted) + " (no score)" * (task.score is None) if averaged else "no score"
    verdict = task.verdicts["reproduction"].replace("_", " ")
    return task.name, score, verdict, found_in(task).lower(), count(task.consultations)


def _figures(report: Report) -> list[tuple[str, str, str]]:
    score, reuse, scan = report.score, report.reuse, report.contamination
    rows = []
    if score:
        digits = report.benchmark.digits
        about = f"{main_metric(report)} on {count(score.n, 'item')}"
        if report.tasks:
            about = f"average of {count(len(report.tasks), 'task')}, {score.n:,} items in all"
        about += f" in {len(report.folds):,} folds" * bool(report.folds)
        if score.interval:
            about += f", 95% interval {figure(score.interval[0])} to {figure(score.interval[1])}"
        elif report.benchmark.feedback != "full":
            about += f", as `feedback: {report.benchmark.feedback}` shows it"
        rows.append(("Score", figure(score.value, 3 if digits is None else digits), about))
    if again := report.regrouped:
        about = f"on {again.on}, with folds by subject"
        if span := again.score.interval:
            about += f", 95% interval {figure(span[0])} to {figure(span[1])}"
        rows.append(("Regrouped", figure(again.score.value), about))
    chosen = reuse and reuse.applicable
    if not again and chosen and chosen.estimate is not None and chosen.consultations > 1:
        about = f"for {chosen.consultations:,} evaluations on the test set"
        rows.append(("Adjusted", figure(chosen.estimate), about))
    if scan and scan.found is not None:
        about = f"of {scan.n_items:,} items are in the training data that was scanned"
        if undecidable := scan.counts.undecidable:
            about += f". {undecidable:,} " + (
                "are too short or generic to tell" if scan.corpora else "could not be compared"
            )
        if scan.unchecked:
            about += f". {scan.unchecked:,} could not be looked up"
        rows.append(("Found", f"{scan.found:,}", about))
    elif report.submission.trained_on:
        gaps = (
            part
            for part in report.not_checked
            if part.check in ("contamination", "contamination.found")
        )
        rows += [("Found", "not checked", f"{gap.reason} {gap.supply}") for gap in gaps]
    if probe := report.probe:
        rows.append(("Memorisation", probe.verdict.replace("_", " "), probe.summary))
    return rows


def _to_quote(report: Report) -> tuple[str, str, str]:
    chosen = quote(report)
    shown = "nothing" if chosen.value is None else scale_of(report).score(chosen.value)
    return "Quote", shown, chosen.reason
