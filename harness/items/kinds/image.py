"""An image or a volume. It is known by its bytes, like any file, and compared by its pixels."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from audit.leakage.images.comparison import ImageComparison
from harness.config.benchmark import Benchmark
from harness.formats.images import has_image_suffix, has_libraries, is_image
from harness.formats.table import Table
from harness.items.images.comparing import ImageFile, compare_images, digests
from harness.items.images.drawing import draw
from harness.items.kinds.file import File
from harness.items.kinds.interface import ItemKind
from harness.progress import Progress


@dataclass(frozen=True)
class Image(File):
    blind_spot = None

    @classmethod
    def claim(cls, benchmark: Benchmark, table: Table) -> Mapping[str, ItemKind]:
        """Without the libraries they stay plain files, and the report says what that misses."""
        if not (files := benchmark.files) or not has_libraries():
            return {}
        paths = [files.folder / cell.strip() for cell in table.text(files.column) if cell.strip()]
        held = any(map(has_image_suffix, paths)) or any(map(is_image, paths[:20]))
        return super().claim(benchmark, table) if held else {}

    def near_copies(
        self, train: Table, test: Table, columns: Sequence[str], progress: Progress
    ) -> ImageComparison:
        [column] = columns
        progress.step("Hashing images")

        def show(row: int, part: tuple[int, int] | None) -> str | None:
            table, place = (train, row) if row < len(train) else (test, row - len(train))
            return self.show(table, column, place, part)

        return compare_images(self.files(train, column), self.files(test, column), show, progress)

    def files(self, table: Table, column: str) -> list[ImageFile | None]:
        """Each row's. None for an empty cell."""
        rows = zip(
            table.text(column), self.paths(table, column), self.identify(table, column), strict=True
        )
        return [
            ImageFile(cell.strip(), path, content) if path else None for cell, path, content in rows
        ]

    def show(
        self, table: Table, column: str, row: int, part: tuple[int, int] | None = None
    ) -> str | None:
        [path] = self.paths(table.take([row]), column)
        return draw(path, part) if path else None


@dataclass(frozen=True)
class LooseImage(Image):
    """Images that no benchmark stages, so that one missing file need not stop the comparison."""

    beside: bool = True
    """Names are relative to their table's own folder, and not to `folder`."""

    def paths(self, table: Table, column: str) -> list[Path | None]:
        cells = table.text(column)
        if table.path.is_dir():
            return [table.path / _as_saved(table.path, cell) for cell in cells]
        root = table.path.parent if self.beside else self.folder
        return [root / _as_saved(root, cell.strip()) if cell.strip() else None for cell in cells]

    def identify(self, table: Table, column: str) -> list[str]:
        paths = self.paths(table, column)
        new = [path for path in dict.fromkeys(paths) if path and path not in self._digests]
        self._digests.update(zip(new, digests(new), strict=True))
        return [self._digests[path] if path else "" for path in paths]


def _as_saved(root: Path, name: str) -> str:
    """Undoes the escapes of a name that is not UTF-8, and the separators of Windows."""
    if "\\" not in name or os.path.exists(root / name):  # noqa: PTH110
        return name
    raw = re.sub(rb"\\x([89a-f][0-9a-f])", lambda m: bytes([int(m[1], 16)]), os.fsencode(name))
    return os.fsdecode(raw).replace("\\", "/")
