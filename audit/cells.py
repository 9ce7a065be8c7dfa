"""What a cell means, however it is spelt: the one reading of numbers and of missing values."""

import json
import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from datetime import datetime, time
from decimal import Decimal
from typing import Any, TypeVar

import numpy as np

from audit.arrays import Floats

T = TypeVar("T")
Texts = Sequence[str | None]

# Larger numbers overflow once they are squared for a variance.
LARGEST = 1e50

_BLANKS = frozenset({"", "nan"})
GAPS = _BLANKS | {"?", "-", "–", "—", ".", "na", "n/a", "#n/a", "none", "null"}
"""Missing, among numbers or dates. Among words, `NA` or `None` may be a real value."""

THOUSANDS = r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"
DECIMAL_COMMA = r"[-+]?(\d+(,\d+)?|[1-9]\d{0,2}(\.\d{3})+,\d+)(e[-+]?\d{1,3})?"
_PLAIN = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d{1,3})?")
_ORNAMENT = re.compile(r"\s*[$€£]\s*|\s*%$|(?<=\d)[ \xa0\u2009\u202f'’](?=\d{3}\b)")
_ASCII = str.maketrans("−－＋．，％E", "--+.,%e")
_LONGEST_NUMBER = 400
_TRUTH = {"true": "1", "false": "0"}
_WHOLE = re.compile(r"(-?\d+)\.0")
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")


def each_distinct(read: Callable[[str], T], texts: Texts, absent: T) -> list[T]:
    """Read every text, paying once for each spelling."""
    known = {text: absent if text is None else read(text) for text in dict.fromkeys(texts)}
    return [known[text] for text in texts]


def extract(pattern: str | None, texts: Texts) -> Texts:
    """The last match in each text: its first group that took part, if the pattern has any."""
    if pattern is None:
        return texts
    compiled = re.compile(pattern)

    def last(text: str) -> str | None:
        matches = list(compiled.finditer(text))
        if not matches:
            return None
        return next((part for part in matches[-1].groups() if part is not None), matches[-1][0])

    return each_distinct(last, texts, None)


def is_blank(text: str) -> bool:
    """Missing even among words."""
    return text.strip().casefold() in _BLANKS


def is_gap(text: str) -> bool:
    return text.strip().casefold() in GAPS


def canonical(text: str) -> str:
    """One spelling for `1`, `1.0` and `True`. `007`, `NA` and `no` stay as they are."""
    text = unicodedata.normalize("NFC", text.strip())
    whole = _WHOLE.fullmatch(text)
    return whole[1] if whole else _TRUTH.get(text.casefold(), text)


def digits(text: str) -> str:
    """A number without its currency, percent sign, closing full stop or spaced thousands."""
    if len(text := text.strip()) >= _LONGEST_NUMBER:
        return ""
    return _ORNAMENT.sub("", text.translate(_ASCII).removesuffix("."))


def is_percentage(text: str) -> bool:
    return "%" in text or "％" in text


def decimal(text: str, *, decimal_comma: bool = False) -> Decimal | None:
    """A number as people write it: `1 000`, `$18`, `0,5`, `7.`, `True` or `50%`, which is 50.

    `1,234` is over a thousand, unless `decimal_comma`.
    """
    text = digits(_TRUTH.get(text.strip().casefold(), text))
    if "," in text:
        if re.fullmatch(THOUSANDS, text) and not (decimal_comma and is_ambiguous(text)):
            text = text.replace(",", "")
        elif re.fullmatch(DECIMAL_COMMA, text):
            text = text.replace(".", "").replace(",", ".")
    return Decimal(text) if _PLAIN.fullmatch(text) else None


def is_ambiguous(text: str) -> bool:
    """Whether its comma could mark decimals or thousands."""
    return all(re.fullmatch(form, digits(text)) for form in (THOUSANDS, DECIMAL_COMMA))


def quantity(text: str, *, decimal_comma: bool = False) -> Decimal | None:
    """A measure or a probability, so `50%` is 0.50."""
    value = decimal(text, decimal_comma=decimal_comma)
    return value.scaleb(-2) if value is not None and is_percentage(text) else value


def figure(text: str) -> Decimal:
    """A quantity typed alone, in a flag or a key, with nothing beside it to settle a comma."""
    value = None if "," in text or text.strip().isalpha() else quantity(text)
    if value is None or abs(value) > LARGEST:
        raise ValueError(f"{text!r} is not a number. Write it like 0.83 or 83%.")
    return value


def number(text: str) -> float:
    """The quantity, or NaN if there is none."""
    try:
        value = float(text)
    except ValueError:
        value = math.nan if (written := quantity(text)) is None else float(written)
    return value if abs(value) <= LARGEST else math.nan


def numbers(texts: Texts) -> Floats:
    return np.array(each_distinct(number, texts, math.nan), dtype=float)


def words(text: str) -> list[str]:
    """In lower case, without punctuation. In a script with no spaces, each character is one."""
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def listed(names: list[str], limit: int = 12) -> str:
    """Names for a message, kept to a readable length."""
    shown = ", ".join(repr(name[:80]) for name in names[:limit])
    return shown + (f" and {len(names) - limit:,} more" if len(names) > limit else "") or "none"


def cell_text(cell: Any, *, sort_keys: bool = False) -> str:
    """What a CSV file would hold. An absent value is ''."""
    if isinstance(cell, dict | list):
        cell = json.dumps(cell, sort_keys=sort_keys, ensure_ascii=False, default=str)
    if isinstance(cell, str):
        # JSON can spell half of a surrogate pair, which no output could encode.
        return cell if cell.isascii() else cell.encode(errors="backslashreplace").decode()
    if cell is None or isinstance(cell, int | float):
        return "" if cell is None or cell != cell else str(cell)
    # JSON's values are done with, and importing pandas takes longer than a small scan.
    import pandas as pd

    if pd.isna(cell):
        return ""
    if isinstance(cell, datetime):
        whole_day = cell.time() == time() and cell.tzinfo is None
        return cell.date().isoformat() if whole_day else str(cell)
    return cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else str(cell)
