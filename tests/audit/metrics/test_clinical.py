"""Several labels and classes, times to an event, and an operating point, against their oracles."""

from itertools import product

import numpy as np
import pytest
from lifelines.utils import concordance_index
from scipy.special import softmax
from sklearn import metrics as sk

from audit.metrics.parts import joined
from audit.metrics.predictions import Predictions
from audit.metrics.rule import LabelError, Rule
from audit.metrics.scored import constant_score, score

N = 120
GROUPINGS = pytest.mark.parametrize("groups", [np.arange(N), np.arange(N) % 17], ids=["rows", "17"])


def text(values):
    return tuple(None if value is None else str(value) for value in values)


def rows(names, table):
    return tuple(joined(dict(zip(names, text(row), strict=True))) or "{}" for row in table)


def agrees(run, groups, oracle, jackknife=True):
    """`oracle` scores the rows at some positions. A weight repeats a row."""
    every = np.arange(N)
    weights = np.random.default_rng(1).integers(1, 4, size=(2, run.n_groups))
    weights[0, :2] = 0
    assert run.value == pytest.approx(oracle(every))
    assert run.weighted(weights) == pytest.approx(
        [oracle(every.repeat(w[groups])) for w in weights]
    )
    if jackknife:
        left_out = [oracle(every[groups != group]) for group in range(6)]
        assert run.jackknife()[:6] == pytest.approx(left_out)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def findings(rng):
    """Three labels, a fifth of them uncertain or blank, and probabilities with ties."""
    truth = rng.integers(2, size=(N, 3))
    risks = (0.3 * truth + 0.7 * rng.random((N, 3))).round(1)
    written = np.where(rng.random((N, 3)) < 0.2, rng.choice([-1, None], (N, 3)), truth)
    return truth, risks, written


@GROUPINGS
@pytest.mark.parametrize(
    ("metric", "oracle"),
    [
        ("auroc", sk.roc_auc_score),
        ("auprc", sk.average_precision_score),
        ("log_loss", sk.log_loss),
        ("f1", lambda truth, risks: sk.f1_score(truth, risks >= 0.5)),
    ],
)
def test_an_unknown_label_is_left_out_for_that_label_only(findings, groups, metric, oracle):
    truth, risks, written = findings
    rule = Rule(metric, labels=tuple("abc"), uncertain=("-1",), threshold=0.5)
    run = score(rule, rows("abc", written), Predictions(rows("abc", risks)), text(groups))

    def macro(at):
        known = (at[written[at, label] == truth[at, label]] for label in range(3))
        return np.mean([oracle(truth[own, n], risks[own, n]) for n, own in enumerate(known)])

    assert (run.n, run.missing) == (N, 0)
    agrees(run, groups, macro)


def test_several_labels_are_pooled_by_patient_over_the_rows_that_have_each():
    written = [(1, None), (1, 0), (0, 1), (None, 1), (None, None), (1, 0)]
    risks = [(0.2, 0.9), (0.8, 0.1), (0.4, 0.3), (0.9, 0.5), (0.5, 0.5), (0.3, 0.5)]
    rule = Rule("auroc", labels=("a", "b"), by_group=True)
    run = score(rule, rows("ab", written), Predictions(rows("ab", risks)), text("ppqqrs"))
    assert (run.n, run.value) == (4, 0.5)
    assert constant_score(rule, rows("ab", written), text("ppqqrs")).value == 0.5


def test_a_label_with_one_class_leaves_the_mean_without_a_value():
    rule, given = Rule("auroc", labels=("a", "b")), Predictions(rows("ab", [(0.9, 0), (0.1, 0)]))
    for second in ([0, 0], [None, None]):
        labels = rows("ab", zip([1, 0], second, strict=True))
        assert not score(rule, labels, given).defined and constant_score(rule, labels) is None


@GROUPINGS
@pytest.mark.parametrize("metric", ["auroc", "log_loss"])
def test_a_probability_for_each_class(rng, groups, metric):
    truth, names = rng.integers(4, size=N), tuple("0123")
    chances = softmax(np.eye(4)[truth] + rng.integers(3, size=(N, 4)), axis=1).round(12)
    given = Predictions(text(chances.argmax(axis=1)), rows(names, chances))
    rule = Rule(metric, classes=names, per_class=names)
    oracle = {"auroc": lambda *both: sk.roc_auc_score(*both, multi_class="ovr")}.get(
        metric, sk.log_loss
    )
    agrees(
        score(rule, text(truth), given, text(groups)),
        groups,
        lambda at: oracle(truth[at], chances[at]),
    )
    shares = np.tile(np.bincount(truth) / N, (N, 1))
    assert constant_score(rule, text(truth)).value == pytest.approx(oracle(truth, shares))


