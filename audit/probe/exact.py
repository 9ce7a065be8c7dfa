"""Exact one-sided tests, which allow for a bias of a stated odds ratio.

With odds of 1 they are a permutation test and the stratified Fisher test. With more, the null
hypothesis lets a hit be that much likelier innocently, as in Rosenbaum's sensitivity analysis.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, softmax

from audit.arrays import Floats

LEVELS = 16


class Outcome(NamedTuple):
    hit: bool
    merits: tuple[float, ...] = ()
    """How well the model did on each version of the trial, the published one first."""
    stratum: str = ""

    @property
    def chance(self) -> float:
        """Of a hit, if the versions are exchangeable. A tie for first place raises it."""
        return self.merits.count(max(self.merits)) / len(self.merits)


def against_chance(outcomes: Sequence[Outcome], odds: float) -> float:
    """The published versions' total merit, among all ways to pick one version of each trial.

    Merits are rounded to whole steps, and the widest tenth of trials are scaled down so that no
    few decide. Neither step knows which version is the published one.
    """
    merits = np.array([one.merits for one in outcomes], float)
    merits -= merits.min(axis=1, keepdims=True)
    widths = merits.max(axis=1, keepdims=True)
    if not widths.any():
        return 1
    widest = np.quantile(widths[widths > 0], 0.9)
    steps = np.rint(LEVELS * merits / np.maximum(widths, widest)).astype(int)
    ranked, places = np.sort(steps), np.arange(steps.shape[1])
    # A bias favours some number of the best versions. Each trial gets the number that gains most.
    biases = np.where(places >= places[1:, None], odds, 1.0)
    biases /= biases.sum(axis=1, keepdims=True)
    worst = biases[(ranked @ biases.T).argmax(axis=1)]
    laws = (np.asarray(np.bincount(*one), float) for one in zip(ranked, worst, strict=True))
    return _tail(laws, int(steps[:, 0].sum()))


def against_control(items: Sequence[Outcome], control: Sequence[Outcome], odds: float) -> float:
    """Given each stratum's hits, how many fall on the items is noncentral hypergeometric."""
    own, theirs = (Counter(one.stratum for one in side) for side in (items, control))
    hits = Counter(one.stratum for one in (*items, *control) if one.hit)
    laws = (_hypergeometric(own[key], theirs[key], hits[key], odds) for key in own)
    return _tail(laws, sum(one.hit for one in items))


def _hypergeometric(own: int, theirs: int, hits: int, odds: float) -> Floats:
    taken = np.arange(max(0, hits - theirs), min(own, hits) + 1)
    cells = (taken, own - taken, hits - taken, theirs - hits + taken)
    law = np.zeros(taken[-1] + 1)
    law[taken] = softmax(taken * np.log(odds) - sum(gammaln(cell + 1) for cell in cells))
    return law


def _tail(laws: Iterable[Floats], observed: int) -> float:
    total = reduce(np.convolve, laws, np.ones(1))
    return float(np.clip(total[observed:].sum(), np.finfo(float).tiny, 1))
