"""What the best of many can expect on new items from the same source.

Real candidates are correlated and unequal. Luck that they share favours none of them, and one that
is far behind never had a chance. So the winner is treated as the best of a smaller number of equal
contenders, each with only a part of the standard error to itself. docs/measurements.md has the data
that fixed the constants, and the other data that they were then tested on.
"""

import math

import numpy as np

from audit.arrays import Floats
from audit.reuse.bounds import Measurement, expected_maximum
from audit.reuse.pool import Pool
from audit.statistics.bootstrap import group_weights

# The part of its standard error that is a contender's own, as at a correlation of 0.75.
OWN_ERROR = 0.5
# In standard errors: the width of the normal curve by which a trailing candidate counts.
CONTENDING_GAP = 2.0
# Only this many leaders are resampled. Those behind them hardly ever win.
MAX_CONTENDERS = 1000
_IN_BAG = 1 - 1 / math.e


def from_scores(best: Measurement, scores: Floats, unknown: int = 0) -> float:
    """From the known scores, the best included, and a count of looks whose scores are unknown.

    M unknown looks hold about √M contenders, so the known ones stand for the square of theirs.
    """
    contenders = math.sqrt(contention(best, scores).sum() ** 2 + unknown)
    return best.worsened(OWN_ERROR * expected_maximum(contenders))


def contention(best: Measurement, scores: Floats) -> Floats:
    """How far each score counts as a contender: 1 for a tie with the best, falling to 0."""
    if best.size:
        # On this scale a share's error is constant, so it does not vanish at a perfect score.
        angles = np.arcsin(np.sqrt(np.interp(np.append(scores, best.value), best.limits, (0, 1))))
        gaps, error = angles[:-1] - angles[-1], 0.5 / math.sqrt(best.size)
    else:
        gaps, error = scores - best.value, best.error
    if not error:
        return np.where(gaps == 0, 1.0, 0.0)
    with np.errstate(over="ignore"):
        return np.asarray(np.exp(-np.square(gaps / error / CONTENDING_GAP) / 2))


def from_items(pool: Pool, rng: np.random.Generator, resamples: int = 500) -> float:
    """Efron and Tibshirani's .632+ bootstrap, which needs no model of the candidates.

    A resample holds only 63% of the groups, so it picks worse winners than the whole set does.
    Its loss counts in full only if those winners are no better than a candidate taken at random.
    """
    best, loss = pool.merits.max(), _out_of_bag_loss(pool, rng, resamples)
    lead = best - pool.merits.mean()
    overfitting = loss / lead if loss < lead else 1
    return pool.sign * float(best - loss * _IN_BAG / (1 - (1 - _IN_BAG) * overfitting))


def _out_of_bag_loss(pool: Pool, rng: np.random.Generator, resamples: int) -> float:
    """How far the winner of a resample of the groups trails the best, on the groups left out."""
    merits, errors = pool.merits, np.sqrt(pool.variances)
    close = np.flatnonzero(merits + 4 * errors >= merits.max() - 4 * errors[merits.argmax()])
    contenders = close[np.argsort(-merits[close], kind="stable")[:MAX_CONTENDERS]]
    losses: list[float] = []
    for weights in group_weights(pool.n_groups, resamples if len(contenders) > 1 else 0, rng):
        with np.errstate(invalid="ignore", divide="ignore"):
            in_bag = np.nan_to_num(pool.sign * pool.weighted(contenders, weights), nan=-np.inf)
            # Ties are drawn by lot. Giving them to the best would use the groups left out.
            tied = in_bag == in_bag.max(axis=1, keepdims=True)
            winners = (tied * rng.random(tied.shape)).argmax(axis=1)
            for winner in np.unique(winners):
                unseen = (weights[winners == winner] == 0).astype(float)
                of_best, of_winner = pool.weighted(contenders[[0, winner]], unseen).T
                losses.extend(pool.sign * (of_best - of_winner))
    defined = [loss for loss in losses if math.isfinite(loss)]
    return max(float(np.mean(defined)), 0) if defined else 0
