"""Whole audits with several labels, several classes, times to an event and further hospitals."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

N = 120
LABELS = ["edema", "effusion"]

PREDICT = """
import csv, os
rows = list(csv.DictReader(open(os.environ["BENCHVET_INPUT"] + "/test.csv")))
assert list(rows[0]) == ["id", "a", "b"], list(rows[0])
train = next(csv.DictReader(open(os.environ["BENCHVET_INPUT"] + "/train.csv")))
assert {"edema", "effusion"} <= set(train)
with open(os.environ["BENCHVET_OUTPUT"] + "/predictions.csv", "w") as out:
    csv.writer(out).writerows([("id", "edema", "effusion"), *(r.values() for r in rows)])
"""


def films(seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(2, size=(N, 2))
    signs = (0.3 * truth + 0.7 * rng.random((N, 2))).round(4)
    written = np.where(rng.random((N, 2)) < 0.2, rng.choice(["-1.0", ""], (N, 2)), truth * 1.0)
    columns = dict(zip(["a", "b", *LABELS], (*signs.T, *written.T), strict=True))
    return pd.DataFrame({"id": seed * 1000 + np.arange(N), **columns})


class Chest:
    def __init__(self, write):
        self.write, self.test = write, films(1)
        write("test.csv", self.test)
        write("train.csv", films(2))
        self.answers = self.test[["id", "a", "b"]].set_axis(["id", *LABELS], axis=1)
        known = [self.test[name].isin(["0.0", "1.0"]) for name in LABELS]
        self.aurocs = [
            sk.roc_auc_score(self.test[name][rows] == "1.0", self.answers[name][rows])
            for name, rows in zip(LABELS, known, strict=True)
        ]
        self.configure()

    def configure(self, **keys):
        usual = {"metric": "auroc", "test": "test.csv", "train": "train.csv", "id": "id"}
        self.write("benchmarks.yaml", {"benchmarks": {"chest": {**usual, "label": LABELS, **keys}}})

    def submit(self, name, answers=None, **keys):
        if answers is not None:
            self.write(f"{name}/p.csv", answers)
            keys["predictions"] = "p.csv"
        self.write(
            f"{name}/submission.yaml", {"name": name, "team": "t", "benchmark": "chest", **keys}
        )
        return name


@pytest.fixture
def chest(write):
    return Chest(write)


def test_a_container_sees_no_label_column_and_its_run_can_be_replayed(chest, cli, write, engine):
    write("m/predict.py", PREDICT)
    claim = {"score": f"{np.mean(chest.aurocs):.3f}"}
    report = cli("audit", chest.submit("m", run="python predict.py", claim=claim), "--json").json
    assert report["run"]["isolated"] and report["claims"]["reproduction"]["status"] == "supported"
    assert [one["value"] for one in report["score"]["per_label"]] == pytest.approx(chest.aurocs)
    assert [one["name"] for one in report["score"]["calibration"]] == LABELS
    assert cli("export", "m", "--out", "bundle.tar").status == 0
    replayed = cli("replay", "bundle.tar", "--out", "again", "--json").json
    assert [run["differences"] for run in replayed["runs"]] == [0]
    assert list(pd.read_csv(replayed["runs"][0]["path"])) == ["id", *LABELS]


def test_a_repository_gets_placeholders_and_may_write_bare_columns(chest, cli, write):
    write(
        "r/seen.py",
        "import sys; rows = [l.strip().split(',') for l in open('in.csv')][1:]\n"
        "part = slice(3, 5) if sys.argv[1:] else slice(1, 3)\n"
        "open('out.txt', 'w').writelines(','.join(r[part]) + '\\n' for r in rows)",
    )
    keys = {"reads": {"test": {"path": "in.csv", "label": True}}, "writes": "out.txt"}
    honest, copier = (
        cli("audit", chest.submit("r", run=run, **keys), "--runner", "local", "--json").json
        for run in ("python seen.py", "python seen.py copy")
    )
    assert honest["score"]["value"] == pytest.approx(np.mean(chest.aurocs))
    assert all(one["value"] < 0.65 for one in copier["score"]["per_label"])


def test_a_copy_of_any_label_among_the_inputs_is_a_leak(chest, cli, write, codes):
    write("test.csv", chest.test.assign(hint=chest.test.effusion))
    assert "label-leak" in codes(cli("audit", chest.submit("m", chest.answers), "--json").json)


def test_the_order_and_number_of_labels_reset_no_count(chest, cli):
    def looks(name, answers):
        return cli("audit", chest.submit(name, answers), "--json").json["reuse"]["consultations"]

    assert looks("m", chest.answers) == 1
    chest.configure(label=LABELS[::-1])
    assert (
        looks(
            "m",
            chest.answers[["effusion", "id", "edema"]]
            .add_prefix("prob_")
            .rename(columns={"prob_id": "id"}),
        )
        == 1
    )
    chest.write("test.csv", chest.test.assign(third=np.arange(N) % 2))
    chest.write("train.csv", films(2).assign(third=0))
    chest.configure(label=[*LABELS, "third"])
    assert looks("n", chest.answers.assign(third=chest.answers.edema)) == 2


def test_uncertain_labels_can_be_counted_as_positive(chest, cli):
    chest.configure(positive=[1, -1])
    score = cli("audit", chest.submit("m", chest.answers), "--json").json["score"]
    rows = chest.test.edema != ""
    expected = sk.roc_auc_score(chest.test.edema[rows] != "0.0", chest.test.a[rows])
    assert score["per_label"][0]["value"] == pytest.approx(expected)


def test_a_column_that_is_left_out_costs_no_look(chest, cli, codes):
    done = cli("audit", chest.submit("m", chest.answers[["id", "edema"]]), "--json")
    assert "invalid-output" in codes(done.json) and "lacks 'effusion'" in done.stderr
    assert done.json["score"] is None


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"metric": "rmse"}, "cannot score several"),
        ({"metric": "c_index"}, "takes the time as `label`"),
        ({"label": ["edema", "Edema"]}, "one column twice"),
        ({"label": "edema", "uncertain": -1}, "needs a list"),
        ({"positive": [1, 7]}, "no label is '7'"),
        ({"specificity": 0.8}, "needs the metric"),
        ({"subgroups": "a", "bands": {"a": [2, 1]}}, "rising numbers"),
        ({"bands": {"a": [1]}}, "not one of the `subgroups`"),
        ({"test": {"path": "test.csv", "where": {"edema": "1.0"}}}, "cases of 'edema'"),
    ],
)
def test_keys_that_cannot_work_are_refused(chest, cli, keys, message):
    chest.configure(**keys)
    done = cli("audit", chest.submit("m", chest.answers))
    assert done.status == 2 and message in " ".join(done.stderr.split())


@pytest.mark.parametrize(
    "options", [("--label", "edema,effusion"), ("--label", "a", "--event", "died")]
)
def test_init_writes_a_benchmark_whose_example_runs(cli, write, options):
    write("test.csv", films(1).assign(died=np.arange(N) % 2))
    assert cli("init", "test.csv", *options).status == 0
    score = cli("audit", "submissions/example", "--runner", "local", "--json").json["score"]
    assert (score["value"], score["missing"]) == (0.5, 0)


def test_a_suite_averages_a_benchmark_of_labels_with_one_of_times(chest, cli, write):
    common = {"test": "test.csv", "id": "id"}
    benchmarks = {
        "chest": {"metric": "auroc", "label": LABELS, **common},
        "stay": {"metric": "c_index", "label": "a", **common},
    }
    write(
        "benchmarks.yaml",
        {"benchmarks": benchmarks, "suites": {"all": {"benchmarks": [*benchmarks]}}},
    )
    write("m/chest.csv", chest.answers)
    write("m/stay.csv", pd.DataFrame({"id": chest.test.id, "prediction": -chest.test.a}))
    files = {name: f"{name}.csv" for name in benchmarks}
    report = cli("audit", chest.submit("m", benchmark="all", predictions=files), "--json").json
    assert report["score"]["value"] == pytest.approx((np.mean(chest.aurocs) + 1) / 2)
    assert cli("board", "all", "--out", "site").status == 0


@pytest.mark.parametrize("nested", [False, True])
def test_probabilities_of_classes_are_found_by_name(cli, write, nested):
    rng, names = np.random.default_rng(0), ["MEL", "NV", "BCC"]
    chances, truth = rng.dirichlet([1, 1, 1], N), rng.choice(names, N)
    write("test.csv", pd.DataFrame({"x": range(N), "y": truth}))
    keys = {"metric": "accuracy", "also": "log_loss", "test": "test.csv", "label": "y"}
    write("benchmarks.yaml", {"benchmarks": {"skin": keys}})
    table = pd.DataFrame(chances, columns=names)
    rows = ({"id": n, "probability": row} for n, row in enumerate(table.to_dict("records")))
    file = "p.jsonl" if nested else "p.csv"
    write(f"m/{file}", "\n".join(map(json.dumps, rows)) if nested else table.assign(id=range(N)))
    write("m/submission.yaml", {"name": "m", "benchmark": "skin", "predictions": file})
    score = cli("audit", "m", "--json").json["score"]
    assert score["value"] == pytest.approx(np.mean(table.idxmax(axis=1) == truth))
    assert score["also"][0]["value"] == pytest.approx(sk.log_loss(truth, table[sorted(names)]))


def test_yes_or_no_is_refused_where_one_is_a_negative_grade(cli, write, codes):
    write("test.csv", pd.DataFrame({"x": range(N), "y": np.arange(N) % 4}))
    keys = {"metric": "f1", "positive": [2, 3], "test": "test.csv", "label": "y"}
    write("benchmarks.yaml", {"benchmarks": {"eye": keys}})
    write("m/p.csv", pd.DataFrame({"id": range(N), "prediction": np.arange(N) % 4 // 2}))
    write("m/submission.yaml", {"name": "m", "benchmark": "eye", "predictions": "p.csv"})
    assert "invalid-output" in codes(cli("audit", "m", "--json").json)


@pytest.mark.parametrize("wide", [False, True])
def test_compare_scores_a_table_of_predictions_by_any_metric(cli, write, wide):
    rng, truth = np.random.default_rng(0), np.arange(N) % 2
    table = pd.DataFrame({"item": range(N), "label": truth})
    table = table.assign(a=truth + rng.normal(0, 0.5, N), b=truth + rng.normal(0, 2, N))
    long = table.melt(["item", "label"], var_name="submission", value_name="prediction")
    write("r.csv", table if wide else long.sample(frac=1, random_state=0))
    found = cli("compare", "r.csv", "a", "b", "--metric", "auroc", "--json").json
    gap = sk.roc_auc_score(truth, table.a) - sk.roc_auc_score(truth, table.b)
    assert found["difference"] == pytest.approx(gap) and found["p_value"] < 0.05


@pytest.mark.parametrize(("answer", "warned"), [("1", False), ("$BENCHVET_SEED", True)])
def test_one_seed_is_enough_for_a_model_that_ignores_it(cli, write, codes, answer, warned):
    write("test.csv", pd.DataFrame({"x": range(N), "y": np.arange(N) % 2}))
    write("rival.csv", pd.DataFrame({"id": range(N), "prediction": 0}))
    keys = {"metric": "accuracy", "test": "test.csv", "label": "y", "baselines": {"r": "rival.csv"}}
    write("benchmarks.yaml", {"benchmarks": {"b": keys}})
    run = f'sed "1s/,.*/,prediction/; 1!s/,.*/,{answer}/" "$BENCHVET_INPUT/test.csv"'
    run += ' > "$BENCHVET_OUTPUT/predictions.csv"'
    write("m/submission.yaml", {"name": "m", "benchmark": "b", "trains": True, "run": run})
    report = cli("audit", "m", "--runner", "local", "--json").json
    assert ("single-seed" in codes(report), report["run"]["seed_matters"]) == (warned, warned)


def test_a_forest_misses_the_swiss_patients_and_the_report_says_so(cli, write, data, tmp_path):
    table = pd.read_csv(data / "clinical/heart_4sites.csv").rename_axis("id").reset_index()
    train, test = train_test_split(table[table.site == "cleveland"], test_size=0.33, random_state=1)
    sets = {"test": test} | {site: table[table.site == site] for site in ("switzerland", "va")}
    inputs = table.columns.drop(["id", "site", "num"])
    forest = RandomForestClassifier(random_state=0).fit(train[inputs].fillna(0), train.num > 0)
    risks = {}
    for name, rows in sets.items():
        risks[name] = forest.predict_proba(rows[inputs].fillna(0))[:, 1]
        write(f"{name}.csv", rows)
        write(f"m/{name}.csv", pd.DataFrame({"id": rows.id, "probability": risks[name]}))
    keys = {"metric": "auroc", "also": ["sensitivity", "ppv"], "threshold": 0.5, "test": "test.csv"}
    keys |= {"id": "id", "label": "num", "positive": [1, 2, 3, 4]}
    keys |= {"subgroups": "age", "bands": {"age": [50, 60]}}
    keys["further"] = {s: {"data": f"{s}.csv", "kind": "generalization"} for s in list(sets)[1:]}
    write("benchmarks.yaml", {"benchmarks": {"heart": keys}})
    entry = {"name": "m", "benchmark": "heart", "claim": {"at_least": 0.55}}
    write("m/submission.yaml", entry | {"predictions": {name: f"{name}.csv" for name in sets}})

    report = cli("audit", "m", "--out", "out", "--json").json
    swiss, va = report["claims"]["generalization"]["evidence"]
    before, after = (sk.recall_score(sets[n].num > 0, risks[n] >= 0.5) for n in list(sets)[:2])
    assert (swiss["also"][0]["test_value"], swiss["also"][0]["value"]) == pytest.approx(
        (before, after)
    )
    assert (
        "too_low" in swiss["calibration"][0]["faults"] and swiss["calibration"][0]["intercept"] > 2
    )
    headline = report["claims"]["generalization"]["reason"]
    assert f"sensitivity falls from {before:.3f} to {after:.3f}" in headline
    assert va["status"] == "supported" and "Holds in va" not in headline
    fall = f"the score falls from {report['score']['value']:.3f} to {va['score']:.3f}"
    page = (tmp_path / "out/report.html").read_text()
    assert fall in headline and "Calibration plot for switzerland" in page
    assert fall in page.partition('id="findings"')[0]
    bands = [(part["name"], part["n"]) for part in report["score"]["subgroups"]]
    sizes = pd.cut(test.age, [0, 50, 60, 200], right=False).value_counts(sort=False)
    assert bands == list(zip(["under 50", "50 to under 60", "60 and over"], sizes, strict=True))
