"""Where a runner keeps pins, cached content and scratch files, safely beside other audits."""

import json
import os
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from harness.errors import HarnessError
from harness.hashing import digest

FORMAT = 1


@dataclass(frozen=True)
class Workspace:
    state: Path
    cache: Path
    scratch: Path
    """This audit's alone, and removed when it ends."""

    @property
    def lease(self) -> Path:
        """Locked for as long as this audit lives. The system unlocks it however that ends."""
        return self.scratch.with_suffix(".lease")

    def folder(self) -> Path:
        """A new scratch folder. Runs can see mounted paths, so its name says nothing."""
        made = Path(tempfile.mkdtemp(dir=self.scratch))
        made.chmod(0o755)
        return made

    def exclusive(self, key: str) -> FileLock:
        """Lets one of several audits make what they all need."""
        return FileLock(self.cache / "locks" / key)

    def pinned(self, kind: str, asked: Any, resolve: Callable[[], Any]) -> Any:
        """What `asked` resolved to at its first use."""
        path = self._pin(kind, asked)
        with self.exclusive(path.name):
            if not path.exists():
                write_record(path, {"asked": asked, "held": resolve()})
        return read_record(path)["held"]

    def held(self, kind: str, asked: Any) -> Any:
        """As `pinned`, but null before the first use."""
        path = self._pin(kind, asked)
        return read_record(path)["held"] if path.exists() else None

    def _pin(self, kind: str, asked: Any) -> Path:
        return self.state / "pins" / f"{kind}-{digest(asked)[:32]}.json"


@contextmanager
def open_workspace(state: Path, cache: Path) -> Iterator[Workspace]:
    scratch = cache.resolve() / "scratch"
    scratch.mkdir(exist_ok=True)
    for folder in scratch.iterdir():
        if folder.is_dir() and is_abandoned(folder.with_suffix(".lease")):
            _clear(folder)
    workspace = Workspace(state, cache.resolve(), scratch / secrets.token_hex(8))
    with FileLock(workspace.lease):
        try:
            workspace.scratch.mkdir()
            yield workspace
        finally:
            _clear(workspace.scratch)


def is_abandoned(lease: Path) -> bool:
    try:
        lease.stat()
        with FileLock(lease, timeout=0):
            return True
    except FileNotFoundError:
        return True
    except (Timeout, OSError):
        # Held, or another user's and so not ours to judge.
        return False


def write_record(path: Path, content: dict[str, Any]) -> None:
    """Write versioned JSON whole or not at all."""
    path.parent.mkdir(exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
        json.dump({"version": FORMAT, **content}, draft)
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(path)


def read_record(path: Path) -> dict[str, Any]:
    try:
        record: dict[str, Any] = json.loads(path.read_bytes())
    except ValueError:
        raise HarnessError(f"{path} is damaged. Restore it from a backup, or remove it.") from None
    if record.get("version") != FORMAT:
        raise HarnessError(f"{path} was written by a newer benchvet. Upgrade this one.")
    return record


def _clear(scratch: Path) -> None:
    shutil.rmtree(scratch, ignore_errors=True)
    with suppress(OSError):
        scratch.with_suffix(".lease").unlink()
