"""Keeps count of what a reader did with each record of a piece."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from audit.contamination.batch import Batch
from harness.corpora.pieces import MAX_RECORD

BATCH = 1 << 19
MOST_PROBLEMS = 100
TOO_LARGE = f"A record is larger than the limit of {MAX_RECORD >> 20} MiB. Split it."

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

    def document(self, text: str) -> Document:
        """Count the next record as read."""
        self.records += 1
        self.documents += 1
        return self.records - 1, text.encode(errors="replace")

    def counted(self, batch: Batch, text_field: str) -> Batch:
        """Count a whole batch of the next records as read."""
        self.records += len(batch)
        self.documents += len(batch)
        self.size += int(batch.bounds[-1])
        self.fields.add(text_field)
        return batch

    def salvage(self, text: bytes, cause: str) -> Document:
        """Count the next record as bad. Its raw text is searched all the same."""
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
