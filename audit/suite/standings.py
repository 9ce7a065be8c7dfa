"""Ranks a suite's submissions, and tries first place against other ways to define the suite."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from audit.arrays import Codes, Floats
from audit.metrics.catalogue import METRICS
from audit.saturation.head_to_head import HeadToHead, head_to_head
from audit.saturation.pairs import MAX_SUBMISSIONS, Spread, spread_of
from audit.saturation.ranks import plain_ranks, rank_ranges
from audit.saturation.results import tie_safe
from audit.statistics.intervals import Z
from audit.statistics.summary import Summary
from audit.suite.assess import Suite
from audit.suite.average import Stratum, Weighting, comparable
from audit.suite.result import Average, SuiteStandings, TaskStanding, Variant

LEADERS = 5


@dataclass(frozen=True)
class Ranking:
    scores: Floats
    """Submissions by tasks."""
    totals: Floats
    ranks: Codes
    ranges: Codes | None
    """None if a task is too small to resample, or there are too many submissions."""
    summary: SuiteStandings
    head_to_head: HeadToHead | None


def rank_suite(suite: Suite, names: Sequence[str], tasks: Iterable[Sequence[Summary]]) -> Ranking:
    """Each task comes as every submission's summary on it. Among equals the earlier one leads."""
    columns, spreads = [], []
    for summaries in tasks:
        columns.append(np.array([one.value for one in summaries]))
        spreads.append(spread_of(summaries) if len(names) <= MAX_SUBMISSIONS else None)
    scores, weighting = np.column_stack(columns), suite.weighting
    merits = _merits(weighting, scores)
    totals, ranks = weighting.total(scores), plain_ranks(merits)
    order, ranges, pairs = np.argsort(ranks, kind="stable"), None, None
    if all(spreads):
        known = list(filter(None, spreads))
        # The tasks' items are sampled apart, so their covariances add.
        parts = (
            slope**2 * one.inflation * one.covariance
            for slope, one in zip(weighting.slopes, known, strict=True)
        )
        whole = Spread(sum(parts, np.zeros((len(names),) * 2)), sum(one.groups for one in known), 0)
        ranges, pairs = rank_ranges(merits, whole), head_to_head(totals, whole, order)
    summary = SuiteStandings(
        average=suite.average,
        leaders=tuple(names[at] for at in order[:LEADERS]),
        could_be_best=() if ranges is None else tuple(names[a] for a in order if ranges[a, 0] == 1),
        tasks=tuple(
            _task(*task, names, order[:LEADERS])
            for task in zip(suite.strata, weighting.shares, scores.T, spreads, strict=True)
        ),
        variants=tuple(_variants(suite, names, scores, int(order[0]))) if len(names) > 1 else (),
    )
    return Ranking(scores, totals, ranks, ranges, summary, pairs)


def _merits(weighting: Weighting, scores: Floats) -> Floats:
    return tie_safe(weighting.total(scores) * (1 if weighting.higher_is_better else -1))


def _task(
    stratum: Stratum,
    share: float,
    scores: Floats,
    spread: Spread | None,
    names: Sequence[str],
    leaders: Codes,
) -> TaskStanding:
    merits = scores * (1 if METRICS[stratum.metric].higher_is_better else -1)
    best = int(merits.argmax())
    standing = TaskStanding(
        name=stratum.name, weight=share, leader=names[best], top_score=scores[best]
    )
    if spread is None or len(leaders) < 2:
        return standing
    among = spread.among(leaders)
    lead = float(merits[leaders[0]] - merits[leaders[1]])
    half = Z * float(np.sqrt(among.of_differences[0, 1]))
    worst_ranks = rank_ranges(merits[leaders], among)[:, 1]
    return standing.model_copy(
        update={
            "lead": lead,
            "lead_interval": (lead - half, lead + half),
            "separates_leaders": bool((worst_ranks < len(leaders)).any()),
        }
    )


def _variants(suite: Suite, names: Sequence[str], scores: Floats, first: int) -> Iterator[Variant]:
    def outcome(average: Average, kept: list[int]) -> dict[str, object]:
        merits = _merits(Weighting.of(average, [suite.strata[at] for at in kept]), scores[:, kept])
        holds = bool(merits[first] == merits.max())
        return {"leader": names[first if holds else int(merits.argmax())], "holds": holds}

    every = list(range(len(suite.strata)))
    for left_out, stratum in enumerate(suite.strata if len(every) > 1 else ()):
        rest = outcome(suite.average, [at for at in every if at != left_out])
        yield Variant.model_validate({"kind": "without_task", "name": stratum.name, **rest})
    for average in get_args(Average):
        if average != suite.average and comparable(average, [one.metric for one in suite.strata]):
            yield Variant.model_validate(
                {"kind": "average", "name": average, **outcome(average, every)}
            )
