"""Divides rows into folds. The result depends on neither the rows' order nor a random state."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from audit.arrays import Codes, Floats, Mask

MAX_FOLDS = 1000
REGROUPED = "regrouped"
"""The name of the answers from folds that keep each subject whole."""
_MOST_STRATA = 30
_MOST_REGROUPED = 10


@dataclass(frozen=True, eq=False)
class Fold:
    """Which rows of the whole table it is trained on, and which it answers."""

    name: str
    train: Mask
    test: Mask


def one_each(values: Sequence[str]) -> list[Fold]:
    """A fold for each value, trained on all the other rows."""
    cells = np.array(values, dtype=object)
    return [Fold(name, cells != name, cells == name) for name in sorted(set(values), key=_natural)]


def k_folds(units: Sequence[str], labels: Sequence[str], k: int) -> list[Fold]:
    """Whole units, with the folds as alike as that allows in size and, for classes, in labels."""
    dealt = _deal(units, labels, k)
    return [Fold(str(fold + 1), dealt != fold, dealt == fold) for fold in range(k)]


def forward(times: Floats, k: int, gap: float) -> list[Fold]:
    """k + 1 blocks of about equal size, the first only trained on. Equal times stay together."""
    moments, counts = np.unique(times, return_counts=True)
    before, starts = np.cumsum(counts) - counts, [0]
    for block in range(1, k + 1):
        nearest = int(np.abs(before - block * len(times) / (k + 1)).argmin())
        starts.append(min(max(nearest, starts[-1] + 1), len(moments) - 1 - (k - block)))
    edges = [*moments[starts[1:]], np.inf]
    return [
        Fold(str(n + 1), times < edges[n] - gap, (times >= edges[n]) & (times < edges[n + 1]))
        for n in range(k)
    ]


def split_groups(folds: Sequence[Fold], groups: Sequence[str]) -> set[str]:
    """The groups that some fold is both trained and tested on."""
    cells = np.array(groups, dtype=object)
    return {name for fold in folds for name in set(cells[fold.train]) & set(cells[fold.test])}


def regroup(
    folds: Sequence[Fold], groups: Sequence[str], labels: Sequence[str], *, in_time: bool
) -> list[Fold]:
    """Folds that answer the same rows, none trained on a group that it answers.

    There are as many as before, so that each has about as much to learn from. Forward folds
    stay forward: each is divided again by group. Empty if a fold would have nothing to learn from.
    """
    tested = np.any([fold.test for fold in folds], axis=0)
    parts = k_folds(groups, labels, min(len(folds), len(set(groups)), _MOST_REGROUPED))
    outer = [(f.train, f.test) for f in folds] if in_time else [(np.ones_like(tested), tested)]
    pairs = [(train & part.train, test & part.test) for train, test in outer for part in parts]
    made = [Fold(str(n), *pair) for n, pair in enumerate((p for p in pairs if p[1].any()), 1)]
    return made if all(fold.train.any() for fold in made) else []


def inflation(folds: Sequence[Fold]) -> float:
    """By how much shared training rows raise the variance of a comparison.

    Nadeau and Bengio (2003) put 1/k + n_test/n_train in the place of 1/k.
    """
    tested, trained = (np.mean([getattr(f, s).sum() for f in folds]) for s in ("test", "train"))
    return float(1 + len(folds) * tested / trained)


def are_classes(labels: Sequence[str]) -> bool:
    return len(set(labels)) <= min(_MOST_STRATA, len(labels) / 2)


def _deal(units: Sequence[str], labels: Sequence[str], k: int) -> Codes:
    """Each unit, largest first, goes to the fold that has least of the classes in it."""
    held: dict[str, Counter[str]] = defaultdict(Counter)
    strata = labels if are_classes(labels) else [""] * len(labels)
    for unit, stratum in zip(units, strata, strict=True):
        held[unit][stratum] += 1
    totals = Counter(strata)
    filled, sizes, fold_of = {name: np.zeros(k) for name in totals}, np.zeros(k), {}
    for unit in sorted(held, key=lambda unit: (-held[unit].total(), _shuffled(unit))):
        own = sorted(held[unit].items())
        crowding = np.sum([filled[name] * n / totals[name] ** 2 for name, n in own], axis=0)
        fold_of[unit] = fold = int(np.lexsort((sizes, crowding))[0])
        for name, n in own:
            filled[name][fold] += n
            sizes[fold] += n
    return np.array([fold_of[unit] for unit in units])


def _shuffled(unit: str) -> bytes:
    return hashlib.sha256(unit.encode(errors="surrogatepass")).digest()


def _natural(name: str) -> tuple[int, str]:
    return len(name) if name.isdecimal() else 1 << 30, name
