"""Tries the whole contract on training rows, so that no consultation is spent."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from audit.data import Runs
from audit.findings import Finding, Notes, under_policy
from audit.masks.assess import note_misfits
from audit.report.run import Failure, RunnerName, RunRecord
from audit.runs.assess import note_failure
from audit.score.missing import all_unusable, note_unanswered, note_unextracted
from audit.statistics.intervals import estimate
from audit.values import NotChecked, Value
from harness.case import Case
from harness.config.project import Project
from harness.config.submission import FILE_NAME, Submission, read_submission
from harness.errors import InputError
from harness.execution.session import open_session
from harness.hashing import digest
from harness.intake.locations import open_submission
from harness.intake.suite import for_task
from harness.items.datasets import Dataset, Splits, load_dataset, load_splits
from harness.progress import Progress
from harness.sources import code, prepare
from harness.sources.interface import Response
from harness.sources.predictions import read_submitted

MAX_ROWS = 200


class Rehearsal(Value):
    """What `benchvet check` found. Nothing in it depends on a test label."""

    submission: str
    passed: bool
    """Whether an audit would get predictions to score, or a printed score."""
    n: int
    """Training rows held back for the run, or test items if there are only predictions."""
    missing: int | None = None
    score: float | None = None
    """On those training rows. It says little about the test set."""
    run: RunRecord | None = None
    tasks: dict[str, "Rehearsal"] = {}
    """For a suite, each task that it answers."""
    findings: tuple[Finding, ...] = ()
    not_checked: tuple[NotChecked, ...] = ()


def rehearse(
    project: Project, source: str, runner: RunnerName, progress: Progress, *, hf_token: bool = False
) -> Rehearsal:
    with open_submission(source) as folder:
        submission = read_submission(folder)
        one = partial(_rehearse, project, folder, runner, progress, hf_token)
        if (suite := project.config.suites.get(submission.benchmark)) is None:
            return one(submission)
        parts = (for_task(submission, task) for task in suite.benchmarks)
        tasks = {p.benchmark: one(p) for p in parts if p.rerunnable or "test" in p.predictions}
    findings = [
        finding.model_copy(update={"seen": f"{task}: {finding.seen}"})
        for task, tried in tasks.items()
        for finding in tried.findings
    ]
    passed = len(tasks) == len(suite.benchmarks) and all(task.passed for task in tasks.values())
    n = sum(task.n for task in tasks.values())
    return Rehearsal(submission=submission.name, passed=passed, n=n, findings=findings, tasks=tasks)


def _rehearse(
    project: Project,
    folder: Path,
    runner: RunnerName,
    progress: Progress,
    hf_token: bool,
    submission: Submission,
) -> Rehearsal:
    benchmark = project.benchmark(submission.benchmark, asked_by=folder / FILE_NAME)
    if not submission.rerunnable:
        data = load_splits(benchmark)
    elif benchmark.folds:
        data = load_splits(benchmark)
        assert data.folding
        data = data.of_fold(data.folding.folds[0])
    elif benchmark.train is None:
        raise InputError(
            project.path,
            f"benchmarks.{submission.benchmark}.train: `check` runs on training rows, and "
            "there are none. Add a few examples in the columns of the test set.",
        )
    else:
        data = _hold_back(load_dataset("train", benchmark.train, benchmark))
    if (prompt := benchmark.prompt) and data.train and prompt.shots > len(data.train):
        # A training set that is only the examples has fewer, once some are held back.
        fewer = prompt.model_copy(update={"shots": len(data.train)})
        benchmark = benchmark.model_copy(update={"prompt": fewer})
    first_seed = submission.model_copy(update={"seeds": submission.seeds[:1]})
    case = Case(
        project, benchmark, data, first_seed, folder, "", progress=progress, hf_token=hf_token
    )
    notes = Notes()
    response = _run(case, runner, notes) if submission.rerunnable else None
    given = response.answers.get("test") if response else _read(case, notes)
    missing, score = _tried(case, given, notes, response) if given else (None, None)
    findings = under_policy(notes.findings, benchmark.severity, benchmark.waive)
    answered = missing != len(data.test) or bool(response and response.transcribed)
    printed = bool(response and response.record.printed)
    return Rehearsal(
        submission=submission.name,
        passed=(printed or (missing is not None and answered))
        and not any(f.fails for f in findings),
        n=len(data.test),
        missing=missing,
        score=score,
        run=response and response.record,
        findings=findings,
        not_checked=tuple(notes.not_checked),
    )


def _run(case: Case, runner: RunnerName, notes: Notes) -> Response:
    with open_session(case, runner, notes) as session:
        response = code.run(session, prepare(session), notes, reuse=False, rehearsal=True)
    if not response.answers:
        notes.skip("score", "The run gave no predictions.", "See the findings.")
    return response


def _read(case: Case, notes: Notes) -> Runs | None:
    notes.skip("run", "The submission is only predictions.", "Give `run`.")
    notes.skip("score", "A score on test items counts as an evaluation.", "Use `benchvet audit`.")
    submitted, failure = read_submitted(case, notes)
    return None if failure else submitted["test"]


def _tried(
    case: Case, given: Runs, notes: Notes, response: Response | None
) -> tuple[int, float | None]:
    """The items with no usable answer, and the score if it was on training rows."""
    ran = response is not None
    if case.benchmark.scorer and not ran:
        missing, score = (given[0].item_scores or given[0].values).count(None), None
    else:
        scored = case.data.test.score(case.rule, given)
        note_unextracted(case.rule, given[0], notes)
        missing = scored[0].missing
        score = estimate(scored).value if ran and not case.benchmark.folds else None
        note_misfits(case.rule, case.data.test, given, notes)
    may_slip = not response.transcribed if response else not case.benchmark.scorer
    if may_slip and (fault := all_unusable(case.rule, case.data.test, given[0])):
        note_failure(Failure(code="invalid-output", reason=fault[0]), fault[1], notes)
    if ran and case.benchmark.folds:
        notes.skip("score", "A score on a fold counts as an evaluation.", "Use `benchvet audit`.")
    elif ran and score is None:
        notes.skip("score", "The rows held back lack a class.", "Add training rows.")
    note_unanswered(missing, len(case.data.test), notes)
    return missing, score


def _hold_back(train: Dataset) -> Splits:
    """About a fifth of the rows, in whole groups, the same every time."""
    units = train.groups or train.ids
    rows_of: dict[str, list[int]] = {}
    for row, unit in enumerate(units):
        rows_of.setdefault(unit, []).append(row)
    if len(rows_of) < 2:
        return Splits(replace(train, name="test"), train)
    held: list[int] = []
    for unit in sorted(rows_of, key=digest)[:-1]:
        if len(held) < min(len(train) / 5, MAX_ROWS):
            held += rows_of[unit]
    rest = sorted(set(range(len(train))) - set(held))
    return Splits(train.take(sorted(held), "test"), train.take(rest))
