"""Writes the demo's data and submissions beside a copy of its `benchmarks.yaml`."""

import random
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import distributions
from importlib.resources import files
from pathlib import Path

from audit.report.model import Report
from audit.report.run import RunnerName
from harness.batch import Auditing
from harness.config.project import FILE_NAME, Project
from harness.demo import biopsies, exercises, problems
from harness.demo.entry import Entry
from harness.errors import InputError

_MARKER = ".benchvet-demo"


def prepare(workspace: Path, runner: RunnerName) -> tuple[Project, dict[Path, Entry]]:
    """The demo's project, and its submissions by folder."""
    if workspace.exists() and any(workspace.iterdir()) and not (workspace / _MARKER).exists():
        raise InputError(
            workspace, "holds files that the demo did not write. Choose another --out."
        )
    for folder in ("data", "corpus"):
        (workspace / folder).mkdir(parents=True, exist_ok=True)
    (workspace / _MARKER).touch()
    (workspace / FILE_NAME).write_bytes(files("harness.demo").joinpath(FILE_NAME).read_bytes())

    entries = {
        workspace / "submissions" / entry.name: entry
        for benchmark in (biopsies, problems, exercises)
        for entry in benchmark.prepare(workspace, random.Random(0))
    }
    for folder, entry in entries.items():
        entry.write(folder)
        if "requirements" in entry.keys:
            (folder / "requirements.txt").write_text(_pins(runner), "utf-8")
    return Project.open(workspace / FILE_NAME), entries


def audit_entries(auditing: Auditing, entries: dict[Path, Entry], out: Path) -> list[Report]:
    """The benchmarks side by side, so that the scanner compiles while an image builds."""

    def in_turn(benchmark: object) -> list[Report]:
        own = (path for path, entry in entries.items() if entry.keys["benchmark"] == benchmark)
        return [auditing.audit(str(path), out / path.name).reports[0] for path in own]

    first, *others = dict.fromkeys(entry.keys["benchmark"] for entry in entries.values())
    with ThreadPoolExecutor(len(others)) as pool:
        later = pool.map(in_turn, others)
        return in_turn(first) + [report for reports in later for report in reports]


def _pins(runner: RunnerName) -> str:
    """This machine's Python may be newer than the shipped versions, but has wheels for its own."""
    shipped = files("harness.demo").joinpath("requirements.txt").read_text("utf-8")
    if runner == "docker":
        return shipped
    names = (line.partition("==")[0] for line in shipped.splitlines())
    installed = {name: held.version for name in names for held in distributions(name=name)}
    return "".join(f"{name}=={version}\n" for name, version in installed.items())
