"""Answers from asking a language model, in the words of the benchmark's prompt."""

from audit.findings import Checked
from audit.report.run import RunnerName
from harness.case import Case
from harness.models.preparation import ModelPreparation
from harness.sources import code
from harness.sources.interface import Response


def applies(case: Case) -> bool:
    return case.submission.model is not None


def answer(case: Case, runner: RunnerName, *, reuse: bool) -> Checked[Response]:
    return code.answer(case, runner, reuse=reuse, prepare=ModelPreparation)
