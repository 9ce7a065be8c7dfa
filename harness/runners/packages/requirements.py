"""Reads a stranger's requirements as names, versions and hashes, and nothing else."""

import re
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from packaging.markers import InvalidMarker, Marker, UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from harness.runners.interface import read_build_file, refusal
from harness.runners.packages.locks import poetry_lines, uv_lines

MAX_BYTES = 8 * 1024**2
MAX_REQUIREMENTS = 2000

_HASH = re.compile(r"\s--hash[= ]sha256:([0-9a-f]{64})\b")
_OPTION = re.compile(r"(--[\w-]+|-\w)[=\s]*(.*)")
_VERSIONS = re.compile(r"[\w.*+!<>=~,-]*")
_INDEX_OPTIONS = ("-i", "--index-url", "--extra-index-url")
_TOOL_LOCKS = {"uv.lock": uv_lines, "poetry.lock": poetry_lines}
_ARCHIVES = (".whl", ".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")


@dataclass(frozen=True, order=True)
class Requested:
    name: str
    extras: tuple[str, ...]
    versions: str
    hashes: tuple[str, ...] = ()

    @property
    def pinned(self) -> bool:
        return bool(self.hashes) or any(
            clause.startswith("==") and "*" not in clause for clause in self.versions.split(",")
        )

    def __str__(self) -> str:
        extras = f"[{','.join(self.extras)}]" if self.extras else ""
        hashes = "".join(f" --hash=sha256:{hashed}" for hashed in self.hashes)
        return self.name + extras + self.versions + hashes


def read_requirements(
    folder: Path,
    name: str,
    markers: Mapping[str, str],
    indexes: Collection[str],
    *,
    sources: bool = True,
) -> list[Requested]:
    """Those that apply where `markers` hold. An index may be named only if it is in `indexes`.

    Without `sources`, a pylock.toml gives only its wheels' hashes, as it did in version 1.0.0.
    """
    if is_tool_lock(name):
        lines = _lock_lines(folder, name, markers)
    elif name.endswith(".toml"):
        lines = _toml_lines(folder, name, markers, sources)
    else:
        lines = _text_lines(folder, name, indexes, set())
    return parse_requirements(lines, markers)


def is_tool_lock(name: str) -> bool:
    """Others that end in .lock are laid out as requirements.txt."""
    return Path(name).name in _TOOL_LOCKS


def parse_requirements(
    lines: Iterable[tuple[str, str]], markers: Mapping[str, str]
) -> list[Requested]:
    """Each line comes after the place where it stands."""
    requested = set()
    for count, (place, line) in enumerate(lines, 1):
        if count > MAX_REQUIREMENTS:
            raise refusal(place, f"is past the limit of {MAX_REQUIREMENTS:,} requirements")
        try:
            parsed = Requirement(_HASH.sub("", line))
            applies = parsed.marker is None or parsed.marker.evaluate({**markers, "extra": ""})
        except (InvalidRequirement, UndefinedComparison, UndefinedEnvironmentName):
            raise refusal(place, f"{line[:80]!r} is not a package name and version") from None
        if parsed.url or parsed.name.lower().endswith(_ARCHIVES):
            raise refusal(place, "URLs and paths are not installed. Use a Dockerfile for those")
        # `===` takes any text, and pip would fill a `${NAME}` in it from the host's environment.
        if not _VERSIONS.fullmatch(versions := str(parsed.specifier)):
            raise refusal(place, f"{line[:80]!r} is not a package name and version")
        if applies:
            extras, hashes = tuple(sorted(parsed.extras)), tuple(sorted(_HASH.findall(line)))
            requested.add(Requested(canonicalize_name(parsed.name), extras, versions, hashes))
    return sorted(requested)


def _text_lines(
    folder: Path, name: str, indexes: Collection[str], seen: set[str]
) -> Iterator[tuple[str, str]]:
    seen.add(name)
    written = read_build_file(folder, name, MAX_BYTES).splitlines()
    return pip_lines(folder, name, written, indexes, seen)


