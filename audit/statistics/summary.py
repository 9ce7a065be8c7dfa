"""What a board needs to know of one submission's runs, small enough to keep."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
from msgspec import Struct

from audit.arrays import Floats
from audit.metrics.scored import Scored
from audit.statistics.variance import counted_groups, readers, variance


class Summary(Struct, frozen=True, array_like=True, gc=False):
    """Arrays are held as bytes, which `table` reads."""

    metric: str
    value: float
    """The mean over runs. NaN if any has no value."""
    missing: int
    """In the run that misses most."""
    unit_range: bool
    groups: int
    """Those that bear on the value."""
    variance: float | None
    """From both seeds and data. None with too few groups."""
    left_out: bytes
    """The value with each group left out in turn."""
    item_scores: bytes | None
    """One a row, where the value is their mean."""
    inflation: float = 1


def summarise(runs: Sequence[Scored]) -> Summary:
    distinct, cells = readers(runs), [run.item_scores for run in runs]
    spread = variance(distinct)
    return Summary(
        metric=runs[0].metric,
        value=fmean(run.value for run in runs),
        missing=max(run.missing for run in runs),
        unit_range=all(run.unit_range for run in runs),
        groups=counted_groups(runs[0]),
        variance=None if spread is None else spread.total,
        left_out=_mean([run.jackknife() for run in distinct]),
        item_scores=None if any(row is None for row in cells) else _mean(cells),
        inflation=runs[0].inflation,
    )


def table(rows: Sequence[bytes]) -> Floats:
    return np.frombuffer(bytearray().join(rows)).reshape(len(rows), -1)


def item_table(summaries: Sequence[Summary]) -> Floats | None:
    """Submissions by items. None unless each is the mean of its item scores."""
    rows = [one.item_scores for one in summaries if one.item_scores is not None]
    return table(rows) if len(rows) == len(summaries) else None


def _mean(rows: Sequence[Floats | None]) -> bytes:
    return bytes(np.mean(np.array(rows, dtype=float), axis=0).tobytes())
