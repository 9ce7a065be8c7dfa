"""How much finding each token would show. Templates, stock words and repetition show little."""

from collections.abc import Sequence

import numpy as np

from audit.contamination.alphabet import pack, widths
from audit.contamination.compiled import Flags, Hashes, Positions, Weights
from audit.contamination.counting import Occurrences, firsts
from audit.contamination.windows import BYTE, covered, owners, window_hashes, window_starts

MANY_ITEMS = 10
"""A phrase in this many different items is a template. Small benchmarks need fewer."""

_STOCK_WORDS = """
    a about after all also an and any are as at be because been before best between both but by can
    could did do does each false for from had has have he her his how i if in into is it its least
    many may more most much no none not of on one only or other s she should so some such t than
    that the their them then there these they this those to true two under was we were what when
    where which while who why will with would you your def else import int return self
""".split()  # noqa: SIM905
_STOCK = np.sort(np.array([pack(word) for word in _STOCK_WORDS], np.uint64))
_COUNTING = np.array([pack(str(number)) for number in range(1000)], np.uint64)


Text = tuple[Hashes, Positions]
"""The tokens of some items, and the bounds between the items."""


def weights(tokens: Hashes, bounds: Positions) -> Weights:
    """In content words: `ducks` weighs 1, and `the` or `7` less."""
    stock = _STOCK[np.searchsorted(_STOCK[:-1], tokens)] == tokens
    weight = np.select([stock, tokens < 1 << 16], [0.25, 0.5], widths(tokens))
    starts = window_starts(bounds, 3)
    again = starts[~firsts(window_hashes(tokens, starts, starts + 3), owners(bounds)[starts])]
    weight[again + 2] = 0
    weight[_counted(tokens)] = 0
    return weight


def _counted(tokens: Hashes) -> Positions:
    """The positions that carry on a count such as 4, 5, 6."""
    order, numbers = np.argsort(_COUNTING), np.full(len(tokens), -2)
    at = np.flatnonzero((tokens < 1 << 24) & (tokens & BYTE <= ord("9")))
    number = order[np.searchsorted(_COUNTING, tokens[at], sorter=order) % len(order)]
    numbers[at] = np.where(_COUNTING[number] == tokens[at], number, -2)
    follows = np.diff(numbers) == 1
    return np.flatnonzero(follows[1:] & follows[:-1]) + 2


class Templates:
    """A benchmark is judged by that benchmark alone, so that wide leaks are not excused."""

    def __init__(self, parts: Sequence[Text]) -> None:
        # Copies of one item count once: a duplicate is a twin, not a template.
        wholes = np.concatenate([window_hashes(tokens, at[:-1], at[1:]) for tokens, at in parts])
        original = firsts(wholes, np.zeros(len(wholes), np.int64))
        distinct = int(original.sum())
        many = int(np.clip(distinct // 4, 2 if distinct == 2 else 3, MANY_ITEMS))
        originals = np.split(original, np.cumsum([len(bounds) - 1 for _, bounds in parts]))
        self._kinds = []
        # A template with a slot every few words has no long phrase, but its short ones abound.
        for words, needed in ((4, many), (2, max(many, distinct // 2))):
            held = []
            for (tokens, bounds), counts in zip(parts, originals, strict=False):
                starts, _, hashes = _phrases(tokens, bounds, words)
                item = owners(bounds)[starts]
                held.append(hashes[firsts(hashes, item) & counts[item]])
            self._kinds.append((words, needed, Occurrences(np.concatenate(held))))

    def own(self, tokens: Hashes, bounds: Positions) -> Flags:
        """Which tokens are an item's own, and no template's."""
        own = np.ones(len(tokens), bool)
        for words, needed, holders in self._kinds:
            starts, ends, hashes = _phrases(tokens, bounds, words)
            common = holders.of(hashes) >= needed
            own[covered(starts[common], ends[common], len(tokens))] = False
        return own


def _phrases(tokens: Hashes, bounds: Positions, words: int) -> tuple[Positions, Positions, Hashes]:
    """The start, end and hash of each run of that many words within an item."""
    tenths = np.append(0, np.cumsum(np.rint(10 * widths(tokens))))
    ends = np.arange(len(tokens)) + words
    narrow = np.flatnonzero(tenths[np.minimum(ends, len(tokens))] - tenths[:-1] < 10 * words)
    ends[narrow] = np.searchsorted(tenths, tenths[narrow] + 10 * words)
    starts = np.flatnonzero(ends <= np.repeat(bounds[1:], np.diff(bounds)))
    return starts, ends[starts], window_hashes(tokens, starts, ends[starts])
