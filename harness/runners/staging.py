"""Copies the files that a run may see, and hashes them."""

import hashlib
import os
import shutil
import stat
from bisect import bisect_left, bisect_right
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from harness.config.rebuild import size_text
from harness.config.submission import FILE_NAME
from harness.errors import InputError
from harness.hashing import digest, file_digest

MAX_FILES = 100_000
HELD_OUT = "held-out data"

_ALWAYS_LEFT_OUT = {
    **dict.fromkeys((".git", ".hg", ".svn"), "history"),
    ".benchvet": "benchvet's own state",
    **dict.fromkeys(
        ("__pycache__", ".ipynb_checkpoints", ".pytest_cache", ".mypy_cache", ".ruff_cache"),
        "cache",
    ),
    **dict.fromkeys((".DS_Store", "__MACOSX"), "cache"),
}


@dataclass(frozen=True)
class Exclusions:
    """What must not be copied."""

    paths: Mapping[Path, str] = field(default_factory=dict)
    """Resolved files and folders, each with the reason."""
    contents: Sequence[Path] = ()
    """Held-out files, whose copies are left out under any name."""

    def is_copy(self, path: Path, size: int) -> bool:
        near = bisect_left(self._sizes, size / 2) < bisect_right(self._sizes, size * 2)
        return near and _lines_digest(path) in self._digests

    @cached_property
    def _sizes(self) -> list[int]:
        return sorted(held.stat().st_size for held in self.contents)

    @cached_property
    def _digests(self) -> set[bytes]:
        return set(map(_lines_digest, self.contents))


@dataclass(frozen=True)
class Staged:
    folder: Path
    files: Mapping[str, str]
    """The hash of each file, by its path in the folder."""
    size: int
    left_out: Mapping[str, str]

    @cached_property
    def digest(self) -> str:
        # The name and the claim can change while the code stays the same.
        return digest({name: hashed for name, hashed in self.files.items() if name != FILE_NAME})


def stage(source: Path, into: Path, exclusions: Exclusions, max_bytes: int) -> Staged:
    """Copy a folder's contents, or one file, into an existing folder. No link leads out of it."""
    source = source.resolve()
    root = source if source.is_dir() else source.parent
    entries = sorted(source.iterdir()) if source.is_dir() else [source]
    left_out: dict[str, str] = {}
    chosen: dict[Path, os.stat_result] = {}
    for path, found, reason in _walk(entries, root, exclusions):
        if reason:
            left_out[_name(path, root)] = reason
        else:
            chosen[path] = found
    copies, size = [], 0
    for path, original in _without_links(chosen):
        if original is None:
            left_out[_name(path, root)] = "a link to something that is not copied"
            continue
        copies.append((path, original))
        size += chosen[original].st_size if stat.S_ISREG(chosen[original].st_mode) else 0
        if size > max_bytes or len(copies) > MAX_FILES:
            raise InputError(
                source,
                f"is over the limit of {size_text(max_bytes)} or {MAX_FILES:,} files. "
                "List weights under `assets`, or ask the maintainer to raise `limits`.",
            )
    files = {}
    for path, original in copies:
        copy, mode = into / path.relative_to(root), chosen[original].st_mode
        if stat.S_ISDIR(mode):
            copy.mkdir()
            copy.chmod(0o755)
        else:
            copy_plain(original, copy, executable=bool(mode & stat.S_IXUSR))
            files[_name(path, root)] = file_digest(copy)
    return Staged(into, files, size, left_out)


def copy_plain(source: Path, copy: Path, *, executable: bool = False) -> None:
    """Copy the content alone, readable by whichever user the run has."""
    shutil.copyfile(source, copy)
    copy.chmod(0o755 if executable else 0o644)


def _walk(
    entries: list[Path], root: Path, exclusions: Exclusions
) -> Iterator[tuple[Path, os.stat_result, str | None]]:
    waiting = entries[::-1]
    while waiting:
        path = waiting.pop()
        found = path.lstat()
        reason = _exclusion(path, found, root, exclusions)
        yield path, found, reason
        if reason is None and stat.S_ISDIR(found.st_mode):
            waiting += sorted(path.iterdir(), reverse=True)


def _without_links(chosen: Mapping[Path, os.stat_result]) -> Iterator[tuple[Path, Path | None]]:
    """Each path with the original to copy there. A link stands only for what is copied anyway."""
    plain = dict.fromkeys(path for path, found in chosen.items() if not stat.S_ISLNK(found.st_mode))
    for path in chosen:
        target = path if path in plain else Path(os.path.realpath(path))
        yield path, target if target in plain else None
        if target != path and target in plain and target.is_dir():
            inside = (inner for inner in plain if target in inner.parents)
            yield from ((path / inner.relative_to(target), inner) for inner in inside)


def _exclusion(path: Path, found: os.stat_result, root: Path, exclusions: Exclusions) -> str | None:
    if reason := _ALWAYS_LEFT_OUT.get(path.name) or exclusions.paths.get(path):
        return reason
    if stat.S_ISLNK(found.st_mode):
        return None
    if stat.S_ISDIR(found.st_mode):
        if (path / "pyvenv.cfg").exists():
            return "a virtual environment"
        is_reports = path == root / "reports" or _holds_report(path)
        has_code = any(path.glob("*.py"))
        return "reports" if is_reports and not has_code else None
    if not stat.S_ISREG(found.st_mode):
        return "not a regular file"
    if path.name.startswith("report.") and _holds_report(path.parent):
        return "reports"
    return HELD_OUT if exclusions.is_copy(path, found.st_size) else None


def _holds_report(folder: Path) -> bool:
    report = folder / "report.json"
    if report.is_symlink() or not report.is_file():
        return False
    with report.open("rb") as file:
        return b'"schema_version"' in file.read(4096)


def _lines_digest(path: Path) -> bytes:
    """The same for a copy that only has other line endings or a byte-order mark."""
    hashed = hashlib.sha256()
    with path.open("rb") as file:
        for line in file:
            hashed.update(line.removeprefix(BOM_UTF8).rstrip(b"\r\n") + b"\n")
    return hashed.digest()


def _name(path: Path, root: Path) -> str:
    return os.fsencode(path.relative_to(root).as_posix()).decode(errors="backslashreplace")
