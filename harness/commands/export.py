"""One file from which a submission can be run again, with no network and no private label."""

import shutil
import tarfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, TypeVar

from audit.findings import Finding, Notes, under_policy
from audit.metrics.catalogue import METRICS
from audit.metrics.predictions import Predictions
from audit.report.run import RunnerName
from audit.values import Value
from harness.case import Case
from harness.checks.interface import Record
from harness.checks.label_leaks import LabelLeakCheck
from harness.commands.inputs import record_exposure
from harness.config.submission import FILE_NAME
from harness.errors import HarnessError, InputError
from harness.execution.bundle import INDEX, AnswerColumns, Bundle, BundledData
from harness.execution.folds import runs_on
from harness.execution.preparation import Preparation
from harness.execution.session import open_session
from harness.items.blinding import asked_sets
from harness.runners.interface import Fault
from harness.sources import code, prepare
from harness.sources.interface import Response

T = TypeVar("T")


class Exported(Value):
    path: str | None = None
    """Null when an error finding kept the bundle from being written."""
    size: int | None = None
    fingerprint: str
    holds_labels: bool = False
    findings: tuple[Finding, ...] = ()


def export_bundle(case: Case, runner: RunnerName, path: Path) -> Exported:
    """The expected predictions are those of the first audit. Without one, it is run now."""
    benchmark = case.benchmark
    if not case.submission.rerunnable:
        raise InputError(
            case.folder / FILE_NAME, "run: with no command there is nothing to bundle."
        )
    if case.submission.prints and benchmark.visibility == "private":
        problem = "prints: the bundle would hold the test labels, and they are private."
        raise InputError(case.folder / FILE_NAME, f"{problem} Use `writes`, or make them public.")
    if benchmark.folds and benchmark.visibility == "private":
        problem = "the folds' training rows would hold the labels, and they are private."
        where = f"benchmarks.{case.submission.benchmark}.folds"
        raise InputError(case.project.path, f"{where}: {problem} Set `visibility: public`.")
    if path.exists():
        raise InputError(path, "already exists. Remove it, or choose another --out.")
    notes = Notes()
    with open_session(case, runner, notes) as session:
        prepared = prepare(session)
        response = code.run(session, prepared, notes, reuse=True)
        notes.take(LabelLeakCheck(case).run(Record(files=response.files)))
        findings = under_policy(notes.findings, benchmark.severity, benchmark.waive)
        exported = Exported(fingerprint=response.fingerprint, findings=findings)
        if not (response.answers or response.record.printed) or any(
            finding.fails for finding in findings
        ):
            return exported
        for dataset in asked_sets(case.data).values():
            record_exposure(case.project, case.submission.benchmark, dataset, case.team)
        case.progress.step("Writing the bundle")
        try:
            _write(prepared, response, path)
        except Fault as fault:
            raise HarnessError(
                f"the audited environment no longer builds. {fault.reason}"
            ) from None
    written = {"path": str(path), "size": path.stat().st_size, "holds_labels": _shows_labels(case)}
    return exported.model_copy(update=written)


def _shows_labels(case: Case) -> bool:
    return case.benchmark.visibility == "public" and case.data.reserve is None


def _write(prepared: Preparation, response: Response, path: Path) -> None:
    case, environment = prepared.case, prepared.workspace.folder()
    prepared.runner.save(prepared.environment, prepared.lock, environment)
    parts = list(_parts(prepared, response))
    job = parts[0][1].job("test", case.submission.seeds[0])
    version: Literal[1, 2] = 2 if case.submission.writes or case.submission.prints else 1
    columns = AnswerColumns.of(case.benchmark.reading_rule(case.rule))
    bundle = Bundle(
        version=3 if columns or case.data.folding or job.with_files else version,
        with_files=job.with_files,
        submission=case.submission.name,
        fingerprint=response.fingerprint,
        runner=prepared.runner.name,
        command=job.command,
        output=job.output,
        writes=case.submission.writes,
        prints=case.submission.prints,
        columns=columns,
        bounded=METRICS[case.benchmark.metric].bounded,
        limits=case.benchmark.limits,
        gpus=case.benchmark.containers.gpus,
        data=tuple(data for data, _, _ in parts),
        manifest=response.manifest,
    )
    index = prepared.workspace.folder() / INDEX
    index.write_text(bundle.model_dump_json(), "utf-8")
    contents = {INDEX: index, "code": prepared.code.folder, "environment": environment}
    contents |= {f"inputs/{n}": own.blinded[name].folder for n, (_, own, name) in enumerate(parts)}
    if prepared.assets.folder:
        contents["assets"] = prepared.assets.folder
    draft = index.with_name("bundle.tar")
    with tarfile.open(draft, "w", dereference=True) as tar:
        for name, source in contents.items():
            tar.add(source, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(draft, path)


def _parts(
    prepared: Preparation, response: Response
) -> Iterator[tuple[BundledData, Preparation, str]]:
    """Each set of inputs: its entry, what stages it, and the name that it has there."""
    data, answers = prepared.case.data, response.answers
    if data.folding is None:
        for name in asked_sets(data):
            if name in (answers or ["test"]):
                yield _describe(prepared, response, name), prepared, name
        return
    for name, runs in answers.items():
        for number, splits in enumerate(runs_on(data, name), 1):
            own, further = prepared.on(splits, prepared.workspace), data.further.get(name)
            place = {item: row for row, item in enumerate((further or data.test).ids)}
            given = tuple(run.take([place[item] for item in splits.test.ids]) for run in runs)
            entry = _describe(own, replace(response, answers={"test": given}), "test")
            facts = {"name": name, "fold": None if further else number}
            yield entry.model_copy(update=facts), own, "test"


def _describe(prepared: Preparation, response: Response, name: str) -> BundledData:
    """Sealed rows are listed among the test rows, so that the bundle does not single them out."""
    case = prepared.case
    dataset, opaque = asked_sets(case.data)[name], prepared.blinded[name].ids
    order = sorted(range(len(dataset)), key=opaque.__getitem__)
    shuffled = dataset.take(order)
    parts = ["test", "reserve"] if name == "test" and case.data.reserve else [name]
    listed = [item for part in parts for item in case.data.held_out[part].ids]

    def column(cells: Sequence[tuple[T, ...] | None]) -> tuple[T, ...]:
        by_id = dict(zip(listed, (cell for part in cells for cell in part or ()), strict=False))
        return tuple(by_id[item] for item in shuffled.ids) if by_id else ()

    predictions, seeds, printed = {}, case.submission.seeds, response.record.printed
    for number, seed in enumerate(() if printed else seeds):
        runs = [response.answers[part][number] for part in parts]
        chances = column([run.probabilities for run in runs])
        predictions[seed] = Predictions(column([run.values for run in runs]), chances or None)
        if any(run.samples for run in runs):
            predictions[seed] = Predictions.of_samples(column([run.tries for run in runs]))
    return BundledData(
        name=name,
        opaque_ids=tuple(sorted(opaque)),
        ids=shuffled.ids,
        labels=shuffled.labels if _shows_labels(case) else None,
        predictions=predictions,
        rows=prepared.blinded[name].rows,
        printed=dict(zip(seeds, printed.scores, strict=True)) if printed else {},
    )
