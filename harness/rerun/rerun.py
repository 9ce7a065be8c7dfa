"""Reruns a log: reads its setup, fetches its model, and opens a runner."""

from dataclasses import replace

from audit.findings import Notes
from audit.logs.log import EvalLog
from audit.report.run import RunnerName
from audit.runs.assess import note_runner
from harness.case import Case
from harness.rerun import inspect_ai, lm_eval
from harness.rerun.attempts import Attempts, Rerun, as_recorded
from harness.rerun.given import Given
from harness.rerun.options import RerunOptions
from harness.rerun.supplies import Supplies
from harness.rerun.tool import CannotRerunError, Setup, Tool
from harness.rerun.weights import weights_of
from harness.runners.choice import open_runner
from harness.runners.workspace import open_workspace

TOOLS: dict[str, Tool] = {"lm-eval": lm_eval, "inspect": inspect_ai}
"""By the `SOURCE` of their logs."""


def recorded_setup(log: EvalLog) -> tuple[Tool, Setup]:
    """Raises CannotRerunError for what the log alone rules out."""
    logs = log.parts or (log,)
    if not (tool := TOOLS.get(log.source)) or any(one.source != log.source for one in logs):
        raise CannotRerunError("Only lm-evaluation-harness and Inspect logs can be rerun.")
    with as_recorded():
        setup, *others = map(tool.setup, logs)
    if any(other != setup for other in others):
        why = "The tasks were run with different models or libraries."
        raise CannotRerunError(why, "Audit them one at a time, with `--task`.")
    return tool, setup


def rerun(case: Case, log: EvalLog, options: RerunOptions, name: RunnerName, notes: Notes) -> Rerun:
    """Raises CannotRerunError. What a log alone rules out needs no engine."""
    tool, setup = recorded_setup(log)
    named = tuple(path.resolve() for path in options.named)
    folder = (options.logs.resolve(),) if options.logs and options.logs.is_dir() else ()
    given = Given((*named, *folder))
    # Outside a container, code that merely came with the log needs consent.
    code = given if name == "docker" or options.policy.trust_remote_code else Given(named)
    # A log's project lasts for one audit. Packages stay pinned beyond it, but a branch does not.
    cache = case.project.cache
    with open_workspace(cache, cache) as workspace:
        fetching = replace(workspace, state=case.project.state)
        case.progress.step("Fetching the model")
        weights = weights_of(setup, given, options, fetching)
        supplies = Supplies(given, code, fetching, options.hf_token)
        with open_runner(name, workspace, options.policy) as runner:
            note_runner(name, notes)
            attempts = Attempts(
                case, log, options, tool, setup, weights, supplies, runner, workspace
            )
            return attempts.first_that_runs()
