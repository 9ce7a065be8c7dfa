"""Calibration as in Van Calster et al. (2019), with intervals that allow for groups and seeds."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize, special

from audit.arrays import Codes, Floats
from audit.statistics.intervals import t_quantile
from audit.statistics.variance import Variance
from audit.values import Interval

Fit = tuple[float, Floats]
"""An estimate, and what each item adds to its error."""


def log_odds(risks: Floats) -> Floats:
    """A forest's 0 or 1 has no log-odds, so it is put halfway to the nearest other risk."""
    inner = risks[(risks > 0) & (risks < 1)]
    low, high = inner.min(initial=0.5) / 2, min((1 + inner.max(initial=0.5)) / 2, 1 - 2**-53)
    odds: Floats = special.logit(risks.clip(max(low, 1e-300), high))
    return odds


def intercept(truth: Floats, odds: Floats) -> Fit | None:
    """Calibration in the large: the shift of the log-odds that makes the mean risk right."""
    if truth.min() == truth.max():
        return None
    shift = optimize.brentq(lambda by: np.sum(special.expit(odds + by) - truth), -800, 800)
    found = _errors(truth, np.ones((len(truth), 1)), special.expit(odds + shift))
    return None if found is None else (float(shift), found[:, 0])


def slope(truth: Floats, odds: Floats) -> Fit | None:
    """Of the outcome's logistic regression on the log-odds. None if they separate the classes."""
    cases, others = odds[truth == 1], odds[truth == 0]
    if not (len(cases) and len(others)) or cases.min() >= others.max():
        return None
    if cases.max() <= others.min():
        return None
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(C=np.inf, tol=1e-9, max_iter=1000).fit(odds[:, None], truth)
    design = np.column_stack([np.ones(len(odds)), odds])
    found = _errors(truth, design, model.predict_proba(odds[:, None])[:, 1])
    return None if found is None else (float(model.coef_[0, 0]), found[:, 1])


def over_seeds(fits: Sequence[Fit | None], groups: Codes) -> tuple[float | None, Interval | None]:
    """The mean of the seeds' estimates, with a t interval on the sandwich variance by group."""
    found = [fit for fit in fits if fit]
    if len(found) < len(fits):
        return None, None
    values, count = [value for value, _ in found], int(groups.max()) + 1
    mean = float(np.mean(values))
    if count < 3:
        return mean, None
    errors = np.bincount(groups, np.mean([own for _, own in found], axis=0))
    seeds = ((float(np.var(values, ddof=1)) / len(found), len(found) - 1),) if found[1:] else ()
    spread = Variance(seeds, float(errors @ errors) * count / (count - 1), count)
    half = t_quantile(spread.freedom) * spread.total**0.5
    return mean, (mean - half, mean + half)


def _errors(truth: Floats, design: Floats, fitted: Floats) -> Floats | None:
    """Each residual is enlarged by its leverage, as leaving the item out would."""
    weights = fitted * (1 - fitted)
    information = design.T @ (design * weights[:, None])
    if np.linalg.det(information) < 1e-12:
        return None
    pulls = design @ np.linalg.inv(information)
    leverage = (weights * np.einsum("ij,ij->i", pulls, design)).clip(0, 0.9)
    errors: Floats = pulls * ((truth - fitted) / (1 - leverage))[:, None]
    return errors
