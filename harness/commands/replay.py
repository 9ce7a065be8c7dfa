"""Runs a bundle again, and compares the predictions with those that it records."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

import pandas as pd
from pydantic import ValidationError

from audit.findings import Finding, Notes
from audit.metrics.parts import part
from audit.metrics.predictions import Predictions
from audit.metrics.rule import any_text
from audit.report.run import Failure, RunnerName
from audit.runs.assess import note_failure, note_replay
from audit.runs.differences import count_differences
from audit.values import Value
from harness.config.rebuild import GIB, Containers
from harness.errors import InputError
from harness.execution.bundle import INDEX, Bundle
from harness.execution.outputs import outputs_of
from harness.execution.printed import read_printed
from harness.execution.written import read_written
from harness.intake.archives import unpack
from harness.progress import Progress
from harness.runners.choice import open_runner
from harness.runners.interface import Fault, Job, Runner
from harness.runners.workspace import Workspace, open_workspace

MAX_BYTES = 1024 * GIB
MAX_ENTRIES = 10_000_000


class ReplayedRun(Value):
    data: str
    fold: int | None = None
    seed: int
    n: int
    differences: int
    """Predictions that differ from the audit's."""
    path: str | None = None
    printed: str | None = None
    """Under `prints`, the score. `differences` is then 1 if the audit's was another."""


class Replayed(Value):
    submission: str
    fingerprint: str
    identical: bool
    runs: tuple[ReplayedRun, ...]
    findings: tuple[Finding, ...] = ()


def replay_bundle(path: Path, runner: RunnerName, out: Path | None, progress: Progress) -> Replayed:
    notes, runs = Notes(), list[ReplayedRun]()
    with (
        tempfile.TemporaryDirectory(prefix="benchvet-") as home,
        open_workspace(Path(home), Path(home)) as workspace,
    ):
        progress.step("Unpacking the bundle")
        folder = workspace.folder()
        unpack(path, folder, MAX_BYTES, MAX_ENTRIES)
        bundle = _read_index(path, folder)
        if bundle.runner != runner:
            raise InputError(path, f"was made with another runner. Give --runner {bundle.runner}.")
        with open_runner(runner, workspace, Containers(gpus=bundle.gpus)) as chosen:
            try:
                environment = chosen.load(folder / "environment", bundle.limits)
                progress.step("Running the submission", len(bundle.data))
                for number in range(len(bundle.data)):
                    runs += _replay(chosen, environment, bundle, folder, number, workspace, out)
                    progress.advance(1)
            except Fault as fault:
                note_failure(Failure(code=fault.code, reason=fault.reason), fault.log, notes)
    note_replay(
        sum(run.differences for run in runs),
        notes,
        "printed scores" if bundle.prints else "predictions",
    )
    return Replayed(
        submission=bundle.submission,
        fingerprint=bundle.fingerprint,
        identical=not notes.findings,
        runs=tuple(runs),
        findings=tuple(notes.findings),
    )


def _read_index(path: Path, folder: Path) -> Bundle:
    try:
        return Bundle.model_validate_json((folder / INDEX).read_bytes())
    except (FileNotFoundError, ValidationError):
        raise InputError(path, "is not a bundle that this benchvet's `export` writes.") from None


def _replay(
    runner: Runner,
    environment: str,
    bundle: Bundle,
    folder: Path,
    number: int,
    workspace: Workspace,
    out: Path | None,
) -> list[ReplayedRun]:
    data, runs = bundle.data[number], []
    inputs = folder / "inputs" / str(number)
    assets = folder / "assets" if bundle.manifest.assets else None
    first = Job(bundle.command, folder / "code", inputs, bundle.limits, 0, assets, bundle.output)
    first = replace(first, with_files=bundle.with_files)
    for seed, score in data.printed.items():
        with outputs_of(runner, environment, replace(first, seed=seed), workspace) as left:
            now = read_printed(left, str(bundle.prints), bounded=bundle.bounded)
        changed, n = int(now != score), len(data.ids)
        runs.append(ReplayedRun(data=data.name, seed=seed, n=n, differences=changed, printed=now))
    for seed, expected in data.predictions.items():
        rule = any_text(MAX_ENTRIES) if expected.samples else None
        rule = bundle.columns.rule if bundle.columns else rule
        kept = out / f"{quote(data.name, safe='')}-seed-{seed}.csv" if out else None
        with outputs_of(runner, environment, replace(first, seed=seed), workspace) as left:
            as_written = replace(left, with_files=False)
            if writes := bundle.writes:
                given = read_written(as_written, writes, data.opaque_ids, data.rows, Notes(), rule)
            else:
                given = as_written.predictions(data.opaque_ids, Notes(), rule)
            changed = count_differences(expected, left.loaded(given))
            if kept and left.with_files:
                shutil.copytree(left.folder, kept.with_suffix(""), dirs_exist_ok=True)
                given = Predictions(tuple(name and f"{kept.stem}/{name}" for name in given.values))
        if kept:
            kept.parent.mkdir(parents=True, exist_ok=True)
            columns = {
                "id": data.ids,
                "prediction": given.samples or given.values,
                "probability": given.probabilities,
            }
            if rule and rule.labels:
                columns = {"id": data.ids} | {n: part(given.values, n) for n in rule.labels}
                columns["prediction"] = None
            table = pd.DataFrame(columns).explode("prediction")
            if data.fold:
                earlier = [pd.read_csv(kept, dtype=str, na_filter=False)] if data.fold > 1 else []
                table = pd.concat([*earlier, table.assign(fold=data.fold)])
            table.dropna(axis=1, how="all").to_csv(kept, index=False)
        runs.append(
            ReplayedRun(
                data=data.name,
                fold=data.fold,
                seed=seed,
                n=len(data.ids),
                differences=changed,
                path=str(kept) if kept else None,
            )
        )
    return runs
