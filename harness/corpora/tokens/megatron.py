"""The `.idx` file of Megatron-LM, which NeMo, GPT-NeoX and datatrove write too."""

import struct
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from audit.contamination.compiled import Flags, Positions
from harness.corpora.account import UnreadableError

_HEADER = struct.Struct("<9sQBQQ")
"""A mark, the version, the type's code, and the counts of sequences and of document edges."""
_MARK = b"MMIDIDX\0\0"
_TYPES = {1: "u1", 2: "i1", 3: "<i2", 4: "<i4", 5: "<i8", 8: "<u2"}


@dataclass(frozen=True)
class Index:
    code: int
    lengths: NDArray[np.int32]
    """Of the sequences. A document is one, or one for each sentence."""
    edges: Positions
    """Document `i` is the sequences from `edges[i]` to `edges[i + 1]`."""
    modes: NDArray[np.int8]
    """One for each sequence of a multimodal data set, and otherwise none."""

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(_TYPES[self.code])

    @property
    def starts(self) -> Positions:
        """Of each sequence, in tokens, and then the end of the last."""
        return np.append(0, np.cumsum(self.lengths, dtype=np.int64))

    @property
    def ends(self) -> Positions:
        return self.starts[self.edges[1:]]

    def of(self, documents: Flags) -> "Index":
        sizes = np.diff(self.edges)
        kept, edges = np.repeat(documents, sizes), np.append(0, np.cumsum(sizes[documents]))
        modes = self.modes[kept] if len(self.modes) else self.modes
        return Index(self.code, self.lengths[kept], edges, modes)

    def saved(self) -> bytes:
        header = _HEADER.pack(_MARK, 1, self.code, len(self.lengths), len(self.edges))
        arrays = self.lengths, self.starts[:-1] * self.dtype.itemsize, self.edges, self.modes
        return header + b"".join(array.tobytes() for array in arrays)


def read_index(content: bytes) -> Index:
    if not content.startswith(_MARK) or len(content) < _HEADER.size:
        raise UnreadableError("Its .idx file is not Megatron's memory-mapped index.")
    _, version, code, sequences, documents = _HEADER.unpack_from(content)
    if version != 1 or code not in _TYPES:
        raise UnreadableError("Its .idx file is of another version, or not for whole numbers.")
    at = _HEADER.size
    if (rest := len(content) - at - 12 * sequences - 8 * documents) not in (0, sequences):
        raise UnreadableError("Its .idx file is truncated or damaged.")
    lengths = np.frombuffer(content, "<i4", sequences, at)
    pointers = np.frombuffer(content, "<i8", sequences, at + 4 * sequences)
    edges = np.frombuffer(content, "<i8", documents, at + 12 * sequences)
    if not documents or edges[-1] != sequences:
        # A writer that never marked the end of a document leaves each sequence to be one.
        edges = np.append(edges, np.arange(edges.max(initial=-1) + 1, sequences + 1))
    index = Index(code, lengths, edges, np.frombuffer(content[len(content) - rest :], np.int8))
    in_order = not edges[0] and (np.diff(edges) >= 0).all() and edges[-1] == sequences
    packed = (lengths >= 0).all() and (pointers == index.starts[:-1] * index.dtype.itemsize).all()
    if not (in_order and packed):
        raise UnreadableError("Its .idx file does not lay the documents end to end.")
    return index
