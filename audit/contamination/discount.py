"""How much finding each token would show. Templates, stock words and repetition show little."""

import numpy as np

from audit.contamination.alphabet import pack, widths
from audit.contamination.compiled import Flags, Hashes, Positions, Weights
from audit.contamination.windows import BYTE, covered, owners, repeats, window_hashes, window_starts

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


def discount(tokens: Hashes, bounds: Positions) -> tuple[Flags, Weights]:
    """Which tokens are an item's own, not a template's, and their weight in content words.

    `ducks` weighs 1, and `the` or `7` less. One benchmark is judged by that benchmark alone, so
    that wide leaks are not excused.
    """
    width = widths(tokens)
    stock = _STOCK[np.searchsorted(_STOCK[:-1], tokens)] == tokens
    weight = np.select([stock, tokens < 1 << 16], [0.25, 0.5], width)
    starts = window_starts(bounds, 3)
    again = starts[repeats(window_hashes(tokens, starts, starts + 3), owners(bounds)[starts])]
    weight[again + 2] = 0
    weight[_counted(tokens)] = 0
    return ~_template(tokens, bounds, width), weight


def _counted(tokens: Hashes) -> Positions:
    """The positions that carry on a count such as 4, 5, 6."""
    order, numbers = np.argsort(_COUNTING), np.full(len(tokens), -2)
    at = np.flatnonzero((tokens < 1 << 24) & (tokens & BYTE <= ord("9")))
    number = order[np.searchsorted(_COUNTING, tokens[at], sorter=order) % len(order)]
    numbers[at] = np.where(_COUNTING[number] == tokens[at], number, -2)
    follows = np.diff(numbers) == 1
    return np.flatnonzero(follows[1:] & follows[:-1]) + 2


def _template(tokens: Hashes, bounds: Positions, width: Weights) -> Flags:
    # Copies of one item count once: a duplicate is a twin, not a template.
    distinct, same_as = np.unique(
        window_hashes(tokens, bounds[:-1], bounds[1:]), return_inverse=True
    )
    many = int(np.clip(len(distinct) // 4, 2 if len(distinct) == 2 else 3, MANY_ITEMS))
    item = owners(bounds)
    words = np.append(0, np.cumsum(np.rint(10 * width)))
    shared = np.zeros(len(tokens), bool)
    # A template with a slot every few words has no long phrase, but its short ones are everywhere.
    for phrase, needed in ((4, many), (2, max(many, len(distinct) // 2))):
        ends = np.searchsorted(words, words[:-1] + 10 * phrase)
        starts = np.flatnonzero(ends <= bounds[item + 1])
        ends = ends[starts]
        hashes = window_hashes(tokens, starts, ends)
        _, kind, occurrences = np.unique(hashes, return_inverse=True, return_counts=True)
        often = np.flatnonzero(occurrences[kind] >= needed)
        again = often[repeats(hashes[often], same_as[item[starts[often]]])]
        holders = occurrences - np.bincount(kind[again], minlength=len(occurrences))
        common = holders[kind] >= needed
        shared[covered(starts[common], ends[common], len(tokens))] = True
    return shared
