import numpy as np
import pytest

from audit.findings import Notes
from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from audit.metrics.scored import score
from audit.score.result import Score
from audit.statistics.intervals import binomial_interval
from audit.statistics.summary import summarise
from audit.suite.assess import Suite
from audit.suite.average import Stratum, Weighting, comparable
from audit.suite.result import Task
from audit.suite.score import suite_score
from audit.suite.standings import rank_suite

SIZES = np.array([40, 200, 1000])
STRATA = [Stratum(f"t{n}", "accuracy", int(n), 0, chance=0.25) for n in SIZES]


def test_each_average_by_hand():
    scores = np.array([0.25, 0.5, 1])
    totals = [
        Weighting.of(kind, STRATA).total(scores) for kind in ("macro", "micro", "above_chance")
    ]
    assert totals == pytest.approx([1.75 / 3, 1110 / 1240, (0 + 1 / 3 + 1) / 3])
    mixed = [Stratum("a", "accuracy", 9, 0, 0.5, weight=3), Stratum("e", "mae", 9, 8, chance=4)]
    assert Weighting.of("above_chance", mixed).total(np.array([1, 3])) == 0.75 + 0.25 * 0.25


def test_only_scores_on_one_scale_are_averaged_as_they_are():
    assert comparable("macro", ["accuracy", "auroc", "mean_score"])
    assert not any(comparable("macro", pair) for pair in (["accuracy", "brier"], ["mae", "rmse"]))


@pytest.mark.parametrize("average", ["macro", "micro", "above_chance"])
@pytest.mark.parametrize("truth", [(0.3, 0.6, 0.9), (0.98, 0.99, 0.97)])
def test_the_interval_covers_the_true_average(average, truth):
    weighting, rng, covered = Weighting.of(average, STRATA), np.random.default_rng(0), 0
    for shares in rng.binomial(SIZES, truth, (1500, 3)) / SIZES:
        low, high = weighting.interval(shares, list(map(binomial_interval, shares, SIZES)))
        covered += low <= weighting.total(np.array(truth)) <= high
    assert 0.94 <= covered / 1500 < 0.995


def test_a_seed_that_lifts_every_task_is_not_averaged_away():
    together = np.array([[0.5] * 3, [0.6] * 3, [0.7] * 3])
    own = 3 * (1 / 3) ** 2 * 0.01 / 3
    assert Weighting.of("macro", STRATA).shared_by_seeds(together) + own == pytest.approx(0.01 / 3)


def test_tasks_may_differ_in_their_number_of_epochs():
    facts = {"metric": "accuracy", "higher_is_better": True, "n": 9, "missing": 0}
    scores = [
        Score(**facts, missing_rule="", value=0.5, interval=(0.4, 0.6), per_seed=seeds)
        for seeds in ((0.4, 0.6), (0.4, 0.5, 0.6), ())
    ]
    tasks = [Task(name="t", weight=1, counted=0.5, verdicts={}, score=one) for one in scores]
    whole = suite_score("accuracy", Weighting.of("macro", STRATA), STRATA, tasks, Notes())
    assert whole.value == pytest.approx(0.5) == np.mean(whole.per_seed)


def ranked(right):
    """`right` has, for each task, submissions by items."""

    def runs(row):
        return (score(Rule("mean_score"), [""] * len(row), Predictions((), None, tuple(row))),)

    strata = [Stratum(f"t{at}", "accuracy", task.shape[1], 0) for at, task in enumerate(right)]
    names = list("abcdefgh"[: len(right[0])])
    return rank_suite(
        Suite("s", "macro", strata),
        names,
        [[summarise(runs(row)) for row in t * 1.0] for t in right],
    )


def test_rank_ranges_hold_the_true_ranks_together():
    rng, skills, held = np.random.default_rng(0), np.linspace(0.7, 0.6, 5)[:, None], 0
    for _ in range(150):
        ranges = ranked(
            [rng.random((5, n)) < skills + shift for n, shift in ((60, 0.2), (150, -0.3))]
        ).ranges
        held += ((ranges[:, 0] <= np.arange(1, 6)) & (np.arange(1, 6) <= ranges[:, 1])).all()
    assert held >= 0.93 * 150


def test_a_lead_that_rests_on_one_task_is_shown_to():
    def task(n, *shares):
        return np.arange(n) < n * np.array(shares)[:, None]

    summary = ranked([task(100, 0.9, 0.5), task(2000, 0.7, 0.75), task(100, 0.6, 0.61)]).summary
    assert summary.could_be_best == ("a",)
    assert [task.separates_leaders for task in summary.tasks] == [True, True, False]
    assert {v.name: v.leader for v in summary.variants if not v.holds} == {"t0": "b", "micro": "b"}
