"""The twin's score, on 30 real models that all do worse on CIFAR-10.1 than on CIFAR-10."""

import pandas as pd
import pytest

from audit.findings import Notes
from audit.probe.scores import TwinScores, twin_score
from audit.statistics.summary import Summary


def accuracy(value, n):
    return Summary("accuracy", value, 0, True, n, value * (1 - value) / n, b"", None)


@pytest.fixture(scope="module")
def models(data):
    def scores(name):
        table = pd.read_csv(data / f"boards/{name}_predictions.csv.gz")
        right = table.iloc[:, 2:].eq(table.label, axis=0)
        return [accuracy(value, len(table)) for value in right.mean().sort_index()]

    return list(zip(scores("cifar10"), scores("cifar10_1"), strict=True))


def test_a_harder_twin_accuses_none_of_them(models):
    tests = [
        twin_score(TwinScores(own, [one for one in models if one is not own], True), Notes())
        for own in models
    ]
    assert len(models) == 30 and min(test.p_value for test in tests) > 0.5


def test_a_test_score_that_the_twin_does_not_bear_out_is_found(models):
    weak = min(models, key=lambda pair: pair[1].value)
    inflated = (accuracy(weak[0].value + 0.1, 10_000), weak[1])
    assert twin_score(TwinScores(inflated, models, True), Notes()).p_value < 0.001


def test_it_needs_references_of_the_models_strength(models):
    notes, stranger = Notes(), (accuracy(0.9, 10_000), accuracy(0.3, 2000))
    assert twin_score(TwinScores(stranger, models, True), notes) is None
    assert twin_score(TwinScores(models[0], models[:2] * 5, True), notes) is None
    assert ["scores like this one" in gap.reason for gap in notes.not_checked] == [True, False]
