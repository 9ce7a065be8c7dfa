"""The contamination rules of the GPT-3, GPT-4, PaLM and Llama 3 reports.

They ask whether pieces of an item occur anywhere in the corpus, and discount nothing.
"""

import re
from collections.abc import Sequence, Set

import numpy as np

from audit.contamination.batch import Batch
from audit.contamination.compiled import Flags, Hashes, Positions
from audit.contamination.exact import ExactSearch
from audit.contamination.items import ItemSet
from audit.contamination.kernel.tokeniser import tokenise
from audit.contamination.result import RuleCounts, RuleVerdicts
from audit.contamination.windows import covered, owners, window_starts

GRAM = 8
PALM_SHARE = 0.7
PIECES, PIECE = 3, 50

_SYMBOLS = re.compile(r"[\W_]+")


class Rules:
    def __init__(self, benchmarks: Sequence[ItemSet]) -> None:
        sizes = [len(benchmark.items) for benchmark in benchmarks]
        texts = [item.text for benchmark in benchmarks for item in benchmark.items]
        tokens, self._bounds = tokenise(Batch.of_text(texts))
        lengths, owner = np.diff(self._bounds), owners(self._bounds)
        self.gpt3_n = [
            int(np.clip(np.percentile(part, 5, method="lower"), 8, 13))
            for part in np.split(lengths, np.cumsum(sizes)[:-1])
        ]
        # An item shorter than N must occur whole.
        n = np.minimum(np.repeat(self.gpt3_n, sizes), lengths)[owner]
        long = np.flatnonzero(np.arange(len(owner)) + n <= self._bounds[owner + 1])
        self._long_owner, self._grams = owner[long], window_starts(self._bounds, GRAM)
        starts, ends = np.append(long, self._grams), np.append(long + n[long], self._grams + GRAM)
        self._words = ExactSearch(tokens.values, starts, ends)

        letters, bounds = _letters(texts)
        draws = np.concatenate([np.random.default_rng(0).random((size, PIECES)) for size in sizes])
        self._piece_owner = np.repeat(np.flatnonzero(np.diff(bounds)), PIECES)
        length = np.diff(bounds)[self._piece_owner]
        piece = np.minimum(length, PIECE)
        skip = (draws[np.diff(bounds) > 0].ravel() * (length - piece + 1)).astype(np.int64)
        starts = bounds[self._piece_owner] + skip
        self._pieces = ExactSearch(letters, starts, starts + piece)

    def seen(self, batch: Batch) -> set[int]:
        tokens, bounds = tokenise(batch)
        words = self._words.present(tokens.values, bounds)
        pieces = self._pieces.present(*_letters([batch.document(i) for i in range(len(batch))]))
        return {*words.tolist(), *(pieces + len(self._words)).tolist()}

    def verdicts(self, seen: Set[int], llama3_threshold: float) -> list[RuleVerdicts]:
        def by_item(owner: Positions, flags: Flags | None = None) -> Positions:
            return np.bincount(owner if flags is None else owner[flags], minlength=len(lengths))

        lengths, owner = np.diff(self._bounds), owners(self._bounds)
        long, grams = np.split(np.isin(self._words.numbers, list(seen)), [len(self._long_owner)])
        pieces = np.isin(self._pieces.numbers + len(self._words), list(seen))
        palm = by_item(owner[self._grams], grams) / np.maximum(by_item(owner[self._grams]), 1)
        inside = covered(self._grams[grams], self._grams[grams] + GRAM, len(owner))
        return [
            RuleVerdicts(
                gpt3=gpt3 > 0,
                gpt4=gpt4 > 0,
                palm=gram_share >= PALM_SHARE,
                llama3=token_share > llama3_threshold,
                llama3_share=round(token_share, 4),
            )
            for gpt3, gpt4, gram_share, token_share in zip(
                by_item(self._long_owner, long).tolist(),
                by_item(self._piece_owner, pieces).tolist(),
                palm.tolist(),
                (by_item(owner[inside]) / np.maximum(lengths, 1)).tolist(),
                strict=True,
            )
        ]

    def counts(self, benchmark: int, ruled: Sequence[RuleVerdicts], threshold: float) -> RuleCounts:
        rules = ("gpt3", "gpt4", "palm", "llama3")
        flagged = {rule: sum(getattr(item, rule) for item in ruled) for rule in rules}
        return RuleCounts(**flagged, gpt3_n=self.gpt3_n[benchmark], llama3_threshold=threshold)


def _letters(texts: Sequence[str]) -> tuple[Hashes, Positions]:
    bare = [_SYMBOLS.sub("", text) for text in texts]
    points = np.frombuffer("".join(bare).encode("utf-32-le"), "<u4")
    return points.astype(np.uint64), np.cumsum([0, *map(len, bare)])
