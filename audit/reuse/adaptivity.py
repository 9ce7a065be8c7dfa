"""Looks for candidates that were steered by the scores of earlier ones.

An honest model also resembles its better forerunners. What it cannot do is follow differences
between their scores that are only noise. Both tests need that, and a climb.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import special

from audit.arrays import Floats
from audit.reuse.pool import Pool, Rows
from audit.reuse.result import Adaptivity

MIN_LOOKS = 10
MAX_LOOKS = 400
LEVEL = 0.001


def assess(pool: Pool, *targets: int) -> Adaptivity:
    """Test each of these candidates against the looks before it."""
    window = min(MAX_LOOKS, pool.n_groups * 3 // 4)
    result = Adaptivity(status="not_tested")
    for target in dict.fromkeys(targets):
        rows = np.arange(max(target - window, 0), target + 1)
        if len(rows) <= MIN_LOOKS:
            continue
        merits, covariance = pool.merits[rows], pool.covariance(rows)
        found = _boosting(merits, covariance, pool.n_groups) or _hill_climbing(merits, covariance)
        if found:
            return found
        result = Adaptivity(
            status="no_evidence", looks_tested=max(len(rows) - 1, result.looks_tested)
        )
    return result


def _boosting(merits: Floats, covariance: Floats, groups: int) -> Adaptivity | None:
    """Is the last candidate a blend of many equal ones, weighted by their luck?"""
    probes = _probes(merits[:-1], covariance[:-1, :-1])
    scores, count = merits[probes], len(probes)
    among = covariance[np.ix_(probes, probes)]
    if count < MIN_LOOKS or merits[-1] <= np.quantile(scores, 0.9) or np.ptp(scores) < 1e-12:
        return None
    if among.trace() < 1e-18:
        return None
    shrunk, kept = _shrink(among, groups)
    precision = np.linalg.inv(shrunk)
    weights = precision @ covariance[probes, -1]
    # Belonging to a family that happened to score well gains little in all.
    contrast = weights - weights.mean()
    if contrast @ scores <= -special.ndtri(0.01) * np.sqrt(abs(contrast @ among @ contrast)):
        return None
    # An honest blend can explain the real differences between scores, but must leave their noise.
    # So what is left after fitting the weights is tested, by Hotelling's F, for being too small.
    design = np.column_stack([np.ones(count), weights])
    fit = np.linalg.pinv(design.T @ precision @ design) @ design.T @ precision @ scores
    left, freedom = scores - design @ fit, min(float(np.sum(precision * among)), count) - 2
    spare = groups - kept * freedom
    ratio = left @ precision @ left * spare / ((groups - 1) * max(freedom, 1))
    if freedom < MIN_LOOKS / 2 or special.fdtr(freedom, spare / max(kept**2, 1e-3), ratio) >= 0.1:
        return None
    # Ranks, so that descent from one lucky parent is not enough.
    tracking = np.corrcoef(_ranks(weights), _ranks(scores))[0, 1]
    p_value = float(special.ndtr(-np.arctanh(min(tracking, 0.999)) * np.sqrt((count - 3) / 1.06)))
    if not p_value < LEVEL:
        return None
    return Adaptivity(
        status="adaptive",
        pattern="boosting",
        p_value=p_value,
        looks_tested=count,
        climb=merits[-1] - scores.mean(),
    )


def _hill_climbing(merits: Floats, covariance: Floats) -> Adaptivity | None:
    """Were small changes kept just when they raised the score, though their gains were noise?"""
    variances = covariance.diagonal()
    apart = (variances[:, None] + variances - 2 * covariance).clip(0)
    base, gains, kept = 0, [], []
    for look in range(1, len(merits) - 1):
        small = 1e-18 < apart[look, base] < variances[base]
        # The next look starts either from this one or from what this one started from.
        moved = apart[look + 1, look] < apart[look + 1, base]
        if small and merits[look] != merits[base]:
            gains.append((merits[look] - merits[base]) / np.sqrt(apart[look, base]))
            kept.append(moved)
        if moved or apart[look, base] >= variances[base]:
            base = look
    z, taken = np.array(gains), np.array(kept)
    climb = merits[-1] - np.median(merits[:MIN_LOOKS])
    if len(z) < MIN_LOOKS or climb <= 0 or np.mean(taken == (z > 0)) < 0.9:
        return None
    real_gains = special.chdtrc((z > 0).sum(), np.square(z[z > 0]).sum()) < 0.01
    p_value = _fisher_exact(taken, z > 0)
    if real_gains or p_value >= LEVEL:
        return None
    return Adaptivity(
        status="adaptive",
        pattern="hill_climbing",
        p_value=p_value,
        looks_tested=len(z),
        climb=climb,
    )


def _probes(merits: Floats, covariance: Floats) -> Rows:
    """The run of the mill: not those that stand out, nor blends of the ones before them."""
    distance = np.abs(merits - np.median(merits))
    common = np.median(covariance[np.tril_indices(len(merits), -1)])
    ties = np.square(np.tril(covariance - common, -1)).sum(axis=1)
    ties /= np.arange(len(merits)).clip(1)
    typical = (distance <= 6 * np.median(distance)) & (ties <= 3 * np.median(ties))
    return np.flatnonzero(typical)


def _shrink(covariance: Floats, groups: int) -> tuple[Floats, float]:
    """Pull the covariance towards that of interchangeable candidates, as far as noise explains.

    Also gives the share of the sample's own structure that is kept.
    """
    count = len(covariance)
    apart = ~np.eye(count, dtype=bool)
    variance, common = covariance.trace() / count, covariance[apart].mean()
    even = np.where(apart, common, variance)
    noise = (variance - common) ** 2 / groups
    kept = max(1 - noise / max(np.square(covariance - even)[apart].mean(), 1e-300), 0)
    return even + kept * (covariance - even) + 1e-4 * variance * np.eye(count), kept


def _ranks(values: Floats) -> Floats:
    ordered = np.sort(values)
    return (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / 2


def _fisher_exact(first: NDArray[np.bool_], second: NDArray[np.bool_]) -> float:
    """The chance that two unrelated yes-or-no columns are both yes at least this often."""
    n, a, b = len(first), int(first.sum()), int(second.sum())
    both = np.arange(int(np.logical_and(first, second).sum()), min(a, b) + 1)
    return float((special.comb(a, both) * special.comb(n - a, b - both)).sum() / special.comb(n, b))
