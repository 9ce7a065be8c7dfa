"""Gathers a board's rows from a table of results, or from a benchmark's audits."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from audit.findings import Notes, under_policy
from audit.folds.regrouped import note_split_subjects
from audit.metrics.catalogue import METRICS
from audit.report.board import Board, Entry, page_address
from audit.report.closing import concluded
from audit.report.model import Report
from audit.report.withhold import shareable, without_items
from audit.reuse.result import Adjustment
from audit.reuse.standalone import from_results
from audit.saturation import results as table
from audit.saturation.assess import assess
from audit.saturation.head_to_head import among_results
from audit.saturation.ranks import plain_ranks
from audit.saturation.result import Standing
from audit.saturation.results import Standards
from audit.saturation.submissions import results_of
from audit.saturation.trend import measure_trend
from audit.score.samples import sampled_title
from audit.stored import Scoresheet, likenesses
from harness.archive import stored_reports
from harness.checks.saturation import board_saturation
from harness.config.benchmark import Benchmark
from harness.config.project import Project
from harness.errors import InputError
from harness.items.datasets import benchmark_rule, load_splits
from harness.ledger.cache import ScoreCache
from harness.ledger.consultation import entrants
from harness.ledger.reserve import set_aside
from harness.publish.entries import audited_entry, plain_entry, same_score, stale


def results_board(title: str, results: table.Results, standards: Standards, notes: Notes) -> Board:
    saturation, top = assess(results, notes, standards), None
    if results.per_item or (results.n_items and results.unit_range):
        top = Adjustment.model_validate(dict(from_results(results, None, Notes(), public=True)))
    else:
        notes.skip(
            "top", "The top score's uncertainty is unknown.", "Give per-item results or --n."
        )
    return Board(
        title=title,
        metric=results.metric,
        higher_is_better=results.higher_is_better,
        percent=results.unit_range,
        right_or_wrong=results.binary and results.higher_is_better and results.runs is None,
        head_to_head=among_results(results),
        n_items=results.n_items,
        entries=tuple(map(Entry.standing, saturation.standings)),
        top=top,
        trend=saturation.trend,
        saturation=saturation,
        **vars(notes),
    )


def benchmark_board(project: Project, name: str) -> tuple[Board, list[Report]]:
    """The board, and the reports that it links to."""
    benchmark = project.benchmark(name)
    reports = [_under_todays_policy(r, benchmark) for r in stored_reports(project, name)]
    scored = [report for report in reports if report.score]
    board = Board(
        title=name,
        metric=benchmark.metric,
        metric_name=sampled_title(benchmark.rule()),
        higher_is_better=METRICS[benchmark.metric].higher_is_better,
        percent=False,
        feedback=benchmark.feedback,
        digits=benchmark.digits if benchmark.feedback == "rounded" else None,
        entries=(),
    )
    if benchmark.feedback == "full":
        board = _measured(board, project, name, scored)
    else:
        board = _as_shown(board, _comparable(scored, benchmark))
    entries = (*board.entries, *_unranked(board.entries, reports))
    if not entries:
        raise InputError(
            project.path, f"{name} has no submissions yet. Run `benchvet audit` first."
        )
    linked = {entry.report for entry in entries}
    board = board.model_copy(update={"entries": entries})
    return board, [report for report in reports if page_address(report) in linked]


def _under_todays_policy(report: Report, benchmark: Benchmark) -> Report:
    """A report was withheld when it was made, but the maintainer may since have grown stricter."""
    stricter: dict[str, object] = {}
    if benchmark.visibility == "private" and report.benchmark.visibility == "public":
        stricter["visibility"] = "private"
        inputs = tuple(file for file in report.inputs if file.role != "data")
        report = report.model_copy(update={"inputs": inputs})
    shown = report.score.value if report.score else None
    was_full = report.benchmark.feedback == "full"
    if benchmark.feedback == "rounded":
        rounded = None if shown is None else round(shown, benchmark.digits)
        if was_full or rounded != shown:
            shown = rounded
            stricter |= {"feedback": "rounded", "digits": benchmark.digits}
    elif was_full and benchmark.feedback != "full":
        # A score that was once shown exactly is that submission's own, and no Ladder step.
        stricter["feedback"] = "score"
    if not stricter:
        return report
    facts = report.benchmark.model_copy(update=stricter)
    return concluded(shareable(report.model_copy(update={"benchmark": facts}), shown))


def _measured(board: Board, project: Project, name: str, reports: Sequence[Report]) -> Board:
    """Every submission on record, scored on today's labels."""
    benchmark, notes = project.benchmark(name), Notes()
    splits = set_aside(project, name, load_splits(benchmark))
    entered = entrants(project, name, splits)
    saturation = notes.take(board_saturation(project, benchmark, splits, entered))
    if saturation is None:
        return board
    if splits.folding and splits.folding.whole.groups:
        note_split_subjects(splits.folding.folds, splits.folding.whole.groups, notes)
    if benchmark.visibility == "private":
        saturation = without_items(saturation)
    top = reports[-1].reuse.board_top if reports and reports[-1].reuse else None
    if top is None or not same_score(top.reported, saturation.top_score):
        top = None
        notes.skip("top", "No current audit adjusts the top score.", "Audit any submission again.")
    entries, by_team = [], defaultdict(list)
    for each in reports:
        by_team[each.submission.team].append(each)
    alike = likenesses(ScoreCache(project), [entrant.stored["test"] for entrant in entered])
    for standing in saturation.standings:
        theirs = by_team[standing.team or ""]
        report = _report_of(standing, theirs)
        entry = audited_entry(Entry.standing(standing), report, theirs)
        unanswered = alike[standing.position].unanswered
        outgrown = report and report.score and unanswered > report.score.missing
        entries.append(stale(entry) if outgrown and benchmark.score_by == "row" else entry)
    ranked = [entered[standing.position].stored["test"] for standing in saturation.standings]
    sheet = Scoresheet(benchmark_rule(benchmark, splits), splits.test, ranked, ScoreCache(project))
    pairs = among_results(results_of(sheet, tuple(table.Entry(one.name) for one in entries)))
    findings = under_policy(notes.findings, benchmark.severity, benchmark.waive)
    return board.model_copy(
        update={
            "higher_is_better": saturation.higher_is_better,
            "n_items": saturation.n_items,
            "entries": tuple(entries),
            "top": top,
            "head_to_head": pairs,
            "trend": saturation.trend,
            "saturation": saturation,
            "findings": findings,
            "not_checked": tuple(notes.not_checked),
        }
    )


