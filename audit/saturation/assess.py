"""From a board's results to its standings and health."""

import numpy as np

from audit.findings import Notes
from audit.saturation import wording
from audit.saturation.board import Board
from audit.saturation.pairs import (
    compare,
)
from audit.saturation.result import Comparison, Saturation
from audit.saturation.results import Results, Standards
from audit.saturation.terms import unequal_terms
from audit.saturation.trend import measure_trend
from audit.saturation.verdict import Signs


def assess(
    results: Results,
    notes: Notes,
    standards: Standards = Standards(),  # noqa: B008
    *,
    seed: int = 0,
) -> Saturation:
    """Every measure that the results allow. `notes` gets the findings and the reason for nulls."""
    board = Board(results, standards, notes, np.random.default_rng(seed))
    leader = results.entries[board.leaders[0]]
    measures = board.room() | board.separation() | board.items() | board.index()
    if (trend := measure_trend(results)) is None:
        board.lacks(wording.NO_DATES, "trend")
    elif trend.last_gain is None:
        board.lacks(wording.NO_SIZE if results.unit_range else board.unpaired, "trend.last_gain")
    top, ceiling = float(results.scores[board.leaders[0]]), measures.get("ceiling")
    signs = Signs(
        leaders=len(board.leaders),
        contenders=None if board.ranges is None else sum(board.ranges[board.leaders, 0] == 1),
        span=abs(top - results.scores[board.leaders[-1]]),
        n_items=results.n_items,
        headroom=measures.get("headroom"),
        to_ceiling=None if ceiling is None else (ceiling - top) * board.sign,
        detectable=measures.get("min_detectable_difference"),
        wanted=measures.get("wanted_difference"),
        plateau=trend is not None and trend.plateau,
        doubtful_items=len(standards.disputed.union(measures.get("suspect_ids", ()))),
    )
    tied = len(measures.get("could_be_best", ()))
    saturation = Saturation(
        verdict=wording.word_verdict(signs, results.unit_range, tied, measures.get("items_needed")),
        metric=results.metric,
        higher_is_better=results.higher_is_better,
        unit_range=results.unit_range,
        n_submissions=len(results.entries),
        n_items=results.n_items,
        leader=leader.name,
        top_score=top,
        trend=trend,
        challenges=board.challenges(),
        unequal_terms=unequal_terms(leader, (results.entries[at] for at in board.leaders[1:])),
        standings=board.standings(),
        **measures,
    )
    if saturation.verdict.saturated:
        notes.flag("saturated", f"{saturation.verdict.title}. {saturation.verdict.summary}")
    wording.flag_twins(saturation.near_identical, notes)
    wording.flag_terms(leader.name, saturation.unequal_terms, notes)
    return saturation


def assess_pair(results: Results, a: int, b: int, notes: Notes) -> Comparison:
    """The entries at two positions, with the findings on them and the reason for nulls."""
    found = compare(results, a, b)
    lack = wording.FEW_GROUPS if results.per_item else wording.ONLY_SCORES
    for key in ("interval", "p_value"):
        if getattr(found, key) is None:
            notes.skip(key, *lack)
    wording.flag_terms(found.a, unequal_terms(results.entries[a], [results.entries[b]]), notes)
    return found
