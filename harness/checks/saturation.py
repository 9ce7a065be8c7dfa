"""Whether the benchmark still tells apart the submissions on record."""

from collections.abc import Sequence
from dataclasses import replace

from audit.findings import Checked, unscored
from audit.logs.log import EvalLog
from audit.metrics.rule import LabelError
from audit.saturation.result import Saturation
from audit.saturation.results import Entry, Standards
from audit.saturation.submissions import assess_submissions, bearing_on
from audit.saturation.terms import declared_terms
from harness.case import Entrant
from harness.checks.interface import Check, Record
from harness.config.benchmark import Benchmark
from harness.config.project import Project
from harness.config.submission import FILE_NAME, read_submission
from harness.errors import InputError
from harness.items.datasets import Splits, benchmark_rule


class SaturationCheck(Check[Saturation | None]):
    def run(self, record: Record) -> Checked[Saturation | None]:
        case, rival = self.case, self.case.submission.claim.beats
        if record.receipt is None:
            return unscored("saturation")
        own, beaten = Entry(case.submission.name, terms=declared_terms(case.submission.about)), None
        if rival and ((folder := case.benchmark.baselines[rival]) / FILE_NAME).is_file():
            beaten = Entry(rival, terms=declared_terms(read_submission(folder).about))
        log = case.log.result if case.log else None
        board = board_saturation(case.project, case.benchmark, case.data, record.board, log)
        if log and board.result:
            named = board.result.model_copy(update={"metric": log.metric_name})
            board = replace(board, result=named)
        return bearing_on(own, beaten, board)


def board_saturation(
    project: Project,
    benchmark: Benchmark,
    splits: Splits,
    entrants: Sequence[Entrant],
    log: EvalLog | None = None,
) -> Checked[Saturation | None]:
    """The whole board's standings and findings. Each `position` indexes `entrants`."""
    submissions = [
        (
            Entry(e.name, e.team, e.time, declared_terms(e.submission.about)),
            e.answers.get("test", ()),
        )
        for e in entrants
    ]
    standards = Standards(
        ceiling=benchmark.ceiling,
        chance=log.chance if log else None,
        difference=benchmark.margin,
        disputed=frozenset(benchmark.disputed),
    )
    conventions = {name: benchmark.rule(other) for name, other in benchmark.conventions.items()}
    rule, held_out = benchmark_rule(benchmark, splits), splits.held_out
    try:
        return assess_submissions(rule, conventions, held_out, submissions, standards)
    except LabelError as error:
        raise InputError(project.path, f"`label` and `conventions`: {error}") from None


CHECK = SaturationCheck
