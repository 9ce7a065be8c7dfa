import gzip
import json
from functools import partial

import numpy as np
import pytest
from sklearn import metrics as sk

from audit.metrics.catalogue import METRICS
from audit.metrics.definition import Metric
from audit.metrics.predictions import Predictions
from audit.metrics.rule import LabelError, Rule
from audit.metrics.scored import constant_score, score

ORACLES = {
    "accuracy": sk.accuracy_score,
    "balanced_accuracy": sk.balanced_accuracy_score,
    "macro_f1": lambda *given, **more: sk.f1_score(*given, average="macro", **more),
    "f1": sk.f1_score,
    "mcc": sk.matthews_corrcoef,
    "kappa": sk.cohen_kappa_score,
    "quadratic_kappa": partial(sk.cohen_kappa_score, weights="quadratic"),
    "ppv": sk.precision_score,
    "npv": partial(sk.precision_score, pos_label=0),
    "log_loss": sk.log_loss,
    "sensitivity": sk.recall_score,
    "specificity": lambda *given, **more: sk.recall_score(*given, pos_label=0, **more),
    "auroc": sk.roc_auc_score,
    "auprc": sk.average_precision_score,
    "brier": sk.brier_score_loss,
    "rmse": sk.root_mean_squared_error,
    "mae": sk.mean_absolute_error,
}


def text(values):
    return tuple(None if value is None else str(value) for value in values)


def scored(metric, labels, answers, groups=None, **conventions):
    rule = Rule(metric, **conventions)
    return score(rule, text(labels), Predictions(text(answers)), groups and text(groups))


def sample(metric, n=90):
    rng = np.random.default_rng(0)
    several = ("accuracy", "balanced_accuracy", "macro_f1", "mcc", "kappa", "quadratic_kappa")
    classes = 4 if metric in several else 2
    truth = rng.integers(classes, size=n)
    if METRICS[metric].reads in ("probability", "quantity", "risk"):
        return truth, (0.25 * truth + 0.7 * rng.random(n)).round(1)
    return truth, np.where(rng.random(n) < 0.6, truth, rng.integers(classes, size=n))


