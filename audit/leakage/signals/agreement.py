"""How far two stretches of one channel agree, up to an offset, a gain and rounding."""

import math

from audit.arrays import Codes, Floats
from audit.leakage.signals.compiled import compiled


@compiled
def fit(x: Floats, y: Floats, x_step: float, y_step: float) -> tuple[float, float]:
    """The gain that takes y to x, and the largest error left: infinite if it is not rounding."""
    n, x_mean, y_mean = 0, 0.0, 0.0
    for at in range(len(x)):
        if math.isfinite(x[at] + y[at]):
            n, x_mean, y_mean = n + 1, x_mean + x[at], y_mean + y[at]
    x_mean, y_mean = x_mean / n, y_mean / n
    xy = yy = 0.0
    for at in range(len(x)):
        if math.isfinite(x[at] + y[at]):
            xy, yy = xy + (x[at] - x_mean) * (y[at] - y_mean), yy + (y[at] - y_mean) ** 2
    gain = xy / yy
    worst = squares = 0.0
    for at in range(len(x)):
        if math.isfinite(x[at] + y[at]):
            error = abs(x[at] - x_mean - gain * (y[at] - y_mean))
            worst, squares = max(worst, error), squares + error**2
    y_step *= abs(gain)
    # Rounding moves a sample by up to half a step, and its mean square is a twelfth of a step's.
    rounded = worst <= 0.7 * (x_step + y_step) and squares <= n * (x_step**2 + y_step**2) / 7
    return gain, worst if rounded else math.inf


@compiled
def extend(x: Floats, y: Floats, pairs: Codes, steps: Floats, reach: Codes) -> None:
    """Widen each pair's `reach`, the samples before and after its anchors, as far as they agree.

    A row of `pairs` holds the anchor in x, that in y, and the room before and after them.
    A reach is left empty where even the anchors differ.
    """
    for pair in range(len(pairs)):
        i, j = pairs[pair, 0], pairs[pair, 1]
        x_step, y_step = steps[pair, 0], steps[pair, 1]
        if not _agree(x, y, i, j, 0, reach[pair, 1], x_step, y_step):
            reach[pair, 1] = 0
        elif _agree(x, y, i, j, pairs[pair, 2], pairs[pair, 3], x_step, y_step):
            reach[pair, 0], reach[pair, 1] = pairs[pair, 2], pairs[pair, 3]
        else:
            for side in range(2):
                good, bad, stride = reach[pair, side], pairs[pair, 2 + side] + 1, 8
                while bad - good > 1:
                    reach[pair, side] = min(good + stride, (good + bad) // 2)
                    if _agree(x, y, i, j, reach[pair, 0], reach[pair, 1], x_step, y_step):
                        good, stride = reach[pair, side], 2 * stride
                    else:
                        bad = reach[pair, side]
                reach[pair, side] = good


@compiled
def _agree(
    x: Floats, y: Floats, i: int, j: int, before: int, after: int, x_step: float, y_step: float
) -> bool:
    error = fit(x[i - before : i + after], y[j - before : j + after], x_step, y_step)[1]
    return error < math.inf
