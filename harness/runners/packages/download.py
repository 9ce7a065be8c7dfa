"""One run of pip on the host, which resolves and downloads and does nothing else."""

import json
import re
import sys
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from packaging.utils import parse_wheel_filename
from packaging.version import Version

from audit.report.run import Package
from harness.config.rebuild import Limits
from harness.errors import HarnessError
from harness.hashing import file_digest
from harness.runners.interface import Ending, check_build
from harness.runners.packages.requirements import Requested
from harness.runners.packages.store import Store
from harness.runners.packages.target import Target
from harness.runners.supervision import supervise

# An index answers 403 or 404 for a name that it lacks. Anything else is trouble on our side.
_INDEX_SKIPPED = re.compile(r"Could not fetch URL \S+: (?!40[34] ).*|Skipping page .*Content-Type")
_UNREACHABLE = re.compile(
    r"HTTP error \d+|Could not install packages due to an OSE"
    r"|ConnectionError|TimeoutError|ProtocolError|IncompleteDownload|incomplete-download"
)
NO_SOURCES = "A source archive is built only in a container, with `--runner docker`."
_FILE_NAME = re.compile(r"\w[\w.+!-]*")


@dataclass(frozen=True)
class Query:
    requested: Sequence[Requested]
    as_of: date | None = None
    alone: bool = False
    """Without their dependencies."""
    held: bool = False
    """Each is asked for by its one hash."""
    installed: Mapping[str, str] = field(default_factory=dict)
    """Versions that are there already, and are kept wherever they will do."""


@dataclass
class Sources:
    """What is known of the source archives that one resolution has met."""

    built: dict[str, tuple[Package, Path]] = field(default_factory=dict)
    """Each with its wheel, by the archive's hash."""
    unbuildable: list[str] = field(default_factory=list)


class NotBuilt(Exception):
    """pip needs this source archive's wheel to go on. The archive is in the store."""

    def __init__(self, source: Package) -> None:
        self.source = source


@dataclass(frozen=True)
class Pip:
    store: Store
    indexes: Sequence[str]
    target: Target
    limits: Limits

    def download(self, query: Query, sources: Sources | None = None) -> list[Package]:
        """Without `sources`, only wheels are considered."""
        if not query.requested:
            return []
        folder = self.store.workspace.folder()
        stand_ins = _write_stand_ins(query.installed, folder / "installed")
        ending = self._run(query, sources, stand_ins, folder)
        # pip carries on without an index that is down, and may then choose other wheels.
        # That is harmless only when each wheel is asked for by its one hash.
        wanted = (folder / "wanted").exists()
        if not query.held or (ending.status != 0 and not wanted):
            _confirm_indexes(folder / "log", ending)
        if not wanted:
            check_build(ending, self.limits, self._failure(query, ending, bool(sources)))
        outcome = json.loads((folder / "outcome.json").read_bytes())

        def dated(package: Package) -> Package:
            day = outcome["released"].get(package.name, {}).get(Version(package.version).public)
            released = date.fromisoformat(day) if day and query.as_of else None
            return package.model_copy(update={"released": released})

        if wanted:
            source = Package(**outcome["wanted"], sha256=file_digest(folder / "wanted"))
            if not _FILE_NAME.fullmatch(source.file):
                raise HarnessError(f"a package index offers a file named {source.file!r}.")
            raise NotBuilt(self.store.add(source, folder / "wanted"))
        files = [file for file in (folder / "wheels").iterdir() if file.name not in stand_ins]
        found = (self.store.add(_describe(file, sources), file) for file in files)
        return sorted(map(dated, found), key=lambda one: one.name)

    def _run(
        self, query: Query, sources: Sources | None, stand_ins: list[str], folder: Path
    ) -> Ending:
        settings = {
            "markers": self.target.markers,
            "as_of": query.as_of and str(query.as_of),
            "named": [one.name for one in query.requested],
            "installed": stand_ins,
            "sources": bool(sources),
            "built": sources and {key: str(wheel) for key, (_, wheel) in sources.built.items()},
            "unbuildable": sources and sources.unbuildable,
        }
        (folder / "settings.json").write_text(json.dumps(settings))
        (folder / "requested.txt").write_text("\n".join(map(str, query.requested)), "utf-8")
        command = [
            *(sys.executable, "-P", str(Path(__file__).with_name("guarded_pip.py"))),
            "settings.json",
            *("download", "--requirement=requested.txt", "--dest=wheels", "--log=log", "--quiet"),
            *("--only-binary=:all:", "--no-input", "--disable-pip-version-check"),
            *(["--no-deps"] if query.held or query.alone else []),
            *(["--find-links=installed"] if stand_ins else []),
            f"--python-version={self.target.python}",
            *(f"--platform={platform}" for platform in self.target.platforms),
            *(f"--extra-index-url={index}" for index in self.indexes),
        ]
        return supervise(command, self.limits.build_timeout, folder)

    def _failure(self, query: Query, ending: Ending, sources: bool) -> str:
        log, machine = ending.log, self.target.markers["platform_machine"]
        if ending.status == 2 and "Traceback" in log:
            raise HarnessError(f"pip itself failed, so nothing was locked.\n{log[-2000:]}")
        if absent := re.search(r"No matching distribution found for (\S+)", log):
            lacking = f"of {absent[1]} was found for Python {self.target.python} on {machine}"
            advice = "Check the name and version. An environment.yml can choose another Python."
            if sources:
                return f"No release {lacking}. {advice}"
            return f"No wheel {lacking}. {advice} {NO_SOURCES}"
        if "DO NOT MATCH THE HASHES" in log:
            if not any(one.hashes for one in query.requested):
                raise HarnessError(f"a package index sent a damaged file. Try again.\n{log}")
            return "A package does not have the hash that the requirements give."
        if "no dependency from a URL" in log:
            return "A dependency is at a URL. It must be built in a Dockerfile."
        return "The requirements conflict, or are incomplete for the hashes that they give."


def _describe(file: Path, sources: Sources | None) -> Package:
    sha256 = file_digest(file)
    if sources and sha256 in sources.built:
        return sources.built[sha256][0]
    name, version, _, _ = parse_wheel_filename(file.name)
    return Package(name=name, version=str(version), file=file.name, sha256=sha256)


def _write_stand_ins(installed: Mapping[str, str], folder: Path) -> list[str]:
    """Empty wheels, since `pip download` cannot be told what is installed."""
    folder.mkdir()
    for name, version in installed.items():
        stem = f"{name.replace('-', '_')}-{version}"
        with zipfile.ZipFile(folder / f"{stem}-0installed-py2.py3-none-any.whl", "w") as wheel:
            about = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
            wheel.writestr(f"{stem}.dist-info/METADATA", about)
            wheel.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\n")
    return [file.name for file in folder.iterdir()]


def _confirm_indexes(log: Path, ending: Ending) -> None:
    details = log.read_text("utf-8", "replace") if log.exists() else None
    skipped = _INDEX_SKIPPED.search(details or "")
    if skipped or details is None or (ending.status != 0 and _UNREACHABLE.search(details)):
        raise HarnessError(
            "a package index could not be used, so nothing was locked. Try again, or check pip's "
            f"configuration and `containers.indexes`.\n{skipped[0] if skipped else ending.log}"
        )
