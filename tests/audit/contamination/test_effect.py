"""Simulations with known truth: items of varied difficulty, and models of varied ability."""

import numpy as np
import pytest
from scipy.special import expit

from audit.contamination.effect import measure_effect
from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from audit.metrics.scored import score

TRIALS = 100


def simulate(rng, *, easier=0.0, recalled=0.0, controls=(), n=600, leaked=150):
    found = np.arange(n) < leaked
    ease = rng.normal(size=n) + easier * found

    def runs(ability, recall=0.0):
        right = (rng.random(n) < expit(ability + ease)) | (found & (rng.random(n) < recall))
        parts = [tuple(map(float, right[rows])) for rows in (found, ~found)]
        given = [Predictions(("",) * len(part), item_scores=part) for part in parts]
        return [[score(Rule("mean_score"), [""] * len(g.values), g)] for g in given]

    inside, outside = runs(0, recalled)
    return measure_effect(inside, outside, outside, [runs(ability) for ability in controls])


def shown(**world):
    rng = np.random.default_rng(0)
    return np.mean([simulate(rng, **world).shown for _ in range(TRIALS)])


@pytest.mark.parametrize(
    "world",
    [
        {},
        {"easier": 1.5, "controls": (0,)},
        {"easier": 1.5, "controls": (-0.5, 0, 0.5)},
        {"easier": 1.5, "controls": (-3, -2.5)},
        {"easier": 1.5, "controls": (2, 3)},
    ],
)
def test_it_is_quiet_without_an_effect(world):
    assert shown(**world) <= 0.06


@pytest.mark.parametrize(
    "world", [{}, {"controls": (-0.5, 0, 0.5)}, {"easier": -1.5, "controls": (-0.5, 0, 0.5)}]
)
def test_it_detects_memorising(world):
    assert shown(recalled=0.6, **world) >= 0.9


def test_without_controls_easy_items_pass_for_memorised_ones():
    assert shown(easier=1.5) >= 0.9


def test_the_adjusted_interval_covers_the_planted_gain():
    rng = np.random.default_rng(0)
    intervals = [
        simulate(rng, recalled=0.4, controls=(0, 0)).adjusted_interval for _ in range(TRIALS)
    ]
    assert np.mean([low < 0.4 * 0.5 < high for low, high in intervals]) >= 0.9


def test_a_handful_of_items_shows_nothing():
    assert not simulate(np.random.default_rng(0), recalled=1, easier=-3, leaked=9).shown
