"""Keeps a long history small enough to draw."""

import numpy as np

from audit.arrays import Floats

MAX_MOMENTS = 1000


def thinned(merits: Floats, keep: int, most: int = MAX_MOMENTS) -> list[int]:
    """Positions to show: evenly spaced ones, the latest records, and `keep`. NaN is unscored."""
    spaced = np.linspace(0, len(merits) - 1, min(len(merits), most)).round().astype(int)
    record = np.maximum.accumulate(np.nan_to_num(merits, nan=-np.inf))
    records = np.flatnonzero(record[1:] > record[:-1])[-MAX_MOMENTS // 4 :] + 1
    return sorted({*spaced.tolist(), *records.tolist(), keep})
