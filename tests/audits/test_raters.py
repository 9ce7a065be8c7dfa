"""Further raters' labels, as the ceiling."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk


@pytest.fixture
def rated(write, cli):
    """Audits a submission that errs as often as the raters, of whom the second labels half."""
    rng = np.random.default_rng(0)
    label = rng.integers(2, size=400)
    first, second, answer = (label ^ (rng.random(400) < 0.15) for _ in range(3))
    test = pd.DataFrame({"x": rng.random(400), "label": label, "first": first, "second": second})
    test["second"] = test.second.where(test.index < 200)

    def audit(columns=(), **keys):
        write("test.csv", test.assign(**dict(columns)))
        usual = {"metric": "accuracy", "test": "test.csv", "label": "label"}
        usual["raters"] = ["first", "second"]
        write("benchmarks.yaml", {"benchmarks": {"b": usual | keys}})
        write("a/p.csv", pd.DataFrame({"id": test.index, "prediction": answer}))
        write("a/submission.yaml", {"name": "a", "benchmark": "b", "predictions": "p.csv"})
        return cli("audit", "a", "--json", "--out", "out")

    return test, audit


@pytest.mark.parametrize(
    ("metric", "oracle"),
    [("accuracy", sk.accuracy_score), ("f1", sk.f1_score), ("mae", sk.mean_absolute_error)],
)
def test_the_ceiling_is_the_raters_mean_score(rated, tmp_path, metric, oracle):
    test, audit = rated
    report = audit(metric=metric).json
    each = [oracle(test.label, test["first"]), oracle(test.label[:200], test.second[:200])]
    health = report["saturation"]
    assert [one["score"] for one in health["raters"]["each"]] == pytest.approx(each)
    assert health["ceiling"] == pytest.approx(np.average(each, weights=[400, 200]))
    assert report["benchmark"]["inputs"] == ["x"]
    assert "Further raters" in (tmp_path / "out/report.html").read_text()


def test_a_ranking_is_held_to_the_raters_votes(rated):
    test, audit = rated
    votes = sk.roc_auc_score(test.label, test[["first", "second"]].mean(axis=1))
    assert audit(metric="auroc").json["saturation"]["ceiling"] == pytest.approx(votes)
    assert audit(metric="auroc", raters="first").json["saturation"]["ceiling"] == 1


def test_a_stated_ceiling_stands(rated):
    health = rated[1](ceiling=0.97).json["saturation"]
    assert health["ceiling"] == 0.97 and health["raters"]["score"] < 0.9


def test_a_rater_who_gave_the_label_or_labelled_few_sets_no_ceiling(rated):
    test, audit = rated
    report = audit({"first": test.label, "second": test.second.where(test.index < 30)}).json
    reasons = " ".join(g["reason"] for g in report["not_checked"] if "raters" in g["check"])
    assert "first never differs" in reasons and "30 of 400" in reasons
    assert (report["saturation"]["ceiling"], report["saturation"]["raters"]) == (1, None)


def test_a_raters_slip_is_refused_before_any_evaluation(rated):
    test, audit = rated
    refused = audit({"first": ["maybe", *test["first"][1:]]})
    assert refused.status == 2 and "'maybe'" in refused.stderr
