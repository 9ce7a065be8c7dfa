"""`check`, `inputs`, `export`, `replay` and `diff`, and audits that they go with."""

import csv
import json
import shutil
import tarfile
from importlib.metadata import version

import pytest

from harness.runners.docker.engine import connect

LOCAL = ("--runner", "local")


def codes(result):
    return {finding["code"] for finding in result["findings"]} - {"not-isolated"}


def test_check_needs_no_test_file_and_spends_nothing(bench, cli):
    bench.submit(before='assert len(open(inputs + "/train.csv").readlines()) == 121 - len(rows)')
    (bench.root / "test.csv").unlink()
    checked = cli("check", "entry", "--json", *LOCAL)
    assert (checked.status, checked.json["n"], checked.json["missing"]) == (0, 24, 0)
    assert checked.json["score"] > 0.6
    assert not [
        path for path in (bench.root / ".benchvet/state").iterdir() if path.name != "secret"
    ]


def test_check_shows_the_log_as_text(bench, cli):
    bench.submit(before=r'sys.exit("\x1b[2Jno such column")')
    checked = cli("check", "entry", *LOCAL)
    assert checked.status == 1
    assert "no such column" in checked.stdout and "\x1b" not in checked.stdout


def test_check_counts_predictions_without_scoring_them(bench, cli):
    bench.submit(run=None, predictions="p.csv", files={"p.csv": "id,prediction\nt1,1\n"})
    checked = cli("check", "entry", "--json").json
    assert (checked["missing"], checked["score"]) == (79, None)
    assert codes(checked) == {"missing-predictions"}


def test_inputs_are_unlabelled_and_on_record(bench, cli):
    bench.configure(reserve=0.25)
    assert cli("inputs", "toy", "--team", "lab").status == 0
    given = list(csv.DictReader((bench.root / "inputs/test.csv").read_text().split()))
    assert {row["id"] for row in given} == {f"t{row}" for row in range(80)}
    assert not {"label", "grade"} & set(given[0])
    assert "80 items were exported" in cli("ledger", "export").stdout
    answers = "id,prediction\n" + "".join(f"{row['id']},1\n" for row in given)
    bench.submit(run=None, team="lab", predictions="p.csv", files={"p.csv": answers})
    report = cli("audit", "entry", "--json").json
    assert (report["reuse"]["consultations"], report["score"]["missing"]) == (1, 0)


def test_inputs_overwrite_nothing_and_hold_back_a_giveaway(bench, cli):
    assert cli("inputs", "toy", "--out", ".").status == 2
    bench.configure(hidden=None)
    assert cli("inputs", "toy").status == 1
    assert not (bench.root / "inputs").exists()


def test_a_bundle_gives_the_same_predictions_with_nothing_else(bench, cli, runner_name, index):
    index.publish("leaf", f"1.{len(str(bench.root))}")
    bench.configure(reserve=0.25, further={"other": {"data": "other.csv", "kind": "replication"}})
    bench.submit(
        'int(float(row["dose"]) > cut)',
        'import leaf; cut = float(open(os.environ["BENCHVET_ASSETS"] + "/cut").read())',
        {"r.txt": "leaf", "cut.txt": "0.5"},
        requirements="r.txt",
        assets={"cut": "cut.txt"},
    )
    expected = bench.rerun(runner_name)
    exported = cli("export", "entry", "--runner", runner_name, "--json").json
    assert exported["fingerprint"] == expected.fingerprint
    with tarfile.open("bundle.tar") as bundle:
        assert b"label" not in bundle.extractfile("inputs/0/test.csv").read()
        assert {one["labels"] for one in json.load(bundle.extractfile("bundle.json"))["data"]} == {
            None
        }
    for gone in (".benchvet", "entry", index.folder / "leaf"):
        shutil.rmtree(gone)
    if runner_name == "docker":
        with connect() as api:
            api.remove_image(expected.manifest.image)
    replayed = cli("replay", "bundle.tar", "--runner", runner_name, "--out", "again", "--json")
    assert replayed.json["identical"], replayed.json
    again = dict(csv.reader((bench.root / "again/test-seed-0.csv").read_text().split()))
    assert tuple(map(again.get, bench.data.test.ids)) == expected.answers["test"][0].values


