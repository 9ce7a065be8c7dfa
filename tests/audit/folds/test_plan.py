from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.model_selection import LeaveOneGroupOut, TimeSeriesSplit

from audit.folds import plan
from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from audit.metrics.scored import score
from audit.saturation.pairs import spread_of
from audit.statistics.intervals import difference, estimate
from audit.statistics.summary import summarise


def rows(folds):
    return [(np.flatnonzero(f.train).tolist(), np.flatnonzero(f.test).tolist()) for f in folds]


def test_leaving_out_and_going_forward_agree_with_scikit_learn():
    groups = np.random.default_rng(0).integers(0, 12, 60)
    theirs = LeaveOneGroupOut().split(groups, groups=groups)
    assert rows(plan.one_each(groups.astype(str))) == [(list(a), list(b)) for a, b in theirs]
    for gap in (0, 3):
        theirs = TimeSeriesSplit(5, gap=gap).split(groups)
        assert rows(plan.forward(np.arange(60.0), 5, gap)) == [
            (list(a), list(b)) for a, b in theirs
        ]


@pytest.mark.parametrize("times", [[0] * 50 + [1, 2, 3], [0, 1, 2] + [3] * 50])
def test_equal_times_stay_together_and_no_forward_fold_is_empty(times):
    times = np.array(times, dtype=float)
    for fold in plan.forward(times, 3, 0):
        assert times[fold.train].max() < times[fold.test].min()


@pytest.mark.parametrize("seed", range(10))
def test_k_folds_keep_subjects_whole_hold_both_classes_and_ignore_the_order(seed):
    rng = np.random.default_rng(seed)
    subjects = np.repeat(np.arange(25), rng.integers(1, 12, 25))
    units, labels = subjects.astype(str), (subjects < 5).astype(str)
    folds = plan.k_folds(units, labels, 5)
    assert (np.sum([fold.test for fold in folds], axis=0) == 1).all()
    assert not plan.split_groups(folds, units)
    assert all(len(set(labels[fold.test])) == 2 for fold in folds)
    order = rng.permutation(len(units))
    again = plan.k_folds(units[order], labels[order], 5)
    assert all((a.test[order] == b.test).all() for a, b in zip(folds, again, strict=True))


def test_regrouped_forward_folds_stay_forward_and_answer_the_same_rows():
    times, groups = np.arange(120.0), [str(row % 8) for row in range(120)]
    folds = plan.forward(times, 3, 0)
    again = plan.regroup(folds, groups, ["a"] * 120, in_time=True)
    assert plan.split_groups(folds, groups) and not plan.split_groups(again, groups)
    assert all(times[fold.train].max() < times[fold.test].min() for fold in again)
    assert np.sum([fold.test for fold in again], axis=0).tolist() == [0] * 30 + [1] * 90


def test_a_comparison_has_the_variance_of_nadeau_and_bengio():
    """With a subject to each fold, it is their corrected t-test on the folds' scores."""
    rng, k, size = np.random.default_rng(0), 10, 20
    groups = np.repeat(np.arange(k), size).astype(str).tolist()
    errors = rng.random((2, k * size)) + np.array([[0], [0.05]])
    plain = [
        score(Rule("mae"), ["0"] * 200, Predictions(tuple(map(str, e))), groups) for e in errors
    ]
    a, b = ([replace(one, inflation=plan.inflation(plan.one_each(groups)))] for one in plain)
    gaps = (errors[0] - errors[1]).reshape(k, size).mean(axis=1)
    variance = gaps.var(ddof=1) * (1 / k + 1 / (k - 1))
    expected = 2 * stats.t.sf(abs(gaps.mean()) / variance**0.5, k - 1)
    assert difference(a, b).p_value == pytest.approx(expected)
    assert spread_of(map(summarise, (a, b))).of_differences[0, 1] == pytest.approx(variance)
    assert estimate(a).standard_error > estimate(plain[:1]).standard_error
