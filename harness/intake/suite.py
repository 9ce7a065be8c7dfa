"""The cases of a submission to a suite, one for each task."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from audit.metrics.catalogue import METRICS
from harness.case import Case
from harness.claims import require_in_range
from harness.config.fields import suggestion
from harness.config.project import Project
from harness.config.submission import FILE_NAME, Claim, Submission, read_submission
from harness.errors import InputError
from harness.formats.logs import is_log
from harness.intake.locations import open_submission
from harness.intake.options import AuditOptions
from harness.intake.submission import case_of
from harness.runners.notebook import with_task
from harness.suite import SuiteCase, configured_suite


@contextmanager
def open_cases(project: Project, source: str, options: AuditOptions) -> Iterator[Case | SuiteCase]:
    with open_submission(source) as folder:
        submission = read_submission(folder)
        make = suite_case if submission.benchmark in project.config.suites else case_of
        yield make(project, folder, submission, options)


def suite_case(
    project: Project, folder: Path, submission: Submission, options: AuditOptions
) -> SuiteCase:
    tasks, claim = project.config.suites[submission.benchmark].benchmarks, submission.claim
    _validate(project, folder / FILE_NAME, submission, tasks)
    cases, data = [], {}
    for task in tasks:
        own = for_task(submission, task)
        choice = (
            replace(options.choice, task=task)
            if "test" in submission.predictions
            else options.choice
        )
        case = case_of(project, folder, own, replace(options, choice=choice))
        data[task] = case.data
        if own.rerunnable or "test" in own.predictions:
            cases.append(replace(case, tasks=len(tasks)))
    suite = configured_suite(project, submission.benchmark, data)
    metrics = [METRICS[one.metric] for one in suite.strata]
    if suite.average != "above_chance" and all(metric.bounded for metric in metrics):
        widest = min(metrics, key=lambda metric: metric.range[0])
        require_in_range(claim.stated, widest.name, folder / FILE_NAME)
    return SuiteCase(suite, claim.stated, cases)


def for_task(submission: Submission, task: str) -> Submission:
    """`predictions` is by task, with `TASK/DATA` for further data, or is one folder of logs."""
    given = {"test": submission.predictions["test"]} if "test" in submission.predictions else {}
    for key, path in submission.predictions.items():
        if key == task or key.startswith(f"{task}/"):
            given[key[len(task) + 1 :] or "test"] = path
    claim = Claim(score=submission.claim.tasks.get(task))
    changes: dict[str, object] = {"benchmark": task, "claim": claim, "predictions": given}
    if submission.run:
        changes["run"] = with_task(submission.run, task)
    return submission.model_copy(update=changes)


def _validate(project: Project, path: Path, submission: Submission, tasks: tuple[str, ...]) -> None:
    given, claim = submission.predictions, submission.claim
    if "test" in given and "test" not in tasks and not is_log(given["test"]):
        raise InputError(
            path, f"predictions: give a file for each task, as in {{{tasks[0]}: FILE}}."
        )
    named = [("predictions", key.partition("/")[0]) for key in given if key not in ("test", *tasks)]
    for key, name in (*named, *(("claim.tasks", name) for name in claim.tasks)):
        if name not in tasks:
            problem = f"the suite has no task named {name!r}. {suggestion(name, list(tasks))}"
            raise InputError(path, f"{key}: {problem}")
    if not submission.rerunnable and not {"test", *tasks} & set(given):
        raise InputError(path, "predictions: none is for a task's test set. Give at least one.")
    lacking = [task for task in tasks if claim.beats not in project.benchmark(task).baselines]
    if claim.beats and lacking:
        raise InputError(path, f"claim.beats: {lacking[0]} has no baseline named {claim.beats!r}.")
