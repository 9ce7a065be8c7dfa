"""Keeps count of what a reader did with each record of a piece."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from audit.cells import UNSPACED, is_gap
from audit.contamination.batch import Batch
from harness.corpora.fields import EVERY
from harness.corpora.pieces import MAX_RECORD

BATCH = 1 << 19
MOST_PROBLEMS = 100
TOO_LARGE = f"A record is larger than the limit of {MAX_RECORD >> 20} MiB. Split it."
_EMPTY = "The record's text is empty, so its other fields were searched."
_LONGEST_GAP = 4
_PROSE = re.compile(rf"\S \S+ \S|[{UNSPACED}]")

Document = tuple[int, bytes]
"""A record's number within the piece, and its text."""


class UnreadableError(Exception):
    """The rest of the piece cannot be read."""


@dataclass
class Account:
    records: int = 0
    """Blank and bad ones too: the next piece's numbers follow on from it."""
    documents: int = 0
    size: int = 0
    bad_records: int = 0
    bad: list[tuple[int | None, str]] = field(default_factory=list)
    unread: list[tuple[int | None, str]] = field(default_factory=list)
    """Records and causes, the first few of each."""
    fields: set[str] = field(default_factory=set)
    """The text fields that were seen."""
    present: list[str] = field(default_factory=list)
    """All the fields of the first record."""
    has_text: bool = False

    def record(self, text: str, fields: Sequence[str], rest: Callable[[], str]) -> Document:
        """Count the next record. If its text is missing, the `rest` of it may hold the words."""
        if len(bare := text.strip()) > _LONGEST_GAP or not is_gap(bare):
            # Every record has some field, but ids and addresses alone are no text.
            self.has_text = self.has_text or EVERY not in fields or bool(_PROSE.search(text))
        elif (other := rest()).strip():
            return self._bad(other.encode(errors="replace"), _EMPTY)
        return self.document(text)

    def document(self, text: str) -> Document:
        """Count the next record as read."""
        self.records += 1
        self.documents += 1
        return self.records - 1, text.encode(errors="replace")

    def unnumbered(self, text: str) -> Document:
        """Text to search that is no record, and so adds nothing to the size of the corpus."""
        self.size -= len(content := text.encode(errors="replace"))
        return self.records, content

    def counted(self, batch: Batch, text_field: str, rest: Callable[[int], str]) -> Iterator[Batch]:
        """As `record`, for a whole batch. `rest` takes a position in it."""
        first, others = self.records, []
        for row in np.flatnonzero(np.diff(batch.bounds) <= _LONGEST_GAP).tolist():
            if (other := rest(row)).strip() and is_gap(batch.document(row)):
                self.records = first + row
                others.append(self._bad(other.encode(errors="replace"), _EMPTY))
        self.records = first + len(batch)
        self.documents += len(batch) - len(others)
        self.size += int(batch.bounds[-1])
        self.fields.add(text_field)
        texts = map(batch.document, range(len(batch)))
        self.has_text = self.has_text or not all(map(is_gap, texts))
        yield batch
        yield from self.batches(others)

    def salvage(self, text: bytes, cause: str) -> Document:
        """Count the next record as bad. Its raw text is searched all the same."""
        self.has_text = True
        return self._bad(text, cause)

    def _bad(self, text: bytes, cause: str) -> Document:
        self.bad_records += 1
        if len(self.bad) < MOST_PROBLEMS:
            self.bad.append((self.records, cause))
        self.records += 1
        return self.records - 1, text

    def lose(self, cause: str) -> None:
        """Count the next record, or all that follows, as not read."""
        if len(self.unread) < MOST_PROBLEMS:
            self.unread.append((self.records, cause))
        self.records += 1

    def batches(self, documents: Iterable[Document]) -> Iterator[Batch]:
        """Gather documents. Those read before a failure are still given."""
        texts: list[bytes] = []
        records: list[int] = []
        size = 0
        try:
            for record, text in documents:
                texts.append(text)
                records.append(record)
                size += len(text) + 1
                self.size += len(text)
                if size >= BATCH:
                    yield Batch.of(texts, records)
                    texts, records, size = [], [], 0
        except UnreadableError as error:
            self.lose(str(error))
        if texts:
            yield Batch.of(texts, records)
