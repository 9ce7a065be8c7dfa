"""The published order of items, or of options, against other orders (Oren and others, 2024).

A shard is two neighbours, so its one other order is its reverse. Grouping by topic then favours
neither, and only an order with a direction could.
"""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from math import factorial
from random import Random

import numpy as np
from scipy.stats import binomtest, norm

from audit.contamination.items import Item
from audit.probe.likeness import word_vectors
from audit.probe.parts import OPTION_LENGTH, lettered, refers_to_others, stem, written
from audit.probe.trials import RIVALS, Ask, Trial, following

OPENING = 40
"""The characters of an item that are scored. Further in, its own words say more than its place."""
PATTERN = 0.002
"""The p-value at which an order counts as not random."""
CHECKED = 4000
MAX_OPTIONS = 10

Pair = tuple[Item, Item]


def _first_number(text: str) -> float | None:
    found = re.search(r"-?[0-9]{1,15}(\.[0-9]+)?", text.replace(",", ""))
    return float(found[0]) if found else None


_SORT_KEYS: dict[str, Callable[[str], str | float | None]] = {
    "alphabetically": str.casefold,
    "by length": len,
    "by number": _first_number,
}


def neighbours(items: Sequence[Item]) -> list[Pair]:
    return list(zip(items[::2], items[1::2], strict=False))


def order_trial(pair: Pair) -> Trial:
    def in_order(first: str, second: str) -> tuple[Ask, ...]:
        return following("", _opening(first)), following(f"{first}\n\n", _opening(second))

    a, b = map(written, pair)
    return Trial((in_order(a, b), in_order(b, a)))


def pattern_in_items(items: Sequence[Item]) -> str | None:
    """How the order departs from a random one, if the text shows that it does."""
    items = items[:CHECKED]
    for texts in ([stem(item) for item in items], [written(item) for item in items]):
        for how, key in _SORT_KEYS.items():
            steps = [_direction([key(a), key(b)]) for a, b in pairwise(texts)][::2]
            if (n := np.count_nonzero(steps)) and binomtest(steps.count(1), n).pvalue < PATTERN:
                return f"the items are sorted {how}"
    vectors, rng = word_vectors([written(item) for item in items]), np.random.default_rng(0)

    def closeness(order: Sequence[int]) -> float:
        return float(vectors[order[:-1]].multiply(vectors[order[1:]]).sum())

    shuffled = [closeness(rng.permutation(len(items)).tolist()) for _ in range(100)]
    limit = np.mean(shuffled) + norm.isf(PATTERN) * np.std(shuffled) + 1e-9
    if closeness(list(range(len(items)))) > limit:
        return "neighbouring items share words, as in a file that is grouped by topic"
    return None


def has_free_options(item: Item) -> bool:
    options = item.choices
    distinct = 2 <= len(set(options)) == len(options) <= MAX_OPTIONS
    return distinct and not any(map(refers_to_others, options))


def option_trial(item: Item, rng: Random) -> Trial:
    options = [option[:OPTION_LENGTH] for option in item.choices]
    orders = (options, *(rng.sample(options, len(options)) for _ in range(RIVALS)))
    versions = tuple((following(stem(item), lettered(order)),) for order in orders)
    return Trial(versions, str(len(options)))


def pattern_in_options(items: Sequence[Item]) -> str | None:
    """The same for options that are said to have been shuffled."""
    for how, key in _SORT_KEYS.items():
        lists = [[key(option) for option in item.choices] for item in items]
        lists = [keys for keys in lists if None not in keys and len(set(keys)) == len(keys)]
        chances = [1 / factorial(len(keys)) for keys in lists]
        for way in (1, -1):
            count = sum(_direction(keys) == way for keys in lists)
            if count and _beyond(count, chances):
                return f"too many are sorted {how}"
    return None


def _beyond(count: int, chances: Sequence[float]) -> bool:
    mean = sum(chances) / len(chances)
    return bool(binomtest(count, len(chances), mean, alternative="greater").pvalue < PATTERN)


def _direction(keys: Sequence[str | float | None]) -> int:
    """1 if they rise throughout, and -1 if they fall."""
    if None in keys:
        return 0
    steps = set(np.sign(np.diff(np.unique(np.array(keys), return_inverse=True)[1])).tolist())
    return int(steps.pop()) if len(steps) == 1 else 0


def _opening(text: str) -> str:
    whole_words = text[: OPENING + 1].rpartition(" ")[0].rstrip()
    return whole_words or text[:OPENING]
