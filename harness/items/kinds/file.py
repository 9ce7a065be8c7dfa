"""A file of any format, known by its bytes."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from harness.config.benchmark import Benchmark
from harness.errors import InputError
from harness.formats.limits import COMPRESSED
from harness.formats.table import Table
from harness.hashing import file_digest
from harness.items.kinds.interface import ItemKind
from harness.runners.staging import copy_plain


@dataclass(frozen=True)
class File(ItemKind):
    folder: Path
    # An audit asks several times, and the files may run to many gigabytes.
    _digests: dict[Path, str] = field(default_factory=dict, init=False, repr=False, compare=False)
    external = True
    blind_spot: ClassVar[tuple[str, str] | None] = (
        "Input files were compared byte for byte, so an edited copy would be missed.",
        "For images, run `pip install 'benchvet[images]'`. Other formats need a tool of their own.",
    )

    @classmethod
    def claim(cls, benchmark: Benchmark, table: Table) -> Mapping[str, ItemKind]:
        files = benchmark.files
        return {table.column(files.column): cls(files.folder)} if files else {}

    def locate(self, table: Table, name: str) -> Path:
        return self.folder / name

    def paths(self, table: Table, column: str) -> list[Path | None]:
        """Each row's file. None for an empty cell."""
        names = map(str.strip, table.text(column))
        paths = [self.locate(table, name) if name else None for name in names]
        for path in filter(None, paths):
            if not path.is_file():
                raise InputError(
                    table.path,
                    f"files: column {column!r} names {path}, which is not a file. "
                    "Names are relative to `files.folder`.",
                )
        return paths

    def identify(self, table: Table, column: str) -> list[str]:
        paths = self.paths(table, column)
        for path in filter(None, paths):
            if path not in self._digests:
                self._digests[path] = file_digest(path)
        return [self._digests[path] if path else "" for path in paths]

    def stage(
        self, table: Table, column: str, folder: Path, rename: Callable[[str], str]
    ) -> list[str]:
        paths, names = self.paths(table, column), {}
        for path in filter(None, paths):
            suffix = "".join(path.suffixes[-2 if path.suffix in COMPRESSED else -1 :])
            names[path] = f"files/{rename(os.path.relpath(path, self.folder))}{suffix}"
        (folder / "files").mkdir(exist_ok=True)
        (folder / "files").chmod(0o755)
        # Copied afresh in the order of their new names, as times and inodes could reveal a class.
        for path in sorted(names, key=names.__getitem__):
            copy_plain(path, folder / names[path])
        return [names[path] if path else "" for path in paths]
