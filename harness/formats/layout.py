"""Tells how a table is laid out from its first lines, whether it is then held or streamed."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from statistics import median_high
from typing import Any

Row = list[str]
SAMPLE_ROWS = 60
SAMPLE_LINES = 2000
_SEPARATORS = "\t;,|"
_OPENS_A_QUOTATION = re.compile(r'(^|\t)"(?:[^"\t]++|"")++"[^"\t\r\n]')


@lru_cache(maxsize=1024)
def header_key(header: str) -> str:
    """Headers match whatever their case, spaces, hyphens or underscores."""
    return re.sub(r"[\s_-]+", "_", header.strip().casefold())


def reach(row: Row) -> int:
    """The number of cells up to the last one that is filled."""
    return next((at for at in range(len(row), 0, -1) if row[at - 1].strip()), 0)


def find_header(sample: Sequence[Row]) -> int:
    """The position of the header, below any title or notes. Some row must be filled."""
    reaches = [cells for cells in map(reach, sample) if cells]
    width = median_high(reaches[len(reaches) // 2 :])
    for at, (row, below) in enumerate(zip(sample, [*sample[1:], []], strict=True)):
        cells = [cell.strip() for cell in row[: reach(row)]]
        if not cells or (cells[0].endswith(":") and len(cells) <= 2):
            continue
        named = sum(map(bool, cells[1:])) + 1
        if len(cells) >= width and (named * 2 > len(cells) + 1 or named == len(cells)):
            return at
        # A header that is short of the rows below is still the header: the rows are at fault.
        plain = all(re.fullmatch(r"[^\W\d][\w .@-]*", cell) for cell in cells)
        if plain and reach(below) and len(cells) >= max(2, width / 2):
            return at
    return next(at for at, row in enumerate(sample) if reach(row))


class Dialect:
    """The separator, quoting and header of delimited text. `head` is its first lines."""

    def __init__(self, head: Sequence[str], expected: Collection[str] = ()) -> None:
        """A first line that holds an `expected` name is the header, whatever follows it."""
        first = head[0] if head else ""
        names = {header_key(name.strip(' "\r\n')) for name in re.split(f"[{_SEPARATORS}]", first)}
        headed = not names.isdisjoint(map(header_key, expected))
        if declared := re.fullmatch(rf"sep=([{_SEPARATORS}])\s*", first):
            self.separator, head = declared[1], ["\n", *head[1:]]
        else:
            fits = {s: _fit(head, s) for s in _SEPARATORS if s in first or not headed}
            fitting = [s for s in fits if headed or fits[s] > (0, 0)]
            self.separator = max(fitting, key=fits.__getitem__, default=",")
        self._declared = bool(declared)
        sample = _sample(head, self.separator, padded=False)
        self.header_row = find_header(sample) if not headed and any(map(reach, sample)) else 0
        header = sample[self.header_row] if sample else []
        # A space after each separator is layout if the header has it too, and else the cell's own.
        self._padded = len(header) > 1 and all(cell[0] == " " for cell in header[1:] if cell)
        # Many tab-separated data sets use no quoting, and their text starts with a quotation.
        self._quoted = self.separator != "\t" or not any(map(_OPENS_A_QUOTATION.search, head))

    def rows(self, lines: Iterator[str]) -> Any:
        """A csv.reader of all the lines, from the first. It can go on after a csv.Error."""
        return csv.reader(
            chain(("\n" for _ in islice(lines, self._declared)), lines),
            delimiter=self.separator,
            skipinitialspace=self._padded,
            quoting=csv.QUOTE_MINIMAL if self._quoted else csv.QUOTE_NONE,
            strict=True,
        )


def _sample(head: Iterable[str], separator: str, *, padded: bool = True) -> list[Row]:
    rows = csv.reader(head, delimiter=separator, skipinitialspace=padded)
    try:
        return list(islice(rows, SAMPLE_ROWS))
    except csv.Error:
        return []


def _fit(head: Sequence[str], separator: str) -> tuple[float, int]:
    """What share of the rows this separator splits alike, and into how many cells."""
    widths = [len(row) for row in _sample(head, separator) if reach(row)] or [0]
    width = Counter(reversed(widths[len(widths) // 2 :])).most_common(1)[0][0]
    return (widths.count(width) / len(widths), width) if width > 1 else (0, 0)


def is_json_lines(head: str, *, named_so: bool) -> bool:
    """Tools write either layout of JSON under either extension, so the first line decides."""
    first, _, rest = (part.strip() for part in head.lstrip().partition("\n"))
    if first.startswith("["):
        return named_so and first.endswith("]") and bool(rest)
    unclosed = first.startswith("{") and not first.endswith("}") and bool(rest)
    return not unclosed or (named_so and first != "{")


def find_name(names: Collection[str], name: str) -> str | None:
    """The header that `name` means."""
    if name in names:
        return name
    return next((str(other) for other in names if header_key(other) == header_key(name)), None)


def are_samples(head: str) -> bool:
    """Whether JSON Lines are lm-eval's samples, which is the only log that is written so."""
    return '"doc_id"' in head and bool(re.search(r'"(filtered_resps|resps|doc_hash)"', head))
