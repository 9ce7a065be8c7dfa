"""Answers from rebuilding a submission and running it."""

from dataclasses import replace
from itertools import product

from audit.findings import Checked, Notes
from audit.report.run import RunnerName, RunRecord
from audit.runs.assess import note_earlier, note_printed_earlier, note_record, note_unpinned
from audit.runs.differences import count_differences
from audit.runs.environment import note_channels, note_dating
from harness.case import Case
from harness.execution.fingerprint import extended
from harness.execution.folds import FoldRuns
from harness.execution.history import Earlier, recall, remember
from harness.execution.preparation import Preparation
from harness.execution.printed import PrintingRuns
from harness.execution.runs import Runs
from harness.execution.session import Session, open_session
from harness.runners.interface import Fault
from harness.sources import predictions
from harness.sources.interface import Response


def applies(case: Case) -> bool:
    return case.submission.run is not None


def validate(case: Case) -> None:
    predictions.validate(case)


def answer(
    case: Case, runner: RunnerName, *, reuse: bool, prepare: type[Preparation] = Preparation
) -> Checked[Response]:
    notes = Notes()
    sent, _ = predictions.read_submitted(case, notes)
    with open_session(case, runner, notes) as session:
        submitted = {n: tuple(session.scored(n, one) for one in runs) for n, runs in sent.items()}
        prepared = prepare(case, session.runner, session.workspace)
        response = replace(run(session, prepared, notes, reuse=reuse), submitted=submitted)
    if "test" in submitted and response.answers:
        pairs = product(submitted["test"], response.answers["test"])
        changed = min(count_differences(own, seed, as_written=True) for own, seed in pairs)
        record = response.record.model_copy(update={"differences_from_submitted": changed})
        response = replace(response, record=record)
        note_record(record, len(case.data.test), notes)
    return notes.checked(response)


def run(
    session: Session, prepared: Preparation, notes: Notes, *, reuse: bool, rehearsal: bool = False
) -> Response:
    """A rehearsal is on training rows, so no audit will match it and it is not remembered."""
    single = PrintingRuns if session.case.submission.prints else Runs
    runs = (FoldRuns if session.case.data.folding else single)(prepared, notes)
    record, files = _begin(prepared), prepared.own_files
    manifest = prepared.describe_code(session.manifest)
    try:
        manifest = prepared.describe_environment(manifest)
        files = prepared.own_files | prepared.asset_files
        note_unpinned(prepared.lock.unpinned, manifest, notes)
        note_dating(prepared.lock.dating, prepared.lock.unpinned, manifest.python, notes)
        note_channels(prepared.lock.skipped_channels, notes)
        if reuse and (earlier := recall(session.workspace, manifest)):
            record = earlier.record.model_copy(update={"reused": True})
            note_record(record, len(session.case.data.test), notes)
            return Response(
                earlier.answers, record, earlier.manifest, {}, files, prepared.transcribes
            )
        environment = prepared.environment
    except Fault as fault:
        answers, facts = {}, {"failure": runs.failed(fault), "log": runs.log}
    else:
        if record.isolated:
            manifest = extended(manifest, {}, image=environment)
        given, facts = runs.answer_all()
        answers = {n: tuple(session.scored(n, one) for one in seeds) for n, seeds in given.items()}
    record = record.model_copy(update=facts)
    note_record(record, len(session.case.data.test), notes)
    now = Earlier(answers, record, manifest)
    complete = (answers or record.printed) and not record.further_failures and not rehearsal
    if complete and (first := remember(session.workspace, now)):
        pairs = (pair for n in answers for pair in zip(first.answers[n], answers[n], strict=True))
        changed = sum(count_differences(*pair) for pair in pairs)
        note_earlier(changed, first.manifest, manifest, notes)
        changed += note_printed_earlier(first.record.printed, record.printed, notes)
        record = record.model_copy(update={"matches_earlier": not changed})
    return Response(answers, record, manifest, files=files, transcribed=prepared.transcribes)


def _begin(prepared: Preparation) -> RunRecord:
    case, runner = prepared.case, prepared.runner
    return RunRecord(
        rerun=True,
        runner=runner.name,
        isolated=runner.name == "docker",
        labels=prepared.labels,
        seeds=case.submission.seeds,
        limits=runner.limits(case.benchmark.limits),
        build_network=bool(case.submission.dockerfile) and case.benchmark.containers.build_network,
        left_out=dict(list(prepared.code.left_out.items())[:100]),
    )