@pytest.mark.parametrize("metric", ORACLES)
@pytest.mark.parametrize(("n", "n_groups"), [(90, 90), (90, 12), (700, 310)])
def test_values_weights_and_jackknife_agree_with_scikit_learn(metric, n, n_groups):
    (truth, answers), oracle = sample(metric, n), ORACLES[metric]
    groups = np.arange(n) % n_groups
    run = scored(metric, truth, answers, list(groups))
    weights = np.random.default_rng(1).integers(3, size=(2, n_groups))
    left_out = range(0, n_groups, n_groups // 10)

    assert run.value == pytest.approx(oracle(truth, answers))
    assert run.weighted(weights) == pytest.approx(
        [oracle(truth, answers, sample_weight=row[groups]) for row in weights]
    )
    assert run.jackknife()[left_out] == pytest.approx(
        [oracle(truth[groups != group], answers[groups != group]) for group in left_out]
    )


@pytest.mark.parametrize("metric", ORACLES)
def test_scoring_by_patient_scores_the_pooled_answers(metric):
    truth, answers = sample(metric)
    by_class = METRICS[metric].reads == "class"
    rows = [
        (a, a, 0) if by_class else (a - 0.05, a + 0.05, a) for a in answers + 0.05 * (not by_class)
    ]
    run = scored(
        metric,
        truth.repeat(3),
        np.ravel(rows).round(9),
        list(np.arange(90).repeat(3)),
        by_group=True,
    )
    assert run.n == 90
    assert run.value == pytest.approx(ORACLES[metric](truth, answers + 0.05 * (not by_class)))


def test_a_tied_vote_is_wrong_and_mixed_labels_are_refused():
    assert scored("accuracy", [1, 1, 0, 0], [0, 1, 0, 1], list("aabb"), by_group=True).value == 0
    with pytest.raises(LabelError, match="one label for each group"):
        scored("accuracy", [1, 0], [1, 1], list("aa"), by_group=True)


@pytest.mark.parametrize(
    "metric", [name for name in METRICS if METRICS[name].reads not in ("events", "mask")]
)
@pytest.mark.parametrize("unusable", [None, "", "NaN"])
def test_withholding_answers_never_helps(metric, unusable):
    truth, answers = sample(metric)
    if METRICS[metric].reads == "class":
        truth, answers = truth % 2, answers % 2
    worst = np.argsort(-np.abs(answers - truth))[:45]
    fewer = [unusable if row in worst else answer for row, answer in enumerate(answers)]
    full, part = scored(metric, truth, answers), scored(metric, truth, fewer)
    assert (part.n, part.missing) == (90, 45)
    assert (part.value < full.value) == full.higher_is_better
    assert np.isfinite(scored(metric, truth, [unusable] * 90).value)


@pytest.mark.parametrize(
    ("metric", "labels", "answers", "value"),
    [
        ("specificity", [0, 0, 1], [0, "banana", 1], 0.5),
        ("auroc", [0, 0, 1, 1], [0.1, 0.2, 0.9, "inf"], 0.5),
        ("brier", [0, 1], [0, 1.5], 0.5),
        ("mae", [0, 4, 10], [0, "1e308", 10], 2),
        ("mean_score", [0, 0, 0], [-4, "x", 2], -2),
    ],
)
def test_an_invalid_answer_takes_the_stated_value(metric, labels, answers, value):
    run = scored(metric, labels, answers)
    assert (run.value, run.missing) == (pytest.approx(value), 1)


@pytest.mark.parametrize(
    "metric", ["accuracy", "macro_f1", "auroc", "exact_match", "numeric_match", "token_f1"]
)
def test_spellings_of_one_and_zero_are_the_same_answer(metric):
    run = scored(metric, [1, 1, 1, 0, "False"], ["1.0", "True", " 1", "false", "0.0"])
    assert (run.value, run.missing) == (1, 0)


def test_labels_that_look_like_something_else_stay_what_they_are():
    labels = ["007", "7", "NA", "None", "no", "nan", "1.10", "1.1"]
    assert scored("accuracy", labels, labels).value == 1
    assert scored("accuracy", labels, ["7", "007", "None", "NA", "0", "", "1.1", "1.10"]).value == 0


def test_a_threshold_and_a_named_class_apply_to_probabilities():
    rule = Rule("sensitivity", positive="ill", threshold=0.3)
    given = Predictions(("well", "well", "well"), probabilities=("0.3", "20%", "0,1"))
    assert score(rule, ("ill", "ill", "well"), given).value == 0.5
    with pytest.raises(LabelError, match="positive"):
        scored("auroc", ["ill", "well"], [1, 0])


@pytest.mark.parametrize(
    ("metric", "label", "answer", "value"),
    [
        ("numeric_match", "1,000", "1000.0", 1),
        ("numeric_match", "18", "$18.", 1),
        ("numeric_match", "0.3", str(0.1 + 0.2), 1),
        ("numeric_match", "12345678901234567890", "12345678901234567891", 0),
        ("exact_match", "Paris", "paris", 0),
        ("token_f1", "the Eiffel Tower", "Eiffel tower, Paris", 0.8),
        ("token_f1", "北京大学", "北京", 2 / 3),
    ],
)
def test_text_answers(metric, label, answer, value):
    assert scored(metric, [label], [answer]).value == pytest.approx(value)


def test_an_answer_with_no_match_is_wrong_but_not_missing():
    answers = ["A: 1\nA: 2", "no idea", None]
    run = scored("numeric_match", [2, 2, 2], answers, prediction_pattern="A: (.*)")
    assert (list(run.item_scores), run.missing) == ([1, 0, 0], 1)


def test_given_item_scores_are_used_as_they_are():
    run = score(Rule("mean_score"), text("abc"), Predictions(text("xyz"), item_scores=(7, None, 2)))
    assert (run.value, run.missing, run.unit_range) == (3, 1, False)


@pytest.mark.parametrize(
    "metric",
    [
        "sensitivity",
        "auroc",
        "auprc",
        "f1",
        "mcc",
        "ppv",
        "kappa",
        "quadratic_kappa",
        "sensitivity_at_specificity",
        "c_index",
    ],
)
def test_an_absent_class_leaves_no_value(metric):
    assert not scored(metric, [0, 0, 0], [0, 1, 0]).defined
    assert constant_score(Rule(metric), text([0, 0, 0])) is None


@pytest.mark.parametrize(
    ("metric", "value"),
    [
        ("accuracy", 0.75),
        ("balanced_accuracy", 0.5),
        ("f1", 0.4),
        ("mcc", 0),
        ("kappa", 0),
        ("quadratic_kappa", 0),
        ("ppv", 0.25),
        ("npv", 0.75),
        ("log_loss", -0.25 * np.log(0.25) - 0.75 * np.log(0.75)),
        ("sensitivity", 1),
        ("auroc", 0.5),
        ("auprc", 0.25),
        ("brier", 0.1875),
        ("mae", 0.25),
        ("rmse", 0.1875**0.5),
        ("numeric_match", 0.75),
    ],
)
@pytest.mark.parametrize("threshold", [None, 0.5])
def test_the_best_constant(metric, value, threshold):
    best = constant_score(Rule(metric, threshold=threshold), text([0, 0, 1, 0]))
    assert (best.value, best.missing) == (pytest.approx(value), 0)


def test_four_models_get_their_published_gsm8k_scores(data):
    items = (data / "items/gsm8k_test.jsonl").read_text("utf-8").splitlines()
    with gzip.open(data / "leaks/gsm8k_model_solutions.jsonl.gz") as lines:
        solutions = [json.loads(line) for line in lines]
    right = [
        scored(
            "numeric_match",
            [json.loads(item)["answer"] for item in items],
            [row[f"{size}_{method}"]["solution"] for row in solutions],
            label_pattern="#### (.*)",
            prediction_pattern="A: (.*)",
        ).item_scores.sum()
        for size in ("6b", "175b")
        for method in ("finetuning", "verification")
    ]
    assert right == [286, 515, 458, 742]


@pytest.mark.parametrize(
    ("metric", "second", "expected"),
    [("exact_match", '["Rome"]', 0.5), ("token_f1", '["Rome"]', 5 / 6), ("exact_match", "Rome", 0)],
)
def test_any_listed_answer_is_right_where_every_label_is_a_list(metric, second, expected):
    labels, answers = ('["NYC", "New York"]', second), Predictions(("New York", "in Rome"))
    assert score(Rule(metric), labels, answers).value == pytest.approx(expected)


@pytest.mark.parametrize("part", ["higher_is_better", "range", "grade", "statistic", "constants"])
def test_a_half_added_metric_cannot_be_made(part):
    whole = vars(METRICS["accuracy"])
    with pytest.raises(TypeError, match=part):
        Metric(**{key: value for key, value in whole.items() if key != part})
