"""The effect of an intervention, analysed by the unit that was allocated to it."""

import math
from typing import Literal

import numpy as np
from scipy import special

from audit.arrays import Codes, Floats, Mask
from audit.field.result import Arm, Effect
from audit.statistics.intervals import Difference, t_quantile
from audit.statistics.ratios import divide


class DesignError(ValueError):
    """The log does not describe a comparison. The message gives the cause and the fix."""


def effect(
    outcomes: Floats,
    treated: Mask,
    units: Codes,
    *,
    names: tuple[str, str],
    unit: str | None,
    randomised: bool,
) -> Effect:
    """NaN marks a lost outcome. `names` are those of the treated and the control arm."""
    sides = treated, ~treated
    in_both = len(np.intersect1d(units[treated], units[~treated]))
    crossover = in_both == len(np.unique(units))
    if in_both and not crossover:
        raise DesignError(
            f"{in_both} units are in both arms and the others in one. Name the column that was "
            "allocated, and give each case the arm to which its unit was assigned."
        )
    means = [_unit_means(outcomes[side], units[side]) for side in sides]
    found = _contrast(means[0], means[1], crossover)
    if found.difference is None:
        raise DesignError("the arms have no outcomes to compare. Fill in the outcomes.")
    lost, worst = np.isnan(outcomes), found.interval
    if lost.any():
        seen = outcomes[~lost]
        extremes = (0, 1) if np.isin(seen, (0, 1)).all() else (seen.min(), seen.max())
        low, high = (
            _contrast(*_filled(outcomes, treated, units, fills), crossover).interval
            for fills in (extremes, extremes[::-1])
        )
        worst = low and high and (low[0], high[1])
    arms = [
        Arm(
            name=name,
            units=len(mean),
            cases=int(side.sum()),
            lost=int(lost[side].sum()),
            mean=np.nanmean(mean),
        )
        for name, side, mean in zip(names, sides, means, strict=True)
    ]
    # Follow-up is accounted for when no value of the lost outcomes could change the conclusion.
    followed = bool(
        worst and found.interval and np.array_equal(np.sign(worst), np.sign(found.interval))
    )
    return Effect(
        treated=arms[0],
        control=arms[1],
        unit=unit,
        crossover=crossover,
        difference=found.difference,
        interval=found.interval,
        p_value=found.p_value,
        worst_case_interval=worst,
        randomised=randomised,
        causal=randomised and followed and unit is not None,
    )


def is_benefit(found: Effect, better: Literal["higher", "lower"] | None) -> bool:
    if not (found.causal and found.interval and better):
        return False
    return found.interval[0] > 0 if better == "higher" else found.interval[1] < 0


def _filled(
    outcomes: Floats, treated: Mask, units: Codes, fills: tuple[float, ...]
) -> tuple[Floats, Floats]:
    filled = np.where(np.isnan(outcomes), np.where(treated, *fills), outcomes)
    return _unit_means(filled[treated], units[treated]), _unit_means(
        filled[~treated], units[~treated]
    )


def _unit_means(outcomes: Floats, units: Codes) -> Floats:
    """In the order of the units' codes, and NaN for one with no outcome."""
    units = np.unique(units, return_inverse=True)[1]
    sums, counts = (np.bincount(units, x) for x in (np.nan_to_num(outcomes), ~np.isnan(outcomes)))
    return divide(sums.astype(float), counts.astype(float))


def _contrast(treated: Floats, control: Floats, crossover: bool) -> Difference:
    """Welch's interval on the units' means, or the paired one where each unit had both arms."""
    samples = [x[~np.isnan(x)] for x in ([treated - control] if crossover else [treated, control])]
    if min(map(len, samples)) == 0:
        return Difference(difference=None)
    gap = float(samples[0].mean() - (0 if crossover else samples[1].mean()))
    if min(map(len, samples)) < 2 or not any(np.ptp(x) > 1e-12 * np.abs(x).max() for x in samples):
        return Difference(difference=gap)
    parts = [(float(x.var(ddof=1)) / len(x), len(x) - 1) for x in samples]
    total = sum(part for part, _ in parts)
    freedom = 1 / sum((part / total) ** 2 / df for part, df in parts)
    half = t_quantile(freedom) * math.sqrt(total)
    return Difference(
        difference=gap,
        interval=(gap - half, gap + half),
        p_value=2 * special.stdtr(freedom, -abs(gap) / math.sqrt(total)),
    )
