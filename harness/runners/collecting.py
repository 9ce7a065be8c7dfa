"""Keeps the files that a run left beside its table. Only regular files are kept, and no link."""

import io
import os
import shutil
import stat
import tarfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from harness.config.rebuild import size_text
from harness.runners.interface import Fault, Job
from harness.runners.staging import MAX_FILES

Left = tuple[PurePosixPath, Callable[[], IO[bytes] | None]]
_LONGEST_PATH = 1000


def in_folder(folder: Path) -> Iterator[Left]:
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            if stat.S_ISREG(path.lstat().st_mode):
                yield PurePosixPath(path.relative_to(folder)), partial(io.FileIO, path)


def in_tar(tar: tarfile.TarFile) -> Iterator[Left]:
    """A file's second name is a member of its own, which points to the first."""
    regular: dict[str, tarfile.TarInfo] = {}
    for member in tar:
        content = member if member.isreg() else None
        if content := regular.get(member.linkname) if member.islnk() else content:
            regular[member.name] = content
            yield PurePosixPath(member.name), partial(tar.extractfile, content)


def collect(job: Job, left: Iterable[Left], into: Path) -> None:
    room = job.limits.output
    for count, (name, opened) in enumerate(left, 1):
        # Engines differ in whether a folder's own members start with a slash.
        parts = name.parts[name.is_absolute() :]
        if ".." in parts or len(os.fsencode(name)) > _LONGEST_PATH or (source := opened()) is None:
            continue
        with source:
            room -= source.seek(0, os.SEEK_END)
            if room < 0 or count > MAX_FILES:
                raise too_large(job)
            source.seek(0)
            (path := into.joinpath(*parts)).parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as copy:
                shutil.copyfileobj(source, copy)


def too_large(job: Job) -> Fault:
    limits = f"{size_text(job.limits.output)} or {MAX_FILES:,} files"
    return Fault("invalid-output", f"What the run wrote is over the limit of {limits}.")
