"""Answers from running again what an evaluation log records."""

from dataclasses import replace

from audit.findings import Checked, Notes
from audit.report.run import RunnerName, RunRecord
from audit.rerun.assess import compare, not_rerun
from audit.runs.assess import note_record
from harness.case import Case
from harness.rerun.rerun import rerun
from harness.rerun.tool import CannotRerunError
from harness.sources import log as logged
from harness.sources.interface import Response


def applies(case: Case) -> bool:
    return case.from_log and case.rerun is not None


def validate(case: Case) -> None:
    """The log was read when the case was made."""


def answer(case: Case, runner: RunnerName, *, reuse: bool) -> Checked[Response]:
    """The log's own answers stand where the rerun has none for its items."""
    assert case.log and case.rerun
    notes = Notes()
    log, own = notes.take(case.log), logged.answer(case, runner, reuse=reuse).result
    try:
        again = rerun(case, log, case.rerun, runner, notes)
    except CannotRerunError as error:
        result = not_rerun(error.why, error.supply, notes)
        record = RunRecord(rerun=False, log=error.log, log_rerun=result)
        return notes.checked(replace(own, record=record))
    result, given = compare(log, again.log, again.conditions, notes)
    note_record(again.record, len(log.items), notes)
    record = again.record.model_copy(update={"log_rerun": result, "rerun": given is not None})
    if given is None:
        return notes.checked(replace(own, record=record))
    return notes.checked(Response({"test": (given,)}, record, again.manifest, own.answers))
