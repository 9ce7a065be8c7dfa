"""A benchmark's board on some of its items, from the answers on record."""

from audit.findings import Notes, under_policy
from audit.report.board import Board, Entry
from audit.report.withhold import without_items
from audit.score.samples import sampled_title
from harness.checks.saturation import board_saturation
from harness.config.project import Project
from harness.errors import InputError
from harness.formats.results.subset import Subset
from harness.ledger.subset import on_record


def subset_board(project: Project, name: str, subset: Subset) -> Board:
    """It links to no report, since those give their figures for every item."""
    if name in project.config.suites:
        raise InputError("--subset", f"{name} is a suite. Build the board of one of its tasks.")
    benchmark, notes = project.benchmark(name), Notes()
    if benchmark.feedback != "full":
        problem = (
            f"a score on some items would tell more than `feedback: {benchmark.feedback}` allows."
        )
        raise InputError("--subset", problem)
    splits, entered = on_record(project, name, subset, notes)
    disputed = tuple(key for key in benchmark.disputed if key in subset.ids)
    measured = board_saturation(
        project,
        benchmark.model_copy(update={"disputed": disputed}),
        splits,
        entered,
    )
    if (saturation := notes.take(measured)) is None:
        raise InputError(
            project.path, f"{name} has no submissions yet. Run `benchvet audit` first."
        )
    if benchmark.visibility == "private":
        saturation = without_items(saturation)
    return Board(
        title=name,
        metric=benchmark.metric,
        metric_name=sampled_title(benchmark.rule()),
        higher_is_better=saturation.higher_is_better,
        percent=False,
        n_items=saturation.n_items,
        entries=tuple(map(Entry.standing, saturation.standings)),
        trend=saturation.trend,
        saturation=saturation,
        findings=under_policy(notes.findings, benchmark.severity, benchmark.waive),
        not_checked=tuple(notes.not_checked),
    )
