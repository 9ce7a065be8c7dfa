"""Gathers a suite's board from its audits, scored on today's labels."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from audit.report.board import Board, Entry
from audit.report.model import Report
from audit.saturation.ranks import plain_ranks
from audit.statistics.summary import Summary, summarise
from audit.stored import Scoresheet
from audit.suite.standings import rank_suite
from audit.values import NotChecked
from harness.archive import stored_reports
from harness.config.project import Project
from harness.errors import InputError
from harness.items.datasets import Splits, benchmark_rule, load_splits
from harness.ledger.cache import ScoreCache
from harness.ledger.consultation import entrants
from harness.ledger.reserve import set_aside
from harness.publish.entries import audited_entry, plain_entry, stale
from harness.suite import configured_suite, unanswered


def suite_board(project: Project, name: str) -> tuple[Board, list[Report]]:
    """The board, and the reports that it links to."""
    keys, reports = project.config.suites[name], stored_reports(project, name)
    if not reports:
        raise InputError(
            project.path, f"{name} has no submissions yet. Run `benchvet audit` first."
        )
    data = {t: set_aside(project, t, load_splits(project.benchmark(t))) for t in keys.benchmarks}
    suite, first = configured_suite(project, name, data), project.benchmark(keys.benchmarks[0])
    private = any(project.benchmark(task).visibility == "private" for task in data)
    digits = first.digits if first.feedback == "rounded" else None
    # A report that shows more than today's policy allows is neither linked nor quoted.
    current = [
        report
        for report in reports
        if first.feedback == "full"
        or (report.benchmark.feedback, report.benchmark.digits) == (first.feedback, digits)
        if not private or "items" in report.withheld
    ]
    board = Board(
        title=name,
        metric=suite.metric,
        higher_is_better=suite.weighting.higher_is_better,
        percent=False,
        n_items=sum(one.n for one in suite.strata),
        feedback=first.feedback,
        digits=digits,
        tasks=keys.benchmarks,
        entries=(),
    )
    shown = set(map(id, current))
    scored = [
        report for report in (reports if first.feedback == "full" else current) if report.score
    ]
    if first.feedback == "full" and scored:
        tasks = (_summaries(project, task, data[task], scored) for task in data)
        ranking = rank_suite(suite, [report.submission.name for report in scored], tasks)
        scores, totals, ranks, ranges = (
            ranking.scores,
            ranking.totals,
            ranking.ranks,
            ranking.ranges,
        )
        unranged = NotChecked(
            check="entries.rank_range",
            reason="A task has too few independent items, or the board too many submissions.",
            supply="Enlarge the smallest task.",
        )
        board = board.model_copy(
            update={
                "suite": ranking.summary,
                "head_to_head": ranking.head_to_head,
                "not_checked": (unranged,) * (ranges is None),
            }
        )
    else:
        worst = {one.name: one.unanswered for one in suite.strata}
        told = (worst | {task.name: task.counted for task in report.tasks} for report in scored)
        scores = np.array([[each[task] for task in data] for each in told]).reshape(-1, len(data))
        totals, ranges = suite.weighting.total(scores), None
        ranks = plain_ranks(totals if board.higher_is_better else -totals)
    entries: list[Entry] = []
    for at in np.argsort(ranks, kind="stable"):
        report, total = scored[at], float(totals[at])
        unchanged = report.score and math.isclose(report.score.value, total, abs_tol=1e-12)
        entry = plain_entry(report, int(ranks[at]), total).model_copy(
            update={
                "task_scores": tuple(scores[at].tolist()),
                "rank_range": None if ranges is None else tuple(ranges[at].tolist()),
                "interval": report.score.interval if report.score and unchanged else None,
            }
        )
        entry = audited_entry(entry, report if id(report) in shown else None, ())
        entries.append(entry if unchanged else stale(entry))
    entries += [audited_entry(plain_entry(r, None, None), r, ()) for r in current if not r.score]
    return board.model_copy(update={"entries": tuple(entries)}), current


def _summaries(
    project: Project, task: str, splits: Splits, reports: Sequence[Report]
) -> list[Summary]:
    """Each report's answers to one task. A name may have been audited with several."""
    benchmark, filed = project.benchmark(task), entrants(project, task, splits)
    stored = [entrant.stored["test"] for entrant in filed]
    sheet = Scoresheet(benchmark_rule(benchmark, splits), splits.test, stored, ScoreCache(project))
    namesakes = defaultdict(list)
    for entrant, summary in zip(filed, sheet.summaries, strict=True):
        namesakes[entrant.team, entrant.name].append((entrant.time[:19], summary))

    blank, found = summarise([unanswered(benchmark, splits)]), []
    for report in reports:
        told = next((row.score for row in report.tasks if row.name == task), None)
        own = namesakes[report.submission.team, report.submission.name] if told else []
        tried = [summary for time, summary in reversed(own) if time <= report.created[:19]]
        same = (one for one in tried if told and math.isclose(one.value, told.value))
        found.append(next(same, tried[0] if tried else blank))
    return found
