"""The one reader of tables."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from audit.cells import numbers
from harness.errors import InputError
from harness.formats.arrays import read_wide
from harness.formats.cells import CellError, decimal_marks, distinct_text, listed, parse_numbers
from harness.formats.dates import parse_dates
from harness.formats.delimited import read_delimited
from harness.formats.layout import find_name
from harness.formats.layout import header_key as header_key
from harness.formats.limits import TABLE_FORMATS, extension, require_file
from harness.formats.records import read_columnar, read_records

_SUMMARY = re.compile(r"(grand )?totals?:?|sum|mean|average", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    """Cells as they were saved: text in CSV and Excel, and their own types in JSON or Parquet."""

    path: Path
    frame: pd.DataFrame
    """Indexed by data row, from 0. Blank rows do not count."""
    is_json: bool = False
    rewritten: frozenset[str] = frozenset()
    """The columns whose decimal commas have become points."""

    def __len__(self) -> int:
        return len(self.frame)

    def take(self, rows: Sequence[int]) -> Self:
        return replace(self, frame=self.frame.iloc[list(rows)])

    def find(self, name: str) -> str | None:
        """The header that `name` means, whatever its case, spaces, hyphens or underscores."""
        return find_name(self.frame.columns, name)

    def column(self, name: str) -> str:
        if (found := self.find(name)) is None:
            raise InputError(
                self.path, f"has no column {name!r}. It has: {listed(list(self.frame), 30)}."
            )
        return found

    def text(self, name: str) -> list[str]:
        """A column as text. An empty cell is ''."""
        codes, texts = self.codes(name)
        return [texts[code] for code in codes.tolist()]

    def codes(self, name: str) -> tuple[NDArray[np.int32], list[str]]:
        """A column as positions in a list of its distinct texts, which suits long columns."""
        return distinct_text(self.frame[self.column(name)])

    def numbers(self, name: str, words: Mapping[str, float] = {}) -> NDArray[np.float64]:
        """A column's values: NaN where missing, and 0.83 for 83%. `words` are in lower case."""
        cells = self.frame[self.column(name)]
        beside_commas = bool(self.rewritten) and cells.name not in self.rewritten
        if cells.dtype not in (object, np.float32, bool) and not beside_commas:
            with suppress(pa.ArrowException):
                cast = pa.array(cells.array, from_pandas=True).cast(pa.float64())
                plain: NDArray[np.float64] = np.array(cast)
                if not np.isinf(plain).any():
                    return plain
        codes, texts = self.codes(name)
        dotted = beside_commas and self._decimal_marks == {","}
        with self._locating(name):
            values = parse_numbers(texts, words, lambda: self._decimal_marks, dotted=dotted)
        return np.array(values, dtype=np.float64)[codes]

    def quantities(self, name: str) -> list[str]:
        """A column as text, in which a number that only the file can explain is spelt plainly.

        A column that is not all numbers is left as it is, for its reader to judge.
        """
        texts = self.text(name)
        with suppress(InputError):
            meant, alone = self.numbers(name), numbers(texts)
            differs = ~np.isclose(meant, alone) & ~np.isnan(meant + alone)
            for row in np.flatnonzero(differs):
                texts[row] = str(meant[row])
        return texts

    def dates(self, name: str) -> pd.Series:
        """A column as times in UTC, with NaT where missing."""
        codes, texts = self.codes(name)
        with self._locating(name):
            return pd.Series(parse_dates(texts).take(codes), index=self.frame.index)

    def refuse_summary(self, *, even_repeated: bool = False) -> None:
        """Stop at a last row of totals or means, which would be counted as data.

        A name that recurs, such as the rating `average`, is data unless `even_repeated`.
        """
        last = self.frame.iat[-1, 0] if self.frame.size else ""
        if not _SUMMARY.fullmatch(name := str(last).strip()):
            return
        if even_repeated or (self.frame.iloc[:, 0] == last).sum() == 1:
            raise InputError(
                self.path,
                f"its last row, {name!r}, looks like a summary. "
                "Remove it, or move it up if it is data.",
            )

    @cached_property
    def _decimal_marks(self) -> set[str]:
        # A number that JSON or Parquet stores as one says nothing of how the text was written.
        names = (name for name in self.frame if name not in self.rewritten and self._is_text(name))
        marks = [decimal_marks(self.codes(name)[1]) for name in names]
        return set("," if self.rewritten else "").union(*marks)

    def _is_text(self, name: str) -> bool:
        return all(isinstance(cell, str) for cell in self.frame[name].dropna()[:100])

    @contextmanager
    def _locating(self, name: str) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            row = self.frame.index[self.text(name).index(error.cell)] + 1
            place = f"column {self.column(name)!r}, data row {row}"
            raise InputError(self.path, f"{place}: {error.cell[:80]!r} {error}") from None


def read_table(path: Path, *, compact: bool = False) -> Table:
    """Read CSV, TSV, JSON or JSON Lines, compressed or not, or Parquet, Arrow, Excel or NumPy.

    With `compact`, long columns of repeated text may be categorical, to spare memory.
    """
    require_file(path)
    match TABLE_FORMATS.get(extension(path), extension(path)):
        case "json" | "jsonl" as kind:
            return Table(path, read_records(path, lines=kind == "jsonl"), is_json=True)
        case "parquet" | "arrow" as kind:
            return Table(path, read_columnar(path, kind, compact=compact))
        case ".npy" | ".npz":
            return Table(path, read_wide(path))
        case ".xls" | ".ods" | ".numbers" | ".zip" as suffix:
            raise InputError(path, f"{suffix} files are not read. Save the table as .xlsx or CSV.")
        case "excel":
            from harness.formats.workbook import read_workbook

            cells, rewritten = read_workbook(path), frozenset[str]()
        case _:
            cells, rewritten = read_delimited(path, compact=compact)
    return Table(path, cells.to_pandas(use_threads=False), rewritten=rewritten)