def _as_shown(board: Board, reports: Sequence[Report]) -> Board:
    """Built from the reports alone, so that not even the order can tell of a hidden score."""
    scores = [report.score for report in reports if report.score]
    if not scores:
        return board
    shown = table.Results(
        entries=tuple(
            table.Entry(r.submission.name, r.submission.team, r.first_audited or r.created)
            for r in reports
        ),
        scores=np.array([score.value for score in scores]),
        higher_is_better=scores[-1].higher_is_better,
    )
    ranks = plain_ranks(shown.merits)
    entries = []
    for at in shown.order:
        entry = audited_entry(
            plain_entry(reports[at], int(ranks[at]), scores[at].value), reports[at], ()
        )
        entries.append(entry if _labels(reports[at]) == _labels(reports[-1]) else stale(entry))
    changes = {"entries": tuple(entries), "trend": measure_trend(shown), "n_items": scores[-1].n}
    return board.model_copy(update=changes)


def _comparable(reports: Sequence[Report], benchmark: Benchmark) -> list[Report]:
    """Those in today's metric and the latest folds, less any audited again on changed labels."""
    today = benchmark.metric, sampled_title(benchmark.rule())
    reports = [r for r in reports if (r.benchmark.metric, r.benchmark.metric_name) == today]
    reports = [report for report in reports if _folds(report) == _folds(reports[-1])]
    latest = {_who(report): _labels(report) for report in reports}
    first = {_sent(report): report.first_audited or report.created for report in reversed(reports)}
    return [
        report.model_copy(update={"first_audited": first[_sent(report)]})
        for report in reports
        if _labels(report) == latest[_who(report)]
    ]


def _sent(report: Report) -> tuple[object, ...]:
    """What the submitter sent, whichever version of the benchmark it was audited on."""
    parts = report.manifest.parts.items() if report.manifest else ()
    own = [part for part in parts if part[0] not in ("labels", "inputs")]
    varied = report.run and report.run.matches_earlier is False
    return *_who(report), *own, varied and report.created


def _folds(report: Report) -> tuple[object, object]:
    config = report.manifest.config if report.manifest else {}
    given = report.cross_validation and report.cross_validation.kind == "column"
    return config.get("folds"), config.get("rows_of_folds") if given else None


def _labels(report: Report) -> str | None:
    return report.manifest.parts["labels"] if report.manifest else None


def _who(report: Report) -> tuple[str | None, str]:
    return report.submission.team, report.submission.name


def _unranked(ranked: Sequence[Entry], reports: Sequence[Report]) -> Iterator[Entry]:
    """The latest attempt of each submission that has no score in today's metric."""
    placed = {(entry.team, entry.name) for entry in ranked}
    for key, report in {_who(report): report for report in reports}.items():
        if key not in placed:
            entry = audited_entry(plain_entry(report, None, None), report, ())
            yield stale(entry) if report.score else entry


def _report_of(standing: Standing, reports: Sequence[Report]) -> Report | None:
    """The latest with its score or, once labels have been corrected, the first since it entered."""
    own = [report for report in reports if _who(report) == (standing.team, standing.name)]
    current = [r for r in own if r.score and same_score(r.score.value, standing.score)]
    since = [report for report in own if report.created[:19] >= (standing.date or "")[:19]]
    return current[-1] if current else since[0] if since else None
