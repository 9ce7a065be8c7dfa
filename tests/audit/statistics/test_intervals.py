import numpy as np
import pytest
from scipy import stats

from audit.masks.mask import encode
from audit.metrics.catalogue import METRICS
from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from audit.metrics.scored import constant_score, score
from audit.statistics.bootstrap import bootstrap_interval, resampled
from audit.statistics.intervals import difference, estimate
from audit.statistics.variance import variance
from perf import coverage_intervals


def run(scores, groups=None):
    given = Predictions((None,) * len(scores), item_scores=tuple(map(float, scores)))
    named = None if groups is None else tuple(map(str, groups))
    return [score(Rule("mean_score"), ("",) * len(scores), given, named)]


@pytest.mark.parametrize(("right", "n"), [(0, 5), (170, 200), (20, 20), (1, 1)])
def test_one_run_gets_the_exact_binomial_interval(right, n):
    expected = stats.binomtest(right, n).proportion_ci()
    assert estimate(run(np.arange(n) < right)).interval == pytest.approx(expected)


def test_unbounded_scores_get_the_t_interval():
    scores = np.random.default_rng(0).normal(20, 5, 25)
    expected = stats.ttest_1samp(scores, 0).confidence_interval()
    assert estimate(run(scores)).interval == pytest.approx(expected)
    assert estimate(run([20])).interval is None


@pytest.mark.parametrize("right", [24, 30])
def test_repeating_each_subjects_row_adds_no_certainty(right):
    scores = np.arange(30) < right
    once = estimate(run(scores)).interval
    repeated = estimate(run(scores.repeat(20), np.arange(30).repeat(20))).interval
    assert repeated == pytest.approx(once, abs=0.02)
    assert repeated[0] <= once[0] + 1e-9


def test_variance_is_split_as_obuchowski_and_rockette_split_it():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=40) + rng.normal(size=(4, 40)) + 5 * rng.normal(size=(4, 1))
    found = variance([run(row)[0] for row in scores])
    assert found.seeds == ((pytest.approx(scores.mean(axis=1).var(ddof=1) / 4), 3),)
    assert found.data == pytest.approx(np.cov(scores)[np.triu_indices(4, 1)].mean() / 40)


def test_identical_seeds_are_one_run():
    one = run(np.arange(50) < 40)
    assert estimate(one * 5) == estimate(one)


def test_paired_right_and_wrong_answers_get_the_exact_sign_test():
    a, b = np.zeros((2, 500))
    a[:37], b[37:64] = 1, 1
    found = difference(run(a), run(b))
    assert (found.difference, found.p_value) == pytest.approx((0.02, 0.2604), abs=1e-4)


def test_the_paired_interval_excludes_zero_only_when_the_test_does():
    for wins in range(15):
        for losses in range(wins + 1):
            a, b = np.zeros((2, 30))
            a[:wins], b[wins : wins + losses] = 1, 1
            found = difference(run(a), run(b))
            assert found.interval[0] <= found.difference <= found.interval[1]
            assert (found.interval[0] > 0) == (found.p_value < 0.05)


@pytest.mark.parametrize("metric", [name for name in METRICS if METRICS[name].unit_range])
@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize("groups", [None, tuple("aabbccddeeff")])
def test_two_perfect_runs_on_few_items_are_not_shown_to_be_equal(metric, paired, groups):
    masks = encode(np.eye(4)), encode(np.tri(4))
    labels = (masks if METRICS[metric].reads == "mask" else ("0", "1")) * 6
    perfect = [score(Rule(metric), labels, Predictions(labels), groups)]
    low, high = estimate(perfect).interval
    found = difference(perfect, perfect, paired)
    assert high - low > 0.2
    assert found.interval[0] < -0.15 < 0.15 < found.interval[1]
    assert found.p_value == 1


def test_against_a_constant_auroc_is_held_to_one_half():
    [runs] = coverage_intervals.study(np.random.default_rng(0), ["auroc"], 30, 1, 1, 2)
    labels = tuple(map(str, runs["auroc"][0].statistic.is_positive * 1))
    lead = difference(runs["auroc"], [constant_score(Rule("auroc"), labels)])
    assert np.add(lead.interval, 0.5) == pytest.approx(estimate(runs["auroc"]).interval)


def test_no_value_and_no_interval_are_none():
    absent = [score(Rule("auroc"), ("0", "0"), Predictions(("0.1", "0.2")))]
    assert estimate(absent).value is None
    assert difference(absent, absent).difference is None
    assert estimate(run([1, 0, 1], "aaa")).interval is None


def test_the_bootstrap_draws_whole_groups_and_pairs_its_runs():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=60)
    runs = run(scores.repeat(10), np.arange(60).repeat(10))
    expected = stats.bootstrap((scores,), np.mean, method="percentile").confidence_interval
    assert bootstrap_interval(runs, rng) == pytest.approx(expected, abs=0.04)
    assert np.array_equal(*resampled(runs * 2, 50, rng))
    assert bootstrap_interval(run([1] * 9), rng) is None


@pytest.mark.parametrize(("design", "target"), [((10, 8, 1, 1.5), 0.905), ((30, 8, 3, 1.5), 0.925)])
def test_auroc_meets_its_coverage_target(design, target):
    rates = coverage_intervals.score_rates(np.random.default_rng(0), 400, ["auroc"], design)
    covered, paired_false_positives, _ = rates["auroc"]
    assert covered >= target
    assert paired_false_positives <= 0.07
