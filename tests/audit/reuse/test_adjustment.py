import math
from itertools import product

import numpy as np
import pytest
from scipy import stats
from threadpoolctl import threadpool_limits

from audit.findings import Notes
from audit.reuse.bounds import Measurement, expected_maximum, worst_case
from audit.reuse.decision import judge
from audit.reuse.pool import Pool
from audit.reuse.selection import Looks, adjust, independent_looks
from audit.reuse.standalone import from_results
from audit.reuse.timeline import MAX_MOMENTS, thinned
from audit.saturation.results import Entry, Results
from perf import coverage_reuse as simulated


@pytest.fixture
def rng():
    # On a busy machine, threads make small matrices many times slower.
    with threadpool_limits(1):
        yield np.random.default_rng(0)


@pytest.mark.parametrize(
    ("count", "maximum", "bound"),
    [
        (1, 0, 0.802089),
        (4, 1.029375, 0.784413),
        (20, 1.867475, 0.767013),
        (100, 2.507594, 0.751676),
    ],
)
def test_known_values_from_a_count(rng, count, maximum, bound):
    assert expected_maximum(count) == pytest.approx(maximum, abs=1e-6)
    found = adjust(None, Measurement.proportion(0.85, 200), Looks.fixed(count), rng)
    assert found.selection_bound == pytest.approx(bound, abs=1e-6)
    assert found.interval == pytest.approx(tuple(stats.binomtest(170, 200).proportion_ci()))
    errors = adjust(None, Measurement.proportion(0.15, 200, False), Looks.fixed(count), rng)
    assert (errors.estimate, errors.selection_bound) == pytest.approx(
        (1 - found.estimate, 1 - bound), abs=1e-6
    )


def test_the_optimism_of_four_equal_candidates_is_removed(rng):
    """Each errs by ±1/20 from 4/5, so the winner expects 27/32, which is 7/160 too much."""
    outcomes = np.array(list(product((0.75, 0.85), repeat=4)))
    assert outcomes.max(axis=1).mean() == pytest.approx(27 / 32)
    adjusted = [
        adjust(None, Measurement(row.max(), 0.05), Looks.fixed(4), rng, scores=row).estimate
        for row in outcomes
    ]
    assert abs(np.mean(adjusted) - 0.8) < 7 / 160 / 2


def test_the_worst_case_solves_its_inequality():
    nats = math.log(101) + 100 * math.log(2001)
    bound = worst_case(0.8, 2000, nats)
    divergence = stats.entropy([0.8, 0.2], [bound, 1 - bound])
    assert 2000 * divergence == pytest.approx(math.log(20) + nats)
    assert 0.8 - bound == pytest.approx(0.43, abs=0.01)
    assert worst_case(0, 10, 1) == 0 and worst_case(1, 10, 1, higher_is_better=False) == 1


def test_copies_count_as_one_look_and_independent_candidates_as_nearly_all(rng):
    table = simulated.candidates(rng, np.full(20, 0.8), 2000, 0)
    assert independent_looks(Pool.of_items(table[[0] * 20]), rng) == pytest.approx(1, abs=0.1)
    assert 17 < independent_looks(Pool.of_items(table), rng) <= 20


def test_rows_that_repeat_within_a_group_add_no_precision(rng):
    table = simulated.candidates(rng, np.full(1, 0.8), 100, 0)
    grouped = Pool.of_items(table.repeat(10, axis=1), np.arange(1000) // 10).measured(0)
    assert grouped.size == pytest.approx(99)
    assert grouped.bound(0.05) < Pool.of_items(table).measured(0).bound(0.05)


@pytest.mark.parametrize("fill", [0.0, 1.0])
@pytest.mark.parametrize("groups", [None, np.zeros(6, dtype=int), np.arange(6) // 2])
def test_scores_that_do_not_vary_still_get_a_cautious_bound(rng, fill, groups):
    pool = Pool.of_items(np.full((3, 6), fill), groups)
    found = adjust(None, pool.measured(0), Looks.fixed(3), rng, pool=pool)
    assert found.estimate == fill and 0 <= found.selection_bound < 0.6


def test_a_long_timeline_keeps_its_records(rng):
    merits = rng.random(100_000)
    kept = thinned(merits, 12_345)
    assert len(kept) < MAX_MOMENTS + 50 and {12_345, merits.argmax()} <= set(kept)


def test_more_planned_candidates_ask_more_of_each():
    def met(candidates, line=0.7, higher=True):
        return judge(
            "at_least",
            "test",
            line,
            0.76,
            (0.71, 0.81),
            higher_is_better=higher,
            candidates=candidates,
        ).met

    assert met(1) and not met(5)
    assert met(1, 0.82, higher=False) and not met(1, 0.8, higher=False)


def test_a_slice_of_the_coverage_simulation(rng):
    designs = [(0.8, 200, 20, 0, 1), (0.97, 200, 20, 0.95, 1), (0.8, 400, 10, 0.5, 10)]
    for row in (
        *simulated.selection(rng, 400, designs),
        *simulated.metrics(rng, 100, ["auroc", "rmse"]),
    ):
        # So few replicates are allowed two standard errors below the target.
        assert row.value >= simulated.COVERAGE - 0.025, row


@pytest.mark.parametrize(
    ("study", "replicates"),
    [("widths", 60), ("estimates", 150), ("stopping", 1000), ("attacks", 40), ("honest", 100)],
)
def test_a_slice_of_the_other_simulations(rng, study, replicates):
    assert [row for row in simulated.STUDIES[study](rng, replicates) if not row.met] == []


def test_a_board_whose_metric_is_no_mean_is_adjusted_from_its_runs(rng):
    runs = tuple(map(tuple, simulated.metric_sample(rng, "macro_f1", 200, 5)))
    entries, scores = tuple(map(Entry, "abcde")), np.array([run.value for (run,) in runs])
    found = from_results(Results(entries, scores, 200, runs=runs), None, Notes(), public=False)
    assert (found.basis, found.worst_case_bound) == ("items", None)
    assert found.selection_bound < found.estimate < found.reported == scores.max()
