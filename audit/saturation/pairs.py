"""How the scores of submissions vary together, and paired comparisons between them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from audit.arrays import Codes, Floats, Mask
from audit.saturation.result import Comparison, Twins
from audit.saturation.results import Results
from audit.statistics.intervals import difference
from audit.statistics.summary import Summary, table
from audit.statistics.variance import readers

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
    inflation: float = 1
    """The factor on the variance of a difference, where folds shared their training rows."""

    @cached_property
    def of_differences(self) -> Floats:
        """The variance of each pair's difference."""
        every = np.arange(len(self.covariance))
        return self.between(every, every)

    def between(self, rows: Codes, columns: Codes) -> Floats:
        """The same, for these pairs only."""
        own = self.covariance.diagonal()
        apart = own[rows, None] + own[columns]
        paired = apart - 2 * self.covariance[np.ix_(rows, columns)]
        return np.where(paired > 1e-10 * apart, self.inflation * paired, 0)

    def among(self, chosen: Codes) -> "Spread":
        return replace(self, covariance=self.covariance[np.ix_(chosen, chosen)])


def measure_spread(results: Results) -> Spread | None:
    spread = spread_of(results.summaries())
    if spread and results.binary and spread.groups == len(results.items):
        return replace(spread, step=1 / spread.groups)
    return spread


def spread_of(summaries: Iterable[Summary]) -> Spread | None:
    """By a leave-one-group-out jackknife. None with too few groups for one."""
    rows, totals = [], []
    for one in summaries:
        if one.variance is None:
            return None
        rows.append(one.left_out)
        totals.append(one.variance)
    groups, deviations = one.groups, table(rows)
    deviations -= deviations.mean(axis=1, keepdims=True)
    deviations[np.array(totals) == 0] = 0
    covariance = deviations @ deviations.T
    covariance *= (groups - 1) / groups
    # Seeds add variance that no other submission shares.
    np.fill_diagonal(covariance, np.maximum(covariance.diagonal(), totals))
    return Spread(covariance, groups, 0, one.inflation)


def compare(results: Results, a: int, b: int, contenders: Mask | None = None) -> Comparison:
    """The entries at two positions. Without per-item results there is only their difference.

    `contenders` marks the entries that could be the best.
    """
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
    exact = exact and runs[0].inflation == 1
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
    pair, loser = plain.model_copy(update=tested), min(a, b, key=results.merits.__getitem__)
    still = pair.significant and contenders is not None and bool(contenders[loser])
    return pair.model_copy(update={"loser_could_be_best": still})


def near_identical(results: Results, spread: Spread, rows: Codes) -> Mask:
    """For each of these, the others that match it.

    Such a pair disagrees a twentieth as much as unrelated submissions with their scores would.
    """
    own, every = spread.covariance.diagonal(), np.arange(len(results.scores))
    offset = (results.scores[rows, None] - results.scores) ** 2 / (spread.groups - 1)
    unrelated = own[rows, None] + own + offset
    # Two submissions that solve almost everything, or almost nothing, agree without being related.
    telling = unrelated > _TWIN_EVIDENCE * spread.step**2
    apart = spread.between(rows, every) / spread.inflation
    twins = (apart + offset <= _TWIN_SHARE * unrelated) & telling
    others: Mask = twins & (rows[:, None] != every)
    return others & (spread.groups >= _TWIN_EVIDENCE)


def best_placed(
    results: Results, spread: Spread, parts: Iterable[Codes], limit: int
) -> tuple[Twins, ...]:
    """The near-identical pairs that stand highest, up to `limit` with a member in each part."""
    order, cells, names = results.order, results.item_scores, results.names
    place, kept = np.argsort(order), set()
    for rows in parts:
        ours, theirs = np.nonzero(near_identical(results, spread, rows))
        higher, lower = np.sort([place[rows[ours]], place[theirs]], axis=0)
        kept.update(np.unique(higher * len(order) + lower)[:limit].tolist())
    pairs = (order[list(divmod(pair, len(order)))] for pair in sorted(kept))
    return tuple(
        Twins(
            a=names[a],
            b=names[b],
            differing_items=None if cells is None else int((cells[a] != cells[b]).sum()),
        )
        for a, b in pairs
    )
