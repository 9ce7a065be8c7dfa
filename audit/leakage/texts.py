"""Test texts that are light edits of a training text."""

import math
import sys
import zlib
from array import array
from collections import Counter
from collections.abc import Collection, Sequence
from difflib import SequenceMatcher
from itertools import pairwise

import numpy as np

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
    # Each word is held once, and each text's pairs of words as a packed array: sets of either
    # take many times the memory of the texts.
    worded = [tuple(map(sys.intern, words(text))) for text in texts]
    first = {text: row for row, text in reversed(list(enumerate(worded)))}
    frequency = Counter(word for text in first for word in set(text))
    weight = {word: math.log((len(first) + 1) / max(n - 1, 1)) for word, n in frequency.items()}
    pairs = _rare_pairs(first)
    train, test = (
        {row: rare for row in rows if row not in skipped and (rare := pairs[worded[row]])}
        for rows in ([row for row in first.values() if row < split], range(split, len(texts)))
    )
    needed = math.log(split * (len(texts) - split) / FALSE_DISCOVERY)

    def information(some: set[str]) -> float:
        return math.fsum(weight[word] for word in some)

    links: dict[int, Link] = {}
    for row, similar in candidates(train, test, bands=40, height=3):
        own, own_pairs = set(worded[row]), set(test[row])
        common = {other: len(own_pairs.intersection(train[other])) for other in similar}
        similar.sort(key=lambda o: -common[o] / (len(own_pairs) + len(train[o]) - common[o]))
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


def _rare_pairs(texts: Collection[tuple[str, ...]]) -> dict[tuple[str, ...], Sequence[int]]:
    """The hashes of each text's neighbouring words, less those that many texts share."""
    pairs: dict[tuple[str, ...], Sequence[int]] = {}
    every = array("I")
    for text in texts:
        pairs[text] = array("I", {zlib.crc32(" ".join(pair).encode()) for pair in pairwise(text)})
        every.extend(pairs[text])
    ordered, most = np.sort(np.asarray(every)), int(max(20, len(texts) / 20))
    boilerplate = set(ordered[most:][ordered[most:] == ordered[:-most]].tolist())
    for text, hashes in pairs.items():
        if not boilerplate.isdisjoint(hashes):
            pairs[text] = array("I", set(hashes) - boilerplate)
    return pairs
