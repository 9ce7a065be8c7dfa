"""Tries the whole contract on training rows, so that no consultation is spent."""

from dataclasses import replace

from audit.findings import Finding, under_policy
from audit.report.run import RunnerName, RunRecord
from audit.statistics.intervals import estimate
from audit.values import NotChecked, Value
from harness.case import Case
from harness.checks.score import note_unextracted, score_runs
from harness.config.project import Project
from harness.config.submission import FILE_NAME, read_submission
from harness.errors import InputError
from harness.execution.fingerprint import describe_case
from harness.execution.preparation import Preparation
from harness.hashing import digest
from harness.intake.locations import open_submission
from harness.items.datasets import Dataset, Splits, load_dataset, load_splits
from harness.progress import Progress
from harness.sources.code import open_bench, own_scorer, read_submitted, run_prepared

MAX_ROWS = 200


class Rehearsal(Value):
    """What `benchvet check` found. Nothing in it depends on a test label."""

    submission: str
    passed: bool
    """Whether an audit would get predictions to score."""
    n: int
    """Training rows held back for the run, or test items if there are only predictions."""
    missing: int | None = None
    score: float | None = None
    """On those training rows. It says little about the test set."""
    run: RunRecord | None = None
    findings: tuple[Finding, ...] = ()
    not_checked: tuple[NotChecked, ...] = ()


def rehearse(project: Project, source: str, runner: RunnerName, progress: Progress) -> Rehearsal:
    with open_submission(source) as folder:
        submission = read_submission(folder)
        benchmark = project.benchmark(submission.benchmark, asked_by=folder / FILE_NAME)
        if submission.run is None:
            data = load_splits(benchmark)
        elif benchmark.train is None:
            raise InputError(
                project.path,
                f"benchmarks.{submission.benchmark}.train: `check` runs on training rows, and "
                "there are none. Add a few examples in the columns of the test set.",
            )
        else:
            data = _hold_back(load_dataset("train", benchmark.train, benchmark))
        first_seed = submission.model_copy(update={"seeds": submission.seeds[:1]})
        case = Case(project, benchmark, data, first_seed, folder, "", progress=progress)
        facts = _run(case, runner) if submission.run else _read(case)
    if facts.get("missing"):
        seen = f"{facts['missing']:,} of {len(data.test):,} items have no usable answer."
        case.notes.flag("missing-predictions", seen)
    findings = under_policy(case.notes.findings, benchmark.severity, benchmark.waive)
    answered = facts.get("missing") not in (None, len(data.test))
    return Rehearsal.model_validate(
        facts
        | {
            "submission": submission.name,
            "passed": answered and not any(finding.fails for finding in findings),
            "n": len(data.test),
            "findings": findings,
            "not_checked": case.notes.not_checked,
        }
    )


def _run(case: Case, runner: RunnerName) -> dict[str, object]:
    with open_bench(case, runner) as (chosen, workspace):
        prepared = Preparation(case, chosen, workspace)
        scorer = own_scorer(case, chosen, workspace)
        obtained = run_prepared(prepared, scorer, describe_case(case), rehearsal=True)
    if not obtained.answers:
        case.notes.skip("score", "The run gave no predictions.", "See the findings.")
        return {"run": obtained.record}
    scored = score_runs(case, case.data.test, obtained.answers["test"])
    note_unextracted(case, obtained.answers["test"][0])
    score = estimate(scored).value
    if score is None:
        case.notes.skip("score", "The rows held back lack a class.", "Add training rows.")
    return {"run": obtained.record, "missing": scored[0].missing, "score": score}


def _read(case: Case) -> dict[str, object]:
    case.notes.skip("run", "The submission is only predictions.", "Give `run`.")
    case.notes.skip("score", "A score on test items is a consultation.", "Use `benchvet audit`.")
    submitted, failure = read_submitted(case)
    if failure:
        return {}
    given = submitted["test"]
    if case.benchmark.scorer:
        return {"missing": (given.item_scores or given.values).count(None)}
    note_unextracted(case, given)
    return {"missing": score_runs(case, case.data.test, [given])[0].missing}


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
