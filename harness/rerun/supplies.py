"""Gathers the data and the task's files of a rerun, which then needs no network."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from harness.config.rebuild import GIB, HUB_NAME, size_text
from harness.errors import HarnessError
from harness.execution.hub import HubModel
from harness.formats.limits import extension
from harness.formats.logs import is_log
from harness.hashing import digest, file_digest
from harness.rerun.given import Given
from harness.runners.interface import Fault
from harness.runners.staging import copy_plain
from harness.runners.workspace import Workspace

MAX_BYTES = 5 * GIB
MOUNTED = "$BENCHVET_INPUT/"
"""Begins a path that a script must complete."""

_WEIGHTS = (".safetensors", ".bin", ".pt", ".pth", ".ckpt", ".gguf")
_DATA = (".parquet", ".jsonl", ".json", ".csv", ".tsv", ".arrow", ".txt")
_REPORTS = ("report.json", "report.html", "report.md")


class LackingError(Exception):
    """Says why a file or a data set cannot be had, in a clause."""


@dataclass
class Supplies:
    given: Given
    code: Given
    """Where a task's own code may come from."""
    workspace: Workspace
    token: bool
    hashes: dict[str, str] = field(default_factory=dict)
    _size: int = 0
    _data_sets: dict[tuple[str, str | None], tuple[str, str]] = field(default_factory=dict)

    @cached_property
    def folder(self) -> Path:
        return self.workspace.folder()

    def file(self, path: Path) -> str:
        """Where the run finds one of the given files."""
        if is_log(path):
            raise LackingError(f"{path.name} is a log")
        return self._copy(path, f"files/{file_digest(path)[:16]}/{path.name}")

    def data_folder(self, named: str) -> Path | None:
        """A folder of logs often has a data set's name, so a name on the Hub must match whole."""

        def holds_data(folder: Path) -> bool:
            inside = (path for path in self.given.entries if folder in path.parents)
            return any(extension(path) in _DATA and _may_be_seen(path) for path in inside)

        found = self.given.one(named, lambda path: path.is_dir() and holds_data(path))
        if found and re.fullmatch(HUB_NAME, named) and found not in self.given.roots:
            return found if self.given.ends_with(found, named) else None
        return found

    def tree(self, root: Path) -> str:
        """Where it finds a given folder. Logs stay out, or a task could copy its answers there."""
        inside = [path for path in self.given.entries if path.is_relative_to(root)]
        return self._tree(root, inside)

    def beside(self, task_file: Path) -> str:
        """Where it finds a task's file, with whatever was given along with that."""
        root = self.code.root_of(task_file)
        if root.is_dir():
            return f"{self.tree(root)}/{task_file.relative_to(root).as_posix()}"
        return f"{self._tree(root.parent, list(self.given.entries))}/{task_file.name}"

    def data_set(self, name: str, revision: str | None) -> tuple[str, str]:
        """Where it finds a data set of the Hub, and its commit. No loading script comes with it."""
        if not re.fullmatch(HUB_NAME, name):
            raise LackingError(f"no folder like {name[-80:]!r} was given")
        if (name, revision) not in self._data_sets:
            try:
                hub = HubModel(
                    name, revision, self.workspace, "data", token=self.token, kind="dataset"
                )
                names = [one for one in hub.sizes if _is_data(one)]
                hub.size_within(names, MAX_BYTES, "That is more than a rerun fetches")
                place = f"hub/{digest([name, hub.commit])[:16]}"
                for one in names:
                    self._copy(hub.fetch(one), f"{place}/{one}")
            except (Fault, HarnessError):
                limit = size_text(MAX_BYTES)
                why = f"the Hub did not serve {name[:80]}, or it is over {limit}"
                raise LackingError(why) from None
            self._data_sets[name, revision] = MOUNTED + place, hub.commit
        return self._data_sets[name, revision]

    def _tree(self, root: Path, paths: list[Path]) -> str:
        place = f"folders/{self._number(root)}"
        for path in paths:
            if _may_be_seen(path):
                inner = (
                    path.relative_to(root).as_posix() if path.is_relative_to(root) else path.name
                )
                self._copy(path, f"{place}/{inner}")
        return MOUNTED + place

    def _number(self, root: Path) -> int:
        """Stands for its path, which is no part of what is run."""
        return list(
            dict.fromkeys(p for one in self.given.entries for p in (one.parent, one))
        ).index(root)

    def _copy(self, source: Path, name: str) -> str:
        if name not in self.hashes:
            if (size := source.stat().st_size) + self._size > MAX_BYTES:
                raise LackingError(f"the files given are over {size_text(MAX_BYTES)}")
            self._size += size
            copy = self.folder / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            for folder in Path(name).parents:
                (self.folder / folder).chmod(0o755)
            copy_plain(source, copy)
            self.hashes[name] = file_digest(copy)
        return MOUNTED + name


def _may_be_seen(path: Path) -> bool:
    wanted = path.suffix not in _WEIGHTS and path.name not in _REPORTS
    return wanted and path.is_file() and not is_log(path)


def _is_data(name: str) -> bool:
    hidden = any(part.startswith(".") or not part for part in name.split("/"))
    return not (hidden or name.endswith(".py"))
