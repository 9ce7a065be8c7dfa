"""Marks that stand inside a word: the hyphen at a line's end, and the comma of `1,234`."""

from audit.contamination.compiled import Bytes, compiled

HYPHEN, COMMA, SPACE, TAB, RETURN, NEW_LINE = b"-, \t\r\n"
SOFT_HYPHEN, TRUE_HYPHEN = 0xAD, 0x2010


@compiled
def carries_on(text: Bytes, mark: int, start: int, at: int, after: int, end: int) -> int:
    """Where the word `text[start:at]` goes on past the `mark` that ends at `after`, or 0."""
    if _is_digit(text, at - 1, end):
        return after if mark == COMMA and _thousands(text, after, end) else 0
    # A single letter is a variable or a grade, as in `A-`.
    if (mark != HYPHEN and mark != SOFT_HYPHEN and mark != TRUE_HYPHEN) or at - start < 2:
        return 0
    lines = 0
    while after < end and (text[after] == SPACE or TAB <= text[after] <= RETURN):
        lines += text[after] == NEW_LINE
        after += 1
    is_letter = after < end and (97 <= text[after] | 32 <= 122 or text[after] >= 0x80)
    return after if lines == 1 and is_letter else 0


@compiled
def _is_digit(text: Bytes, at: int, end: int) -> bool:
    return bool(at < end and 48 <= text[at] <= 57)


@compiled
def _thousands(text: Bytes, at: int, end: int) -> bool:
    """Three digits, after any of the pairs that India writes before them."""
    while _is_digit(text, at, end) and _is_digit(text, at + 1, end):
        if text[at + 2] != COMMA:
            return _is_digit(text, at + 2, end) and not _is_digit(text, at + 3, end)
        at += 3
    return False
