"""Answers, or only a printed score, from code that was not written for benchvet."""

from audit.findings import Checked
from audit.report.run import RunnerName
from harness.case import Case
from harness.execution.repository import RepositoryPreparation
from harness.execution.repository_terms import check_terms, reads_of
from harness.sources import code
from harness.sources.interface import Response


def applies(case: Case) -> bool:
    return bool(case.submission.reads or case.submission.writes or case.submission.prints)


def validate(case: Case) -> None:
    code.validate(case)
    check_terms(case, reads_of(case))


def answer(case: Case, runner: RunnerName, *, reuse: bool) -> Checked[Response]:
    return code.answer(case, runner, reuse=reuse, prepare=RepositoryPreparation)
