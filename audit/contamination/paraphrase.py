"""Finds items in other words: shared rare words propose a pair, and embeddings decide."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from audit.contamination.batch import Batch
from audit.contamination.compiled import Hashes, Positions, Weights
from audit.contamination.items import ItemSet
from audit.contamination.kernel.tokeniser import tokenise
from audit.contamination.passages import DISTINCT, WORD, Passages
from audit.contamination.screen import STRETCH, Stretches
from audit.contamination.verdicts import PARAPHRASE
from audit.contamination.windows import gathered, owners

SIMILAR = 0.86
SIMILAR_WITH_NUMBERS = 0.78
"""Where a stretch holds all of an item's numbers. Rewording keeps them, and a sibling does not."""
PROPOSED = 0.22
"""The TF-IDF cosine from which a stretch is worth embedding."""
TRIES = 2
"""Stretches embedded for one item in one document."""

_SENTENCE_END = re.compile(r"[.!?]\s+|。|！|？|\n+".encode())
_NUMBER = re.compile(r"\d+")
_LONGEST = 4000
_AT_ONCE = 2000


class Embed(Protocol):
    @property
    def identity(self) -> str:
        """Changes whenever the vectors would."""

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One unit vector for each text."""


class Paraphrases:
    def __init__(self, benchmarks: Sequence[ItemSet], passages: Passages, embed: Embed) -> None:
        self.embed = embed
        self._item = passages.item
        items = [item for benchmark in benchmarks for item in benchmark.items]
        self._whole = np.flatnonzero((passages.share == 1) & (passages.grade == DISTINCT))
        texts = [items[item].text for item in passages.item[self._whole]]
        self._vectors = embed(texts)
        self._numbers = [set(_NUMBER.findall(text)) for text in texts]
        self._sizes = np.percentile([len(text.encode()) for text in texts] or [0], [15, 50, 85])
        owner = owners(passages.bounds)
        own = np.isin(owner, self._whole) & passages.own & (passages.weight > WORD / 4)
        self._words, word = np.unique(passages.tokens[own], return_inverse=True)
        row = np.searchsorted(self._whole, owner[own])
        holds = _incidence(row, word, (len(texts), len(self._words)))
        self._rarity = np.log((len(texts) + 1) / holds.sum(axis=0))
        self._profiles = _unit_rows(holds * self._rarity, 0).T.tocsr()
        self._familiar = np.unique(passages.tokens)
        self._foreign_weight = np.log(len(texts) + 1) ** 2 / 2

    def search(self, batch: Batch, aligned: Stretches) -> Stretches:
        """Paraphrases in the batch, with the cosine as `overlap`."""
        spans = np.array(list(self._spans(batch)), np.int64).reshape(-1, 3)
        span, row = self._propose(batch, spans)
        aligned = aligned[aligned["verdict"] < PARAPHRASE]
        known = self._item[aligned["passage"]] * len(batch) + aligned["document"]
        new = ~np.isin(self._item[self._whole[row]] * len(batch) + spans[span, 0], known)
        span, row = span[new], row[new]
        distinct, which = np.unique(span, return_inverse=True)
        if not len(distinct):
            return np.empty(0, STRETCH)
        vectors = self.embed([batch.decode(start, end) for _, start, end in spans[distinct]])
        cosines = np.round(np.einsum("ij,ij->i", vectors[which], self._vectors[row]).tolist(), 4)
        return np.array(
            [
                (document, self._whole[item], PARAPHRASE, cosine, 0, start, end, end)
                for (document, start, end), item, cosine in zip(
                    spans[span], row, cosines, strict=True
                )
                if cosine >= self._needed(item, batch.decode(start, end))
            ],
            STRETCH,
        )

    def _needed(self, row: int, text: str) -> float:
        numbers = self._numbers[row]
        kept = len(numbers) > 1 and numbers.issubset(_NUMBER.findall(text))
        return SIMILAR_WITH_NUMBERS if kept else SIMILAR

    def _spans(self, batch: Batch) -> Iterator[tuple[int, int, int]]:
        """Lines, and runs of sentences about as long as an item: document, start and end."""
        text = batch.text.tobytes()
        for document, (start, end) in enumerate(pairwise(batch.bounds.tolist())):
            breaks = list(_SENTENCE_END.finditer(text, start, end))
            cuts = sorted({start, end, *(found.end() for found in breaks)})
            lines = sorted({start, end, *(found.end() for found in breaks if b"\n" in found[0])})
            spans = set(pairwise(lines)) | {
                (cut, cuts[min(bisect_left(cuts, cut + size), len(cuts) - 1)])
                for cut in cuts[:-1]
                for size in self._sizes
            }
            yield from ((document, *span) for span in sorted(spans) if span[1] - span[0] < _LONGEST)

    def _propose(self, batch: Batch, spans: Positions) -> tuple[Positions, Positions]:
        """The most alike spans of each document for each item."""
        tokens, _ = tokenise(batch)
        known = np.isin(tokens.values, self._words)
        words, at = np.searchsorted(self._words, tokens.values[known]), tokens.starts[known]
        edges = np.searchsorted(at, spans[:, 1:])
        # Words that no item uses match nothing, but they make a span less like any item.
        strangers = tokens.starts[~np.isin(tokens.values, self._familiar)]
        foreign = np.diff(np.searchsorted(strangers, spans[:, 1:]))[:, 0] * self._foreign_weight
        pairs = [np.empty((0, 3))]
        for done in range(0, len(spans), _AT_ONCE):
            first, last = edges[done : done + _AT_ONCE].T
            inside, bounds = gathered(first, last)
            holds = _incidence(owners(bounds), words[inside], (len(first), len(self._words)))
            weights = _unit_rows(holds * self._rarity, foreign[done : done + _AT_ONCE])
            alike = (weights @ self._profiles).tocoo()
            kept = np.column_stack([alike.row + done, alike.col, alike.data])
            pairs.append(kept[alike.data >= PROPOSED])
        span, row, cosine = np.concatenate(pairs).T
        span, row = span.astype(np.int64), row.astype(np.int64)
        group = row * len(batch) + spans[span, 0]
        order = np.lexsort((-cosine, group))
        best = order[np.arange(len(order)) - np.searchsorted(group[order], group[order]) < TRIES]
        return span[best], row[best]


def overlap_in_order(passages: Passages, number: int, tokens: Hashes) -> float:
    passage = passages.tokens[passages.bounds[number] : passages.bounds[number + 1]].tolist()
    blocks = SequenceMatcher(None, passage, tokens.tolist(), autojunk=False).get_matching_blocks()
    return sum(block.size for block in blocks) / len(passage)


def _incidence(rows: Positions, columns: Positions, shape: tuple[int, int]) -> Any:
    from scipy import sparse

    return sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), shape)


def _unit_rows(matrix: Any, unlisted: Weights | float) -> Any:
    norms = np.sqrt((matrix * matrix).sum(axis=1) + unlisted)
    return (matrix / np.maximum(norms, 1e-9)[:, None]).tocsr()
