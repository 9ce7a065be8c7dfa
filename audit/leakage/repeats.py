"""Everything in a test set that repeats the training set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from audit.arrays import Codes
from audit.cells import words
from audit.columns import Column
from audit.leakage.rows import MIN_CELLS, Link, exact_repeats, near_repeats, row_codes
from audit.leakage.texts import near_texts

_PROSE_WORDS = 5

NearCopies = Callable[[set[int]], dict[int, Link]]
"""Given the test rows that repeat a training row exactly, finds the others that nearly do."""


@dataclass(frozen=True, eq=False)
class Repeats:
    """Rows are named by position: the training rows, and then the test rows."""

    duplicates: dict[int, Link]
    coincidences: set[int]
    """The duplicates that chance explains."""
    near_duplicates: dict[int, Link] | None
    """None where there is no text, and too few columns to tell."""
    row_codes: Codes

    @property
    def leaks(self) -> dict[int, Link]:
        exact = {row: link for row, link in self.duplicates.items() if row not in self.coincidences}
        return exact | (self.near_duplicates or {})


def find_repeats(
    inputs: Sequence[Column],
    identities: Sequence[Column],
    searches: Sequence[NearCopies],
    split: int,
) -> Repeats:
    """Compare rows by their `inputs`. With no `searches`, prose among them is recognised.

    `identities` are ids, subjects and times. A row that differs in them is a duplicate only if
    chance cannot explain it: two patients may well have the same age, sex and diagnosis.
    """
    links, unlikely = exact_repeats(inputs, split)
    if identities and len(unlikely) < len(links):
        whole, unlikely_whole = exact_repeats([*inputs, *identities], split)
        links = {row: links[row] for row in unlikely} | whole
        unlikely |= unlikely_whole
    near: dict[int, Link] | None = None
    if not searches and (texts := list(filter(is_prose, inputs))):
        searches = [prose_search(texts, split)]
    if searches:
        near = {row: link for search in searches for row, link in search(set(links)).items()}
    elif len(inputs) >= MIN_CELLS:
        near = near_repeats(inputs, split, set(links))
    return Repeats(dict(sorted(links.items())), set(links) - unlikely, near, row_codes(inputs))


def prose_search(texts: Sequence[Column], split: int) -> NearCopies:
    cells = (np.array([*column.names, ""], dtype=object)[column.codes] for column in texts)
    return partial(near_texts, [" ".join(row) for row in zip(*cells, strict=True)], split)


def is_prose(column: Column) -> bool:
    """Whether it holds sentences that mostly differ, and not numbers or categories."""
    if column.values is not None or len(column.names) <= len(column.codes) / 10:
        return False
    return bool(np.mean([len(words(text)) for text in column.names[:200]]) >= _PROSE_WORDS)
