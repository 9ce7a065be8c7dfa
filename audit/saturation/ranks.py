"""The ranks that each submission could truly hold."""

import numpy as np
from numpy.typing import NDArray
from scipy import special

from audit.arrays import Codes, Floats, Mask
from audit.saturation.pairs import Spread
from audit.saturation.results import tie_safe
from audit.statistics.intervals import Z

_DRAWS = 4000
_BLOCK = 64
_TAIL = 0.025
"""The chance of dropping the true best: one side of the 5% test that `compare` makes of a pair."""
_RIVAL = 2.5
"""Standard errors behind. Leaving out the rest uses up part of the margin from `_TAIL` to 5%."""

_Singles = NDArray[np.float32]


def plain_ranks(merits: Floats) -> Codes:
    """1 more than the number of higher merits."""
    merits = tie_safe(merits)
    return len(merits) + 1 - np.searchsorted(np.sort(merits), merits, side="right")


def rank_ranges(merits: Floats, spread: Spread) -> Codes:
    """Each submission's best and worst rank. All hold together with 95% confidence.

    First place is open only to those that could be best. Below it, the best rank is 1 more than
    the number that are significantly better, by a single-step max-t test over every pair.
    """
    leads = _leads(merits, spread)
    better = leads > _critical_value(spread)
    contenders = _could_be_best(leads.max(axis=0), spread) & ~better.any(axis=0)
    best = np.where(contenders, 1, np.maximum(2, 1 + better.sum(axis=0)))
    worst = len(merits) - better.sum(axis=1)
    return np.column_stack([best, np.where(contenders & (contenders.sum() == 1), 1, worst)])


def _leads(merits: Floats, spread: Spread) -> Floats:
    """By how many standard errors each row is ahead of each column. 0 where it is not ahead."""
    gaps = merits[:, None] - merits
    # Each variance is taken about no difference, as McNemar's is. One about the observed
    # difference is too small when a few groups all lean the same way.
    about_zero = (spread.of_differences * (spread.groups - 1) + gaps**2) / spread.groups
    ahead = (tie_safe(merits)[:, None] > tie_safe(merits)) & (gaps > spread.step)
    return np.divide(gaps - spread.step, np.sqrt(about_zero), out=np.zeros_like(gaps), where=ahead)


def _could_be_best(behind: Floats, spread: Spread) -> Mask:
    """Multiple comparisons with the best (Hsu, 1984), from each one's largest deficit.

    Only one submission is the best, so each is tested against its own rivals, with no correction
    for the other pairs. Those far behind are no rivals, or adding them would widen the set.
    """
    kept, rivals = behind <= Z, behind <= _RIVAL
    bonferroni = -special.ndtri(_TAIL / max(rivals.sum(), 1))
    if not (doubtful := ~kept & (behind <= bonferroni)).any():
        return kept
    chosen = np.flatnonzero(rivals | doubtful)
    draws, weights = _normal_scores(spread, chosen)
    weights *= rivals[chosen]
    for at in np.flatnonzero(doubtful[chosen]):
        largest = ((draws - draws[at]) * weights[at, :, None]).max(axis=0)
        kept[chosen[at]] = behind[chosen[at]] <= np.quantile(largest, 1 - _TAIL)
    return kept


def _critical_value(spread: Spread) -> float:
    """The 95% point of the largest standardised difference among normal scores."""
    if len(spread.covariance) < 3:
        return Z
    draws, weights = _normal_scores(spread, np.arange(len(spread.covariance)))
    largest = np.zeros(_DRAWS, dtype=np.float32)
    for first, row in enumerate(weights):
        # Small blocks stay in the processor's cache.
        for start in range(first + 1, len(draws), _BLOCK):
            block = draws[start : start + _BLOCK] - draws[first]
            block *= row[start : start + _BLOCK, None]
            np.maximum(largest, np.abs(block, out=block).max(axis=0), out=largest)
    return max(Z, float(np.quantile(largest, 0.95)))


def _normal_scores(spread: Spread, chosen: Codes) -> tuple[_Singles, _Singles]:
    """Draws of these submissions' errors, and the factor that standardises each pair's."""
    among = np.ix_(chosen, chosen)
    errors = np.sqrt(spread.of_differences[among])
    unit = errors.max() or 1
    sizes, axes = np.linalg.eigh(spread.covariance[among] / unit**2)
    normals = np.random.default_rng(0).standard_normal((len(sizes), _DRAWS))
    draws = (axes * np.sqrt(sizes.clip(0))) @ normals
    weights = np.divide(unit, errors, out=np.zeros_like(errors), where=errors > 0)
    return draws.astype(np.float32), weights.astype(np.float32)
