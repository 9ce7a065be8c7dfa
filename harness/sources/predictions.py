"""Answers as their authors sent them, in a table or an evaluation log."""

from pathlib import Path

from audit.data import Answers, Runs
from audit.findings import Checked, Notes
from audit.metrics.predictions import Predictions
from audit.report.run import Failure, Manifest, RunnerName, RunRecord
from audit.runs.assess import TO_RERUN, note_failure, note_record
from harness.case import Case
from harness.config.fields import suggestion
from harness.config.submission import FILE_NAME
from harness.errors import InputError
from harness.execution.fingerprint import describe_case, extended
from harness.execution.preparation import held_out_masks
from harness.execution.session import open_session
from harness.formats.limits import require_file
from harness.formats.masks import file_id, with_masks
from harness.formats.predictions import read_predictions
from harness.hashing import digest
from harness.items.blinding import asked_sets, part_reserve
from harness.sources.interface import Response
from harness.sources.out_of_fold import read_out_of_fold


def applies(case: Case) -> bool:
    return not case.submission.rerunnable


def validate(case: Case) -> None:
    known = ["test", *case.benchmark.further]
    for name, path in case.submission.predictions.items():
        if name not in known:
            problem = f"predictions: no data set is named {name!r}. {suggestion(name, known)}"
            raise InputError(case.folder / FILE_NAME, problem)
        if not path.is_dir():
            require_file(path)


def answer(case: Case, runner: RunnerName, *, reuse: bool) -> Checked[Response]:
    notes = Notes()
    submitted, failure = read_submitted(case, notes)
    if not (case.benchmark.scorer or case.benchmark.program):
        return notes.checked(as_sent(case, submitted, failure, describe_case(case), notes))
    with open_session(case, runner, notes) as session:
        scored = {n: tuple(session.scored(n, one) for one in runs) for n, runs in submitted.items()}
        return notes.checked(as_sent(case, scored, failure, session.manifest, notes))


def read_submitted(case: Case, notes: Notes) -> tuple[Answers, Failure | None]:
    """The authors' predictions that can be read, and the failure if the test set's cannot."""
    validate(case)
    asked = asked_sets(case.data)
    read, failures = {}, {}
    rule = case.benchmark.reading_rule(case.rule)
    for name, path in case.submission.predictions.items():
        try:
            if name == "test" and case.data.folding:
                read[name] = read_out_of_fold(path, case.data.folding, notes, case.choice, rule)
            elif name in asked:
                read[name] = read_predictions(
                    path, asked[name], notes, choice=case.choice, rule=rule
                )
            if name in read and case.benchmark.label_files:
                read[name] = _with_masks(case, path, read.pop(name))
        except InputError as error:
            reason = f"The submitted {path.name} could not be read as predictions."
            failures[name] = Failure(code="invalid-output", reason=reason, data=name)
            note_failure(failures[name], cause := f"{path.name}: {error.problem}", notes)
            # A private benchmark's report withholds the detail, which may quote the file.
            case.progress.tell(cause)
    parts = [part_reserve(case.data, {name: one}) for name, runs in read.items() for one in runs]
    names = dict.fromkeys(name for part in parts for name in part)
    return {n: tuple(part[n] for part in parts if n in part) for n in names}, failures.get("test")


def _with_masks(case: Case, path: Path, runs: Runs) -> tuple[Predictions, ...]:
    references = set(map(file_id, held_out_masks(case)))
    return tuple(with_masks(run, path, case.folder, references) for run in runs)


def as_sent(
    case: Case,
    submitted: Answers,
    failure: Failure | None,
    manifest: Manifest,
    notes: Notes,
    to_rerun: str = TO_RERUN,
) -> Response:
    record = RunRecord(rerun=False, failure=failure)
    note_record(record, len(case.data.test), notes, to_rerun)
    cells = {
        name: [column for one in runs for column in (one.samples or one.values, one.probabilities)]
        for name, runs in submitted.items()
    }
    answers, sent = {} if failure else submitted, digest(cells)
    return Response(answers, record, extended(manifest, {"predictions": sent}))
