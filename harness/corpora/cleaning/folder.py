"""The folder that receives a cleaned corpus: where each file goes, and what may not be touched."""

import hashlib
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from filelock import FileLock, Timeout

from harness.corpora.shards import Shard, is_url
from harness.errors import InputError


@dataclass(frozen=True)
class Folder:
    path: Path
    """Absolute, since workers have other working folders."""

    @property
    def own(self) -> Path:
        """Hidden, so that neither a scan nor a trainer takes its files for text."""
        return self.path / ".benchvet-clean"

    @property
    def manifest(self) -> Path:
        return self.own / "manifest.ndjson"

    @property
    def drafts(self) -> Path:
        return self.own / "drafts"

    def marker(self, name: str) -> Path:
        """Written once that shard is finished."""
        return self.own / "done" / hashlib.sha256(os.fsencode(name)).hexdigest()[:32]


def output_names(patterns: Sequence[str], shards: Sequence[Shard]) -> list[tuple[str, ...]]:
    """For each shard and its companions, the path below the folder that holds all the corpora."""
    paths = [
        [_steps(file.name if file.remote else file.location) for file in (shard, *shard.companions)]
        for shard in shards
    ]
    levels = zip(*map(_steps, patterns), *(own[0][:-1] for own in paths), strict=False)
    root = list(takewhile(lambda steps: len(set(steps)) == 1, levels))
    names = [tuple("/".join(path[len(root) :]) for path in own) for own in paths]
    taken: dict[str, Shard] = {}
    for shard, (name, *_) in zip(shards, names, strict=True):
        if (other := taken.setdefault(name, shard)) is not shard:
            raise InputError(shard.name, f"would be written over {other.name}. Clean them apart.")
    return names


def _steps(location: str) -> list[str]:
    if not is_url(location):
        return list(Path(os.path.abspath(os.path.expanduser(location))).parts[1:])  # noqa: PTH100, PTH111
    path = location.partition("::")[0].partition("://")[2].partition("?")[0]
    steps = (unquote(path) if location.lower().startswith("http") else path).split("/")
    return [step for step in steps if step not in ("", ".", "..")]


def refuse_overlap(out: Path, patterns: Sequence[str], inputs: Sequence[str]) -> None:
    real = out.resolve()
    for location in inputs:
        # The last link of a chain such as zip://a::file://b.zip is the file on disk.
        local = location.rpartition("::")[2].removeprefix("file://").removeprefix("local://")
        if not is_url(local) and Path(local).resolve().is_relative_to(real):
            raise InputError(
                out, f"holds the input {local}, which is never written over. Choose another --out."
            )
    for pattern in patterns:
        if (source := Path(pattern).expanduser()).is_dir() and real.is_relative_to(
            source.resolve()
        ):
            raise InputError(out, f"lies inside the corpus {pattern}. Choose an --out beside it.")


@contextmanager
def open_folder(out: Path, names: Sequence[tuple[str, ...]]) -> Iterator[Folder]:
    """It must be empty, or hold only what an earlier run wrote for these shards."""
    folder = Folder(out.resolve())
    ours = {name for own in names for name in own} if folder.own.is_dir() else set()
    for parent, folders, files in os.walk(folder.path):
        folders[:] = [name for name in folders if Path(parent, name) != folder.own]
        links = (name for name in folders if Path(parent, name).is_symlink())
        for name in (*files, *links):
            if (inside := Path(parent, name).relative_to(folder.path).as_posix()) not in ours:
                raise InputError(out, f"already holds {inside}. Choose an empty folder for --out.")
    folder.marker("").parent.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder.own / "lock").acquire(blocking=False)
    except Timeout:
        raise InputError(out, "another `benchvet clean` is writing there.") from None
    with held:
        folder.manifest.unlink(missing_ok=True)
        shutil.rmtree(folder.drafts, ignore_errors=True)
        folder.drafts.mkdir(exist_ok=True)
        try:
            yield folder
        finally:
            shutil.rmtree(folder.drafts, ignore_errors=True)
