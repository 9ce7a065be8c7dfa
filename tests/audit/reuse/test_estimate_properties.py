"""What must hold of every adjusted score, whatever the evidence."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from threadpoolctl import threadpool_limits

from audit.reuse.bounds import Measurement
from audit.reuse.pool import Pool
from audit.reuse.selection import Looks, adjust
from perf import split_half_reuse
from perf.coverage_reuse import candidates

ROUNDING = 1e-9
shares = st.floats(0, 1).map(lambda share: round(share, 6))
sizes = st.integers(1, 300) | st.integers(1, 10**9)
counts = st.integers(1, 300) | st.integers(1, 10**9)
unknowns = counts.map(lambda count: count - 1)
rivals = st.lists(shares, max_size=20)
tables = arrays(
    float, st.tuples(st.integers(1, 6), st.integers(2, 30)), elements=st.sampled_from([0, 0.5, 1])
)
quick = settings(deadline=None, max_examples=60)


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with threadpool_limits(1):
        yield


def adjusted(chosen, looks, **evidence):
    return adjust(None, chosen, Looks.fixed(looks), np.random.default_rng(0), **evidence)


def from_share(score, n, unknown, others=(), higher=True):
    scores = np.array([score, *others])
    return adjusted(Measurement.proportion(score, n, higher), len(scores) + unknown, scores=scores)


def from_table(table, unknown=0):
    pool = Pool.of_items(table)
    return adjusted(pool.measured(int(pool.merits.argmax())), len(pool) + unknown, pool=pool)


def assert_ordered(found, higher):
    figures = [found.selection_bound, found.estimate, found.reported]
    if found.estimate_range:
        cautious, hopeful = found.estimate_range[:: 1 if higher else -1]
        figures = [found.selection_bound, cautious, found.estimate, hopeful, found.reported]
    assert np.isfinite(figures).all() and figures == sorted(figures, reverse=not higher)


def assert_no_better(worse, better, higher=True):
    sign = 1 if higher else -1
    assert sign * worse.estimate <= sign * better.estimate + ROUNDING
    assert sign * worse.selection_bound <= sign * better.selection_bound + ROUNDING


@quick
@given(shares, sizes, unknowns, rivals, st.booleans())
@example(0.10, 100, 99, [], True)
@example(1.0, 50, 99, [], True)
@example(1e-320, 3, 1, [], True)
def test_a_share_is_ordered_in_range_and_mirrors_its_error_rate(score, n, unknown, others, higher):
    found = from_share(score, n, unknown, others, higher)
    assert_ordered(found, higher)
    assert 0 <= found.selection_bound <= 1
    mirrored = from_share(1 - score, n, unknown, [1 - other for other in others], not higher)
    assert mirrored.estimate == pytest.approx(1 - found.estimate, abs=1e-6)


@quick
@given(st.floats(-1e6, 1e6), st.floats(0, 1e6), counts, st.booleans())
def test_any_other_metric_is_ordered(value, error, looks, higher):
    chosen = Measurement(value, error, higher_is_better=higher)
    assert_ordered(adjusted(chosen, looks), higher)
    size = replace(chosen, value=abs(value), positive=True, higher_is_better=False)
    assert_ordered(adjusted(size, looks), higher=False)


@quick
@given(tables, unknowns, counts, st.booleans(), st.booleans(), st.data())
def test_any_mix_of_evidence_is_ordered_and_falls_with_more_looks(
    table, unknown, more, higher, grouped, data
):
    groups = np.arange(table.shape[1]) // 2 if grouped else None
    pool = Pool.of_items(table, groups, higher)
    chosen = pool.measured(data.draw(st.integers(0, len(pool) - 1)))
    scores = np.append(pool.scores, data.draw(rivals))
    few, many = (
        adjusted(chosen, len(scores) + extra, scores=scores, pool=pool)
        for extra in (unknown, unknown + more)
    )
    assert_ordered(few, higher)
    assert 0 <= few.selection_bound <= 1
    assert_no_better(many, few, higher)


@quick
@given(shares, sizes, unknowns, rivals, shares)
def test_one_more_look_costs_something_and_no_more_than_a_tie(score, n, unknown, others, rival):
    others = [other * score for other in others]
    before, tie = from_share(score, n, unknown, others), [*others, score]
    for after in (
        from_share(score, n, unknown + 1, others),
        from_share(score, n, unknown, [*others, rival * score]),
    ):
        assert_no_better(after, before)
        assert_no_better(from_share(score, n, unknown, tie), after)


@quick
@given(shares, sizes, sizes, unknowns, rivals)
def test_more_items_never_lower_the_figures(score, n, more, unknown, others):
    others = [other * score for other in others]
    assert_no_better(*(from_share(score, size, unknown, others) for size in (n, n + more)))


@quick
@given(shares, shares, sizes, unknowns, rivals)
@example(0.98, 1.0, 50, 99, [])
def test_a_higher_best_score_never_lowers_the_figures(one, other, n, unknown, others):
    others = [share * min(one, other) for share in others]
    assert_no_better(*(from_share(score, n, unknown, others) for score in sorted((one, other))))


def test_a_perfect_best_of_100_on_50_items_is_adjusted_on_every_basis():
    table = candidates(np.random.default_rng(0), np.full(100, 0.9), 50, 0)
    table[0] = 1
    by_count, by_scores = from_share(1, 50, 99), from_share(1, 50, 0, table[1:].mean(axis=1))
    assert by_count.estimate_range == pytest.approx((50 / (50 + 2.507594**2), 1))
    for found in (by_count, by_scores, from_table(table)):
        assert found.selection_bound < found.estimate < 0.99


def test_a_perfect_correlation_is_adjusted_within_its_own_range():
    pool = Pool.of_items(np.array([[1.0] * 20, [1.0] * 19 + [-1.0]]))
    found = adjusted(replace(pool, limits=(-1.0, 1.0)).measured(0), 100)
    assert -1 < found.selection_bound < found.estimate < found.interval[1] == 1


def test_the_estimate_moves_smoothly_from_every_look_known_to_none():
    table = candidates(np.random.default_rng(0), np.linspace(0.8, 0.7, 40), 500, 0.8)
    table = table[np.argsort(-table.mean(axis=1))]
    steps = [from_table(table[:known], 40 - known) for known in range(40, 0, -1)]
    top = Measurement.proportion(table[0].mean(), 500)
    assert steps[-1].estimate == adjusted(top, 40).estimate
    assert np.abs(np.diff([step.estimate for step in steps])).max() < 0.15 * top.error
    assert [step.evidence for step in (steps[0], steps[1], steps[-1])] == [
        "every evaluation's result on each item",
        "per-item results of 39 evaluations and the count of 1 evaluation",
        "the number of evaluations alone",
    ]


def test_copies_and_a_clear_leader_cost_nothing_when_their_items_are_known():
    table = candidates(np.random.default_rng(0), np.array([0.9, 0.5, 0.5]), 500, 0)
    for rows in ([0, 0, 0], [0, 1, 2]):
        assert from_table(table[rows]).estimate == pytest.approx(table[0].mean())


def test_a_slice_of_the_split_half_test(data):
    table = split_half_reuse.read_board(data / "boards/swebench_verified.csv.gz")
    errors = split_half_reuse.split_half(table[-40:], 60, np.random.default_rng(0))
    # So few splits measure a correction well, and a bias badly. The full test finds 1.55 to remove.
    for basis in split_half_reuse.BASES:
        assert 0.55 < (errors["reported"] - errors[basis]).mean() < 2.55
