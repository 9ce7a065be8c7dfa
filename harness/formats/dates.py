"""Dates and times as people write them."""

import re
from collections.abc import Sequence

import pandas as pd

from audit.cells import is_gap
from harness.formats.cells import CellError

_FIX = "Write it as 2024-01-31."
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)(.*)")
_YEAR_FIRST = re.compile(r"\d{4}([-/.]\d\d?\b.*|[-/.]\d\d?[-/.]\d\d?T.*|\d{4}(T.*)?)?")
_MONTH_NAME = re.compile(r"(?i)(?=.*(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))")
_YEAR = re.compile(r"\b\d{4}\b|^\d\d?-\w+-\d\d$")


def parse_dates(cells: Sequence[str]) -> pd.DatetimeIndex:
    """One column's cells, in UTC. A time that names no zone is taken as UTC; NaT is missing."""
    texts = [cell.strip() for cell in cells]
    day_first = _day_first(cells)
    spelt = [_year_first(cell, text, day_first) for cell, text in zip(cells, texts, strict=True)]
    dates = pd.to_datetime(spelt, format="mixed", utc=True, errors="coerce")
    for cell, text, failed in zip(cells, spelt, dates.isna(), strict=True):
        if failed and text is not None:
            raise CellError(cell, f"is not a date. {_FIX}")
    return dates


def _day_first(cells: Sequence[str]) -> bool:
    """Whether 01/02/2024 is in February. Some cell of the column must settle it."""
    found = {cell: m for cell in cells if (m := _YEAR_LAST.fullmatch(cell.strip()))}
    if any(int(match[1]) > 12 for match in found.values()):
        return True
    if any(int(match[3]) > 12 for match in found.values()):
        return False
    for cell, match in found.items():
        # Nowhere are dots written with the month first.
        if match[2] != "." and int(match[1]) != int(match[3]):
            raise CellError(cell, f"could have the day or the month first. {_FIX}")
    return True


def _year_first(cell: str, text: str, day_first: bool) -> str | None:
    if is_gap(text):
        return None
    if match := _YEAR_LAST.fullmatch(text):
        day, month = (match[1], match[3]) if day_first else (match[3], match[1])
        year = int(match[4])
        year += 0 if year > 99 else 2000 if year < 69 else 1900
        if int(month) > 12:
            raise CellError(cell, f"orders its day and month unlike other cells. {_FIX}")
        return f"{year}-{month:0>2}-{day:0>2}{match[5]}"
    if re.fullmatch(r"\d{10}(\.\d+)?|\d{13}", text):
        return str(pd.Timestamp(float(text), unit="ms" if float(text) > 1e11 else "s"))
    if re.fullmatch(r"\d{5}(\.\d+)?", text):
        raise CellError(cell, f"looks like a spreadsheet's serial number for a date. {_FIX}")
    if _YEAR_FIRST.fullmatch(text) or (_MONTH_NAME.match(text) and _YEAR.search(text)):
        return text
    raise CellError(cell, f"is not a date. {_FIX}")
