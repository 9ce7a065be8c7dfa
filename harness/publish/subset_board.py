"""A benchmark's board on some of its items, from the answers on record."""

from dataclasses import replace

from audit.findings import Notes, under_policy
from audit.metrics.predictions import Predictions
from audit.report.board import Board, Entry
from audit.report.withhold import without_items
from audit.score.samples import sampled_title
from audit.stored import Stored
from harness.checks.saturation import board_saturation
from harness.config.project import Project
from harness.errors import InputError
from harness.formats.results.subset import Subset
from harness.hashing import digest
from harness.items.datasets import load_splits
from harness.ledger.consultation import entrants
from harness.ledger.reserve import set_aside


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
    splits = set_aside(project, name, load_splits(benchmark))
    # Sealed items were scanned with the others, and stay sealed.
    subset = replace(
        subset, ids=subset.ids.difference(splits.reserve.ids if splits.reserve else ())
    )
    if not (rows := subset.rows(splits.test.ids)):
        raise InputError(subset.path, "lists only sealed items.")
    subset.note(len(splits.test), notes)
    mark = digest(rows).encode()

    def taken(whole: Stored) -> Stored:
        def read() -> tuple[Predictions, ...]:
            return tuple(run.take(rows) for run in whole.read())

        return Stored(whole.digest + mark, read)

    entered = [
        replace(entrant, stored={"test": taken(entrant.stored["test"])})
        for entrant in entrants(project, name, splits)
    ]
    disputed = tuple(key for key in benchmark.disputed if key in subset.ids)
    measured = board_saturation(
        project,
        benchmark.model_copy(update={"disputed": disputed}),
        replace(splits, test=splits.test.take(rows)),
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
