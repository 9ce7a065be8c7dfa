"""Sets aside predictions that hold no answer at all, before they can cost a look."""

from dataclasses import replace

from audit.findings import Notes
from audit.masks.assess import note_misfits
from audit.report.run import Failure
from audit.runs.assess import note_failure
from audit.score.missing import all_unusable
from harness.case import Case
from harness.sources.interface import Response


def without_unusable(case: Case, response: Response, notes: Notes) -> Response:
    """Such predictions are a slip in the format, and their score of 0 would be a false result."""
    if response.transcribed:
        return response
    answers, record = dict(response.answers), response.record
    for name, data in {"test": case.data.test, **case.data.further}.items():
        note_misfits(case.rule, data, answers.get(name, ()), notes)
        faults = (all_unusable(case.rule, data, run) for run in answers.get(name, ()))
        if (fault := next(filter(None, faults), None)) is None:
            continue
        failure = Failure(code="invalid-output", reason=fault[0], data=name)
        note_failure(failure, fault[1], notes)
        # A private benchmark's report withholds the detail. What a run wrote may copy its items.
        if not record.rerun:
            case.progress.tell(fault[1])
        if name == "test":
            return replace(
                response, answers={}, record=record.model_copy(update={"failure": failure})
            )
        del answers[name]
        record = record.model_copy(update={"further_failures": (*record.further_failures, failure)})
    return replace(response, answers=answers, record=record)
