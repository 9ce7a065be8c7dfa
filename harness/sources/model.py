"""Answers from asking a language model, in the words of the benchmark's prompt."""

from audit.findings import Checked
from audit.report.run import RunnerName
from harness.case import Case
from harness.items.blinding import asked_sets
from harness.models.preparation import ModelPreparation
from harness.models.questions import prompt_of, questions
from harness.sources import code
from harness.sources.interface import Response


def applies(case: Case) -> bool:
    return case.submission.model is not None


def validate(case: Case) -> None:
    code.validate(case)
    prompt = prompt_of(case)
    for dataset in asked_sets(case.data).values():
        questions(case.benchmark, prompt, dataset)


def answer(case: Case, runner: RunnerName, *, reuse: bool) -> Checked[Response]:
    return code.answer(case, runner, reuse=reuse, prepare=ModelPreparation)
