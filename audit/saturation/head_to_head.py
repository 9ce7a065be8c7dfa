"""Every pair of a board's entries, each tested alone as `compare` tests it."""

import base64
import math
import zlib

import numpy as np

from audit.arrays import Codes, Floats, Mask
from audit.saturation.pairs import MAX_SUBMISSIONS, Spread, measure_spread
from audit.saturation.results import Results
from audit.statistics.intervals import sign_test, t_quantile
from audit.values import Interval, Value

MOST_ENTRIES = 1000
"""The page grows with the square of their number."""
_PLACES = 3


class HeadToHead(Value):
    """For the best `size` entries. A gap is the higher-ranked score less the other."""

    size: int
    places: int
    packed: str
    """In base 64 and deflated: the lower limits, the upper limits in units of the last of `places`
    decimals, then 1 for a gap beyond chance. Each is 32 bits a pair, by the rows of a triangle."""
    top_interval: Interval | None
    top_is_clear: bool
    """Both are for first against second."""


def among_results(results: Results) -> HeadToHead | None:
    comparable = results.per_item and len(results.entries) <= MAX_SUBMISSIONS
    if not comparable or not (spread := measure_spread(results)):
        return None
    trials = results.n_items if results.binary else None
    return head_to_head(results.scores, spread, results.order, trials)


def head_to_head(
    scores: Floats, spread: Spread, order: Codes, trials: int | None = None
) -> HeadToHead | None:
    """`trials` is the number of items, where each is right or wrong."""
    if len(order := order[:MOST_ENTRIES]) < 2:
        return None
    above, below = np.triu_indices(len(order), 1)
    gaps = scores[order[above]] - scores[order[below]]
    variances = spread.between(order, order)[above, below]
    if spread.step and spread.inflation == 1:
        low, high, clear = _sign_tests(gaps, variances, spread.groups)
    else:
        variances += 2 / trials**2 if trials else 0
        half = t_quantile(spread.groups - 1) * np.sqrt(variances)
        low, high, clear = gaps - half, gaps + half, (np.abs(gaps) > half) & (half > 0)
    largest = float(np.abs([low, high]).max()) or 1
    # As many as the page shows, unless the metric's own units are very small or very large.
    places = min(max(_PLACES, 1 - math.floor(math.log10(largest))), 8 - round(math.log10(largest)))
    table = np.rint([low * 10.0**places, high * 10.0**places, clear]).astype("<i4")
    return HeadToHead(
        size=len(order),
        places=places,
        packed=base64.b64encode(zlib.compress(table.tobytes())).decode(),
        top_interval=(low[0], high[0]) if high[0] > low[0] else None,
        top_is_clear=bool(clear[0]),
    )


def _sign_tests(gaps: Floats, variances: Floats, n: int) -> tuple[Floats, Floats, Mask]:
    """A paired variance and a gap give the number of items that each side won."""
    differing, lead = n * ((n - 1) * variances + gaps**2), n * gaps
    wins, losses = (np.rint((differing + side * lead) / 2).astype(np.int64) for side in (1, -1))
    distinct, place = np.unique(wins * (n + 1) + losses, return_inverse=True)
    tests = (sign_test(both // (n + 1), both % (n + 1), n) for both in distinct.tolist())
    low, high, p_values = np.array([(*interval, p) for interval, p in tests])[place].T
    return low, high, p_values < 0.05