def test_replay_notices_other_predictions_and_runs_locally_only_when_told(bench, cli):
    bench.submit(f"open({str(bench.root / 'outside')!r}).read()")
    bench.write({"outside": "0"})
    assert cli("export", "entry", *LOCAL).status == 0
    bench.write({"outside": "1"})
    replayed = cli("replay", "bundle.tar", "--json", *LOCAL)
    assert (replayed.status, replayed.json["runs"][0]["differences"]) == (1, 80)
    assert "--runner local" in cli("replay", "bundle.tar").stderr
    assert cli("replay", "test.csv").status == 2


def test_leaked_labels_are_not_exported(bench, cli):
    bench.submit(files={"most.csv": "\n".join((bench.root / "test.csv").read_text().split()[:70])})
    exported = cli("export", "entry", "--json", *LOCAL)
    assert (exported.status, codes(exported.json)) == (1, {"label-leak"})
    assert not (bench.root / "bundle.tar").exists()


def test_diff_names_what_changed(bench, cli):
    bench.submit()
    cli("audit", "entry", "--out", "a", *LOCAL)
    same = cli("diff", "a", "a/report.json", "--json").json
    assert (same["differs"], same["reading"]) == ([], "repeated")
    bench.submit(before="# edited", seeds=[5], about={"prompt": "Be brief."})
    (bench.root / "train.csv").write_text((bench.root / "other.csv").read_text())
    cli("audit", "entry", "--out", "b", *LOCAL)
    changed = cli("diff", "a", "b", "--json").json
    assert {
        one["aspect"]: [c["name"] for c in one["changes"]] for one in changed["differences"]
    } == {
        "data": ["inputs", "labels"],
        "code": ["predict.py"],
        "config": ["prompt"],
        "seed": ["seeds"],
    }
    assert "not evidence of reproduction" in cli("diff", "a", "b").stdout


@pytest.mark.parametrize(
    ("change", "aspect"),
    [
        ({"hardware": {"platform": "linux/arm64"}}, "hardware"),
        ({"parts": {"base": "other"}}, "image"),
        ({"parts": {"packages": "other"}}, "packages"),
    ],
)
def test_diff_names_what_changed_around_the_code(bench, cli, change, aspect):
    bench.submit(run=None, predictions="p.csv", files={"p.csv": "id,prediction\nt1,1\n"})
    report = cli("audit", "entry", "--out", "a", "--json").json
    for key, value in change.items():
        report["manifest"][key] = (report["manifest"][key] or {}) | value
    bench.write({"b.json": json.dumps(report)})
    assert cli("diff", "a", "b.json", "--json").json["differs"] == [aspect]


FOREST = """
from sklearn.ensemble import RandomForestClassifier
def features(rows):
    return [[float(row[name]) for name in ("age", "dose", "weight", "pulse")] for row in rows]
train = list(csv.DictReader(open(inputs + "/train.csv")))
forest = RandomForestClassifier(15, random_state=seed)
answers = forest.fit(features(train), [row["label"] for row in train]).predict(features(rows))
"""


def test_an_honest_random_forest_reproduces_over_three_seeds(engine, bench, cli):
    test = list(csv.DictReader((bench.root / "test.csv").read_text().split()))
    at_home = [{"csv": csv, "inputs": ".", "rows": test, "seed": seed} for seed in range(3)]
    for names in at_home:
        exec(FOREST, names)
    scores = [(names["answers"] == [row["label"] for row in test]).mean() for names in at_home]
    pairs = zip(test, at_home[1]["answers"], strict=True)
    files = {
        "p.csv": "id,prediction\n" + "".join(f"{row['id']},{given}\n" for row, given in pairs),
        "r.txt": f"scikit-learn=={version('scikit-learn')}",
    }
    keys = {"trains": True, "seeds": [0, 1, 2], "requirements": "r.txt", "predictions": "p.csv"}
    bench.submit("answers[position]", FOREST, files, claim=f"{sum(scores) / 3:.3f}", **keys)
    report = cli("audit", "entry", "--json").json
    assert len(set(scores)) > 1
    assert report["claims"]["reproduction"]["status"] == "supported"
    assert report["run"]["differences_from_submitted"] == 0
    assert report["run"]["isolated"] and report["run"]["repeat_identical"]
