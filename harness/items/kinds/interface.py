"""What a kind of item says of itself. The defaults are those of a plain value in a row."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from audit.leakage.repeats import NearCopies
from audit.leakage.signals.windows import Windows
from harness.config.benchmark import Benchmark
from harness.formats.table import Table
from harness.progress import Progress


@dataclass(frozen=True)
class ItemKind:
    external: ClassVar[bool] = False
    """A cell only names its item. A run is given the item under another name."""
    blind_spot: ClassVar[tuple[str, str] | None] = None
    """Which copies `near_copies` misses, and what would find them."""
    is_signal: ClassVar[bool] = False
    """Two items may share a stretch of their samples, which `signal` gives."""

    @classmethod
    def claim(cls, benchmark: Benchmark, table: Table) -> Mapping[str, "ItemKind"]:
        """The columns that hold this kind, each with what reads it."""
        return {}

    def identify(self, table: Table, column: str) -> list[str]:
        """For each row, text that is equal only for equal content. Empty where there is none."""
        return table.text(column)

    def stage(
        self, table: Table, column: str, folder: Path, rename: Callable[[str], str]
    ) -> list[str] | None:
        """Put in `folder` what a run needs, and give the cells it sees, or None for their own."""
        return None

    def near_copies(
        self, train: Table, test: Table, columns: Sequence[str], progress: Progress
    ) -> NearCopies | None:
        """The search for edited copies. None leaves them to the comparison of whole rows."""
        return None

    def signal(self, table: Table, columns: Collection[str]) -> Windows:
        """Each row's samples."""
        raise NotImplementedError

    def show(
        self, table: Table, column: str, row: int, part: tuple[int, int] | None = None
    ) -> str | None:
        """A picture of one item for a report, as a JPEG in base 64. None if it has none.

        `part` picks a slice of a volume, by an axis and a place along it.
        """
        return None
