"""A folder of logs on several tasks, as a suite for each model."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from audit.claims.result import Stated
from audit.findings import Notes
from audit.logs.log import EvalLog
from audit.suite.assess import Suite
from audit.suite.logs import suite_of_logs
from harness.errors import InputError
from harness.formats.logs import LogChoice, read_logs
from harness.formats.logs.format import SeveralHeldError
from harness.intake.logs import run_case
from harness.intake.options import AuditOptions
from harness.intake.runs import AUTHORS, Run, with_others
from harness.suite import SuiteCase


@dataclass(frozen=True)
class LogFolder:
    path: Path
    logs: Mapping[str, Sequence[EvalLog]]
    """Each task's runs, oldest first."""
    suite: Suite

    @classmethod
    def read(cls, path: Path, tasks: Sequence[str], choice: LogChoice) -> "LogFolder":
        """A task that cannot be scored is left out for every model, and the reports say so."""
        logs, unread = {}, {}
        for task in tasks:
            try:
                logs[task] = _first_of_several(path, replace(choice, task=task))
            except InputError as error:
                unread[task] = error
        if not logs:
            raise next(iter(unread.values()))
        causes = {task: error.problem for task, error in unread.items()}
        return cls(path, logs, suite_of_logs(path.resolve().name, logs, causes))

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(log.model for logs in self.logs.values() for log in logs))

    def latest(self, model: str, task: str) -> EvalLog | None:
        return next((log for log in reversed(self.logs[task]) if log.model == model), None)

    @contextmanager
    def case(self, model: str, options: AuditOptions) -> Iterator[SuiteCase]:
        with ExitStack() as stack:
            cases = []
            for task, logs in self.logs.items():
                runs = [Run(replace(log, task=task), options.team or AUTHORS) for log in logs]
                if own := [run for run in runs if run.log.model == model]:
                    notes = Notes()
                    others = with_others(own[-1], runs, notes)
                    cases.append(stack.enter_context(run_case(own[-1], others, options, notes)))
            yield SuiteCase(self.suite, Stated(), cases)


def _first_of_several(path: Path, choice: LogChoice) -> list[EvalLog]:
    """Tasks differ in their metrics and filters. Where one is not named or held, take its first."""
    for _ in ("filter", "metric"):
        try:
            return read_logs(path, choice, Notes())
        except SeveralHeldError as several:
            first = several.names[0]
            choice = (
                replace(choice, metric=first)
                if several.option == "metric"
                else replace(choice, filter=first)
            )
    return read_logs(path, choice, Notes())
