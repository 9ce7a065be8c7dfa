"""The best of many scores is optimistic. By how much, from the best evidence at hand."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from audit.arrays import Floats
from audit.reuse import optimism
from audit.reuse.bounds import ALPHA, Measurement, expected_maximum, spending
from audit.reuse.pool import Pool
from audit.reuse.result import Adjustment, Allowance, Basis
from audit.values import Interval


@dataclass(frozen=True)
class Looks:
    """How many candidates were tried, and how many a bound must allow for."""

    taken: int
    allowed_for: int
    allowance: Allowance

    @classmethod
    def fixed(cls, count: int) -> "Looks":
        return cls(count, count, "fixed")

    @classmethod
    def running(cls, count: int) -> "Looks":
        return cls(count, spending(count), "running")


def adjust(
    name: str | None,
    chosen: Measurement,
    looks: Looks,
    rng: np.random.Generator,
    *,
    scores: Floats | None = None,
    pool: Pool | None = None,
) -> Adjustment:
    """Correct one candidate's score, using all that is known of each look.

    `scores` are the known ones, the candidate's included, and `pool` is some or all of those.
    """
    scored = scores is not None
    if scores is None:
        scores = pool.scores if pool else np.array([chosen.value])
    with_items = len(pool) if pool else 0
    estimate = _estimate(chosen, scores, pool, max(looks.taken - len(scores), 0), rng)
    multiplicity = float(looks.allowed_for)
    # Looks outside the pool get no credit, nor does a running count, which spends look by look.
    if pool and looks.allowance != "running":
        multiplicity = max(looks.allowed_for - with_items, 0) + independent_looks(pool, rng)
    bound = chosen.bound(ALPHA / multiplicity)
    estimate = _between(estimate, bound, chosen.value)
    basis: Basis = "count"
    if 2 * with_items > looks.taken:
        basis = "items"
    elif scored and 2 * len(scores) > looks.taken:
        basis = "scores"
    return Adjustment(
        consultations=looks.taken,
        allowance=looks.allowance,
        allowed_for=looks.allowed_for,
        basis=basis,
        looks_with_scores=len(scores),
        looks_with_items=with_items,
        candidate=name,
        reported=chosen.value,
        interval=chosen.interval,
        estimate=estimate,
        estimate_range=_range(chosen, looks.taken, estimate, bound) if basis == "count" else None,
        selection_bound=bound,
    )


def _estimate(
    chosen: Measurement, scores: Floats, pool: Pool | None, unknown: int, rng: np.random.Generator
) -> float:
    def best_of(known: Floats) -> Measurement:
        return chosen.at(float(known[(chosen.sign * known).argmax()]))

    best = best_of(scores)
    winner = optimism.from_scores(best, scores, unknown)
    own = chosen.value + winner - optimism.from_scores(best, scores)
    if pool and len(pool) > 1:
        # Item results replace the model for the looks that they cover, as far as those contend.
        leader = best_of(pool.scores)
        correction = optimism.from_items(pool, rng) - optimism.from_scores(leader, pool.scores)
        winner += correction * float(optimism.contention(best, np.array([leader.value]))[0])
    if chosen.sign * chosen.value >= chosen.sign * best.value:
        return winner
    # A candidate that did not win pays only for the unknown looks, and never passes the winner.
    return (min if chosen.higher_is_better else max)(own, winner)


def _range(chosen: Measurement, looks: int, estimate: float, bound: float) -> Interval:
    """From equal, independent candidates to one clear leader."""
    luck = expected_maximum(looks)
    cautious = chosen.value - chosen.sign * luck * chosen.error
    if chosen.size:
        # Near a perfect score the observed error vanishes, though the luck does not.
        perfect = chosen.at(chosen.limits[chosen.higher_is_better]).worsened(luck)
        cautious = (min if chosen.higher_is_better else max)(cautious, perfect)
    cautious = _between(cautious, bound, estimate)
    return min(cautious, chosen.value), max(cautious, chosen.value)


def _between(value: float, one_end: float, other_end: float) -> float:
    return sorted((one_end, value, other_end))[1]


def independent_looks(pool: Pool, rng: np.random.Generator, draws: int = 10_000) -> float:
    """How many looks, by Bonferroni's rule, are worth these correlated ones."""
    varying = np.flatnonzero(pool.variances > 1e-18)[-optimism.MAX_CONTENDERS :]
    if len(varying) < 2:
        return len(pool)
    errors = np.sqrt(pool.variances[varying])
    spectrum, axes = np.linalg.eigh(pool.covariance(varying) / np.outer(errors, errors))
    root = (axes * np.sqrt(spectrum.clip(0))).astype(np.float32)
    normals = root @ rng.standard_normal((len(varying), draws // 2), dtype=np.float32)
    critical = np.quantile(np.append(normals.max(axis=0), -normals.min(axis=0)), 1 - ALPHA)
    worth = ALPHA / float(special.ndtr(-float(critical)))
    return min(max(worth, 1), len(varying)) + len(pool) - len(varying)
