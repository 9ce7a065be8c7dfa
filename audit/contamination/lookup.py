"""Asks an index where an item's phrases stand, and reads the likeliest places.

In trillions of tokens most short phrases occur somewhere. A copy is where several occur together.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Protocol

from audit.contamination.answers import REACH
from audit.contamination.phrases import Phrase, Sought
from audit.contamination.tally import KEPT

METHOD = 1
"""Raised whenever the same phrases could bring back other excerpts."""
MOST_READS = KEPT
_FULLEST_READS = 2
_ONE_BY_ONE = 6
"""Phrases asked of an index that takes only one in a query."""
TOO_LONG = "the item is longer than the passages that the index gives"


class QueryError(Exception):
    """The index gave no usable answer. The message is the cause, and quotes no item."""


@dataclass(frozen=True, order=True)
class Place:
    shard: int
    at: int
    by_rank: bool = False
    """`at` is a rank among sorted suffixes, so its neighbours are not neighbours in the text."""


@dataclass(frozen=True)
class Hits:
    places: Sequence[Place]
    total: int
    """More than the places, where those are only a sample."""


@dataclass(frozen=True)
class Excerpt:
    """The text around a place."""

    source: str
    """The file that was indexed, or the index's own name where it does not say."""
    record: int
    text: str
    offset: int | None
    """Characters of the document that come before it. Null if some do, and it is not known."""
    cut: bool
    """The document goes on after it."""
    whole_reach: bool
    """Whether it reaches as far on each side as was asked, or to the document's ends."""
    covers: tuple[int, int, int] = (0, 0, 0)
    """The shard and the range of places that lie in it, where they are not ranks."""


class Index(Protocol):
    terms: int
    """How many phrases one query may hold."""

    def locate(self, phrases: Sequence[Phrase]) -> Hits: ...

    def read(self, place: Place, reach: int) -> Excerpt:
        """At least `reach` bytes of text on each side."""


@dataclass
class Retrieved:
    """All that came back for one item."""

    excerpts: list[Excerpt] = field(default_factory=list)
    too_common: bool = False
    """Even its fullest phrase stands in more places than were read."""
    doubt: str | None = None
    """Why finding nothing in the excerpts would not show that the index lacks it."""
    failed: bool = False
    """Asking again may do better."""


def look_up(sought: Sought, index: Index) -> Retrieved:
    got = Retrieved(too_common=sought.fullest is None)
    try:
        _gather(sought, index, got)
    except QueryError as error:
        got.doubt, got.failed = str(error), True
    return got


def _gather(sought: Sought, index: Index, got: Retrieved) -> None:
    reach = sought.size * 3 // 2 + REACH + 2 * sought.answer_size
    asked = [(group, index.locate(group)) for group in _groups(sought, index.terms)]

    def read(place: Place) -> None:
        got.excerpts.append(excerpt := index.read(place, reach))
        too_short = (
            not excerpt.whole_reach and len(excerpt.text.encode(errors="replace")) < 2 * sought.size
        )
        if too_short and any(phrase.text in excerpt.text for phrase in sought.long):
            got.doubt = TOO_LONG

    def explained(phrase: Phrase, hits: Hits) -> bool:
        """Whether the excerpts so far hold every occurrence."""
        documents = {(one.source, one.record): one.text for one in got.excerpts}
        return sum(text.count(phrase.text) for text in documents.values()) >= hits.total

    def unread() -> Iterator[Place]:
        for place in _by_company(asked, sought):
            if not any(_covers(excerpt, place) for excerpt in got.excerpts):
                yield place
        for group, hits in sorted(asked, key=lambda pair: pair[1].total):
            for place in hits.places:
                if place.by_rank and not explained(group[0], hits):
                    yield place

    waiting = unread()
    for _, place in zip(range(MOST_READS), waiting, strict=False):
        read(place)
    sampled = any(hits.total > len(hits.places) for _, hits in asked)
    # However common its phrases are, an exact copy is found by the longest.
    if sought.fullest and (sampled or index.terms == 1 or next(waiting, None)):
        known = (hits for group, hits in asked if list(group) == [sought.fullest])
        hits = next(known, None) or index.locate([sought.fullest])
        for place in hits.places[:_FULLEST_READS]:
            if not explained(sought.fullest, hits):
                read(place)
        got.too_common = hits.total > _FULLEST_READS and not explained(sought.fullest, hits)


def _groups(sought: Sought, terms: int) -> list[Sequence[Phrase]]:
    """Neighbours go in different queries: a common phrase crowds out those that share its own."""
    if terms == 1:
        phrases = sought.short or sought.long
        chosen = (phrases[len(phrases) * n // _ONE_BY_ONE :][:1] for n in range(_ONE_BY_ONE))
        return [group for group in dict.fromkeys(chosen) if group]
    kinds = [(kind, -(-len(kind) // terms)) for kind in (sought.long, sought.short)]
    return [kind[n::queries] for kind, queries in kinds for n in range(queries)]


def _covers(excerpt: Excerpt, place: Place) -> bool:
    shard, low, high = excerpt.covers
    return place.shard == shard and low <= place.at < high


def _by_company(asked: Sequence[tuple[Sequence[Phrase], Hits]], sought: Sought) -> list[Place]:
    """Places with the most and rarest hits near them first, and the middle of each cluster."""
    weights: dict[tuple[int, int], float] = {}
    for group, hits in asked:
        # A hit counts for more if its query had few, or its phrase is long.
        weight = (1 + 1 / max(1, hits.total)) * (2 if group[0] in sought.long else 1)
        for place in hits.places:
            if not place.by_rank:
                weights[place.shard, place.at] = weights.get((place.shard, place.at), 0) + weight
    places = sorted(weights)
    running = [0.0, *accumulate(map(weights.__getitem__, places))]

    def company(place: tuple[int, int]) -> list[float]:
        shard, at = place
        return [
            running[bisect_left(places, (shard, at - radius))]
            - running[bisect_right(places, (shard, at + radius))]
            for radius in (sought.size, sought.size // 4)
        ]

    return [Place(*place) for place in sorted(places, key=company)]
