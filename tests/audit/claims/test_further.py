from dataclasses import replace

import numpy as np
import pytest

from audit.claims.further import Trial, judge_further
from audit.claims.result import Stated
from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from audit.metrics.scored import constant_score, score

ACCURACY = Rule("accuracy")


def labels(n, positives=0.5):
    return ["1" if row % 100 < 100 * positives else "0" for row in range(n)]


def runs(right, n, positives=0.5):
    truth = labels(n, positives)
    answers = [label if row < right * n else str(1 - int(label)) for row, label in enumerate(truth)]
    return [score(ACCURACY, truth, Predictions(tuple(answers)))]


def trial(right, n=1000, positives=0.5, **facts):
    constant = constant_score(ACCURACY, labels(n, positives))
    return Trial(
        "site", "generalization", runs(right, n, positives), runs(0.9, 5000), (), constant, **facts
    )


@pytest.mark.parametrize(
    ("right", "expected"), [(0.8, "supported"), (0.71, "inconclusive"), (0.6, "not_supported")]
)
def test_at_least_is_judged_by_the_interval(right, expected):
    assert judge_further(trial(right), Stated(at_least=0.7), 0.05).status == expected


@pytest.mark.parametrize(
    ("right", "expected"), [(0.9, "supported"), (0.85, "inconclusive"), (0.8, "not_supported")]
)
def test_by_default_the_score_must_not_fall_by_more_than_the_margin(right, expected):
    assert judge_further(trial(right), Stated(), 0.05).status == expected


def test_a_number_can_fall_while_the_comparison_holds():
    both = replace(trial(0.8), comparator=runs(0.7, 1000))
    row = judge_further(both, Stated(beats="rival"), 0.05)
    assert row.status == "supported"
    assert "beats rival" in row.reason and "0.900 to 0.800" in row.reason


def test_a_tie_is_no_win():
    tied = replace(trial(0.8), comparator=runs(0.8, 1000))
    assert judge_further(tied, Stated(beats="rival"), 0.05).status == "inconclusive"


def test_a_comparison_without_its_comparator_supports_nothing():
    assert judge_further(trial(0.9), Stated(beats="rival"), 0.05).status == "not_assessed"
    assert judge_further(trial(0.9), Stated(beats="x", at_least=0.7), 0.05).status == "inconclusive"


@pytest.mark.parametrize(
    ("facts", "word"),
    [
        ({"positives": 0.95}, "same answer"),
        ({"synthetic": True}, "synthetic"),
        ({"shared_rows": 300, "rows": 1000}, "not count as new"),
    ],
)
def test_some_data_cannot_support_a_claim_however_good_the_score(facts, word):
    row = judge_further(trial(0.9, **facts), Stated(at_least=0.7), 0.05)
    assert row.status == "inconclusive"
    assert word in row.reason


def test_the_suggested_size_usually_settles_it():
    needed = judge_further(trial(0.75, n=100), Stated(at_least=0.7), 0.05).tests[0].items_needed
    draws = np.random.default_rng(0).binomial(needed, 0.75, 100) / needed
    settled = [judge_further(trial(p, needed), Stated(at_least=0.7), None).status for p in draws]
    assert 0.75 <= settled.count("supported") / 100 < 1


def test_where_lower_is_better_the_line_is_an_upper_limit():
    rng = np.random.default_rng(0)
    truth = rng.normal(0, 10, 500)

    def errors(size):
        answers = tuple(map(str, truth + rng.normal(0, size, 500)))
        return [score(Rule("rmse"), list(map(str, truth)), Predictions(answers))]

    def verdict(size, stated):
        return judge_further(
            Trial("site", "replication", errors(size), errors(2)), stated, 0.5
        ).status

    assert verdict(2, Stated(at_least=3)) == "supported"
    assert verdict(4, Stated(at_least=3)) == "not_supported"
    assert verdict(1, Stated()) == "supported"
    assert verdict(4, Stated()) == "not_supported"
