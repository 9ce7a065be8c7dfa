"""Numbers as people write them."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from decimal import Decimal

from harness.formats.cells import CellError

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", "?"})
THOUSANDS = r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?"
COMMA_NUMBER = r"[-+]?(\d+(,\d+)?|[1-9]\d{0,2}(\.\d{3})+,\d+)(e[-+]?\d{1,3})?"
_PLAIN = r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?"


def parse_numbers(cells: Sequence[str], words: Mapping[str, float]) -> list[float]:
    """The values of one column's cells. NaN marks a missing one, and 83% is 0.83."""
    tidy = [_tidy(cell) for cell in cells]
    digits = [text.removesuffix("%").rstrip() for text in tidy]
    comma_is_decimal = _comma_is_decimal(cells, digits)
    values = []
    for cell, text, number in zip(cells, tidy, digits, strict=True):
        if text in words or text in MISSING:
            values.append(words.get(text, math.nan))
            continue
        if comma_is_decimal and "," in number and re.fullmatch(COMMA_NUMBER, number):
            number = number.replace(".", "").replace(",", ".")
        elif re.fullmatch(THOUSANDS, number):
            number = number.replace(",", "")
        if not re.fullmatch(_PLAIN, number) or math.isinf(float(number)):
            raise CellError(cell, "is not a number. Correct it or leave it empty.")
        values.append(float(Decimal(number).scaleb(-2) if text.endswith("%") else number))
    if any(text.endswith("%") for text in tidy):
        for cell, text, value in zip(cells, tidy, values, strict=True):
            if abs(value) > 1 and not text.endswith("%"):
                raise CellError(cell, "lacks the % that others have. Write them all alike.")
    return values


def _tidy(cell: str) -> str:
    text = unicodedata.normalize("NFKC", cell).strip().lower().replace("−", "-")
    return re.sub(r"(?<=\d)[ '’](?=\d{3}\b)", "", text)


def _comma_is_decimal(cells: Sequence[str], digits: list[str]) -> bool:
    """Only other cells of the column can say what 1,234 means."""
    commas = [text for text in digits if "," in text]
    if any(re.fullmatch(COMMA_NUMBER, x) and not re.fullmatch(THOUSANDS, x) for x in commas):
        return True
    grouped = [text for text in commas if re.fullmatch(THOUSANDS, text)]
    if grouped and not any("." in text or text.count(",") > 1 for text in digits):
        raise CellError(
            cells[digits.index(grouped[0])],
            "could hold a decimal comma or a thousands separator. Write it without the comma.",
        )
    return False
