import gzip
import json
import os
from itertools import combinations

import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.model_selection import train_test_split

from harness.config.project import Project
from harness.intake.options import AuditOptions
from harness.intake.submission import submission_case
from harness.ledger.consultation import reserve_look
from harness.sources import answer

HEART_MODEL = """
import os, pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

def predict(train, test):
    columns = [name for name in test if name not in ("id", "site", "disease")]
    model = make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression())
    return model.fit(train[columns], train.disease).predict(test[columns])

if __name__ == "__main__":
    os.chdir(os.environ["BENCHVET_INPUT"])
    train, test = pd.read_csv("train.csv"), pd.read_csv("test.csv")
    answers = pd.DataFrame({"id": test.id, "prediction": predict(train, test)})
    answers.to_csv(os.environ["BENCHVET_OUTPUT"] + "/predictions.csv", index=False)
"""


def test_a_heart_model_reproduces_and_is_judged_at_each_hospital(cli, write, codes, data, engine):
    table = pd.read_csv(data / "clinical/heart_4sites.csv")
    table["disease"] = (table.pop("num") > 0).astype(int)
    home = table[table.site == "cleveland"]
    train, test = train_test_split(home, test_size=0.33, random_state=0)
    others = {site: rows for site, rows in table.groupby("site") if site != "cleveland"}
    for name, rows in {"train": train, "test": test, "all": table}.items():
        write(f"{name}.csv", rows)
    further = {
        site: {"data": {"path": "all.csv", "where": {"site": site}}, "kind": "generalization"}
        for site in others
    }
    heart = {"metric": "accuracy", "test": "test.csv", "train": "train.csv", "label": "disease"}
    write("benchmarks.yaml", {"benchmarks": {"heart": {**heart, "further": further}}})

    model = {"__name__": "oracle"}
    exec(HEART_MODEL, model)
    right = {
        name: model["predict"](train, rows) == rows.disease
        for name, rows in {"test": test, **others}.items()
    }
    pins = "scikit-learn==1.9.1\nscipy==1.17.1\nnumpy==2.4.6\n"
    for name, claim in {"honest": right["test"].mean(), "inflated": 0.95}.items():
        write(f"{name}/predict.py", HEART_MODEL)
        write(f"{name}/requirements.txt", pins + "pandas\n")
        keys = {"name": name, "benchmark": "heart", "requirements": "requirements.txt"}
        claimed = {"score": f"{claim:.3f}", "at_least": 0.70}
        write(f"{name}/submission.yaml", {**keys, "run": "python predict.py", "claim": claimed})

    done = cli("audit", "honest", "inflated", "--json")
    honest, inflated = done.json
    assert done.status == 1
    assert honest["run"]["isolated"] and honest["run"]["repeat_identical"]
    if os.environ["BENCHVET_BASE_IMAGE"].startswith("sha256:"):
        assert honest["manifest"]["base_images"][0]["digest"] == os.environ["BENCHVET_BASE_IMAGE"]
    assert honest["score"]["value"] == pytest.approx(right["test"].mean())
    assert honest["claims"]["reproduction"]["status"] == "supported"
    assert honest["claims"]["replication"]["status"] == "not_assessed"
    assert "error" not in codes(honest).values()

    settings = {row["name"]: row for row in honest["claims"]["generalization"]["evidence"]}
    for site, row in settings.items():
        expected = binomtest(int(right[site].sum()), len(right[site])).proportion_ci()
        assert row["interval"] == pytest.approx(list(expected))
    assert {site: row["status"] for site, row in settings.items()} == {
        "hungarian": "supported",
        "switzerland": "not_supported",
        "va": "inconclusive",
    }
    assert {s["kind"] for s in settings["switzerland"]["shifts"]} == {
        "input",
        "missingness",
        "prevalence",
    }
    assert settings["switzerland"]["constant_score"] == pytest.approx(115 / 123)

    assert inflated["claims"]["reproduction"]["status"] == "not_supported"
    assert codes(inflated)["score-mismatch"] == "error"


