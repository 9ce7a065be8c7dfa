import numpy as np
import pytest
from scipy import stats

from audit.field.comparative import DesignError, effect
from audit.field.rates import rate
from audit.field.rollout import watch
from perf.coverage_intervals import comparative_errors, rollout_errors


def decide(events, n, unknown=0, subjects=None):
    happened = np.r_[np.ones(events), np.full(unknown, np.nan), np.zeros(n - events - unknown)]
    return watch("harm", happened, np.arange(n) % (subjects or n), 0.05, 0.05).decision


def test_a_rule_decides_only_on_enough_evidence():
    assert [decide(0, 20), decide(0, 200), decide(10, 200), decide(30, 200)] == [
        "hold",
        "widen",
        "hold",
        "stop",
    ]
    assert decide(0, 0) == "hold"


def test_unlogged_events_and_repeated_subjects_do_not_count_as_safety():
    assert decide(0, 200, unknown=40) == "hold"
    assert decide(0, 200, subjects=10) == "hold"


def test_looking_after_every_case_keeps_the_error_rate():
    stopped, widened, naive = rollout_errors(np.random.default_rng(0), 500, 0.05, cases=600)
    assert stopped + widened <= 0.05 < 0.15 < naive


def test_a_rate_leaves_out_only_what_was_not_logged():
    found = rate(np.array([1, 0, np.nan, 0]), np.arange(4))
    assert (found.count, found.n) == (1, 3)


def trial(outcomes=None, treated=None, unit="ward", randomised=True):
    wards = np.arange(8).repeat(10)
    treated = wards < 4 if treated is None else treated
    values = np.random.default_rng(0).normal(size=80) + 2 * treated
    if outcomes is not None:
        values[outcomes] = np.nan
    names = ("new", "usual")
    return values, effect(values, treated, wards, names=names, unit=unit, randomised=randomised)


def test_the_effect_is_a_t_interval_on_the_units_means():
    values, found = trial()
    expected = stats.ttest_ind(*values.reshape(2, 4, 10).mean(axis=2), equal_var=False)
    assert found.interval == pytest.approx(expected.confidence_interval())


def test_units_in_both_arms_are_their_own_controls():
    values, found = trial(treated=np.arange(80) % 10 < 5)
    expected = stats.ttest_rel(*values.reshape(8, 2, 5).mean(axis=2).T)
    assert found.interval == pytest.approx(expected.confidence_interval())
    with pytest.raises(DesignError, match="both arms"):
        trial(treated=np.arange(80) < 35)


def test_a_cause_needs_random_assignment_a_named_unit_and_follow_up():
    assert trial(outcomes=[0])[1].causal
    assert not trial(randomised=False)[1].causal
    assert not trial(unit=None)[1].causal
    assert not trial(outcomes=slice(0, 80, 2))[1].causal


def test_analysis_by_unit_keeps_the_error_rate():
    by_unit, by_case = comparative_errors(np.random.default_rng(0), 400, 12)
    assert by_unit <= 0.07 < 0.2 < by_case
