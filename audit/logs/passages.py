"""Finds many known passages inside other text, whatever the spacing."""

import re
from collections import defaultdict
from collections.abc import Sequence

_TOKEN = re.compile(r"\w+|\S")
_ANCHOR = 4


def spaced(text: str) -> str:
    """The text's tokens between single spaces, so that `in` matches only whole tokens."""
    return " ".join(["", *_TOKEN.findall(text), ""])


class Passages:
    """Passages indexed by their first tokens. Those with too few are never found."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._positions: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
        self._lengths: defaultdict[tuple[str, ...], set[int]] = defaultdict(set)
        for position, text in enumerate(texts):
            tokens = tuple(_TOKEN.findall(text))
            self._positions[tokens].append(position)
            self._lengths[tokens[:_ANCHOR]].add(len(tokens))

    def within(self, text: str) -> list[int]:
        """The positions of the passages that the text holds."""
        tokens = tuple(_TOKEN.findall(text))
        anchors = zip(*(tokens[offset:] for offset in range(_ANCHOR)), strict=False)
        found = {
            position
            for start, anchor in enumerate(anchors)
            for length in self._lengths.get(anchor, ())
            for position in self._positions.get(tokens[start : start + length], ())
        }
        return sorted(found)
