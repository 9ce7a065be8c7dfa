import numpy as np
import pytest
from scipy import stats

from audit.statistics.agreement import agreement
from perf.coverage_intervals import agreement_coverage


def readings(n):
    rng = np.random.default_rng(0)
    reference = rng.normal(100, 20, n)
    return reference + rng.normal(size=n), reference, np.arange(n)


def test_bias_and_proportional_bias_agree_with_scipy():
    device, reference, subjects = readings(30)
    device *= 1.1
    found = agreement(device, reference, subjects)
    line = stats.linregress((device + reference) / 2, device - reference)
    assert found.bias_interval == pytest.approx(
        stats.ttest_rel(device, reference).confidence_interval()
    )
    assert found.proportional_bias.slope == pytest.approx(line.slope)
    assert found.proportional_bias.p_value == pytest.approx(line.pvalue, rel=1e-6, abs=0)


@pytest.mark.parametrize(
    ("n", "tolerable", "verdict"),
    [(500, 2.5, "acceptable"), (10, 2.5, "inconclusive"), (500, 1.5, "not_acceptable")],
)
def test_the_verdict_allows_for_the_limits_own_uncertainty(n, tolerable, verdict):
    assert agreement(*readings(n), tolerable).verdict == verdict


def test_incomplete_pairs_are_counted_and_one_subject_is_too_few():
    device, reference, subjects = readings(10)
    device[:3] = np.nan
    assert agreement(device, reference, subjects).incomplete == 3
    assert agreement(device, reference, subjects * 0) is None


def test_intervals_cover_when_subjects_repeat():
    assert agreement_coverage(np.random.default_rng(0), 600, 20, 5).min() >= 0.92
