"""The items that no longer tell submissions apart, or whose labels are in doubt."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from audit.arrays import Floats, Mask
from audit.cells import Texts, canonical, each_distinct, listed
from audit.findings import Notes
from audit.saturation.results import Results, WrongAnswers


def coverage(items: int, missing: int) -> tuple[int, int] | None:
    return (items - missing, items) if missing else None


def fail_absent(results: Results, notes: Notes) -> Results:
    """Count each NaN among the item scores as a failure, in place, and mark the entries."""
    cells, entries = results.item_scores, list(results.entries)
    assert cells is not None
    absent, worst = np.isnan(cells), min(np.nanmin(cells), 0)
    cells[absent] = worst if results.higher_is_better else max(np.nanmax(cells), results.unit_range)
    lacking, size = absent.sum(axis=1), cells.shape[1]
    for at in (short := np.flatnonzero(lacking).tolist()):
        covered = entries[at].coverage or coverage(size, int(lacking[at]))
        entries[at] = replace(entries[at], coverage=covered)
    if short:
        names = listed([entries[at].name for at in short], 5)
        notes.flag(
            "missing-predictions",
            f"{lacking.sum():,} results are absent and count as failures. Of {size:,} items, up to "
            f"{lacking.max():,} are absent for each of {names}.",
        )
    return replace(results, entries=tuple(entries), scores=cells.mean(axis=1))


def item_credit(results: Results) -> Floats | None:
    """Entries by items, from 0 for wrong to 1 for right. None where items are neither."""
    cells = results.item_scores
    if cells is None or not results.unit_range:
        return None
    if results.higher_is_better:
        return cells
    return 1 - cells if results.binary else None


def code_wrong_answers(answers: Sequence[Texts], credit: Floats) -> NDArray[np.int32]:
    """Number the answers that earned nothing, so that equal ones can be seen."""
    known = {"": -1, "[invalid]": -1}

    def code(answer: str) -> int:
        return known.setdefault(canonical(answer), len(known))

    codes = np.array([each_distinct(code, row, -1) for row in answers], dtype=np.int32)
    return np.where(credit == 0, codes, -1)


def suspect(wrong_answers: WrongAnswers, leaders: Sequence[int]) -> Mask:
    """Items on which every leader gives the same wrong answer."""
    theirs = wrong_answers[list(leaders)]
    agreed: Mask = (theirs == theirs[0]).all(axis=0) & (theirs[0] >= 0)
    return agreed
