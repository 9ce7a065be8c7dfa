"""Chooses the phrases of each item that an index is asked for.

An index matches its own tokens exactly, so a phrase keeps clear of whatever a copy may write in
another way: the start of a line, unusual spacing, a label before a choice, closing punctuation.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from audit.cells import UNSPACED
from audit.contamination.discount import MANY_ITEMS
from audit.contamination.items import Item, ItemSet
from audit.contamination.quotations import quoted

LONG_WORDS, LONG_PHRASES = 8, 4
"""Rare enough to be told from chance in trillions of tokens."""
SHORT_WORDS, SHORT_PHRASES = 5, 12
"""Short enough that some survive edits."""
FEWEST_WORDS = 2
PHRASE_BYTES, QUERY_BYTES = 112, 470
"""A server takes 500 tokens, which may be single bytes, and a query holds up to four phrases."""
_BRIEF = 24
"""Words under which one edit would break most of an item's phrases, so they are a word shorter."""

_WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]{{1,24}}")
# AND and OR are a query's operators, and a server that reads bytes takes `\x41` for an escape.
_BREAK = re.compile(r"(\s*[^\S ]\s*| {2,}|(?<!\S)(?:AND|OR)(?!\w)|\\x|[\x00-\x1f\ud800-\udfff])")
_CLOSING = re.compile(r"\W+$")
_LETTER = re.compile(r"\w")
_NO_SPACES = re.compile(rf"[{UNSPACED}]")


@dataclass(frozen=True)
class Phrase:
    text: str
    ragged: bool = False
    """It does not lie between spaces, so its outer tokens may differ from a document's."""


@dataclass(frozen=True)
class Sought:
    """What is asked about one item."""

    long: tuple[Phrase, ...]
    short: tuple[Phrase, ...]
    fullest: Phrase | None
    """Its most telling unbroken stretch. Null if it has nothing to ask for."""
    size: int
    answer_size: int
    """In bytes."""


@dataclass(frozen=True)
class _Stretch:
    """Words that single spaces part, or none."""

    text: str
    spans: list[tuple[int, int]]
    words: list[str]
    opens_line: bool
    quoted: bool

    def phrase(self, first: int, count: int, most_bytes: int) -> Phrase | None:
        spans = self.spans[first : first + min(count, most_bytes)]
        start = spans[0][0]
        for _, end in reversed(spans):
            text = self.text[start:end]
            if len(text.encode()) <= most_bytes and (text := _CLOSING.sub("", text).strip()):
                end = start + len(text)
                joined = self.text[start - 1 : start].strip() or _LETTER.match(self.text, end)
                return Phrase(text, bool(joined or _NO_SPACES.search(text[0] + text[-1])))
        return None


def choose_phrases(benchmark: ItemSet) -> list[Sought]:
    """Rarity is judged within the benchmark, which also shows what is only its template."""
    items = [list(_stretches(item)) for item in benchmark.items]
    holders: Counter[str] = Counter()
    sharers: Counter[tuple[str, ...]] = Counter()
    for stretches in items:
        holders.update({word for stretch in stretches for word in stretch.words})
        sharers.update({run for stretch in stretches for run in _triples(stretch.words)})
    rarity = {word: math.log((len(items) + 1) / n) for word, n in holders.items()} | {"": 0.0}
    many = max(2, min(MANY_ITEMS, len(items) // 4))

    def weights(stretch: _Stretch) -> list[float]:
        shared = [n for n, run in enumerate(_triples(stretch.words)) if sharers[run] >= many]
        template = {n + step for n in shared for step in range(3)}
        return [
            (0.1 if n in template else 1) * (rarity[word] + min(len(word), 10) / 4)
            for n, word in enumerate(stretch.words)
        ]

    return [
        _sought(item, stretches, [[0, *accumulate(weights(one))] for one in stretches])
        for item, stretches in zip(benchmark.items, items, strict=True)
    ]


def _triples(words: Sequence[str]) -> Iterator[tuple[str, ...]]:
    return zip(words, words[1:], words[2:], strict=False)


def _parts(item: Item) -> Iterator[tuple[str, bool]]:
    """The item's text in order, with whether it is only quoted."""
    spans = list(quoted(item))
    for number, field in enumerate(item.fields):
        if edges := [edge for place, *span in spans if place == number for edge in span]:
            content = field.encode(errors="replace")
            for n, (start, end) in enumerate(pairwise([0, *edges, len(content)])):
                yield content[start:end].decode(), n % 2 == 1
        else:
            yield field, False
    yield from ((choice, False) for choice in item.choices)


def _stretches(item: Item) -> Iterator[_Stretch]:
    for piece, is_quoted in _parts(item):
        parts = _BREAK.split(piece)
        for before, text in zip(["\n", *parts[1::2]], parts[::2], strict=True):
            spans = [word.span() for word in _WORD.finditer(text)]
            words = ["".join(_LETTER.findall(text, *span)).lower() for span in spans]
            if len(spans) >= FEWEST_WORDS and any(words):
                opens_line = not before.endswith(" ") and text[0] != " "
                yield _Stretch(text, spans, words, opens_line, is_quoted)


def _sought(item: Item, stretches: Sequence[_Stretch], sums: Sequence[list[float]]) -> Sought:
    """`sums` holds each stretch's running total of its words' weights."""

    def windows(length: int, of_quoted: bool) -> Iterator[tuple[float, _Stretch, int]]:
        for stretch, total in zip(stretches, sums, strict=True):
            if stretch.quoted != of_quoted:
                continue
            size = len(stretch.words)
            # With no space before it a word is another token, and a copy may have either.
            first = int(stretch.opens_line and size > FEWEST_WORDS)
            for start in range(first, max(first, size - length) + 1):
                yield total[min(size, start + length)] - total[start], stretch, start

    def spread(length: int, wanted: int, of_quoted: bool) -> tuple[Phrase, ...]:
        """The rarest from each part of the item, so that a copy of any part holds some."""
        every = list(windows(length, of_quoted))
        floor = max((weight for weight, *_ in every), default=0) / 5
        every = [window for window in every if window[0] >= floor]
        cuts = [len(every) * n // max(1, wanted) for n in range(wanted + 1)]
        parts = (every[low:high] for low, high in pairwise(cuts) if low < high)
        best = (max(part, key=lambda window: window[0]) for part in parts)
        chosen = (stretch.phrase(start, length, PHRASE_BYTES) for _, stretch, start in best)
        return tuple(dict.fromkeys(filter(None, chosen)))

    # A quoted passage may stand on thousands of pages, so most phrases come from the question.
    own_words = sum(len(stretch.words) for stretch in stretches if not stretch.quoted)
    quotes = any(stretch.quoted for stretch in stretches)
    long = spread(LONG_WORDS, LONG_PHRASES, quotes)
    short = spread(SHORT_WORDS - (own_words < _BRIEF), SHORT_PHRASES, False)
    short += spread(SHORT_WORDS, SHORT_PHRASES - len(short), True)
    most = QUERY_BYTES // 6
    fullest = windows(most, quotes and own_words < SHORT_WORDS)
    best = max(fullest, key=lambda window: window[0], default=None)
    return Sought(
        long,
        tuple(phrase for phrase in short if phrase not in long),
        best[1].phrase(best[2], most, QUERY_BYTES) if best else None,
        len(item.text.encode(errors="replace")),
        len((item.answer or "").encode(errors="replace")),
    )
