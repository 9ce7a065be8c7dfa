"""Documents as the compiled loops take them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from audit.contamination.compiled import Bytes, Positions
from audit.contamination.kernel.intrinsics import BLOCK

PADDING = 2 * BLOCK


@dataclass(frozen=True)
class Batch:
    """UTF-8 documents end to end, with the record that each came from."""

    text: Bytes
    bounds: Positions
    """Document `i` is `text[bounds[i]:bounds[i + 1]]`."""
    records: Sequence[int]
    offset: int = 0
    """Characters that came before, where the batch is one part of a very long document."""

    @classmethod
    def of(cls, documents: Sequence[bytes], records: Sequence[int], offset: int = 0) -> "Batch":
        lengths = np.fromiter(map(len, documents), np.int64, len(documents))
        text = np.frombuffer(bytearray().join([*documents, bytes(PADDING)]), np.uint8)
        return cls(text, np.append(0, np.cumsum(lengths)), records, offset)

    @classmethod
    def of_text(cls, documents: Sequence[str]) -> "Batch":
        return cls.of([text.encode(errors="replace") for text in documents], range(len(documents)))

    def __len__(self) -> int:
        return len(self.records)

    def decode(self, start: int, end: int) -> str:
        return str(self.text[start:end].data, "utf-8", "replace")

    def document(self, number: int) -> str:
        return self.decode(self.bounds[number], self.bounds[number + 1])
