"""Finds the files that a log names, among those that the user gave and nowhere else.

A log's path is never opened as it stands. Only its last parts are looked up, inside a given folder.
"""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path


@dataclass(frozen=True)
class Given:
    roots: tuple[Path, ...]
    """Files and folders, resolved."""

    @cached_property
    def entries(self) -> dict[Path, tuple[str, ...]]:
        """Every file and folder, with its path from the name of its root. No link is followed."""
        return {
            path: (root.name, *path.relative_to(root).parts)
            for root in self.roots
            for path in (root, *_inside(root))
        }

    def find(self, named: str, fits: Callable[[Path], bool] = Path.is_file) -> list[Path]:
        """Those whose paths end most like `named`, which may be a pattern."""
        wanted = _parts_of(named)
        likeness = {
            path: shared
            for path, parts in self.entries.items()
            if (shared := _shared_ending(parts, wanted)) and fits(path)
        }
        best = max(likeness.values(), default=0)
        return [path for path, shared in likeness.items() if shared == best]

    def one(self, named: str, fits: Callable[[Path], bool] = Path.is_file) -> Path | None:
        """Of several that are as like it, the one in the earliest root. Null if that is a tie."""
        found = self.find(named, fits)
        first = [path for path in found if self.root_of(path) == self.root_of(found[0])]
        return first[0] if len(first) == 1 else None

    def ends_with(self, path: Path, named: str) -> bool:
        wanted = _parts_of(named)
        return _shared_ending(self.entries[path], wanted) == len(wanted)

    def root_of(self, path: Path) -> Path:
        return next(root for root in self.roots if path.is_relative_to(root))


def _parts_of(named: str) -> list[str]:
    return [part for part in named[-4096:].replace("\\", "/").split("/") if part not in ("", ".")]


def _shared_ending(parts: tuple[str, ...], wanted: list[str]) -> int:
    pairs = zip(reversed(parts), reversed(wanted), strict=False)
    alike = [part == pattern or fnmatchcase(part, pattern) for part, pattern in pairs]
    return [*alike, False].index(False)


def _inside(root: Path) -> Iterator[Path]:
    for folder, folders, files in os.walk(root):
        folders[:] = sorted(name for name in folders if not _passed_over(Path(folder, name)))
        paths = (Path(folder, name) for name in (*folders, *sorted(files)))
        yield from (path for path in paths if not _passed_over(path))


def _passed_over(path: Path) -> bool:
    hidden = path.name.startswith(".") or path.name == "__pycache__"
    return hidden or path.is_symlink() or os.path.lexists(path / "pyvenv.cfg")
