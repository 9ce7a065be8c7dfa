"""Test texts that are light edits of a training text."""

import math
import zlib
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from audit.cells import words
from audit.leakage.chance import FALSE_DISCOVERY, SIMILAR
from audit.leakage.rows import Link
from audit.leakage.sketch import candidates

# The share of two texts' information that they must have in common.
_SHARED = 0.6
_ALIGNED_CANDIDATES = 3
# Longer texts are aligned by their opening, since alignment can take quadratic time.
_ALIGNED_WORDS = 2000


def near_texts(texts: Sequence[str], split: int, skipped: set[int]) -> dict[int, Link]:
    """Links from test texts, which follow the first `split`, to the training text most like them.

    Words weigh by their rarity, so a template or an instruction that many texts share is no match.
    """
    worded = [tuple(words(text)) for text in texts]
    first = {text: row for row, text in reversed(list(enumerate(worded)))}
    frequency = Counter(word for text in first for word in set(text))
    weight = {word: math.log((len(first) + 1) / max(n - 1, 1)) for word, n in frequency.items()}
    pairs = {text: {zlib.crc32(" ".join(p).encode()) for p in pairwise(text)} for text in first}
    spread = Counter(pair for shingles in pairs.values() for pair in shingles)
    boilerplate = {pair for pair, n in spread.items() if n > max(20, len(first) / 20)}
    train, test = (
        {
            row: rare
            for row in rows
            if row not in skipped and (rare := pairs[worded[row]] - boilerplate)
        }
        for rows in ([row for row in first.values() if row < split], range(split, len(texts)))
    )
    needed = math.log(split * (len(texts) - split) / FALSE_DISCOVERY)

    def information(some: set[str]) -> float:
        return math.fsum(weight[word] for word in some)

    links: dict[int, Link] = {}
    for row, similar in candidates(train, test, bands=40, height=3):
        own = set(worded[row])
        similar.sort(
            key=lambda other: -len(train[other] & test[row]) / len(train[other] | test[row])
        )
        for other in similar[:_ALIGNED_CANDIDATES]:
            theirs = set(worded[other])
            typical = (information(own) + information(theirs)) / 2
            if information(own & theirs) < max(needed, _SHARED * typical):
                continue
            openings = worded[row][:_ALIGNED_WORDS], worded[other][:_ALIGNED_WORDS]
            if (similarity := SequenceMatcher(None, *openings, autojunk=False).ratio()) >= SIMILAR:
                links[row] = Link(other, similarity)
                break
    return links
