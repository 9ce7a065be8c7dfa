"""What has been found so far. Its size depends on the items, never on the corpus."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

KEPT = 3
LONGEST_QUOTE = 2000


@dataclass(frozen=True)
class Sighting:
    """A match, placed within the piece of corpus that was being read."""

    verdict: int
    overlap: float
    record: int
    start: int
    end: int
    minhash: float
    answer_beside: bool | None
    text: str
    similarity: float | None = None
    piece: int = 0

    @property
    def rank(self) -> tuple[int, float, int, int, int]:
        """Best first, and total, so that the order of merging cannot change the result."""
        return self.verdict, -(self.similarity or self.overlap), self.piece, self.record, self.start


@dataclass
class Tally:
    """Items are numbered through all the benchmarks."""

    documents: dict[int, int] = field(default_factory=dict)
    best: dict[int, list[Sighting]] = field(default_factory=dict)
    needles: set[int] = field(default_factory=set)
    """Those that the published rules saw."""

    def would_keep(self, item: int, verdict: int, strength: float) -> bool:
        """Whether a match that comes after all those so far is among the best."""
        best = self.best.get(item, [])
        return len(best) < KEPT or (verdict, -strength) < best[-1].rank[:2]

    def keep(self, item: int, sightings: Iterable[Sighting]) -> None:
        by_document: dict[tuple[int, int], Sighting] = {}
        for sighting in sorted([*self.best.get(item, ()), *sightings], key=lambda s: s.rank):
            by_document.setdefault((sighting.piece, sighting.record), sighting)
        self.best[item] = list(by_document.values())[:KEPT]

    def absorb(self, other: "Tally", piece: int) -> None:
        for item, sightings in other.best.items():
            self.documents[item] = self.documents.get(item, 0) + other.documents[item]
            self.keep(item, [replace(sighting, piece=piece) for sighting in sightings])
        self.needles |= other.needles
