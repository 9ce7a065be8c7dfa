"""The best of many scores is optimistic. By how much, from the best evidence at hand."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from audit.arrays import Floats
from audit.reuse.bounds import ALPHA, Measurement, expected_maximum, spending
from audit.reuse.pool import Pool
from audit.reuse.result import Adjustment, Allowance, Basis
from audit.statistics.bootstrap import group_weights

# Only this many leaders are resampled. Those behind them hardly ever win.
MAX_CONTENDERS = 1000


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
    """Correct one candidate's score. `scores` and `pool` count only if they cover every look."""
    basis: Basis = "count"
    multiplicity = float(looks.allowed_for)
    estimate = chosen.worsened(expected_maximum(looks.taken) * chosen.error)
    if pool is not None and len(pool) >= looks.taken:
        basis, estimate = "items", out_of_bag(pool, rng)
        # Looks still to come get no credit, nor does a running count, which spends look by look.
        if looks.allowance != "running":
            multiplicity = max(looks.allowed_for - len(pool), 0) + independent_looks(pool, rng)
    elif scores is not None and len(scores) >= looks.taken:
        basis, estimate = "scores", winners_curse(scores, chosen, rng)
    # The last two estimate the winner. A candidate that did not win keeps a worse score of its own.
    estimate = (min if chosen.higher_is_better else max)(estimate, chosen.value)
    low, high = sorted((estimate, chosen.value))
    return Adjustment(
        consultations=looks.taken,
        allowance=looks.allowance,
        allowed_for=looks.allowed_for,
        basis=basis,
        candidate=name,
        reported=chosen.value,
        interval=chosen.interval,
        estimate=estimate,
        estimate_range=(low, high) if basis == "count" else None,
        selection_bound=chosen.bound(ALPHA / multiplicity),
    )


def winners_curse(
    scores: Floats, like: Measurement, rng: np.random.Generator, draws: int = 2000
) -> float:
    """The best score less the mean luck of the winner, when luck is drawn again."""
    merits = np.sort(like.sign * scores)[-MAX_CONTENDERS:]
    errors = np.full(len(merits), like.error)
    if like.size:
        shares = np.abs(merits).clip(0, 1)
        errors = np.sqrt(shares * (1 - shares) / like.size)
    luck = rng.standard_normal((draws // 2, len(merits))) * errors
    # Mirrored draws cancel exactly for a leader that always wins.
    luck = np.vstack([luck, -luck])
    optimism = luck[np.arange(len(luck)), (merits + luck).argmax(axis=1)].mean()
    return like.sign * float(max(merits[-1] - optimism, like.sign * scores.mean()))


def out_of_bag(pool: Pool, rng: np.random.Generator, resamples: int = 500) -> float:
    """Pick the winner on a resample of the groups, and score it on the groups left out."""
    merits, errors = pool.merits, np.sqrt(pool.variances)
    best = int(merits.argmax())
    close = np.flatnonzero(merits + 4 * errors >= merits[best] - 4 * errors[best])
    contenders = close[np.argsort(-merits[close], kind="stable")[:MAX_CONTENDERS]]
    held_out: list[float] = []
    for weights in group_weights(pool.n_groups, resamples if len(contenders) > 1 else 0, rng):
        with np.errstate(invalid="ignore", divide="ignore"):
            in_bag = pool.weighted(contenders, weights) * (1 if pool.higher_is_better else -1)
            winners = np.nan_to_num(in_bag, nan=-np.inf).argmax(axis=1)
            for winner in np.unique(winners):
                unseen = (weights[winners == winner] == 0).astype(float)
                held_out.extend(pool.weighted(contenders[[winner]], unseen)[:, 0])
    defined = [score for score in held_out if np.isfinite(score)]
    return float(np.mean(defined)) if defined else float(pool.scores[best])


def independent_looks(pool: Pool, rng: np.random.Generator, draws: int = 10_000) -> float:
    """How many looks, by Bonferroni's rule, are worth these correlated ones."""
    varying = np.flatnonzero(pool.variances > 1e-18)[-MAX_CONTENDERS:]
    if len(varying) < 2:
        return len(pool)
    errors = np.sqrt(pool.variances[varying])
    spectrum, axes = np.linalg.eigh(pool.covariance(varying) / np.outer(errors, errors))
    root = (axes * np.sqrt(spectrum.clip(0))).astype(np.float32)
    normals = root @ rng.standard_normal((len(varying), draws // 2), dtype=np.float32)
    critical = np.quantile(np.append(normals.max(axis=0), -normals.min(axis=0)), 1 - ALPHA)
    worth = ALPHA / float(special.ndtr(-float(critical)))
    return min(max(worth, 1), len(varying)) + len(pool) - len(varying)
