"""The bootstrap over groups. It draws weights for them, and never copies rows."""

from collections.abc import Iterator, Sequence

import numpy as np

from audit.arrays import Floats
from audit.metrics.scored import Scored
from audit.values import Interval

RESAMPLES = 2000
_BLOCK_CELLS = 2**18


def group_weights(n_groups: int, resamples: int, rng: np.random.Generator) -> Iterator[Floats]:
    """Blocks of resamples: how often each group was drawn in each."""
    height = max(1, _BLOCK_CELLS // n_groups)
    for start in range(0, resamples, height):
        rows = min(height, resamples - start)
        drawn = rng.integers(n_groups, size=(rows, n_groups)) + n_groups * np.arange(rows)[:, None]
        yield np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)


def resampled(runs: Sequence[Scored], resamples: int, rng: np.random.Generator) -> Floats:
    """Each run's value (rows) in each resample. Shared weights keep the runs paired."""
    blocks = group_weights(runs[0].n_groups, resamples, rng)
    return np.hstack([[run.weighted(weights) for run in runs] for weights in blocks])


def bootstrap_interval(
    runs: Sequence[Scored], rng: np.random.Generator, resamples: int = RESAMPLES
) -> Interval | None:
    """Percentiles of the runs' mean. None if it never varies, or too often has no value."""
    means = resampled(runs, resamples, rng).mean(axis=0)
    means = means[~np.isnan(means)]
    if len(means) < 0.9 * resamples:
        return None
    low, high = np.quantile(means, [0.025, 0.975])
    return None if np.isclose(low, high, rtol=1e-12, atol=0) else (float(low), float(high))
