"""Recognises a look that was both recorded from Python and audited."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from audit.metrics.predictions import Predictions
from harness.ledger.counts import tracked
from harness.ledger.entry import Entry
from harness.ledger.items import plain_answer, short_hash
from harness.ledger.lineage import Lineage
from harness.ledger.store import Ledger


def output_digests(lineage: Lineage, predictions: object) -> list[str]:
    """One for each column of classes or probabilities, the same in memory as in a saved file."""
    order = np.argsort(lineage.keys[lineage.today.name])
    columns = _columns(predictions, lineage.ids)
    return sorted({short_hash([plain_answer(cells[row]) for row in order]) for cells in columns})


def tracked_look(
    ledger: Ledger, lineage: Lineage, team: str, outputs: Sequence[str], score: float | None
) -> Entry | None:
    """The look from Python that this audit repeats. Each can be repeated by one audit only.

    Where its predictions are not known, the same score is taken for the same look.
    """
    taken = tracked(ledger, lineage)
    looks = _near(ledger, lineage, team, "python", outputs, score)
    looks = [look for look in looks if look.looks and look.number not in taken]
    known = [
        look for look in looks if look.items == lineage.today.name and "outputs" in look.detail
    ]
    same = [look for look in known if _agree(look, outputs)]
    return next(iter(same or [look for look in looks if look not in known]), None)


def audit_of(ledger: Ledger, lineage: Lineage, team: str, outputs: Sequence[str]) -> Entry | None:
    looks = _near(ledger, lineage, team, "audit", outputs, None) if outputs else []
    return next((look for look in looks if _agree(look, outputs)), None)


def _near(
    ledger: Ledger,
    lineage: Lineage,
    team: str,
    source: str,
    outputs: Sequence[str],
    score: float | None,
) -> list[Entry]:
    # Single precision is good to about one part in ten million.
    return ledger.entries(
        f"""kind = 'look' AND {lineage.clause} AND team = ? AND source = ?
        AND (abs(score - ?) <= 1e-6 * abs(score){" OR instr(detail, ?)" * len(outputs)})""",
        *(team, source, score, *outputs),
    )


def _agree(look: Entry, outputs: Sequence[str]) -> bool:
    """One side may have been given the classes alone, and the other their probabilities too."""
    ours, theirs = set(outputs), set(look.detail.get("outputs", ()))
    return bool(ours and theirs) and (ours <= theirs or theirs <= ours)


def _columns(given: Any, ids: Sequence[str]) -> Iterator[Sequence[object]]:
    if isinstance(given, Predictions) and given.samples:
        yield given.samples
    elif isinstance(given, Predictions):
        yield from (cells for cells in (given.values, given.probabilities) if cells and any(cells))
    elif isinstance(given, pd.DataFrame):
        table = given.set_index("id") if "id" in given else given
        for name in table:
            yield from _columns(table[name], ids)
    elif isinstance(given, Mapping | pd.Series):
        by_id = {str(key): value for key, value in given.items()}
        if by_id.keys() >= set(ids):
            yield [by_id[item] for item in ids]
        else:
            yield from _columns(list(by_id.values()), ids)
    elif isinstance(given, list | tuple) and 0 < len(given) != len(ids):
        for part in given if np.ndim(given[0]) else ():
            yield from _columns(part, ids)
    else:
        with suppress(ValueError):
            array = np.asarray(given)
            # Of two classes' probabilities, a file holds the second.
            if array.shape in ((len(ids),), (len(ids), 1), (len(ids), 2)):
                yield array.reshape(len(ids), -1)[:, -1].tolist()
