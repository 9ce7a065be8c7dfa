"""What `reads`, `writes` and `prints` may be used for, which is settled before anything runs."""

from pathlib import Path

from pydantic import ValidationError

from harness.case import Case
from harness.config.rebuild import MIB
from harness.config.repository import Reads
from harness.config.submission import FILE_NAME
from harness.errors import InputError


def labels_are_theirs(case: Case) -> bool:
    """A public benchmark, or a self-audit. A team's name shows nothing: a submission chooses it."""
    own = (case.project.path, case.benchmark.test.path)
    return case.benchmark.visibility == "public" or any(_within(case, path) for path in own)


def reads_of(case: Case) -> Reads | None:
    """Left out, it is wherever the benchmark's own files lie in the submission."""
    if case.submission.reads:
        return case.submission.reads
    test, train = case.benchmark.test, case.benchmark.train
    paths = {"test": _within(case, test.path), "train": train and _within(case, train.path)}
    if not paths["test"] or paths["test"] == paths["train"]:
        return None
    try:
        return Reads.model_validate({split: path for split, path in paths.items() if path})
    except ValidationError:
        return None


def check_terms(case: Case, reads: Reads | None) -> None:
    if problem := _problem(case, reads):
        raise InputError(case.folder / FILE_NAME, problem)


def _problem(case: Case, reads: Reads | None) -> str | None:
    benchmark, submission = case.benchmark, case.submission
    if submission.prints and benchmark.label_files:
        return "prints: code that scores itself would need the reference masks. Use `writes`."
    if reads and reads.label_files and not (benchmark.label_files and benchmark.training):
        return "reads.label_files: the benchmark has no training masks. Remove the key."
    if submission.prints and not labels_are_theirs(case):
        return (
            "prints: code that scores itself sees the labels, and these are private. Use `writes`. "
            "To audit your own work, keep benchmarks.yaml in the submission's folder."
        )
    if submission.prints and (benchmark.reserve or benchmark.feedback != "full"):
        return "prints: it would get round the benchmark's `reserve` or `feedback`. Use `writes`."
    if submission.prints and benchmark.folds:
        return "prints: folds are pooled from an answer for each row. Use `writes`."
    if benchmark.folds and submission.trains and reads and not reads.train:
        return (
            "reads.train: benchvet makes the folds, and runs the code once for each. Name the "
            "file from which it reads a fold's training rows."
        )
    if reads and reads.train and benchmark.training is None:
        return "reads.train: the benchmark has no training data. Remove the key."
    if reads and bool(reads.files) != bool(benchmark.files):
        if reads.files:
            return "reads.files: the benchmark has no input files. Remove the key."
        return "reads.files: name the folder in which the code looks for the input files."
    if reads is None and submission.writes and not _knows_inputs(case):
        return "writes: the code would not find the test items. Say where it `reads` them."
    return None


def _knows_inputs(case: Case) -> bool:
    files = (path for path in case.folder.rglob("*") if path.is_file() and not path.is_symlink())
    small = (path for path in files if path.stat().st_size < 16 * MIB)
    return any(b"BENCHVET_INPUT" in path.read_bytes() for path in small)


def _within(case: Case, path: Path) -> str | None:
    folder, path = case.folder.resolve(), path.resolve()
    return path.relative_to(folder).as_posix() if path.is_relative_to(folder) else None
