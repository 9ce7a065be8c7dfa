"""Every metric of the catalogue goes through an audit, the claims, a board and `compare`."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from audit.metrics.catalogue import METRICS
from audit.report import rendering  # noqa: F401
from audit.report.charts import canvas

N = 80


def classes(rng, noise):
    truth = np.arange(N) % 2
    return {"y": truth}, {"prediction": np.where(rng.random(N) < noise / 2, 1 - truth, truth)}, {}


def probabilities(rng, noise):
    truth = np.arange(N) % 2
    risks = 1 / (1 + np.exp(2 - 4 * truth - 4 * noise * rng.normal(size=N)))
    return {"y": truth}, {"probability": risks.round(4)}, {}


def quantities(rng, noise):
    return {"y": np.arange(N)}, {"prediction": np.arange(N) + 9 * noise * rng.normal(size=N)}, {}


def risks(rng, noise):
    labels = {"y": np.arange(N) + 1, "died": 1 * (np.arange(N) % 3 > 0)}
    return labels, {"prediction": 60 * noise * rng.normal(size=N) - np.arange(N)}, {"event": "died"}


def scores(rng, noise, sign):
    return {"y": np.arange(N)}, {"prediction": 5 - sign * noise * rng.random(N)}, {}


def events(rng, noise):
    caught, false = rng.random(N) > noise / 2, rng.poisson(2 * noise, N)
    alarms = [
        json.dumps([105] * hit + [1000 + 500 * k for k in range(n)])
        for hit, n in zip(caught.tolist(), false, strict=True)
    ]
    return (
        {"y": ["[[100, 120]]"] * N, "s": 9000},
        {"prediction": alarms},
        {"events": {"duration": "s", "tolerance": 5}},
    )


def masks(rng, noise):
    def saved(path, shift):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        np.save(path, np.roll(np.pad(np.ones((6, 6), np.uint8), 5), shift, axis=0))

    for shift in range(5):
        for folder in ("masks", "good", "poor"):
            saved(f"{folder}/{shift}.npy", shift)
    given = [f"{shift}.npy" for shift in rng.binomial(4, 0.8 * noise, N)]
    return {"y": ["0.npy"] * N}, {"prediction": given}, {"label_files": "masks"}


def several(rng, noise):
    truth = {"a": np.arange(N) % 2, "b": np.arange(N) // 2 % 2}
    given = {name: y + 1.2 * noise * rng.normal(size=N) for name, y in truth.items()}
    truth["b"] = np.where(np.arange(N) % 9, truth["b"], -1)
    return truth, given, {"label": ["a", "b"]}


def by_class(rng, noise):
    truth = np.arange(N) % 3
    odds = np.exp(3 * np.eye(3)[truth] + 3 * noise * rng.normal(size=(N, 3)))
    given = {f"probability_{n}": odds[:, n] / odds.sum(axis=1) for n in range(3)}
    return {"y": truth}, given, {}


def makers(metric):
    """By what a metric reads. Each gives the label columns, the predictions and the keys needed."""
    return {
        "class": classes,
        "text": classes,
        "probability": probabilities,
        "quantity": quantities,
        "risk": risks,
        "events": events,
        "mask": masks,
        "score": lambda *given: scores(*given, 1 if metric.higher_is_better else -1),
    }[metric.reads]


CASES = {name: (name, None) for name in METRICS}
CASES |= {"labels": ("auroc", several), "classes": ("auroc", by_class)}
CASES |= {"log_loss of classes": ("log_loss", by_class)}


@pytest.mark.parametrize("case", CASES)
def test_a_metric_goes_wherever_accuracy_does(case, cli, write, monkeypatch):
    # Drawing takes most of an audit's time, and the charts are given only figures.
    draw = canvas.chart
    for module in [one for key, one in sys.modules.items() if key.startswith("audit.")]:
        if getattr(module, "chart", None) is draw:
            monkeypatch.setattr(module, "chart", lambda *_, **__: "")
    name, rng = CASES[case][0], np.random.default_rng(0)
    make = CASES[case][1] or makers(METRICS[name])
    for part, offset in (("test", 0), ("site", 1000)):
        ids = offset + np.arange(N)
        for model, noise in (("good", 0.2), ("poor", 1)):
            labels, given, keys = make(rng, noise)
            write(f"{model}/{part}.csv", pd.DataFrame({"id": ids, **given}))
        write(
            f"{part}.csv", pd.DataFrame({"id": ids, "x": rng.random(N), "who": ids // 2, **labels})
        )
    further = {"site": {"data": "site.csv", "kind": "generalization"}}
    keys = {"metric": name, "test": "test.csv", "id": "id", "label": "y", "group": "who", **keys}
    keys |= {"further": further, "baselines": {"poor": "poor"}}
    write("benchmarks.yaml", {"benchmarks": {"b": keys}})
    for model in ("good", "poor"):
        entry = {"name": model, "team": "lab", "benchmark": "b"}
        entry["predictions"] = {"test": "test.csv", "site": "site.csv"}
        write(
            f"{model}/submission.yaml",
            entry | ({"claim": {"beats": "poor"}} if model == "good" else {}),
        )

    poor, good = cli("audit", "poor", "good", "--json").json
    low, high = good["score"]["interval"]
    assert low <= good["score"]["value"] <= high and good["score"]["missing"] == 0
    assert [one["outcome"] for one in good["score"]["comparisons"]] == ["better"]
    [site] = good["claims"]["generalization"]["evidence"]
    assert site["tests"][0]["question"] == "beats" and site["tests"][0]["status"] == "supported"
    # A constant answer is perfect on one class alone, which rules out support.
    assert (site["status"] == "supported") != METRICS[name].one_sided
    assert good["reuse"]["consultations"] == 2 and good["reuse"]["estimate"] is not None

    board = cli("board", "b", "--out", "site", "--json").json
    ranked = [(entry["name"], entry["score"]) for entry in board["entries"]]
    assert ranked == [
        (r["submission"]["name"], pytest.approx(r["score"]["value"])) for r in (good, poor)
    ]
    versus = cli("compare", "b", "good", "poor", "--json").json
    assert versus["difference"] == pytest.approx(good["score"]["comparisons"][0]["difference"])
    assert versus["p_value"] < 0.05
