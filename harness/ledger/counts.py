"""What the ledger adds up to, for one data set."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from audit.reuse.declared import board_total
from audit.reuse.disclosure import Disclosure
from harness.ledger.budget import RATIONED
from harness.ledger.entry import Entry
from harness.ledger.lineage import Lineage
from harness.ledger.store import Ledger

_TRACKED = "json_extract(detail, '$.tracked')"


@dataclass(frozen=True)
class Tally:
    recorded: Counter[str]
    """Looks in the ledger, by team."""
    rationed: Counter[str]
    """Those of them that spent a budget."""
    declared: dict[str, int]
    """The most looks outside the ledger that each team has declared."""
    lossy: set[str]
    """Teams with a history that is known to drop looks."""
    told: list[Disclosure]

    def consultations(self, team: str) -> int:
        return self.recorded[team] + self.declared.get(team, 0)

    @property
    def teams(self) -> list[str]:
        return sorted(team for team in {*self.recorded, *self.declared} if self.consultations(team))

    @property
    def board(self) -> int:
        return board_total(self.recorded, self.declared)


@dataclass(frozen=True)
class LookColumns:
    """The entries that added looks, in the order of the looks. Columns, since there may be many."""

    numbers: NDArray[np.int64]
    counts: NDArray[np.int64]
    scores: NDArray[np.float64]
    """NaN where the score was not shown."""
    own: NDArray[np.bool_]


def tally(ledger: Ledger, lineage: Lineage) -> Tally:
    counts = Tally(Counter(), Counter(), declared(ledger, lineage), set(), [])
    # Grouped in the order of the index, so that nothing is sorted and no entry is read.
    for team, source, lossy, *told in ledger.query(
        f"""SELECT team, source, max(lossy), revealed, digits, seeds, sum(looks), sum(figures)
        FROM entries WHERE kind = 'look' AND {lineage.clause}
        GROUP BY items, team, source, revealed, digits, seeds"""
    ):
        counts.told.append(disclosure := Disclosure(*told))
        counts.recorded[team] += disclosure.looks
        counts.rationed[team] += disclosure.looks if source in RATIONED else 0
        if lossy:
            counts.lossy.add(team)
    return counts


def declared(ledger: Ledger, lineage: Lineage) -> dict[str, int]:
    # Each submission states the team's whole history, so statements are not summed.
    return dict(
        ledger.query(
            f"""SELECT team, max(looks) FROM entries
            WHERE kind = 'declared' AND {lineage.clause} GROUP BY team"""
        )
    )


def repeats(ledger: Ledger, lineage: Lineage, team: str, key: str) -> list[Entry]:
    """The team's entries for the same predictions."""
    # The plus signs keep SQLite on the index of keys.
    return ledger.entries(f"key = ? AND +team = ? AND +{lineage.clause}", key, team)


def look_columns(ledger: Ledger, lineage: Lineage, team: str, until: int) -> LookColumns:
    rows = ledger.query(
        f"""SELECT number, looks,
        iif(feedback IS 'ladder' OR {lineage.borrowed_clause}, NULL, score),
        team = ?, julianday(time)
        FROM entries WHERE kind = 'look' AND {lineage.clause} AND looks > 0 AND +number <= ?""",
        team,
        until,
    )
    # A look that was tracked and then audited keeps its place, and is described by the audit.
    audits = {first: audit for first, audit in tracked(ledger, lineage).items() if audit <= until}
    table = np.array(rows, dtype=float).reshape(-1, 5)
    # Imports make the order of the looks differ from that of the chain.
    numbers, looks, scores, own, _ = table[np.lexsort((table[:, 0], table[:, 4]))].T
    for first, audit in audits.items():
        numbers[numbers == first] = audit
    return LookColumns(numbers.astype(np.int64), looks.astype(np.int64), scores, own.astype(bool))


def audited(ledger: Ledger, lineage: Lineage) -> list[tuple[int, str, str, str, str]]:
    """The number, version, team, candidate and time of each look whose predictions were stored."""
    return ledger.query(
        f"""SELECT number, items, team, candidate, time FROM entries WHERE kind = 'look'
        AND {lineage.clause} AND source = 'audit' AND (looks > 0 OR {_TRACKED}) ORDER BY number"""
    )


def tracked(ledger: Ledger, lineage: Lineage) -> dict[int, int]:
    """For each look from Python that was then audited, the number of the audit's entry."""
    return dict(
        ledger.query(
            f"""SELECT {_TRACKED}, number FROM entries WHERE kind = 'look' AND {lineage.clause}
            AND source = 'audit' AND looks = 0 AND {_TRACKED}"""
        )
    )


def numbered(ledger: Ledger, numbers: Iterable[int]) -> dict[int, Entry]:
    wanted = json.dumps([int(number) for number in numbers])
    found = ledger.entries("number IN (SELECT value FROM json_each(?))", wanted)
    return {entry.number: entry for entry in found}