def test_gsm8k_solutions_are_scored_and_scanned(cli, write, codes, data):
    leak = data / "leaks/gsm8k_model_solutions.jsonl.gz"
    gsm8k = {
        "metric": "numeric_match",
        "test": str(data / "items/gsm8k_test.jsonl"),
        "label": "answer",
        "extract": {"label": "#### (.*)", "prediction": "A: (.*)"},
        "text": ["question"],
        "visibility": "public",
    }
    corpora = {
        "pile": {"path": str(data / "corpus")},
        "leak": {"path": str(leak), "text": "question"},
    }
    write("benchmarks.yaml", {"benchmarks": {"gsm8k": gsm8k}, "corpora": corpora})
    with gzip.open(leak) as lines:
        rows = [json.loads(line) for line in lines]

    def audit(model, **keys):
        answers = [row[model]["solution"] for row in rows]
        write(f"{model}/answers.csv", pd.DataFrame({"id": range(1319), "prediction": answers}))
        keys |= {"name": model, "benchmark": "gsm8k", "predictions": "answers.csv"}
        write(f"{model}/submission.yaml", keys)
        return cli("audit", model, "--json").json

    reports = {
        286: audit("6b_finetuning", claim={"score": "21.7%"}),
        515: audit("6b_verification"),
        458: audit("175b_finetuning", trained_on=["pile"]),
        742: audit("175b_verification", trained_on=["leak"]),
    }
    for correct, report in reports.items():
        assert report["score"]["value"] * report["score"]["n"] == pytest.approx(correct)
        assert report["run"]["rerun"] is False
    assert reports[286]["claims"]["reproduction"]["status"] == "inconclusive"
    assert "Nothing was rerun" in reports[286]["claims"]["reproduction"]["reason"]
    assert "unknown-provenance" in codes(reports[286])
    assert reports[458]["contamination"]["counts"]["verbatim"] == 0
    assert "contaminated" not in codes(reports[458])
    assert reports[742]["contamination"]["counts"]["verbatim"] == 1319
    assert "contaminated" in codes(reports[742])
    assert reports[742]["reuse"]["board_consultations"] == 4
    assert reports[742]["saturation"]["top_score"] == pytest.approx(742 / 1319)


def test_cifar_numbers_fall_while_comparisons_replicate(cli, write, data, tmp_path):
    sets = {
        "test": pd.read_csv(data / "boards/cifar10_predictions.csv.gz"),
        "new": pd.read_csv(data / "boards/cifar10_1_predictions.csv.gz"),
    }
    models = sorted(
        sets["test"].columns[2:], key=lambda m: sum(sets["test"][m] == sets["test"].label)
    )
    for name, table in sets.items():
        write(f"{name}.csv", table[["item", "label"]])
        for number, model in enumerate(models):
            write(
                f"m{number}/{name}.csv",
                pd.DataFrame({"id": table["item"], "prediction": table[model]}),
            )
    for number, model in enumerate(models):
        keys = {"name": model, "benchmark": "cifar", "claim": {"beats": "middling"}}
        write(f"m{number}/submission.yaml", {**keys, "predictions": {n: f"{n}.csv" for n in sets}})
    cifar = {
        "metric": "accuracy",
        "test": "test.csv",
        "id": "item",
        "label": "label",
        "baselines": {"middling": "m15"},
        "further": {"new": {"data": "new.csv", "kind": "replication"}},
    }
    project = Project.open(write("benchmarks.yaml", {"benchmarks": {"cifar": cifar}}))
    # The others only need to be on record, which takes far less time than thirty reports.
    for number in range(29):
        with (
            submission_case(project, f"m{number}", AuditOptions()) as case,
            reserve_look(case) as look,
        ):
            obtained = answer(case, "docker").result
            look.record(obtained.answers, obtained.fingerprint)

    report = cli("audit", "m29", "--out", "out", "--json").json
    (transfer,) = report["transfers"]
    right = [sets["test"][model] == sets["test"].label for model in models]
    discordant = [(sum(a & ~b), sum(a != b)) for a, b in combinations(right, 2)]
    significant = sum(binomtest(*pair).pvalue < 0.05 for pair in discordant)
    assert (transfer["fell"], transfer["significant_pairs"]) == (30, significant)
    assert 340 <= transfer["replicated_pairs"] <= 360
    assert transfer["reversed_pairs"] == 0
    verdict = report["claims"]["replication"]
    assert verdict["status"] == "supported"
    assert verdict["evidence"][0]["score"] == pytest.approx(0.931)
    [row] = verdict["evidence"]
    assert row["test_score"] - row["score"] == pytest.approx(0.040, abs=5e-4)
    assert f"the score falls from {row['test_score']:.3f}" in verdict["reason"]
    assert str(significant) in (tmp_path / "out/report.html").read_text()