def pip_lines(
    folder: Path,
    name: str,
    lines: Iterable[str],
    indexes: Collection[str],
    seen: set[str],
    unit: str = "line",
) -> Iterator[tuple[str, str]]:
    """The requirements among lines in pip's syntax, and in the files that they include."""
    line = ""
    for number, written in enumerate(lines, 1):
        line += re.sub(r"(^|\s)#.*", "", written).strip()
        if line.endswith("\\"):
            line = line[:-1] + " "
            continue
        place = f"{name}, {unit} {number}"
        if not (option := _OPTION.fullmatch(line)):
            if line:
                yield place, line
        elif option[1] in ("-r", "--requirement"):
            included = (folder / name).parent.joinpath(option[2]).resolve()
            if not included.is_relative_to(folder):
                raise refusal(place, "-r leads outside the submission's folder")
            if (inner := included.relative_to(folder).as_posix()) not in seen:
                yield from _text_lines(folder, inner, indexes, seen)
        elif option[1] not in _INDEX_OPTIONS:
            raise refusal(place, f"the pip option {option[1]} is not allowed. Remove it")
        elif option[2].rstrip("/") not in [index.rstrip("/") for index in indexes]:
            raise refusal(place, "only the maintainer can add an index, in `containers.indexes`")
        line = ""
    if line:
        yield name, line.strip()


def _lock_lines(folder: Path, name: str, markers: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    def read(file: str) -> dict[str, Any]:
        try:
            return tomllib.loads(read_build_file(folder, file, MAX_BYTES))
        except tomllib.TOMLDecodeError as error:
            raise refusal(file, f"is not TOML: {error}") from None

    project = Path(name).with_name("pyproject.toml").as_posix()
    try:
        beside = read(project) if (folder / project).is_file() else {}
        locked = list(_TOOL_LOCKS[Path(name).name](name, read(name), beside, markers))
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError):
        raise refusal(name, f"is not laid out as a {Path(name).name}") from None
    return ((name, line) for line in locked)


def _toml_lines(
    folder: Path, name: str, markers: Mapping[str, str], sources: bool
) -> Iterator[tuple[str, str]]:
    try:
        content = tomllib.loads(read_build_file(folder, name, MAX_BYTES))
        if "lock-version" in content:
            lines = [_pylock_line(name, one, sources) for one in _selected(name, content, markers)]
        elif "project" in content and "dependencies" not in content["project"].get("dynamic", ()):
            lines = [line.strip() for line in content["project"].get("dependencies", [])]
        else:
            raise refusal(name, "has no fixed [project] dependencies. Export a requirements.txt")
    except tomllib.TOMLDecodeError as error:
        raise refusal(name, f"is not TOML: {error}") from None
    except (KeyError, TypeError, AttributeError, RecursionError):
        raise refusal(name, "is not laid out as pylock.toml or pyproject.toml") from None
    return ((name, line) for line in lines if line)


def _selected(name: str, lock: dict[str, Any], markers: Mapping[str, str]) -> Iterator[Any]:
    """The packages of a plain install: those of the lock's default groups, with no extras."""
    environment: dict[str, Any] = {**markers, "extra": "", "extras": frozenset()}
    environment["dependency_groups"] = frozenset(lock.get("default-groups", ()))
    for package in lock.get("packages", []):
        try:
            marker = Marker(package["marker"]) if "marker" in package else None
            if marker is None or marker.evaluate(environment, "lock_file"):
                yield package
        except (InvalidMarker, UndefinedComparison, UndefinedEnvironmentName):
            raise refusal(name, f"the marker of {package['name']} is not valid") from None


def _pylock_line(name: str, package: dict[str, Any], sources: bool) -> str:
    """A lock's URLs are ignored: its hashes find the same wheels in the maintainer's indexes."""
    if package.get("directory", {}).get("path") in (".", "./"):
        return ""  # The project itself, which is the working folder.
    if not (files := [*package.get("wheels", ()), *filter(None, [package.get("sdist")])]):
        raise refusal(name, f"{package['name']} is not from an index. Use a Dockerfile for it")
    files = files if sources else package.get("wheels", ())
    hashes = "".join(f" --hash=sha256:{file['hashes']['sha256']}" for file in files)
    return f"{package['name']}=={package['version']}{hashes}"
