"""The ranks that each submission could truly hold."""

import numpy as np
from scipy import special

from audit.arrays import Codes, Floats
from audit.saturation.pairs import Spread
from audit.saturation.results import tie_safe

_DRAWS = 4000
_BLOCK = 64


def plain_ranks(merits: Floats) -> Codes:
    """1 more than the number of higher merits."""
    merits = tie_safe(merits)
    return len(merits) + 1 - np.searchsorted(np.sort(merits), merits, side="right")


def rank_ranges(merits: Floats, spread: Spread) -> Codes:
    """Each submission's best and worst rank. All hold together with 95% confidence.

    The best rank is 1 more than the number of submissions that are significantly better, by a
    single-step max-t test over every pair.
    """
    gaps = merits[:, None] - merits
    # Each variance is taken about no difference, as McNemar's is. One about the observed
    # difference is too small when a few groups all lean the same way.
    about_zero = (spread.of_differences * (spread.groups - 1) + gaps**2) / spread.groups
    better = gaps - spread.step > _critical_value(spread) * np.sqrt(about_zero)
    better &= tie_safe(merits)[:, None] > tie_safe(merits)
    return np.column_stack([1 + better.sum(axis=0), len(merits) - better.sum(axis=1)])


def _critical_value(spread: Spread) -> float:
    """The 95% point of the largest standardised difference among normal scores."""
    single = float(special.ndtri(0.975))
    errors = np.sqrt(spread.of_differences)
    if len(errors) < 3 or not errors.any():
        return single
    unit = errors.max()
    sizes, axes = np.linalg.eigh(spread.covariance / unit**2)
    normals = np.random.default_rng(0).standard_normal((len(sizes), _DRAWS))
    draws = ((axes * np.sqrt(sizes.clip(0))) @ normals).astype(np.float32)
    weights = np.divide(unit, errors, out=np.zeros_like(errors), where=errors > 0)
    largest = np.zeros(_DRAWS, dtype=np.float32)
    for first, row in enumerate(weights.astype(np.float32)):
        # Small blocks stay in the processor's cache.
        for start in range(first + 1, len(draws), _BLOCK):
            block = draws[start : start + _BLOCK] - draws[first]
            block *= row[start : start + _BLOCK, None]
            np.maximum(largest, np.abs(block, out=block).max(axis=0), out=largest)
    return max(single, float(np.quantile(largest, 0.95)))
