"""Whether the benchmark still tells apart the submissions on record."""

from collections.abc import Sequence
from dataclasses import replace

from audit.data import Runs
from audit.findings import Checked, unscored
from audit.logs.log import EvalLog
from audit.metrics.rule import LabelError
from audit.saturation.result import Saturation
from audit.saturation.results import Entry, Standards
from audit.saturation.submissions import assess_submissions, bearing_on
from audit.saturation.terms import declared_terms
from audit.stored import likeness, likenesses
from harness.case import Case
from harness.checks.interface import Check, Record
from harness.config.benchmark import Benchmark
from harness.config.project import Project
from harness.config.submission import FILE_NAME, read_submission
from harness.errors import InputError
from harness.items.datasets import Splits, benchmark_rule
from harness.items.raters import read_raters
from harness.ledger.cache import ScoreCache
from harness.ledger.entrants import Filed


class SaturationCheck(Check[Saturation | None]):
    def validate(self) -> None:
        read_raters(self.case.benchmark, self.case.rule, self.case.data.test)

    def run(self, record: Record) -> Checked[Saturation | None]:
        case, rival = self.case, self.case.submission.claim.beats
        if record.receipt is None:
            return unscored("saturation")
        own, beaten = Entry(case.submission.name, terms=declared_terms(case.submission.about)), None
        if rival and ((folder := case.benchmark.baselines[rival]) / FILE_NAME).is_file():
            beaten = Entry(rival, terms=declared_terms(read_submission(folder).about))
        log = case.log.result if case.log else None
        audited = _places(case, record.board, record.receipt.answers["test"])
        board = board_saturation(
            case.project, case.benchmark, case.data, record.board, log, audited
        )
        if log and board.result:
            named = board.result.model_copy(update={"metric": log.metric_name})
            board = replace(board, result=named)
        return bearing_on(own, beaten, board)


def _places(case: Case, board: Sequence[Filed], runs: Runs) -> list[int]:
    """Where these answers stand. A team may have sent many others under the same name."""
    who = case.team, case.submission.name
    named = [at for at, one in enumerate(board) if (one.team, one.name) == who]
    if len(named) == 1:
        return named
    given = likeness(runs).given
    alike = likenesses(ScoreCache(case.project), [board[at].stored["test"] for at in named])
    return [at for at, one in zip(named, alike, strict=True) if one.given == given]


def board_saturation(
    project: Project,
    benchmark: Benchmark,
    splits: Splits,
    entrants: Sequence[Filed],
    log: EvalLog | None = None,
    audited: Sequence[int] | None = None,
) -> Checked[Saturation | None]:
    """The whole board's standings and findings. `audited` and each `position` index `entrants`."""
    submissions = [
        (Entry(e.name, e.team, e.time, declared_terms(e.about)), e.stored["test"]) for e in entrants
    ]
    standards = Standards(
        ceiling=benchmark.ceiling,
        chance=log.chance if log else None,
        difference=benchmark.margin,
        disputed=frozenset(benchmark.disputed),
    )
    conventions = {name: benchmark.rule(other) for name, other in benchmark.conventions.items()}
    rule, held_out = benchmark_rule(benchmark, splits), splits.held_out
    raters, cache = read_raters(benchmark, rule, splits.test), ScoreCache(project)
    try:
        return assess_submissions(
            rule, conventions, held_out, submissions, standards, cache, audited, raters
        )
    except LabelError as error:
        raise InputError(project.path, f"`label` and `conventions`: {error}") from None


CHECK = SaturationCheck
