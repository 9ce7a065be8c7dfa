"""A recording, or a window of one, in a file of its own."""

import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from audit.leakage.signals.windows import Windows
from harness.config.benchmark import Benchmark
from harness.errors import InputError
from harness.formats.arrays import ARRAYS
from harness.formats.signals import HEADER, RECORDS, header_lines, header_of, read_recording
from harness.formats.table import Table
from harness.items.kinds.file import File
from harness.items.kinds.interface import ItemKind
from harness.runners.staging import copy_plain

# An array that is nearer to a square than this may as well be an image.
_ELONGATED = 8


@dataclass(frozen=True)
class Signal(File):
    blind_spot = None
    is_signal = True

    @classmethod
    def claim(cls, benchmark: Benchmark, table: Table) -> Mapping[str, ItemKind]:
        files, window = benchmark.files, benchmark.window
        if files is None or (window is None and not benchmark.unsaid("window")):
            return {}
        names = {name for cell in table.text(files.column) if (name := cell.strip())}
        paths = [_located(files.folder / name) for name in sorted(names)]
        if not paths or not all(map(is_signal, paths)):
            return {}
        if window is None and paths[0].suffix.lower() in ARRAYS and not _is_long(paths[0]):
            return {}
        return {table.column(files.column): cls(files.folder)}

    def locate(self, table: Table, name: str) -> Path:
        return _located(self.folder / name)

    def signal(self, table: Table, columns: Collection[str]) -> Windows:
        [column] = columns
        paths = self.paths(table, column)
        read = {path: read_recording(header_of(path)) for path in dict.fromkeys(paths) if path}
        return Windows.joined([read[path] if path else np.empty((1, 0), "f4") for path in paths])

    def stage(
        self, table: Table, column: str, folder: Path, rename: Callable[[str], str]
    ) -> list[str]:
        cells = super().stage(table, column, folder, rename)
        for cell, path in sorted(set(zip(cells, self.paths(table, column), strict=True)), key=str):
            if path and path.suffix == HEADER:
                _stage_record(
                    path, folder / cell, lambda file: rename(os.path.relpath(file, self.folder))
                )
        # A record that is named bare, as wfdb takes it, is given bare.
        written = (cell.strip().endswith(HEADER) for cell in table.text(column))
        return [
            cell if whole else cell.removesuffix(HEADER)
            for cell, whole in zip(cells, written, strict=True)
        ]


@dataclass(frozen=True)
class LooseSignal(Signal):
    """Recordings that no benchmark stages."""

    beside: bool = True
    """Names are relative to their table's own folder, and not to `folder`."""

    def locate(self, table: Table, name: str) -> Path:
        root = table.path.parent if self.beside else self.folder
        path = _located((table.path if table.path.is_dir() else root) / name)
        if not path.is_file():
            where = "Names are relative to the table's folder, or to --folder."
            raise InputError(table.path, f"--files: there is no file {path}. {where}")
        return path


def is_signal(path: Path) -> bool:
    return path.suffix.lower() in (*RECORDS, *ARRAYS)


def _located(path: Path) -> Path:
    return path if path.is_file() else header_of(path)


def _is_long(path: Path) -> bool:
    try:
        channels, samples = read_recording(path).shape
    except InputError:
        return False
    return bool(samples >= _ELONGATED * channels)


def _stage_record(header: Path, staged: Path, rename: Callable[[Path], str]) -> None:
    """With its signal files, and without its name or its comments, which may hold the diagnosis."""
    first, *signals = header_lines(header)
    if "/" in first[0]:
        problem = "is a record of several segments, which cannot be given to a run."
        raise InputError(header, f"{problem} Save it as one, with wfdb.wrsamp.")
    names = {"~": "~"}
    for name in {line[0] for line in signals} - {"~"}:
        if not (file := header.with_name(name)).is_file():
            raise InputError(header, f"needs {file}, which is missing.")
        names[name] = rename(file) + file.suffix
        if not staged.with_name(names[name]).exists():
            copy_plain(file, staged.with_name(names[name]))
    lines = [[staged.stem, *first[1:]], *([names[name], *rest] for name, *rest in signals)]
    staged.write_text("".join(" ".join(line).strip() + "\n" for line in lines))
