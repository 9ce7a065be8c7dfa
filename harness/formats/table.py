"""The one reader of tables."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from harness.errors import InputError


@dataclass(frozen=True)
class Table:
    """Cells as they were saved: text in CSV, and their own types in JSON or Parquet."""

    path: Path
    frame: pd.DataFrame
    """Indexed by row number in the file, from 0."""
    is_json: bool = False

    def __len__(self) -> int:
        return len(self.frame)

    def find(self, name: str) -> str | None:
        """The header that `name` means, whatever its case or surrounding spaces."""
        wanted = name.strip().casefold()
        return next((str(c) for c in self.frame if str(c).strip().casefold() == wanted), None)

    def column(self, name: str) -> str:
        if (found := self.find(name)) is None:
            raise InputError(self.path, f"has no column {name!r}. It has: {list(self.frame)}.")
        return found

    def text(self, name: str) -> list[str]:
        """A column as text. An empty cell is ''."""
        return ["" if cell is None else str(cell) for cell in self.frame[self.column(name)]]


def read_table(path: Path) -> Table:
    if ".jsonl" in path.suffixes:
        frame = pd.read_json(path, lines=True, dtype=False, convert_dates=False)
        return Table(path, frame, is_json=True)
    return Table(path, pd.read_csv(path, dtype=str, keep_default_na=False))
