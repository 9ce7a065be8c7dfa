import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special

from audit.data import Split
from audit.findings import Notes
from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from audit.score.calibration import calibrations


def calibrated(truth, *runs, groups=None, notes=None):
    ids = tuple(map(str, range(len(truth))))
    groups = None if groups is None else tuple(map(str, groups))
    data = Split("test", pd.DataFrame(), ids, tuple(map(str, truth)), groups, ())
    given = [Predictions(tuple(map(str, risks))) for risks in runs]
    return calibrations(Rule("auroc"), data, given, notes or Notes())


def cohort(n):
    rng = np.random.default_rng(0)
    odds = rng.normal(0, 1.5, n)
    return 1 * (rng.random(n) < special.expit(odds)), odds


@pytest.mark.parametrize(
    ("stretch", "shift", "faults"),
    [
        (1, 0, ()),
        (1, -1, ("too_low",)),
        (1, 1, ("too_high",)),
        (2, 0, ("too_extreme",)),
        (0.5, 0, ("too_moderate",)),
    ],
)
def test_a_known_distortion_is_recovered(stretch, shift, faults):
    truth, odds = cohort(3000)
    [found] = calibrated(truth, special.expit(stretch * odds + shift))
    assert found.slope_interval[0] < 1 / stretch < found.slope_interval[1]
    assert found.intercept == pytest.approx(-shift, abs=0.1)
    assert found.faults == faults and sum(point.n for point in found.bins) == 3000


def test_the_estimates_maximise_the_likelihood():
    truth, odds = cohort(200)
    odds = 1.4 * odds - 0.5

    def loss(line):
        return np.sum(np.logaddexp(0, line) - truth * line)

    [found] = calibrated(truth, special.expit(odds))
    both = optimize.minimize(lambda at: loss(at[0] + at[1] * odds), [0, 1]).x
    assert found.slope == pytest.approx(both[1], abs=1e-3)
    alone = optimize.minimize_scalar(lambda at: loss(at + odds)).x
    assert found.intercept == pytest.approx(alone, abs=1e-3)


def test_copies_of_a_subject_do_not_narrow_the_interval():
    truth, odds = cohort(200)
    [once] = calibrated(truth, special.expit(odds))
    subjects = np.arange(200).repeat(5)
    [copied] = calibrated(truth[subjects], special.expit(odds)[subjects], groups=subjects)
    assert copied.slope_interval == pytest.approx(once.slope_interval, abs=0.01)


def test_certainties_and_separation_give_finite_figures_or_none():
    truth, odds = cohort(100)
    assert 0 < calibrated(truth, special.expit(2 * odds).round(1))[0].slope < 2
    assert calibrated(truth, 0.5 * truth + special.expit(odds) / 2)[0].slope is None
    assert calibrated(np.ones(100, int), special.expit(odds))[0].intercept is None
    assert calibrated(truth, 1 * (odds > 0)) == ()


def test_a_submission_cannot_choose_the_items_that_it_is_calibrated_on():
    (truth, odds), notes = cohort(100), Notes()
    assert calibrated(truth, np.append(np.nan, special.expit(odds)[1:]), notes=notes) == ()
    assert [gap.check for gap in notes.checked(None).not_checked] == ["score.calibration"]
