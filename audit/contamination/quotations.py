"""The part of an item that it only quotes, such as the article that its question is about.

That text was public before the benchmark was made, so finding it shows no leak.
"""

import re
from collections.abc import Iterator

from audit.contamination.items import Item

SHORTEST_QUOTATION = 60
SHORTEST_PASSAGE = 150
"""In bytes. Less than this before the question's own line is more likely a premise."""

_IN_MARKS = re.compile('“[^“”]+”|"[^"]+"|«[^«»]+»|「[^「」]+」')
_SENTENCE = re.compile(r"\S.*?(?:[.!?][\"”]?(?=\s)|[。！？]|$)", re.MULTILINE)
_LINE = re.compile(r"\S.*")
_ASKS = re.compile(
    r"[?？؟]\W*$|___|^\W*(?:question\b|q:|wh(?:at|ich)\b|find|compute|calculate|solve|prove"
    r"|determine|evaluate|simplify)\b",
    re.IGNORECASE,
)
_ANNOUNCED = re.compile(
    r"\b(?:passage|excerpt|following (?:information|text|article))\b|\b(?:context|text|article):",
    re.IGNORECASE,
)
_CODE = re.compile(r"^[ \t]*(?:def|class|import|function|public|fn|func) .*[(:{]", re.MULTILINE)


def quoted(item: Item) -> Iterator[tuple[int, int, int]]:
    """Each quoted span: its field, and its start and end in bytes."""
    whole = _passage_fields(item.fields)
    for number, field in enumerate(item.fields):
        for span in [(0, len(field))] if number in whole else _within(field, bool(item.choices)):
            start, end = (_size(field[:at]) for at in span)
            if end - start >= SHORTEST_QUOTATION:
                yield number, start, end


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _passage_fields(fields: tuple[str, ...]) -> set[int]:
    """All but the question. Where no field plainly asks, the longest is the passage."""
    if len(fields) < 2:
        return set()
    *others, longest = sorted(range(len(fields)), key=lambda number: len(fields[number]))
    for number in (*others, longest):
        if any(map(_ASKS.search, _SENTENCE.findall(fields[number])[-1:])):
            return set(range(len(fields))) - {number}
    # A title or a subject beside it does not make the question a passage.
    has_sentence = any(len(fields[n].split()) > 3 or _size(fields[n]) > 40 for n in others)
    return {longest} if has_sentence and not _CODE.search(fields[longest]) else set()


def _within(field: str, has_choices: bool) -> list[tuple[int, int]]:
    if _size(field) < SHORTEST_QUOTATION or ("\n" in field and _CODE.search(field)):
        return []
    spans = (
        [found.span() for found in _IN_MARKS.finditer(field)]
        if any(mark in field for mark in '"“«「')
        else []
    )
    announced = _ANNOUNCED.search(field, 0, 100)
    if not announced and "\n" not in field:
        return spans
    parts = list((_SENTENCE if announced else _LINE).finditer(field))
    asking = [part for part in parts if _ASKS.search(part[0])]
    # Before choices, the question may be a sentence for them to complete.
    if has_choices and parts and not parts[-1][0].rstrip().endswith("nswer:"):
        asking = parts
    if asking:
        before, after = (0, asking[-1].start()), (asking[-1].end(), len(field))
        start, end = max(before, after, key=lambda span: span[1] - span[0])
        if _size(field[start:end]) >= SHORTEST_PASSAGE:
            return [(start, end)]
    return spans
