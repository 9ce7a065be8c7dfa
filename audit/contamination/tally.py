"""What has been found so far. Its size depends on the items, never on the corpus."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from audit.contamination.result import FOUND, Match
from audit.contamination.verdicts import PASSAGE_ONLY

KEPT = 3
LONGEST_QUOTE = 2000


@dataclass(frozen=True)
class PieceMatch:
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

    def of_piece(self, piece: int) -> "PieceMatch":
        fields: dict[str, Any] = vars(self) | {"piece": piece}
        return PieceMatch(**fields)

    def placed(self, shard: str, first_record: int) -> Match:
        fields = vars(self) | {"shard": shard, "passage_only": self.verdict == PASSAGE_ONLY}
        fields["verdict"] = "partial" if fields["passage_only"] else FOUND[self.verdict]
        fields |= {"overlap": round(self.overlap, 4), "minhash": round(self.minhash, 4)}
        del fields["piece"]
        return Match(**fields | {"record": first_record + self.record})


@dataclass
class Tally:
    """Items are numbered through all the benchmarks."""

    documents: dict[int, int] = field(default_factory=dict)
    best: dict[int, list[PieceMatch]] = field(default_factory=dict)
    pieces_seen: set[int] = field(default_factory=set)
    """The pieces of items that the published rules saw."""
    pending: dict[int, "Tally"] = field(default_factory=dict)
    """Short questions, by how they stand in the text. Only the whole file can decide them."""

    def would_keep(self, item: int, verdict: int, strength: float) -> bool:
        """Whether a match that comes after all those so far is among the best."""
        best = self.best.get(item, [])
        return len(best) < KEPT or (verdict, -strength) < best[-1].rank[:2]

    def keep(self, item: int, matchs: Iterable[PieceMatch]) -> None:
        if len(every := [*self.best.get(item, ()), *matchs]) == 1:
            self.best[item] = every
            return
        by_document: dict[tuple[int, int], PieceMatch] = {}
        for match in sorted(every, key=lambda s: s.rank):
            by_document.setdefault((match.piece, match.record), match)
        self.best[item] = list(by_document.values())[:KEPT]

    def take(self, item: int, other: "Tally", piece: int | None = None) -> None:
        self.documents[item] = self.documents.get(item, 0) + other.documents[item]
        best = other.best[item]
        self.keep(item, best if piece is None else (match.of_piece(piece) for match in best))

    def absorb(self, other: "Tally", piece: int | None = None) -> None:
        for item in other.best:
            self.take(item, other, piece)
        for kind, held in other.pending.items():
            self.pending.setdefault(kind, Tally()).absorb(held, piece)
        self.pieces_seen |= other.pieces_seen
