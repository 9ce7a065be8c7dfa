"""Whether a model does better on the items that it was trained on.

Leaked items may simply be easier. Other models' results on the same items, the controls, tell the
two apart.
"""

import math
from collections.abc import Sequence

import numpy as np

from audit.contamination.compiled import Weights
from audit.contamination.result import Effect, Subset
from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from audit.metrics.scored import Scored, score
from audit.statistics.intervals import Z, difference, estimate
from audit.values import Interval

FEWEST = 10
"""Items on each side, below which no effect counts as shown."""

Runs = Sequence[Scored]


def measure_effect(
    found: Runs,
    not_found: Runs,
    without_found: Runs,
    controls: Sequence[tuple[Runs, Runs]] = (),
) -> Effect | None:
    """Each control gives its runs on the found items and on those not found.

    None if the metric has no value on one of the subsets.
    """
    inside, outside, rest = (_subset(runs) for runs in (found, not_found, without_found))
    if inside is None or outside is None or rest is None:
        return None
    sign = 1 if found[0].higher_is_better else -1
    raw = difference(found, not_found, paired=False)
    adjusted_gap, adjusted_interval = None, None
    shown = _favours(raw.interval, sign)
    controls = [pair for pair in controls if all(map(_by_item, (found, *pair)))]
    if controls:
        own = _item_means(found), _item_means(not_found)
        others = [np.array([_item_means(pair[side]) for pair in controls]) for side in (0, 1)]
        lead_inside, lead_outside = [
            [_as_scored(own[side] - others[side].mean(axis=0), runs[0])]
            for side, runs in enumerate((found, not_found))
        ]
        adjusted = difference(lead_inside, lead_outside, paired=False)
        adjusted_gap, adjusted_interval = adjusted.difference, adjusted.interval
        shown = _favours(adjusted_interval, sign)
        if sign > 0 and found[0].unit_range:
            shown = shown and _better_odds(own, others)
    return Effect(
        found=inside,
        not_found=outside,
        without_found=rest,
        gap=inside.value - outside.value,
        interval=raw.interval,
        controls=len(controls),
        adjusted_gap=adjusted_gap,
        adjusted_interval=adjusted_interval,
        shown=shown and min(inside.n, outside.n) >= FEWEST,
    )


def _subset(runs: Runs) -> Subset | None:
    measured = estimate(runs)
    if measured.value is None:
        return None
    return Subset(n=runs[0].n, value=measured.value, interval=measured.interval)


def _favours(interval: Interval | None, sign: int) -> bool:
    return interval is not None and min(sign * limit for limit in interval) > 0


def _by_item(runs: Runs) -> bool:
    return all(run.item_scores is not None for run in runs)


def _item_means(runs: Runs) -> Weights:
    means: Weights = np.mean([np.asarray(run.item_scores) for run in runs], axis=0)
    return means


def _as_scored(values: Weights, like: Scored) -> Scored:
    given = Predictions(("",) * len(values), item_scores=tuple(values.tolist()))
    return score(Rule("mean_score"), [""] * len(values), given, list(map(str, like.groups)))


def _better_odds(own: tuple[Weights, Weights], others: Sequence[Weights]) -> bool:
    """Whether the odds of beating a control on an item are higher among the found items.

    A stronger model's lead in points varies with difficulty even when nothing leaked. Under the
    Rasch model its odds on the items where the two disagree do not. The mean of the controls'
    variances bounds the variance of their mean, however they are correlated.
    """
    wins = np.array([(1 - others[side]) @ own[side] for side in (0, 1)]) + 0.5
    losses = np.array([others[side] @ (1 - own[side]) for side in (0, 1)]) + 0.5
    log_odds = np.log(wins / losses)
    error = math.sqrt((1 / wins + 1 / losses).sum(axis=0).mean())
    return bool((log_odds[0] - log_odds[1]).mean() > Z * error)
