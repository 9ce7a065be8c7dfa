"""The item scores, or the predicted classes, that an evaluation log records."""

from audit.findings import Checked, Notes
from audit.report.run import RunnerName
from harness.case import Case
from harness.execution.fingerprint import describe_case
from harness.sources.interface import Response
from harness.sources.predictions import as_sent


def applies(case: Case) -> bool:
    return case.from_log


def validate(case: Case) -> None:
    """The log was read when the case was made."""


def answer(case: Case, runner: RunnerName, *, reuse: bool) -> Checked[Response]:
    assert case.log
    notes = Notes()
    given = notes.take(case.log).predictions(case.data.test.ids)
    return notes.checked(as_sent(case, {"test": (given,)}, None, describe_case(case), notes))
