"""Exact one-sided tests on counts, which allow for a bias of a stated odds ratio.

With odds of 1 they are the sign test and the stratified Fisher test. With more, the null hypothesis
lets a hit be that much likelier for innocent reasons, as in Rosenbaum's sensitivity analysis.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, softmax

from audit.arrays import Floats


class Outcome(NamedTuple):
    hit: bool
    chance: float = 0
    """Of a hit, if the trial's versions are exchangeable."""
    stratum: str = ""


def against_chance(outcomes: Sequence[Outcome], odds: float) -> float:
    chances = (odds * one.chance / (1 + (odds - 1) * one.chance) for one in outcomes)
    return _tail((np.array([1 - p, p]) for p in chances), sum(one.hit for one in outcomes))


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
