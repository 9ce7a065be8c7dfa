"""Resolves requirements for a target Python, and keeps the wheels by hash."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import parse_wheel_filename

from audit.report.run import Package
from harness.config.rebuild import Limits
from harness.errors import HarnessError
from harness.hashing import file_digest
from harness.runners.interface import Ending, Fault, Lock, Recipe, check_build
from harness.runners.packages.requirements import Requested, read_requirements
from harness.runners.supervision import supervise
from harness.runners.workspace import Workspace

INSTALL = ("install", "--no-index", "--no-deps", "--no-cache-dir", "--disable-pip-version-check")

# An index answers 403 or 404 for a name that it lacks. Anything else is trouble on our side.
_INDEX_SKIPPED = re.compile(r"Could not fetch URL \S+: (?!40[34] ).*|Skipping page .*Content-Type")
_UNREACHABLE = re.compile(
    r"HTTP error \d+|Could not install packages due to an OSE"
    r"|ConnectionError|TimeoutError|ProtocolError|IncompleteDownload|incomplete-download"
)


@dataclass(frozen=True)
class Target:
    """The Python that wheels must suit."""

    markers: dict[str, str]
    platforms: tuple[str, ...]
    """Wheel platform tags, best first."""

    @property
    def python(self) -> str:
        return self.markers["python_full_version"]


@dataclass(frozen=True)
class Wheelhouse:
    workspace: Workspace
    indexes: Sequence[str]

    def lock(self, recipe: Recipe, target: Target) -> Lock:
        """The wheels that these requirements meant when they were first used."""
        if recipe.requirements is None:
            return Lock(python=target.python)
        folder = recipe.code.folder
        requested = read_requirements(folder, recipe.requirements, target.markers, self.indexes)
        key = {
            "requirements": list(map(str, requested)),
            "python": target.markers["python_version"],
            "platform": target.platforms[0],
        }
        if alone := [one for one in requested if one.name in recipe.standalone]:
            key["standalone"] = [one.name for one in alone]

        def download() -> list[dict[str, str]]:
            rest = [one for one in requested if one not in alone]
            found = self._download(rest, target, recipe.limits)
            return list(map(dict, found + self._download(alone, target, recipe.limits, alone=True)))

        held = self.workspace.pinned("wheels", key, download)
        packages = tuple(map(Package.model_validate, held))
        self._restore(packages, target, recipe.limits)
        loose = {one.name for one in requested} - {one.name for one in requested if one.pinned}
        return Lock(python=target.python, packages=packages, unpinned=tuple(sorted(loose)))

    def link_into(self, packages: Iterable[Package], folder: Path) -> None:
        for package in packages:
            stored = self._path(package)
            if file_digest(stored) != package.sha256:
                stored.unlink()
                raise HarnessError(f"the cached {package.file} was damaged. Run again to fetch it.")
            (folder / package.file).hardlink_to(stored)

    def _path(self, package: Package) -> Path:
        return self.workspace.cache / "wheels" / package.sha256

    def _restore(self, packages: Sequence[Package], target: Target, limits: Limits) -> None:
        lost = [
            Requested(package.name, (), f"=={package.version}", (package.sha256,))
            for package in packages
            if not self._path(package).exists()
        ]
        try:
            self._download(lost, target, limits, pinned=True)
        except Fault as fault:
            raise HarnessError(
                "wheels that were pinned earlier have left both the cache and the index. "
                f"Restore the cache, or use an exported bundle.\n{fault.log}"
            ) from None

    def _download(
        self,
        requested: Sequence[Requested],
        target: Target,
        limits: Limits,
        *,
        pinned: bool = False,
        alone: bool = False,
    ) -> list[Package]:
        if not requested:
            return []
        folder = self.workspace.folder()
        (folder / "requested.txt").write_text("\n".join(map(str, requested)), "utf-8")
        command = [
            *(sys.executable, "-P", str(Path(__file__).with_name("guarded_pip.py"))),
            json.dumps(target.markers),
            *("download", "--requirement=requested.txt", "--dest=wheels", "--log=log", "--quiet"),
            *("--only-binary=:all:", "--no-input", "--disable-pip-version-check"),
            *(["--no-deps"] if pinned or alone else []),
            f"--python-version={target.python}",
            *(f"--platform={platform}" for platform in target.platforms),
            *(f"--extra-index-url={index}" for index in self.indexes),
        ]
        ending = supervise(command, limits.build_timeout, folder)
        # pip carries on without an index that is down, and may then choose other wheels.
        # That is harmless only when each wheel is asked for by its one hash.
        if ending.status != 0 or not pinned:
            _confirm_indexes(folder / "log", ending)
        check_build(ending, limits, _failure_reason(ending.log, target))
        return sorted(map(self._store, (folder / "wheels").iterdir()), key=lambda one: one.name)

    def _store(self, wheel: Path) -> Package:
        name, version, _, _ = parse_wheel_filename(wheel.name)
        sha256 = file_digest(wheel)
        package = Package(name=name, version=str(version), file=wheel.name, sha256=sha256)
        self._path(package).parent.mkdir(exist_ok=True)
        wheel.chmod(0o644)
        wheel.replace(self._path(package))
        return package


def _confirm_indexes(log: Path, ending: Ending) -> None:
    details = log.read_text("utf-8", "replace") if log.exists() else None
    skipped = _INDEX_SKIPPED.search(details or "")
    if skipped or details is None or (ending.status != 0 and _UNREACHABLE.search(details)):
        raise HarnessError(
            "a package index could not be used, so nothing was locked. Try again, or check pip's "
            f"configuration and `containers.indexes`.\n{skipped[0] if skipped else ending.log}"
        )


def _failure_reason(log: str, target: Target) -> str:
    if absent := re.search(r"No matching distribution found for (\S+)", log):
        return (
            f"No wheel of {absent[1]} was found for Python {target.python} on "
            f"{target.markers['platform_machine']}. Check the name and version. "
            "A package that comes only as source must be built in a Dockerfile."
        )
    if "DO NOT MATCH THE HASHES" in log:
        return "A wheel does not have the hash that the requirements give."
    if "builds no source code" in log:
        return "A dependency is source code at a URL. It must be built in a Dockerfile."
    return "The requirements conflict, or are incomplete for the hashes that they give."
