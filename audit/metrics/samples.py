"""Several samples of an item, made into one result, so that the item stays the unit."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np

from audit.arrays import Codes, Floats, Mask
from audit.metrics.grading import Graded
from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule


def pass_at_k(n: int, passed: int, k: int) -> float:
    """The chance that k of the n samples, drawn without replacement, hold one that passed.

    It is unbiased for pass@k (Chen et al. 2021). With fewer than k samples there is no estimate,
    and the item scores 0.

    >>> pass_at_k(4, 1, 2)
    0.5
    """
    if n < k:
        return 0.0
    draws = math.comb(n, k)
    return (draws - math.comb(n - passed, k)) / draws


@dataclass(frozen=True)
class Samples:
    """Every sample as a row of its own. An item with none has one row, unanswered."""

    rule: Rule
    given: Predictions

    @cached_property
    def counts(self) -> list[int]:
        """Samples that were stored under other terms than today's count for nothing."""
        most = self.rule.max_samples if self.rule.samples else 1
        return [len(own) if len(own) <= most else 0 for own in self.given.tries]

    @cached_property
    def items(self) -> Codes:
        """The item of each row."""
        return np.repeat(np.arange(len(self.counts)), np.maximum(self.counts, 1))

    @cached_property
    def rows(self) -> Predictions:
        tries, scores = self.given.tries, self.given.sample_scores
        kept = list(enumerate(self.counts))
        values = chain.from_iterable(tries[at] if count else ("",) for at, count in kept)
        rows = Predictions(tuple(value or None for value in values))
        if scores is None:
            return rows
        each = chain.from_iterable(scores[at] if count else (None,) for at, count in kept)
        return replace(rows, item_scores=tuple(each))

    def failed(self, rows: Mask) -> Mask:
        """The items with no usable sample, or with too few."""
        needed = self.rule.k if self.rule.samples == "pass_at_k" else 1
        unusable: Mask = (np.bincount(self.items, ~rows) == 0) | np.less(self.counts, needed)
        return unusable

    def averaged(self, scores: Floats, failed: Mask) -> Graded:
        """Each item's mean score, or its pass@k. Only a full score is a pass."""
        if self.rule.samples == "pass_at_k":
            passed = np.bincount(self.items, scores >= 1).astype(int).tolist()
            pairs = zip(self.counts, passed, strict=True)
            means = np.array([pass_at_k(n, right, self.rule.k) for n, right in pairs])
        else:
            means = np.bincount(self.items, scores) / np.bincount(self.items)
        return Graded(np.zeros(len(means)), means, self.failed(failed))

    def voted(self, graded: Graded, ballots: Sequence[Hashable | None], merit: Floats) -> Graded:
        """Each item's commonest answer. Of those that tie, the one of least merit stands.

        A sample with no answer, whose ballot is None, does not vote.
        """
        cast = list(zip(self.items.tolist(), ballots, strict=True))
        votes = Counter(one for one in cast if one[1] is not None)
        order = np.lexsort((-merit, np.array([votes[one] for one in cast]), self.items))
        won = order[np.cumsum(np.bincount(self.items)) - 1]
        return Graded(graded.truth[won], graded.answer[won], self.failed(graded.failed))
