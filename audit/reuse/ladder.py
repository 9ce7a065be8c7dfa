"""The Ladder (Blum and Hardt, 2015): a team is told a new score only for a clear gain."""

from collections.abc import Sequence

from audit.metrics.scored import Scored
from audit.statistics.intervals import difference, estimate


def climbs(runs: Sequence[Scored], standing: float, holder: Sequence[Scored] | None) -> bool:
    """Whether the runs beat the standing score by more than a standard error of the difference.

    `holder` set that score. Without its predictions, the two are taken to be independent.
    """
    own = estimate(runs)
    if own.value is None:
        return False
    paired = difference(runs, holder).standard_error if holder else None
    step = 2**0.5 * (own.standard_error or 0) if paired is None else paired
    gain = own.value - standing if runs[0].higher_is_better else standing - own.value
    return gain > step + 1e-12
