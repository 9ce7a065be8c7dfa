"""When two data sets are one test set, so that a look at either counts against both."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

SHARED = 0.5
"""Of the smaller one's items."""

# Cohen's kappa, since two rare diagnoses agree on most patients by chance.
_REPLACED = 0.5
_COPIED = 0.8
_COPIED_COLUMN = 0.99
_ITEMS_A_CLASS = 5


def same_items(shared: float, n_old: int, n_new: int) -> bool:
    return shared >= SHARED * min(n_old, n_new)


def same_task(
    old: Sequence[str], new: Sequence[str], *, side_by_side: bool, same_column: bool
) -> bool:
    """Whether these labels, paired by item, are one task's. Some may have been corrected.

    Benchmarks that are kept `side_by_side` are meant to differ, so one must be nearly a copy of the
    other. One that has taken the other's place may also spell its classes or units another way.
    """
    codes, names = pd.factorize(np.array([*old, *new], dtype=object))
    a, b = codes[: len(old)], codes[len(old) :]
    chance = np.bincount(a, minlength=len(names)) @ np.bincount(b, minlength=len(names))
    agreement = _kappa(np.mean(a == b), float(chance) / len(a) ** 2)
    if side_by_side:
        return agreement >= (_COPIED if same_column else _COPIED_COLUMN)
    return agreement >= _REPLACED or _recoded(old, new) or _rescaled(old, new)


def _kappa(observed: float, chance: float) -> float:
    return 1.0 if chance == 1 else float((observed - chance) / (1 - chance))


def _recoded(old: Sequence[str], new: Sequence[str]) -> bool:
    # Labels that seldom repeat could be matched to any others.
    if max(len(set(old)), len(set(new))) > max(len(old) / _ITEMS_A_CLASS, 2):
        return False
    observed = pd.crosstab(np.array(old), np.array(new), normalize=True).to_numpy()
    chance = np.outer(observed.sum(axis=1), observed.sum(axis=0))
    matched = linear_sum_assignment(observed - chance, maximize=True)
    return _kappa(observed[matched].sum(), chance[matched].sum()) >= _REPLACED


def _rescaled(old: Sequence[str], new: Sequence[str]) -> bool:
    a, b = (pd.to_numeric(pd.Series(labels), errors="coerce") for labels in (old, new))
    return bool(min(a.nunique(), b.nunique()) > 1 and abs(a.rank().corr(b.rank())) > _COPIED_COLUMN)
