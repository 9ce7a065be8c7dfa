"""The items that no longer tell submissions apart, or whose labels are in doubt."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from audit.arrays import Floats, Mask
from audit.cells import Texts, canonical, each_distinct
from audit.saturation.results import Results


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


def suspect(wrong_answers: NDArray[np.int32], leaders: Sequence[int]) -> Mask:
    """Items on which every leader gives the same wrong answer."""
    theirs = wrong_answers[list(leaders)]
    agreed: Mask = (theirs == theirs[0]).all(axis=0) & (theirs[0] >= 0)
    return agreed
