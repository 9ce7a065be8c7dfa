"""What a label or an answer means, however it is spelt."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import TypeVar

import numpy as np

from audit.arrays import Floats

T = TypeVar("T")
Texts = Sequence[str | None]

# Larger numbers overflow once they are squared for a variance.
LARGEST = 1e50

_TRUTH = {"true": "1", "false": "0"}
_WHOLE = re.compile(r"(-?\d+)\.0")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_DECIMAL = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d{1,3})?")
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
    return text.strip().casefold() in ("", "nan")


def canonical(text: str) -> str:
    """One spelling for `1`, `1.0` and `True`. `007`, `NA` and `no` stay as they are."""
    text = unicodedata.normalize("NFC", text.strip())
    whole = _WHOLE.fullmatch(text)
    return whole[1] if whole else _TRUTH.get(text.casefold(), text)


def decimal(text: str) -> Decimal | None:
    """A number as people write it: `1,000`, `$18`, `0,5`, `7.` or `50%`, which is 50."""
    text = canonical(text).replace("\u2212", "-").removesuffix(".").removesuffix("%")
    text = re.sub(r"\s*[$€£]\s*", "", text, count=1) if len(text) < 400 else ""
    text = text.strip().replace(",", "" if _THOUSANDS.fullmatch(text.strip()) else ".")
    return Decimal(text) if _DECIMAL.fullmatch(text) else None


def number(text: str) -> float:
    """A measured quantity or a probability, so `50%` is 0.5. NaN if there is none."""
    try:
        value = float(text)
    except ValueError:
        written = decimal(text)
        value = math.nan if written is None else float(written) / (100 if "%" in text else 1)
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
