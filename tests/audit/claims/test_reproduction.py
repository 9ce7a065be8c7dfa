import numpy as np
import pytest

from audit.claims.claimed import Claimed
from audit.claims.reproduction import Attempt, Standard, judge_reproduction, prediction_interval

USUAL = Standard(margin=0.05)


def status(claim, standard=USUAL, **attempt):
    claimed = Claimed.parse(claim) if claim else None
    return judge_reproduction(Attempt(claimed, **attempt), standard).status


@pytest.mark.parametrize(
    ("claim", "score", "expected"),
    [
        ("0.8", 0.83, "supported"),
        ("0.80", 0.83, "not_supported"),
        ("0.80", 0.8049, "supported"),
        ("0.80", 0.8051, "not_supported"),
        ("0.82", 0.825, "supported"),
        ("0.83", 0.825, "supported"),
        ("83%", 0.8333, "supported"),
        ("83.0 %", 0.8333, "not_supported"),
        ("0.70", 0.83, "not_supported"),
        (repr(5 / 6), 5 / 6, "supported"),
    ],
)
def test_the_digits_claimed_are_the_tolerance(claim, score, expected):
    assert status(claim, rerun=(score,)) == expected


@pytest.mark.parametrize("text", ["", "high", "nan", "inf", "0,83", "1e999", "0.8 or so"])
def test_a_claim_must_be_a_number(text):
    with pytest.raises(ValueError, match="not a number"):
        Claimed.parse(text)


def test_seeds_that_vary_are_judged_by_their_spread():
    narrow, wide = (0.800, 0.805, 0.810), (0.70, 0.80, 0.90)
    assert status("0.805", rerun=narrow) == "supported"
    assert status("0.820", rerun=narrow) == "supported"
    assert status("0.840", rerun=narrow) == "not_supported"
    assert status("0.840", rerun=wide) == "inconclusive"
    assert status("0.820", rerun=(0.8, 0.8, 0.8)) == "not_supported"


def test_the_spread_holds_one_more_run_95_percent_of_the_time():
    runs = np.random.default_rng(0).normal(0.8, 0.01, (4000, 4))
    limits = [prediction_interval(row[:3].tolist()) for row in runs]
    covered = [low <= row[3] <= high for (low, high), row in zip(limits, runs, strict=True)]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.012)


def test_noise_does_not_excuse_a_large_overclaim():
    assert status("0.82", rerun=(0.80,), changed_on_repeat=3) == "inconclusive"
    assert status("0.95", rerun=(0.80,), changed_on_repeat=3) == "not_supported"


def test_predictions_alone_are_never_enough():
    assert status("0.80", rescored=0.8) == "inconclusive"
    assert status("0.90", rescored=0.8) == "not_supported"
    assert status(None, rescored=0.8) == "not_assessed"


def test_a_failed_run_is_not_rescued_by_submitted_predictions():
    assert status("0.80", rescored=0.8, failure="timeout") == "not_supported"


def test_a_repeatable_run_with_no_claim_reproduces_nothing():
    assert status(None, rerun=(0.8,), changed_on_repeat=0) == "not_assessed"


def test_a_benchmark_can_loosen_or_tighten_the_standard():
    assert status("0.810", Standard(tolerance=0.01), rerun=(0.8,)) == "supported"
    exact = Standard(identical_predictions=True)
    assert status("0.80", exact, rerun=(0.8,), changed_from_authors=0) == "supported"
    assert status("0.80", exact, rerun=(0.8,), changed_from_authors=2) == "not_supported"
    assert status("0.80", exact, rerun=(0.8,)) == "inconclusive"
