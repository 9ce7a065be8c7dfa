"""The item scores that an evaluation log records."""

from audit.findings import Checked, Notes
from audit.logs.log import EvalLog
from audit.metrics.predictions import Predictions
from audit.report.run import RunnerName
from harness.case import Case
from harness.execution.fingerprint import describe_case
from harness.sources.interface import Response
from harness.sources.predictions import as_sent


def applies(case: Case) -> bool:
    return case.from_log


def answer(case: Case, runner: RunnerName, *, reuse: bool) -> Checked[Response]:
    assert case.log
    notes = Notes()
    scores = logged_scores(notes.take(case.log), case.data.test.ids)
    return notes.checked(as_sent(case, {"test": scores}, None, describe_case(case), notes))


def logged_scores(log: EvalLog, ids: tuple[str, ...]) -> Predictions:
    scores = {item.id: None if item.score is None else str(item.score) for item in log.items}
    return Predictions(tuple(scores[key] for key in ids))
