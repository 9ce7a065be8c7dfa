"""`benchvet init REPO`, on repositories laid out as papers' are."""

import json

import pandas as pd
import pytest
import yaml

from harness.commands.drafting.results import find_claims

ROWS = pd.DataFrame({"id": range(120), "dose": [n * 37 % 100 for n in range(120)]})
ROWS["sick"] = ((ROWS.dose > 50) ^ (ROWS.id % 10 == 0)).astype(int)
TRAIN, TEST = ROWS[:80], ROWS[80:]

SAVES = """
import argparse, csv, os
parser = argparse.ArgumentParser()
parser.add_argument("--data", default="../data")
parser.add_argument("--out", default="unused.csv")
args = parser.parse_args()
open("was-run", "w")
rows = list(csv.DictReader(open(os.path.join(args.data, "test.csv"))))
with open(args.out, "w") as out:
    writer = csv.writer(out)
    writer.writerow(["id", "y_pred"])
    writer.writerows((row["id"], int(int(row["dose"]) > 50)) for row in rows)
"""
PRINTS = """
from pathlib import Path
DATA = Path(__file__).resolve().parent / "data"
rows = [line.split() for line in open(DATA / "test.txt")]
right = sum((int(dose) > 50) == int(y) for _, dose, y in rows)
print("Train accuracy: %.2f" % 0.5)
print(f"Test accuracy (n={len(rows)}): {100 * right / len(rows):.1f}%")
"""


@pytest.fixture
def paper(tmp_path):
    def make(files):
        for name, text in files.items():
            (path := tmp_path / "paper" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return tmp_path / "paper"

    return make


def drafted(folder):
    return yaml.safe_load((folder / "submission.yaml").read_text())


def test_code_that_saves_predictions_is_audited_as_drafted(paper, cli):
    readme = "Run `python eval.py --out ../results/preds.csv`. It has a test accuracy of 90.0%."
    folder = paper(
        {
            "README.md": readme,
            "src/eval.py": SAVES,
            "src/plots.py": "import matplotlib",
            "data/train.csv": TRAIN.to_csv(index=False),
            "data/test.csv": TEST.drop(columns="sick").to_csv(index=False),
            "data/test_with_labels.csv": TEST.to_csv(index=False),
        }
    )
    told = cli("init", "paper")
    assert told.status == 0 and "guessed" in told.stdout and not list(folder.rglob("was-run"))
    assert drafted(folder)["writes"] == {
        "path": "results/preds.csv",
        "prediction": "y_pred",
        "id": "id",
    }
    report = cli("audit", "paper", "--runner", "local", "--json").json
    assert report["score"]["value"] == 0.9
    assert report["claims"]["reproduction"]["status"] == "supported"
    assert cli("init", "paper", "--out", "elsewhere").status == 2


def test_code_that_prints_from_a_file_with_no_header_is_audited_as_drafted(paper, cli):
    saved = {"sep": " ", "header": False, "index": False}
    data = {"data/train.txt": TRAIN.to_csv(**saved), "data/test.txt": TEST.to_csv(**saved)}
    paper({"README.md": "| Model | Accuracy |\n|--|--|\n| Ours | 90.0 |", "main.py": PRINTS} | data)
    assert cli("init", "paper").status == 0
    report = cli("audit", "paper", "--runner", "local", "--json").json
    assert report["run"]["printed"]["scores"] == ["90.0%"]
    assert report["claims"]["reproduction"]["status"] == "supported"


def test_a_named_test_file_is_paired_with_its_own_training_file(paper, cli):
    script = 'open("C:/Users/a/Beef_TEST.tsv"); open("indices/Other_TRAIN.txt")\n' + PRINTS
    files = {"main.py": script, "indices/Other_TRAIN.txt": "1 2\n3 4\n"}
    for name, rows in {"TRAIN": TRAIN, "TEST": TEST}.items():
        files[f"data/Beef_{name}.tsv"] = rows.to_csv(sep="\t", index=False, header=False)
    folder = paper(files)
    assert cli("init", "paper", "--test", "paper/data/Beef_TEST.tsv").status == 0
    assert drafted(folder)["reads"] == {
        "test": "data/Beef_TEST.tsv",
        "train": "data/Beef_TRAIN.tsv",
    }


def test_a_notebook_s_imports_and_saved_score_are_read(paper, cli):
    source = "%matplotlib inline\nimport os, sklearn.svm, pandas as pd\n"
    source += "y = pd.read_csv('test.csv')['sick']\nprint('Accuracy:', score)"
    cell = {"cell_type": "code", "source": [source], "outputs": [{"text": ["Accuracy: 0.9\n"]}]}
    data = TEST[["sick", "id", "dose"]].to_csv(index=False)
    folder = paper({"eval.ipynb": json.dumps({"cells": [cell]}), "test.csv": data, "x.py": "(("})
    assert cli("init", "paper").status == 0
    keys = drafted(folder)
    assert (keys["run"], keys["claim"]) == ("eval.ipynb", {"score": "0.9"})
    assert (folder / keys["requirements"]).read_text().split() == ["pandas", "scikit-learn"]
    assert "label: sick" in (folder.parent / "benchmarks.yaml").read_text()


def test_data_that_the_repository_lacks_is_asked_for(paper, cli, tmp_path):
    folder = paper({"src/eval.py": SAVES, "environment.yml": "dependencies: [python]"})
    asked = cli("init", "paper")
    assert asked.status == 2 and "--test" in asked.stderr
    assert not (folder / "submission.yaml").exists()
    TEST.to_csv(tmp_path / "held.csv", index=False)
    assert cli("init", "paper", "--test", "held.csv").status == 0
    keys = drafted(folder)
    assert (keys["reads"], keys["requirements"]) == ({"test": "data/test.csv"}, "environment.yml")


@pytest.mark.parametrize(
    ("readme", "claims"),
    [
        ("We reach 83.2% accuracy, with Python 3.8.", [("accuracy", "83.2%")]),
        ("Dev F1: 0.71\nTest F1: **0.69**", [("f1", "0.69")]),
        ("|Model|AUC|\n|-|-|\n|SVM|0.80|\n|Ours|0.91|", [("auroc", "0.91")]),
        ("|Model|AUC|\n|-|-|\n|SVM|0.80|\n|GNN|0.91|", [("auroc", "0.80"), ("auroc", "0.91")]),
        ("According to version 1.2, access is free.", []),
    ],
)
def test_claims_in_a_readme(readme, claims):
    assert find_claims([readme]) == claims
