"""How the scores of submissions vary together, and paired comparisons between them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from audit.arrays import Floats
from audit.saturation.result import Comparison, Twins
from audit.saturation.results import Results
from audit.statistics.intervals import difference
from audit.statistics.variance import counted_groups, readers, variance

MAX_SUBMISSIONS = 3000
"""The work and memory grow with the square of their number."""
_TWIN_SHARE = 0.05
_TWIN_EVIDENCE = 20


@dataclass(frozen=True)
class Spread:
    """The sampling covariance of the submissions' scores."""

    covariance: Floats
    groups: int
    step: float
    """What one item is worth, where items are independent and right or wrong. Otherwise 0."""

    @cached_property
    def of_differences(self) -> Floats:
        """The variance of each pair's difference."""
        own = self.covariance.diagonal()
        apart = own[:, None] + own
        paired = apart - 2 * self.covariance
        return np.where(paired > 1e-10 * apart, paired, 0)


def measure_spread(results: Results) -> Spread | None:
    """By a leave-one-group-out jackknife. None with too few groups for one."""
    rows, totals = [], []
    for position in range(len(results.entries)):
        runs = readers(results.scored(position))
        if (own := variance(runs)) is None:
            return None
        left_out = np.mean([run.jackknife() for run in runs], axis=0)
        rows.append(left_out - left_out.mean())
        totals.append(own.total)
    groups = counted_groups(runs[0])
    deviations = np.array(rows)
    deviations[np.array(totals) == 0] = 0
    covariance = deviations @ deviations.T * ((groups - 1) / groups)
    # Seeds add variance that no other submission shares.
    np.fill_diagonal(covariance, np.maximum(covariance.diagonal(), totals))
    counted = results.binary and groups == len(results.items)
    return Spread(covariance, groups, 1 / groups if counted else 0)


def compare(results: Results, a: int, b: int) -> Comparison:
    """The entries at two positions. Without per-item results there is only their difference."""
    plain = Comparison(
        a=results.entries[a].name,
        b=results.entries[b].name,
        score_a=results.scores[a],
        score_b=results.scores[b],
        difference=results.scores[a] - results.scores[b],
    )
    if not results.per_item:
        return plain
    first, second = results.scored(a), results.scored(b)
    found = difference(first, second)
    runs = (*readers(first), *readers(second))
    exact = len(runs) == 2 and all(run.successes is not None for run in runs)
    method = "sign_test" if exact and runs[0].n_groups == runs[0].n else "jackknife"
    tested = {
        "interval": found.interval,
        "p_value": found.p_value,
        "method": None if found.p_value is None else method,
    }
    if results.item_scores is not None:
        gaps = results.item_scores[a] - results.item_scores[b]
        gaps = gaps if results.higher_is_better else -gaps
        tested |= {"a_better": int((gaps > 0).sum()), "b_better": int((gaps < 0).sum())}
    return plain.model_copy(update=tested)


def near_identical(results: Results, spread: Spread) -> NDArray[np.bool_]:
    """Pairs that disagree a twentieth as much as unrelated submissions with their scores would."""
    own = spread.covariance.diagonal()
    offset = (results.scores[:, None] - results.scores) ** 2 / (spread.groups - 1)
    unrelated = own[:, None] + own + offset
    # Two submissions that solve almost everything, or almost nothing, agree without being related.
    telling = unrelated > _TWIN_EVIDENCE * spread.step**2
    twins = (spread.of_differences + offset <= _TWIN_SHARE * unrelated) & telling
    np.fill_diagonal(twins, False)
    return twins & (spread.groups >= _TWIN_EVIDENCE)


def best_placed(results: Results, twins: NDArray[np.bool_], limit: int) -> tuple[Twins, ...]:
    """The near-identical pairs that stand highest on the board."""
    order, cells, names = results.order, results.item_scores, results.names
    pairs = order[np.argwhere(np.triu(twins[np.ix_(order, order)]))[:limit]]
    return tuple(
        Twins(
            a=names[a],
            b=names[b],
            differing_items=None if cells is None else int((cells[a] != cells[b]).sum()),
        )
        for a, b in pairs
    )
