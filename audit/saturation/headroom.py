"""How far the best true score may be from the ceiling, when the top score is the best of many."""

import numpy as np
from scipy import special

from audit.arrays import Floats
from audit.saturation.pairs import Spread
from audit.saturation.results import Results
from audit.statistics.intervals import Z, t_quantile

_ALPHA = 0.05


def best_score_bound(results: Results, spread: Spread | None) -> float | None:
    """With 95% confidence, some submission's true score is at least this good.

    By Simes's test: the k-th best of M is bounded at level αk/M, and the best bound stands. One
    lucky score among many counts for little, and many that agree count in full.
    None where the scores' uncertainty is unknown.
    """
    order, sign = results.order, 1 if results.higher_is_better else -1
    levels = _ALPHA * np.arange(1, len(order) + 1) / len(order)
    if not results.unit_range:
        if spread is None:
            return None
        errors = np.sqrt(spread.covariance.diagonal()[order])
        quantiles = special.stdtrit(spread.groups - 1, levels)
        return sign * float((results.merits[order] + quantiles * errors).max())
    if (sizes := _effective_sizes(results, spread)) is None:
        return None
    shares = results.scores if results.higher_is_better else 1 - results.scores
    hits, misses = (shares * sizes)[order], ((1 - shares) * sizes)[order]
    bound = float(np.where(hits > 0, special.betaincinv(hits, misses + 1, levels), 0).max())
    return bound if results.higher_is_better else 1 - bound


def _effective_sizes(results: Results, spread: Spread | None) -> Floats | None:
    """How many independent right-or-wrong items would measure each score as precisely."""
    units = len(set(results.groups)) if results.groups else results.n_items
    if units is None:
        return None
    sizes = np.full(len(results.scores), float(spread.groups if spread else units))
    if spread and not spread.step:
        binomial, measured = results.scores * (1 - results.scores), spread.covariance.diagonal()
        # With few groups the variance is itself uncertain (Korn and Graubard, 1998).
        measured = measured * (t_quantile(spread.groups - 1) / Z) ** 2
        # A score with no variance, such as a perfect one, says nothing of how alike the items are.
        np.divide(binomial, measured, out=sizes, where=(binomial > 0) & (measured > 0))
    return sizes
