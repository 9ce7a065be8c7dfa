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
_IN_TAIL = round(_TAIL * _DRAWS) + 2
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
    every = np.arange(len(merits))
    better = _leads(merits, spread, every, every) > _critical_value(spread)
    contenders = could_be_best(merits, spread) & ~better.any(axis=0)
    return _ranges(better.sum(axis=0), better.sum(axis=1), contenders, every)


def some_rank_ranges(merits: Floats, spread: Spread, contenders: Mask, chosen: Codes) -> Codes:
    """The ranges of these few, with Bonferroni's critical value, which needs no other pair.

    It is a little above the simulated one, so a range can be wider than in `rank_ranges`.
    """
    every = np.arange(len(merits))
    critical = -special.ndtri(0.05 / (len(merits) * (len(merits) - 1)))
    above = (_leads(merits, spread, every, chosen) > critical).sum(axis=0)
    below = (_leads(merits, spread, chosen, every) > critical).sum(axis=1)
    return _ranges(above, below, contenders, chosen)


def _ranges(above: Codes, below: Codes, contenders: Mask, chosen: Codes) -> Codes:
    best = np.where(contenders[chosen], 1, np.maximum(2, 1 + above))
    alone = contenders[chosen] & (contenders.sum() == 1)
    return np.column_stack([best, np.where(alone, 1, len(contenders) - below)])


def _leads(merits: Floats, spread: Spread, rows: Codes, columns: Codes) -> Floats:
    """By how many standard errors each row is ahead of each column. 0 where it is not ahead."""
    gaps, safe = merits[rows, None] - merits[columns], tie_safe(merits)
    # Each variance is taken about no difference, as McNemar's is. One about the observed
    # difference is too small when a few groups all lean the same way.
    about_zero = (spread.between(rows, columns) * (spread.groups - 1) + gaps**2) / spread.groups
    ahead = (safe[rows, None] > safe[columns]) & (gaps > spread.step)
    return np.divide(gaps - spread.step, np.sqrt(about_zero), out=np.zeros_like(gaps), where=ahead)


def could_be_best(merits: Floats, spread: Spread) -> Mask:
    """Multiple comparisons with the best (Hsu, 1984), from each one's largest deficit.

    Only one submission is the best, so each is tested against its own rivals, with no correction
    for the other pairs. Those far behind are no rivals, or adding them would widen the set.
    """
    every = np.arange(len(merits))
    behind: Floats = _leads(merits, spread, np.array([merits.argmax()]), every)[0]
    # For the rest, the deficit against the top score alone is past any limit below.
    close = np.flatnonzero(behind <= max(_RIVAL, -special.ndtri(_TAIL / len(merits))))
    ahead = np.flatnonzero(merits >= merits[close].min())
    behind[close] = _leads(merits, spread, ahead, close).max(axis=0)
    kept, rivals = behind <= Z, behind <= _RIVAL
    bonferroni = -special.ndtri(_TAIL / max(rivals.sum(), 1))
    if not (doubtful := ~kept & (behind <= bonferroni)).any():
        return kept
    chosen = np.flatnonzero(rivals | doubtful)
    draws, weights = _normal_scores(spread, chosen)
    theirs, weights = draws[rivals[chosen]].T.copy(), weights[:, rivals[chosen]]
    luckiest, highest = theirs.argmax(axis=1), theirs.max(axis=1)
    for at in np.flatnonzero(doubtful[chosen]):
        gaps = highest - draws[at]
        largest = gaps * weights[at, luckiest]
        # That is a floor for each draw. Only those that could reach the tail need every rival.
        floor = np.partition(largest, -_IN_TAIL)[-_IN_TAIL]
        unsure = gaps * weights[at].max() >= floor
        largest[unsure] = ((theirs[unsure] - draws[at, unsure, None]) * weights[at]).max(axis=1)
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
    among = spread.among(chosen)
    errors = np.sqrt(among.of_differences)
    unit = errors.max() or 1
    sizes, axes = np.linalg.eigh(among.inflation * among.covariance / unit**2)
    normals = np.random.default_rng(0).standard_normal((len(sizes), _DRAWS))
    draws = (axes * np.sqrt(sizes.clip(0))) @ normals
    weights = np.divide(unit, errors, out=np.zeros_like(errors), where=errors > 0)
    return draws.astype(np.float32), weights.astype(np.float32)