def test_probabilities_that_sum_to_more_than_one_gain_nothing():
    rule, cells = Rule("log_loss", per_class=tuple("abc")), rows("abc", [(1, 1, 1)] * 3)
    assert score(rule, text("abc"), Predictions(text("aaa"), cells)).value == pytest.approx(
        np.log(3)
    )


def follow_up(times, events):
    return rows(("time", "event"), zip(times, events, strict=True))


@GROUPINGS
@pytest.mark.parametrize("censored", [0, 0.4])
def test_the_c_index_agrees_with_lifelines(rng, groups, censored):
    times, events = rng.integers(1, 25, N), 1 * (rng.random(N) >= censored)
    risks = (rng.normal(size=N) - times / 10).round()
    labels = follow_up(times, events) if censored else text(times)
    run = score(Rule("c_index"), labels, Predictions(text(risks)), text(groups))
    agrees(run, groups, lambda at: concordance_index(times[at], -risks[at], events[at]))


def test_a_case_with_no_risk_loses_every_pair():
    run = score(
        Rule("c_index"), follow_up([1, 2, 3, 4], [1] * 4), Predictions(text([4, None, 2, 1]))
    )
    assert (run.value, run.missing) == (0.5, 1)
    with pytest.raises(LabelError, match="`event` should be 1"):
        score(Rule("c_index"), follow_up([1, 2], [1, 2]), Predictions(text([1, 2])))


@GROUPINGS
@pytest.mark.parametrize(("specificity", "digits"), [(0.9, 1), (0.8, 6), (0.999, 6)])
def test_sensitivity_at_a_specificity_is_a_point_of_the_roc_curve(rng, groups, specificity, digits):
    truth = np.arange(N) % 2
    risks = (truth + rng.normal(size=N)).round(digits)
    rule = Rule("sensitivity_at_specificity", specificity=specificity)

    def oracle(at):
        alarms, hits, _ = sk.roc_curve(truth[at], risks[at], drop_intermediate=False)
        return hits[alarms <= 1 - specificity + 1e-12].max()

    run = score(rule, text(truth), Predictions(text(risks)), text(groups))
    agrees(run, groups, oracle, jackknife=False)


def test_its_standard_error_allows_for_the_threshold_being_estimated(rng):
    """For two unit normals a distance of 1 apart, the ROC curve's slope at 10% is known."""
    truth = np.arange(40_000) % 2
    risks = Predictions(text(truth + rng.normal(size=len(truth))))
    left_out = score(Rule("sensitivity_at_specificity"), text(truth), risks).jackknife()
    expected = (0.3891 * 0.6109 + np.exp(1.2816 - 0.5) ** 2 * 0.09) / 20_000
    assert len(truth) * left_out.var() == pytest.approx(expected, rel=0.2)


@pytest.mark.parametrize("metric", ["mcc", "kappa", "quadratic_kappa", "ppv", "npv", "f1"])
def test_no_class_would_have_scored_less_than_no_answer(rng, metric):
    rule = Rule(metric, classes=tuple("0123"), positive="1")
    for _ in range(25):
        truth = np.append(range(4), rng.choice(4, 12, p=rng.dirichlet(np.ones(4))))
        answers = list(np.where(rng.random(16) < 0.7, truth, rng.integers(4, size=16)))
        silent = rng.choice(16, 1 if metric == "mcc" else 2, replace=False)

        def value(given):
            changed = dict(enumerate(answers)) | dict(zip(silent, given, strict=True))  # noqa: B023
            return score(rule, text(truth), Predictions(text(changed.values()))).value  # noqa: B023

        others = map(value, product(range(4), repeat=len(silent)))
        assert value([None] * len(silent)) <= min(others) + 1e-12


def test_grades_are_as_far_apart_as_their_numbers():
    truth, answers = [0, 1, 4, 4, 0, 1], [1, 1, 4, 1, 0, 2]
    rule = Rule("quadratic_kappa", classes=tuple("014"))
    expected = sk.cohen_kappa_score(truth, answers, labels=range(5), weights="quadratic")
    assert score(rule, text(truth), Predictions(text(answers))).value == pytest.approx(expected)
    with pytest.raises(LabelError, match="grades that are numbers"):
        score(Rule("quadratic_kappa"), ("mild", "none", "severe"), Predictions(("mild",) * 3))


@pytest.mark.parametrize(
    ("metric", "value"), [("accuracy", 0.8), ("sensitivity", 2 / 3), ("auroc", 5 / 6), ("ppv", 1)]
)
def test_a_list_of_positives_makes_two_classes(metric, value):
    rule = Rule(metric, positive=("2", "3"))
    run = score(rule, text([0, 1, 2, 3, 3]), Predictions(text([1, 0, 3, 2, 0])))
    assert run.value == pytest.approx(value)
