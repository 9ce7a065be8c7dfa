"""The item scores, or the predicted classes, that an evaluation log records."""

from audit.findings import Checked, Notes
from audit.logs.log import EvalLog
from audit.report.run import RunnerName
from harness.case import Case
from harness.execution.fingerprint import describe_case
from harness.rerun.rerun import recorded_setup
from harness.rerun.tool import CannotRerunError
from harness.sources.interface import Response
from harness.sources.predictions import as_sent


def applies(case: Case) -> bool:
    return case.from_log


def validate(case: Case) -> None:
    """The log was read when the case was made."""


def answer(case: Case, runner: RunnerName, *, reuse: bool) -> Checked[Response]:
    assert case.log
    notes = Notes()
    log = notes.take(case.log)
    given = {"test": (log.predictions(case.data.test.ids),)}
    return notes.checked(as_sent(case, given, None, describe_case(case), notes, _to_rerun(log)))


def _to_rerun(log: EvalLog) -> str:
    try:
        recorded_setup(log)
    except CannotRerunError as error:
        return f"Run the same evaluation yourself, since benchvet cannot. {error.why}"
    return "Audit again with `--rerun`."
