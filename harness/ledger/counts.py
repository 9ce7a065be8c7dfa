"""What the ledger adds up to, for one data set."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from audit.reuse.result import Revealed
from harness.ledger.budget import RATIONED
from harness.ledger.items import Lineage
from harness.ledger.store import Ledger


@dataclass(frozen=True)
class Disclosure:
    """All the looks that were answered in one way."""

    revealed: Revealed
    digits: int | None
    seeds: int
    looks: int
    figures: int


class Taken(NamedTuple):
    """An entry that added looks. A tuple, since a history may hold 100,000."""

    time: str
    team: str
    candidate: str
    source: str
    looks: int
    shown: float | None
    feedback: str | None
    items: str
    key: str | None


@dataclass(frozen=True)
class Tally:
    recorded: Counter[str]
    """Looks in the ledger, by team."""
    rationed: Counter[str]
    """Those of them that spent a budget."""
    declared: dict[str, int]
    """The most looks outside the ledger that each team has declared."""
    lossy: frozenset[str]
    """Teams with a history that is known to drop looks."""

    def consultations(self, team: str) -> int:
        return self.recorded[team] + self.declared.get(team, 0)

    @property
    def teams(self) -> list[str]:
        return sorted(team for team in {*self.recorded, *self.declared} if self.consultations(team))

    @property
    def board(self) -> int:
        return self.recorded.total() + sum(self.declared.values())


def tally(ledger: Ledger, lineage: Lineage) -> Tally:
    rows = ledger.query(
        f"""SELECT team, sum(looks), sum(looks * (source IN {RATIONED})), max(lossy) FROM entries
        WHERE kind = 'look' AND {lineage.clause} GROUP BY team"""
    )
    return Tally(
        recorded=Counter({team: looks for team, looks, _, _ in rows}),
        rationed=Counter({team: spent for team, _, spent, _ in rows}),
        declared=declared(ledger, lineage),
        lossy=frozenset(team for team, _, _, lossy in rows if lossy),
    )


def declared(ledger: Ledger, lineage: Lineage) -> dict[str, int]:
    # Each submission states the team's whole history, so statements are not summed.
    return dict(
        ledger.query(
            f"""SELECT team, max(looks) FROM entries
            WHERE kind = 'declared' AND {lineage.clause} GROUP BY team"""
        )
    )


def disclosures(ledger: Ledger, lineage: Lineage, team: str, digest: str) -> list[Disclosure]:
    """What anyone was told, leaving aside the answer to this team's look at these predictions."""
    rows = ledger.query(
        f"""SELECT revealed, digits, seeds, sum(looks), sum(figures) FROM entries
        WHERE kind = 'look' AND {lineage.clause}
        AND NOT (team = ? AND key IS ? AND revealed IN ('ladder', 'score'))
        GROUP BY revealed, digits, seeds""",
        team,
        digest,
    )
    return [Disclosure(*row) for row in rows]


def history(ledger: Ledger, lineage: Lineage) -> list[Taken]:
    """In the order in which the looks were taken, which imports make differ from the chain's."""
    rows = ledger.query(
        f"""SELECT time, team, candidate, source, looks, score, feedback, items, key FROM entries
        WHERE kind = 'look' AND {lineage.clause} AND looks > 0 ORDER BY time, number"""
    )
    return list(map(Taken._make, rows))
