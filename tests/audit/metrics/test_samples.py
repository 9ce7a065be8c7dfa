from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, permutations

import numpy as np
import pytest
from sklearn.metrics import f1_score

from audit.metrics.predictions import Predictions
from audit.metrics.rule import Rule
from audit.metrics.samples import pass_at_k
from audit.metrics.scored import constant_score, score
from audit.statistics.intervals import estimate


def sampled(metric, how, labels, samples, groups=None, **keys):
    return score(Rule(metric, samples=how, **keys), labels, Predictions.of_samples(samples), groups)


@pytest.mark.parametrize("k", [1, 2, 5, 7])
def test_pass_at_k_is_the_share_of_subsets_with_a_pass(k):
    for passed in range(8):
        subsets = list(combinations([True] * passed + [False] * (7 - passed), k))
        assert pass_at_k(7, passed, k) == pytest.approx(np.mean(list(map(any, subsets))))


def test_fewer_than_k_samples_score_nothing():
    run = sampled("pass_at_k", "pass_at_k", "aaaa", ["b", "a", "", "abb"], k=3)
    assert (list(run.item_scores), run.missing) == ([0, 0, 0, 1], 3)


def test_an_empty_sample_is_a_failed_try():
    run = sampled("accuracy", "mean", "ab", [["a", "", "", "b"], ["", ""]])
    assert (list(run.item_scores), run.missing) == ([0.25, 0], 1)


@pytest.mark.parametrize("metric", ["accuracy", "exact_match", "numeric_match", "token_f1"])
@pytest.mark.parametrize("label", "12")
def test_a_tie_is_wrong_in_any_order(metric, label):
    for samples in permutations("1122"):
        assert sampled(metric, "majority", [label], [samples]).value == 0
    assert sampled(metric, "majority", [label], [["1", "2", label]]).value == 1


def test_the_vote_is_on_extracted_values_and_silence_has_none():
    samples = [
        ["So A: 1,000", "Thus A: $1000", "A: 7", "no idea", "no idea", "no idea"],
        ["A: 5", "A: 5", "x A: 6", "y A: 6.0", "z A: 6"],
    ]
    run = sampled("numeric_match", "majority", ["1000", "5"], samples, prediction_pattern="A: (.*)")
    assert list(run.item_scores) == [1, 0]


def test_a_class_metric_scores_the_winners():
    rng = np.random.default_rng(0)
    truth, votes = rng.integers(2, size=60), rng.integers(2, size=(60, 5))
    run = sampled("macro_f1", "majority", list(map(str, truth)), votes.astype(str).tolist())
    assert run.value == pytest.approx(f1_score(truth, votes.sum(1) > 2, average="macro"))


def test_samples_count_for_nothing_where_none_are_allowed():
    run = sampled("exact_match", None, "ab", ["aa", "b"])
    assert (run.value, run.missing) == (0.5, 1)


def test_a_constant_answer_needs_no_samples():
    assert constant_score(Rule("accuracy", samples="pass_at_k", k=5), "aaab").value == 0.75


@pytest.mark.parametrize(("how", "k"), [("mean", 1), ("pass_at_k", 4)])
def test_intervals_cover_the_truth_over_items(how, k):
    """Chances of passing are Beta(1/2, 1/2), so the samples of an item are far from independent."""
    rng, covered = np.random.default_rng(0), 0
    truth = 1 - np.prod([(0.5 + j) / (1 + j) for j in range(k)])
    for _ in range(300):
        right = rng.random((60, 12)) < rng.beta(0.5, 0.5, size=(60, 1))
        samples = np.where(right, "a", "b").tolist()
        low, high = estimate([sampled("exact_match", how, "a" * 60, samples, k=k)]).interval
        covered += low <= truth <= high
    assert 0.92 <= covered / 300 <= 0.985


MATHEMATICS = [
    (r"\frac{1}{2}", "0.5", 1),
    (r"\frac{1}{2}", r"So the answer is $\boxed{\dfrac12}$.", 1),
    (r"2\sqrt{3}", r"\sqrt{12}", 1),
    (r"2\sqrt{3}", "2", 0),
    ("2", r"2\pi", 0),
    ("(x+1)^2", "x^2 + 2x + 1", 1),
    (r"\{1, 2\}", r"$\{2,1\}$", 1),
    ("(1,2]", "[1,2]", 0),
    (r"\left( 3, \frac{\pi}{2} \right)", r"\boxed{(3,\pi/2)}", 1),
    (r"\begin{pmatrix} 1 \\ 2 \end{pmatrix}", r"\boxed{\begin{pmatrix}1\\ 4/2\end{pmatrix}}", 1),
    (r"\text{Evelyn}", "Evelyn", 1),
    (r"\text{Evelyn}", "Evelny", 0),
    (r"\sin^2 x + \cos^2 x", "**1**", 1),
    ("x^2 = 4", "x^2 - 4 = 0", 1),
    ("2", r"\sum_{n=0}^{\infty} 2^{-n}", 1),
    (r"90^\circ", "90", 1),
    ("1000", "1,000", 1),
    ("18", "$18", 1),
    ("18", "She makes 9 * 2 = 18 dollars.\nA: 18", 1),
    ("She sells 9 eggs.\n#### 18", "18.", 1),
    ("18", "I cannot say.", 0),
    ("-3", "3", 0),
]


def test_mathematical_answers_from_a_thread():
    labels, answers, expected = zip(*MATHEMATICS, strict=True)
    with ThreadPoolExecutor(2) as pool:
        runs = pool.map(lambda _: score(Rule("math_match"), labels, Predictions(answers)), "ab")
    for run in runs:
        assert list(zip(labels, answers, run.item_scores, strict=True)) == MATHEMATICS
        assert run.value == np.mean(expected)


def test_equal_wrong_answers_vote_together():
    samples = [["3", "3", "0.5", r"\frac12", "1/2"], ["3", "3.0", r"\sqrt{9}", "2", "2"]]
    assert list(sampled("math_match", "majority", "33", samples).item_scores) == [0, 1]


def test_an_answer_can_neither_hang_nor_run_code(tmp_path):
    code = f"__import__('pathlib').Path('{tmp_path}/ran').touch()"
    answers = ["9^{9^{9^{9}}}", code, f"${code}$", rf"\boxed{{\text{{{code}}}}}", "1+1"]
    answers.insert(1, rf"\begin{{pmatrix}}\text{{{code}}}\end{{pmatrix}}")
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(score, Rule("math_match"), "2" * 6, Predictions(tuple(answers))).result()
    assert list(run.item_scores) == [0, 0, 0, 0, 0, 1]
    assert not list(tmp_path.iterdir())
