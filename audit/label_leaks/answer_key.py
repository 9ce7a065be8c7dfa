"""Recognises held-out items, with their answers, in text or in a table.

An item is recognised by its inputs, never by its id, and only if the training set lacks it.
Finding items is not enough: their labels must stand beside them too regularly for chance.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain

from audit.cells import extract
from audit.data import Cells, Split

MAX_CELLS = 2_000_000
ANCHOR = 5
"""The fewest tokens by which an item is recognised in running text."""
REACH = 12
"""How many tokens from its item a class label may stand."""
ANSWER_REACH = 60
CHANCE = 1e-4

Tokens = tuple[str, ...]
_TOKEN = re.compile(r"\d*\.?\d+|[^\W\d_]+")
_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|[nrt])")


def tokens(text: str) -> Tokens:
    """Words and numbers, the same whether they were written in CSV, JSON or source code."""
    plain = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else " ", text)
    return tuple(map(_spelling, _TOKEN.findall(plain.casefold())))


def beyond_chance(agreeing: Sequence[int], found: int, labels: Sequence[object]) -> bool:
    """Whether `agreeing` rows of `found` match their labels as only a copy of the labels would."""
    errors = found - len(agreeing)
    if not agreeing or errors > 0.01 * found:
        return False
    matched = Counter(labels[row] for row in agreeing)
    # A constant agrees with nearly every label of a rare condition.
    if len(agreeing) - max(matched.values()) <= 10 * errors:
        return False
    shares = Counter(labels)
    luck = sum(times * math.log(shares[label] / len(labels)) for label, times in matched.items())
    return luck < math.log(CHANCE)


class AnswerKey:
    """One held-out data set, indexed for the search."""

    def __init__(
        self, test: Split, train: Split | None, pattern: str | None, group: str | None
    ) -> None:
        self._test, self._train, self.data = test, train, test.name
        self._headers = {word for name in test.table.frame for word in tokens(name)}
        self._headers -= {word for label in set(test.labels) for word in tokens(label)}
        self._headers = {word for word in self._headers if not word[-1].isdigit()}
        self._labels = [self._words(label) for label in test.labels]
        answers = extract(pattern, test.labels)
        self._answers = [self._words(answer or "") for answer in answers]
        self._open_ended = len(set(self._answers)) > max(len(test) / 10, 20)
        self._cells: dict[tuple[str, str], list[Tokens]] = {}
        self._unseen_rows: dict[Tokens, set[int]] = {}
        # Of a very wide table, such as pixels, evenly spaced columns are enough to know a row by.
        step = len(test) * len(test.input_columns) // MAX_CELLS + 1
        self._inputs = test.input_columns[::step]
        self._anchors: dict[Tokens, list[tuple[Tokens, Tokens, int]]] = defaultdict(list)
        wordy = [
            (name,)
            for name in self._inputs
            if sum(map(len, self._column(test, name))) >= ANCHOR * len(test)
        ]
        # A lookup that is meant to work cannot use the group, which a run sees only renamed.
        group = group and test.table.find(group)
        ungrouped = tuple(name for name in self._inputs if name != group)
        for view in dict.fromkeys([self._inputs, ungrouped, *wordy]):
            for signature, row in self._signatures(view).items():
                if len(signature) >= ANCHOR:
                    self._anchors[signature[:ANCHOR]].append((view, signature, row))

    def leaked_ids(self, words: Tokens, table: Cells | None) -> tuple[str, ...]:
        rows = {*self._in_text(words), *(self._in_table(table) if table else ())}
        return tuple(self._test.ids[row] for row in sorted(rows))

    def _in_text(self, words: Tokens) -> Iterator[int]:
        words = tuple(word for word in words if word not in self._headers)
        spans: dict[Tokens, dict[int, list[tuple[int, int]]]] = defaultdict(dict)
        for start, anchor in enumerate(zip(*(words[n:] for n in range(ANCHOR)), strict=False)):
            for view, signature, row in self._anchors.get(anchor, ()):
                if words[start : (end := start + len(signature))] == signature:
                    spans[view].setdefault(row, []).append((start, end))
        for view, seen in spans.items():
            found = {row: seen[row] for row in seen.keys() & self._unseen(view)}
            places: dict[tuple[str, int], set[int]] = defaultdict(set)
            for row, occurrences in found.items():
                for start, end in occurrences[:5]:
                    for place in self._places(words, row, start, end):
                        places[place].add(row)
            for agreeing in places.values():
                if beyond_chance(list(agreeing), len(found), self._answers):
                    yield from agreeing

    def _places(self, words: Tokens, row: int, start: int, end: int) -> Iterator[tuple[str, int]]:
        """Where the row's answer stands, counting from the item's start or end."""
        for answer in filter(None, {self._labels[row], self._answers[row]}):
            for gap in range(ANSWER_REACH if self._open_ended else REACH):
                # Chance alone puts a class near every item, so its distance must be constant.
                distance = 0 if self._open_ended else gap
                if words[end + gap : end + gap + len(answer)] == answer:
                    yield "after", distance
                if (
                    start >= gap
                    and words[max(start - gap - len(answer), 0) : start - gap] == answer
                ):
                    yield "before", distance

    def _in_table(self, table: Cells) -> Iterator[int]:
        """Catches columns in another order, or only some of them."""
        view = tuple(name for name in self._inputs if table.find(name))
        signatures = self._signatures(view) if view else {}
        keys = zip(*(map(self._words, table.text(name)) for name in view), strict=True)
        rows = [signatures.get(sum(key, ())) for key in keys]
        # Columns that do not tell most items apart would match other people's rows too.
        if set(rows) <= {None} or len(unseen := self._unseen(view)) < len(self._test) / 2:
            return
        rows = [row if row in unseen else None for row in rows]
        found = len(set(rows) - {None})
        for other in set(table.frame) - set(map(table.find, self._test.input_columns)):
            agreeing = {
                row
                for row, cell in zip(rows, table.text(other), strict=True)
                if row is not None and self._words(cell) in (self._labels[row], self._answers[row])
            }
            if beyond_chance(list(agreeing), found, self._answers):
                yield from agreeing

    def _signatures(self, view: Tokens) -> dict[Tokens, int]:
        """The rows that these columns single out."""
        signatures = self._joined(self._test, view)
        counts = Counter(signatures)
        return {one: row for row, one in enumerate(signatures) if one and counts[one] == 1}

    def _unseen(self, view: Tokens) -> set[int]:
        """Those of them that the training set lacks. It can be large, so this is asked last."""
        if view not in self._unseen_rows:
            known = set(self._joined(self._train, view)) if self._train else set()
            signatures = self._signatures(view)
            self._unseen_rows[view] = {signatures[one] for one in signatures.keys() - known}
        return self._unseen_rows[view]

    def _joined(self, dataset: Split, view: Tokens) -> list[Tokens]:
        cells = (self._column(dataset, name) for name in view if dataset.table.find(name))
        return [tuple(chain.from_iterable(row)) for row in zip(*cells, strict=True)]

    def _column(self, dataset: Split, name: str) -> list[Tokens]:
        if (dataset.name, name) not in self._cells:
            codes, texts = dataset.table.codes(name)
            distinct = list(map(self._words, texts))
            self._cells[dataset.name, name] = [distinct[code] for code in codes]
        return self._cells[dataset.name, name]

    def _words(self, text: str) -> Tokens:
        """Column names are dropped everywhere, so that `{"age": 63}` reads as `63` does."""
        return tuple(word for word in tokens(text) if word not in self._headers)


@lru_cache(maxsize=1 << 16)
def _spelling(token: str) -> str:
    """`63.0` is `63`, and `.70` is `0.7`."""
    if "." not in token:
        return token
    whole, fraction = token.split(".")
    return f"{whole or 0}.{fraction.rstrip('0')}".removesuffix(".")
