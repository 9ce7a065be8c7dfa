"""Leaving an item unanswered is never better than answering it wrongly."""

from itertools import product

import numpy as np
import pytest
from sklearn.metrics import f1_score

from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from audit.metrics.scored import score

CLASSES = tuple("abcd")


def macro_f1(labels, answers):
    return score(Rule("macro_f1", classes=CLASSES), labels, Predictions(tuple(answers))).value


@pytest.mark.parametrize("seed", range(12))
def test_missing_answers_score_as_the_worst_wrong_ones(seed):
    rng = np.random.default_rng(seed)
    labels = rng.permutation([*CLASSES, *rng.choice(CLASSES, 12, p=[0.6, 0.25, 0.1, 0.05])])
    labels = labels.tolist()
    given = [one if rng.random() < 0.8 else str(rng.choice(CLASSES)) for one in labels]
    silent = 1 + seed % 4
    wrong = product(*([c for c in CLASSES if c != one] for one in labels[:silent]))
    worst = min(([*one, *given[silent:]] for one in wrong), key=lambda a: macro_f1(labels, a))
    found = macro_f1(labels, [None] * silent + given[silent:])
    assert found == pytest.approx(f1_score(labels, worst, average="macro"))


@pytest.mark.parametrize("labels", ["aaaa", "aaab", "abcd"])
def test_no_answer_at_all_scores_nothing(labels):
    assert macro_f1(list(labels), [None] * 4) == 0
