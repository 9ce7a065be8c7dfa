"""Several labels, several classes and survival times, in the shapes that people bring."""

import numpy as np
import pandas as pd
import pytest

RNG = np.random.default_rng(0)
WHO = np.arange(160) % 40
INPUTS = RNG.normal(0, 3, (40, 4))[WHO] + RNG.normal(0, 0.05, (160, 4))
TABLE = pd.DataFrame(INPUTS.round(4), columns=list("abcd")).assign(
    subject=[f"p{n}" for n in WHO],
    edema=np.where(np.arange(160) % 23, RNG.integers(0, 2, 40)[WHO], -1),
    effusion=RNG.integers(0, 2, 40)[WHO],
    stage=RNG.choice(["early", "middle", "late"], 40)[WHO],
    months=RNG.integers(1, 90, 40)[WHO],
    died=(RNG.random(40) < 0.7)[WHO] * 1,
)
LABELS = ["edema", "effusion", "stage", "months", "died"]


def audit(cli, write, keys, answers):
    own = {*np.ravel(keys["label"]), keys.get("event")}
    table = TABLE.drop(columns=[name for name in LABELS if name not in own])
    write("train.csv", table[:120])
    write("test.csv", table[120:])
    usual = {"test": "test.csv", "train": "train.csv", "group": "subject", "visibility": "public"}
    write("benchmarks.yaml", {"benchmarks": {"study": usual | keys}})
    write("entry/p.csv", pd.DataFrame({"id": range(40), **answers}))
    write("entry/submission.yaml", {"name": "entry", "benchmark": "study", "predictions": "p.csv"})
    return cli("audit", "entry", "--json").json


@pytest.mark.parametrize(
    ("keys", "columns"),
    [
        ({"metric": "auroc", "label": ["edema", "effusion"]}, ["edema", "effusion"]),
        ({"metric": "auroc", "label": "stage"}, ["early", "middle", "late"]),
        ({"metric": "c_index", "label": "months", "event": "died"}, ["risk"]),
    ],
)
def test_the_reference_model_shows_what_knowing_the_subject_is_worth(cli, write, keys, columns):
    answers = {name: np.random.default_rng(1).random(40) / 3 for name in columns}
    worth = audit(cli, write, keys, answers)["leakage"]["worth"]
    assert worth["method"] != "rows"
    assert worth["with_leak"] > 0.8 and worth["without_leak"] < 0.7


def test_probabilities_for_a_metric_of_classes_are_quoted_as_written(cli, write):
    keys = {"metric": "f1", "label": ["edema", "effusion"]}
    report = audit(cli, write, keys, {"edema": 0.25, "effusion": 0.75})
    [found] = [one for one in report["findings"] if one["code"] == "invalid-output"]
    assert found["detail"] == "The predictions include '0.25', '0.75'."


def test_a_fall_at_a_site_with_one_class_reaches_the_summary(cli, write):
    sick = pd.DataFrame({"x": np.arange(60), "sick": np.arange(60) % 2})
    write("test.csv", sick)
    write("ward.csv", sick.assign(x=sick.x + 100, sick=1))
    keys = {"metric": "auroc", "also": ["sensitivity"], "threshold": 0.5, "label": "sick"}
    keys |= {
        "test": "test.csv",
        "further": {"ward": {"data": "ward.csv", "kind": "generalization"}},
    }
    write("benchmarks.yaml", {"benchmarks": {"study": keys}})
    for name, risk in (("test", 0.2 + 0.6 * sick.sick), ("ward", 0.1 + sick.x / 100)):
        write(f"entry/{name}.csv", pd.DataFrame({"id": sick.x, "probability": risk}))
    given = {"test": "test.csv", "ward": "ward.csv"}
    write("entry/submission.yaml", {"name": "entry", "benchmark": "study", "predictions": given})
    summary = cli("audit", "entry", "--json").json["closing"]["summary"]
    assert "On “ward”, sensitivity falls from 1.000 to 0.333" in summary
    assert "not been tested" not in summary
