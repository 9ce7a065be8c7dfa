"""A runner and its workspace, open for one case, with the benchmark's scorer or program."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from audit.findings import Notes
from audit.folds.plan import REGROUPED
from audit.metrics.predictions import Predictions
from audit.report.run import Manifest, RunnerName
from audit.runs.assess import note_runner
from harness.case import Case
from harness.execution.fingerprint import describe_case
from harness.execution.programs import ProgramScorer
from harness.execution.scorer import OwnScorer
from harness.runners.choice import open_runner
from harness.runners.interface import Runner
from harness.runners.workspace import Workspace, open_workspace


@dataclass(frozen=True)
class Session:
    case: Case
    runner: Runner
    workspace: Workspace
    scorer: OwnScorer | ProgramScorer | None

    @property
    def manifest(self) -> Manifest:
        return describe_case(self.case, self.scorer.digest if self.scorer else None)

    def scored(self, data: str, given: Predictions) -> Predictions:
        if self.scorer is None:
            return given
        self.case.progress.step("Running the benchmark's scorer")
        sets = {REGROUPED: self.case.data.test, **self.case.data.held_out}
        return self.scorer.score(sets[data], given)


@contextmanager
def open_session(case: Case, name: RunnerName, notes: Notes) -> Iterator[Session]:
    benchmark = case.benchmark
    note_runner(name, notes)
    with (
        open_workspace(case.project.state, case.project.cache) as workspace,
        open_runner(name, workspace, benchmark.containers, benchmark.base_image) as runner,
    ):
        scorer: OwnScorer | ProgramScorer | None = None
        if benchmark.scorer:
            scorer = OwnScorer(benchmark.scorer, benchmark, runner, workspace)
        elif benchmark.program:
            scorer = ProgramScorer(benchmark.program, case, runner, workspace)
        yield Session(case, runner, workspace, scorer)
