"""Builds a source archive into a wheel, as a job in a container. The host only reads its table of
build requirements."""

import json
import shutil
import tarfile
import tomllib
import zipfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path, PurePosixPath
from typing import Any

from packaging.utils import parse_wheel_filename
from packaging.version import Version

from audit.report.run import Package
from harness.config.rebuild import GIB, MIB
from harness.hashing import digest
from harness.runners.interface import Fault, Job, refusal
from harness.runners.packages.download import NO_SOURCES, Pip, Query
from harness.runners.packages.requirements import parse_requirements
from harness.runners.packages.target import Site

_SCRIPT = Path(__file__).with_name("build_wheel.py")
_DEFAULTS = {
    "requires": ["setuptools>=40.8.0", "wheel"],
    "build-backend": "setuptools.build_meta:__legacy__",
    "backend-path": [],
}
_UNREADABLE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, ValueError, TypeError)


def is_source(package: Package) -> bool:
    return not package.channel and not package.file.endswith(".whl")


@dataclass(frozen=True)
class SourceBuilder:
    pip: Pip
    site: Site
    lock_wheels: Callable[[Query], tuple[Package, ...]]

    def lock(self, source: Package, as_of: date | None) -> Package:
        """The archive with the wheels that build it, some of which only its backend can name."""
        target, needs = self.pip.target, self._build_system(source)["requires"]
        for ask in (True, False):
            lines = ((source.file, str(line)) for line in needs)
            query = Query(parse_requirements(lines, target.markers), target.tools_date(as_of))
            try:
                source = source.model_copy(update={"built_with": self.lock_wheels(query)})
            except Fault as fault:
                cause = fault.reason.removesuffix(f" {NO_SOURCES}")
                reason = f"What builds {source.file} must come as wheels. {cause}"
                raise Fault(fault.code, reason, fault.log) from None
            if not (more := self._build(source, needs if ask else None)):
                break
            needs = [*needs, *more]
        return source

    def wheel(self, source: Package) -> Path:
        self._build(source, None)
        return next(self._home(source).iterdir())

    def _home(self, source: Package) -> Path:
        key = digest([self.site.identity, source.sha256, [one.sha256 for one in source.built_with]])
        return self.pip.store.workspace.cache / "built" / key

    def _build(self, source: Package, given: Sequence[str] | None) -> list[str]:
        """Build it, unless the backend asks for more than was `given`. That is then returned."""
        home, workspace = self._home(source), self.pip.store.workspace
        with workspace.exclusive(home.name):
            if home.exists():
                return []
            written, made = self._run(source, given), workspace.folder()
            with written.open("rb") as file:
                try:
                    header = json.loads(file.readline(MIB))
                    if given is not None and header.get("requires"):
                        return list(header["requires"])
                    wheel = made / PurePosixPath(header["wheel"]).name
                    name, version, _, _ = parse_wheel_filename(wheel.name)
                except (ValueError, TypeError, KeyError, AttributeError):
                    raise refusal(source.file, "its build left no wheel") from None
                if (name, version) != (source.name, Version(source.version)):
                    raise refusal(source.file, f"its build left a wheel of {name} {version}")
                with wheel.open("wb") as copy:
                    shutil.copyfileobj(file, copy)
            if not zipfile.is_zipfile(wheel):
                raise refusal(source.file, "its build left no wheel")
            wheel.chmod(0o644)
            home.parent.mkdir(exist_ok=True)
            made.rename(home)
        return []

    def _run(self, source: Package, given: Sequence[str] | None) -> Path:
        workspace, limits = self.pip.store.workspace, self.pip.limits
        code, inputs, written = workspace.folder(), workspace.folder(), workspace.folder() / "out"
        shutil.copyfile(_SCRIPT, code / _SCRIPT.name)
        self.pip.store.link(source, inputs)
        settings = self._build_system(source) | {"archive": source.file, "given": given}
        (code / "build.json").write_text(json.dumps(settings, default=str))
        room = {"memory": max(limits.memory, 2 * GIB), "processes": max(limits.processes, 256)}
        limits = limits.model_copy(update=room | {"timeout": limits.build_timeout, "output": GIB})
        job = Job(f"python3 {_SCRIPT.name}", code, inputs, limits, output="built")
        try:
            self.site.run(source.built_with, job, written)
        except Fault as fault:
            reason = (
                f"{source.name} {source.version} has no wheel for Python {self.pip.target.python}, "
                f"and its source did not build. {fault.reason} A build has no network, and only "
                "the base image's compilers. An environment.yml can bring compilers, or an older "
                "Python."
            )
            late = fault.code == "timeout"
            raise Fault("timeout" if late else "build-failed", reason, fault.log) from None
        return written

    def _build_system(self, source: Package) -> dict[str, Any]:
        try:
            text = _pyproject(self.pip.store.path(source), self.pip.limits.code).decode("utf-8-sig")
            table = _DEFAULTS | tomllib.loads(text).get("build-system", {})
            return {key: table[key] for key in _DEFAULTS} | {"requires": list(table["requires"])}
        except _UNREADABLE:
            raise refusal(source.file, "is not a source archive with a valid layout") from None


def _pyproject(archive: Path, max_bytes: int) -> bytes:
    def at_top(name: str) -> bool:
        return PurePosixPath(name).parts[1:] == ("pyproject.toml",)

    if not tarfile.is_tarfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            name = next(filter(at_top, zipped.namelist()), None)
            return zipped.open(name).read(MIB) if name else b""
    with tarfile.open(archive) as tar:
        for member in tar:
            if member.offset_data + member.size > max_bytes:
                raise ValueError
            if at_top(member.name) and member.isreg() and (file := tar.extractfile(member)):
                return file.read(MIB)
    return b""
