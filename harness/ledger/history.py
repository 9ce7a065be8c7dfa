"""Reads the history of looks at a test set from the ledger."""

import math
from collections.abc import Sequence

import numpy as np

from audit.metrics.scored import Scored
from audit.reuse.history import History
from audit.reuse.pool import Pool
from audit.reuse.result import Moment
from audit.statistics.summary import summarise
from audit.stored import Scoresheet
from harness.case import Case
from harness.ledger.cache import ScoreCache
from harness.ledger.consultation import Receipt
from harness.ledger.counts import audited, look_columns, numbered
from harness.ledger.entrants import Filed
from harness.ledger.store import Ledger


def gather(
    case: Case,
    ledger: Ledger,
    receipt: Receipt,
    runs: Sequence[Scored],
    entrants: Sequence[Filed],
) -> History:
    """With the stored predictions on today's labels, as far as the receipt's last entry."""
    looks = look_columns(ledger, receipt.test, case.team, receipt.chain.entries)
    stored = [entrant.stored["test"] for entrant in entrants]
    sheet = Scoresheet(case.rule, case.data.test, stored, ScoreCache(case.project))
    summaries, own = [*sheet.summaries, summarise(runs)], len(stored)
    on_record = {
        (entrant.team, entrant.name, entrant.time): at
        for at, entrant in enumerate(entrants)
        if summaries[at].metric == runs[0].metric and not math.isnan(summaries[at].value)
    }
    told, places, current = {entry.number for entry in receipt.told}, {}, 0
    for number, version, team, name, time in audited(ledger, receipt.test):
        at = on_record.get((team, name, time))
        if number in told:
            places[number], current = own, number
        # Items added since would count against it, and hide how it fared when it was chosen.
        elif at is not None and receipt.test.versions[version].n >= receipt.test.today.n:
            places[number] = at
    positions = np.flatnonzero(np.isin(looks.numbers, list(places)))
    pooled = [places[number] for number in looks.numbers[positions].tolist()]
    pool = Pool.of_summaries(
        [summaries[at] for at in pooled],
        lambda row: runs if pooled[row] == own else sheet.scored(pooled[row]),
    )
    rows, scores, so_far = (
        np.full(len(looks.numbers), -1),
        looks.scores.copy(),
        looks.counts.cumsum(),
    )
    rows[positions], scores[positions] = np.arange(len(pool)), pool.scores

    def describe(shown: Sequence[int]) -> tuple[Moment, ...]:
        entries = numbered(ledger, looks.numbers[list(shown)])
        return tuple(
            Moment(
                **entry.model_dump(include={"time", "team", "candidate", "source"}),
                number=so_far[look],
                own=bool(looks.own[look]),
                score=None if np.isnan(scores[look]) else scores[look],
                shown=entry.score,
            )
            for look in shown
            for entry in [entries[int(looks.numbers[look])]]
        )

    merits, now = scores * (1 if pool.higher_is_better else -1), np.argmax(looks.numbers == current)
    return History(describe, looks.own, merits, pool, rows, int(now))
