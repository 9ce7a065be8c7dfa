"""The counts' p-values against SciPy, and against simulation with a known truth."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import binom, fisher_exact, nchypergeom_fisher

from audit.probe.assess import combined
from audit.probe.exact import Outcome, against_chance, against_control
from audit.probe.outcomes import lower_losses
from audit.probe.result import ProbeTest


def trials(hits, n, chance=0.5, stratum=""):
    rest = (0,) * (round(1 / chance) - 2)
    return [Outcome(at < hits, (at < hits, at >= hits, *rest), stratum) for at in range(n)]


@pytest.mark.parametrize(("chance", "odds", "allowed"), [(0.5, 1, 0.5), (0.25, 2, 0.4)])
def test_against_chance_is_the_binomial_tail(chance, odds, allowed):
    assert against_chance(trials(31, 50, chance), odds) == pytest.approx(binom.sf(30, 50, allowed))


def test_a_trial_whose_versions_tie_counts_for_nothing():
    tied = [Outcome(True, (-3, -3))] * 40
    assert against_chance(tied + trials(9, 10, 0.5), 2) == pytest.approx(binom.sf(8, 10, 2 / 3))


def test_merits_are_weighed_as_in_a_full_enumeration():
    merits = [(16, 0, 3), (9, 0, 16), (5, 2, 0), (0, 1, 4), (12, 7, 0), (16, 15, 0)]
    totals = [sum(picked) for picked in product(*merits)]
    share = np.mean(np.array(totals) >= totals[0])
    assert against_chance([Outcome(True, one) for one in merits], 1) == pytest.approx(share)


def test_heavy_tails_and_a_bias_within_the_allowance_keep_the_error_rate():
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(600):
        merits = np.sort(rng.standard_cauchy((40, 4)))
        published = rng.choice(4, 40, p=[0.2, 0.2, 0.3, 0.3])
        rolled = [
            Outcome(True, tuple(np.roll(*one))) for one in zip(merits, -published, strict=True)
        ]
        alarms += against_chance(rolled, 1.5) <= 0.05
    assert 5 < alarms < 42


def test_against_a_control_is_fishers_test():
    items, control = trials(18, 60), trials(4, 45)
    oracle = fisher_exact([[18, 42], [4, 41]], alternative="greater").pvalue
    assert against_control(items, control, 1) == pytest.approx(oracle)
    assert against_control(items, control, 2) == pytest.approx(
        nchypergeom_fisher.sf(17, 105, 60, 22, 2)
    )


def test_a_control_with_more_hard_parts_accuses_nobody():
    items = trials(45, 90, stratum="easy") + trials(0, 10, stratum="hard")
    control = trials(5, 10, stratum="easy") + trials(0, 90, stratum="hard")
    assert against_control(items, control, 1) > 0.5
    assert against_control(trials(45, 100), trials(5, 100), 1) < 1e-9


def test_a_reference_takes_out_difficulty_and_leaves_training():
    rng = np.random.default_rng(0)

    def p_value(trained, with_reference):
        hardness = rng.normal(np.repeat([3, 3.6], 100), 0.5)
        own = hardness + rng.normal(0, 0.1, 200) - np.repeat([trained, 0], 100)
        found = lower_losses(own, [hardness + rng.normal(0, 0.1, 200)] * with_reference)
        return against_control(found[:100], found[100:], 3)

    assert np.median([p_value(0, False) for _ in range(20)]) < 0.05
    assert min(p_value(0, True) for _ in range(200)) > 0.01
    assert max(p_value(0.6, True) for _ in range(20)) < 0.01


def test_the_verdict_is_corrected_for_the_number_of_tests():
    def verdict(*p_values):
        return combined([ProbeTest(name="order", p_value=p) for p in p_values])

    assert verdict(0.006).verdict == "evidence"
    assert (verdict(0.006, 0.5).verdict, verdict(0.006, 0.5).p_value) == ("no_evidence", 0.012)
    assert [test.evidence for test in verdict(0.004, 0.006).tests] == [True, False]
    assert (verdict().verdict, verdict().p_value) == ("not_assessed", None)
