"""Reads the history of looks at a test set from the ledger."""

from collections.abc import Sequence

import numpy as np

from audit.metrics.scored import Scored
from audit.reuse.history import History
from audit.reuse.pool import Pool
from audit.reuse.result import Moment
from harness.case import Case, Entrant
from harness.ledger.consultation import Receipt
from harness.ledger.counts import audited, look_columns, numbered
from harness.ledger.store import Ledger


def gather(
    case: Case,
    ledger: Ledger,
    receipt: Receipt,
    runs: Sequence[Scored],
    entrants: Sequence[Entrant],
) -> History:
    """Score the stored predictions afresh, as far as the entry that the receipt ends on."""
    looks = look_columns(ledger, receipt.test, case.team, receipt.chain.entries)
    on_record = {(entrant.team, entrant.name, entrant.time): entrant for entrant in entrants}
    scored, current = {}, 0
    for entry in audited(ledger, receipt.test):
        entrant = on_record.get((entry.team or "", entry.candidate or "", entry.time))
        if entry in receipt.told:
            scored[entry.number], current = runs, entry.number
        # Items added since would count against it, and hide how it fared when it was chosen.
        elif entrant and receipt.test.versions[entry.items].n >= receipt.test.today.n:
            theirs = case.data.test.score(case.rule, entrant.answers.get("test", ()))
            if theirs and all(run.defined and run.metric == runs[0].metric for run in theirs):
                scored[entry.number] = theirs
    positions = np.flatnonzero(np.isin(looks.numbers, list(scored)))
    pool = Pool.of_runs([scored[number] for number in looks.numbers[positions].tolist()])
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
