"""Several samples an item, through the commands."""

import gzip
import json

import pandas as pd
import pytest

from harness.items import datasets

SAMPLER = """
import csv, os
rows = list(csv.DictReader(open(os.environ["BENCHVET_INPUT"] + "/test.csv")))
with open(os.environ["BENCHVET_OUTPUT"] + "/predictions.csv", "w") as out:
    print("id,prediction", file=out)
    for row in rows:
        x = int(row["x"])
        for sample in range(4):
            print(row["id"], 2 * x if sample < x % 5 else -1, sep=",", file=out)
"""


def samples(right=lambda x: x % 5, n=4):
    rows = [(x, 2 * x if at < right(x) else -1) for x in range(40) for at in range(n)]
    return pd.DataFrame(rows, columns=["id", "prediction"])


@pytest.fixture
def doubling(write):
    write("test.csv", pd.DataFrame({"x": range(40), "y": range(0, 80, 2)}))

    def configure(**keys):
        keys = {"metric": "numeric_match", "test": "test.csv", "label": "y", **keys}
        write("benchmarks.yaml", {"benchmarks": {"b": keys}})

    return configure


@pytest.fixture
def submit(write, cli):
    def audit(name, table, *options, **keys):
        write(f"{name}/p.csv", table)
        keys = {"name": name, "team": "lab", "benchmark": "b", "predictions": "p.csv", **keys}
        write(f"{name}/submission.yaml", keys)
        return cli("audit", name, "--json", "--runner", "local", *options)

    return audit


@pytest.mark.parametrize(
    ("keys", "value", "name"),
    [
        ({"samples": "mean"}, 0.5, None),
        ({"samples": "majority"}, 0.4, "numeric match by majority vote"),
        ({"samples": "pass_at_k", "k": 2}, 2 / 3, "pass@2 by numeric match"),
        ({"metric": "pass_at_k", "k": 4}, 0.8, "pass@4"),
    ],
)
def test_each_way_to_score(doubling, submit, codes, keys, value, name):
    doubling(**keys)
    report = submit("a", samples()).json
    assert (report["score"]["value"], report["score"]["n"]) == (pytest.approx(value), 40)
    assert (report["score"]["samples"]["most"], report["benchmark"]["metric_name"]) == (4, name)
    assert "duplicate-ids" not in codes(report)


def test_rows_are_duplicates_unless_samples_are_allowed(doubling, submit, codes):
    doubling()
    assert codes(submit("a", samples()[3:]).json)["duplicate-ids"] == "error"


def test_too_few_or_too_many_samples_cost_no_look(doubling, submit):
    doubling(metric="pass_at_k", k=5, max_samples=6)
    few = submit("few", samples()).json
    assert few["score"] is None and "at least 5 samples" in few["run"]["failure"]["reason"]
    many = submit("many", samples(n=7))
    assert many.json["score"] is None and "the limit is 6" in many.stderr
    some = submit("some", samples(n=5)[:-1]).json
    assert (some["score"]["missing"], some["reuse"]["consultations"]) == (1, 1)


def test_the_ledger_board_and_baselines_keep_every_sample(doubling, submit, write, cli):
    write("weak.csv", samples(lambda x: x % 2))
    conventions = {"vote": {"samples": "majority"}, "best": {"samples": "pass_at_k", "k": 4}}
    doubling(samples="mean", baselines={"weak": "weak.csv"}, conventions=conventions)
    first = submit("a", samples(), claim={"score": "0.5", "beats": "weak"}).json
    [versus] = first["score"]["comparisons"]
    assert (versus["baseline_value"], versus["outcome"]) == (0.125, "better")
    again = submit("a", samples().sample(frac=1, random_state=0)).json
    assert (again["reuse"]["consultations"], again["fingerprint"]) == (1, first["fingerprint"])
    # Each item keeps its set of distinct answers, so only their numbers tell the two apart.
    other = submit("a", samples(lambda x: {1: 2, 2: 3}.get(x % 5, x % 5))).json
    assert other["reuse"]["consultations"] == 2 and other["fingerprint"] != first["fingerprint"]
    assert [row["score"] for row in other["saturation"]["standings"]] == [0.6, 0.5]
    board = cli("board", "b", "--out", "board", "--json").json
    assert [row["score"] for row in board["entries"]] == [0.6, 0.5]


def test_more_votes_are_other_terms(doubling, submit):
    doubling(samples="majority")
    submit("three", samples(n=3))
    terms = submit("five", samples(n=5)).json["saturation"]["varying_terms"]
    assert sorted(terms["tries"]) == ["3", "5"]


def test_a_run_that_samples_is_reproduced_and_replayed(doubling, submit, write, cli, tmp_path):
    doubling(samples="mean", reproduce="predictions")
    write("a/run.py", SAMPLER)
    report = submit("a", samples()[::-1], run="python run.py", claim={"score": "0.5"}).json
    assert report["claims"]["reproduction"]["status"] == "supported"
    changed = submit("a", samples()[1:], run="python run.py").json["run"]
    assert (changed["differences_from_submitted"], changed["matches_earlier"]) == (1, True)
    assert cli("export", "a", "--out", "a.tar", "--runner", "local").status == 0
    assert cli("replay", "a.tar", "--runner", "local", "--out", "o", "--json").json["identical"]
    replayed = pd.read_csv(tmp_path / "o" / "test-seed-0.csv")
    assert sorted(replayed.values.tolist()) == sorted(samples().values.tolist())


def test_further_data_and_a_reserve(doubling, submit, write, cli):
    write("fresh.csv", pd.DataFrame({"x": range(100, 140), "y": range(0, 80, 2)}))
    further = {"fresh": {"data": "fresh.csv", "kind": "replication"}}
    doubling(samples="pass_at_k", k=2, further=further, reserve=0.25)
    files = {"test": "p.csv", "fresh": "p.csv"}
    report = submit("a", samples(lambda x: 1), predictions=files).json
    assert (report["score"]["value"], report["score"]["n"]) == (0.5, 30)
    assert [row["score"] for row in report["claims"]["replication"]["evidence"]] == [0.5]
    [opened] = cli("unseal", "b", "--json").json["submissions"]
    assert opened["sealed"] == 0.5


def test_a_scorer_judges_each_sample(doubling, submit, write):
    script = (
        "import json, os\n"
        "items = map(json.loads, open(os.environ['BENCHVET_INPUT'] + '/items.jsonl'))\n"
        "rows = [f\"{i['id']},{int(i['prediction'] != '-1')}\\n\" for i in items]\n"
        "with open(os.environ['BENCHVET_OUTPUT'] + '/scores.csv', 'w') as out:\n"
        "    out.writelines(['id,score\\n', *rows])"
    )
    write("scorer/score.py", script)
    doubling(metric="pass_at_k", k=2, scorer={"path": "scorer", "run": "python score.py"})
    score = submit("a", samples().replace({"prediction": {6: 7}})).json["score"]
    assert (score["metric"], score["value"]) == ("pass_at_k", pytest.approx(2 / 3))


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"k": 3}, "`k` needs"),
        ({"metric": "auroc", "samples": "mean"}, "not probabilities"),
        ({"metric": "macro_f1", "samples": "mean"}, "needs a score for each sample"),
        ({"metric": "mae", "samples": "pass_at_k"}, "no sample passes"),
        ({"metric": "pass_at_k", "samples": "majority"}, "cannot go with"),
        ({"program": "{{ prediction }}{{ y }}"}, "needs `metric: pass_at_k`"),
        ({"metric": "pass_at_k", "program": "{{ y }}"}, "should hold the sample"),
    ],
)
def test_keys_that_do_not_fit(doubling, submit, keys, cause):
    doubling(**keys)
    refused = submit("a", samples())
    assert refused.status == 2 and cause in " ".join(refused.stderr.split())


def test_math_match_says_how_to_install_it(doubling, submit, monkeypatch):
    monkeypatch.setattr(datasets, "find_spec", lambda module: None)
    doubling(metric="math_match")
    refused = submit("a", samples(n=1))
    assert refused.status == 2 and "benchvet[math]" in refused.stderr


def test_math_match_gives_the_published_counts_on_gsm8k(data, write, submit):
    with gzip.open(data / "leaks/gsm8k_model_solutions.jsonl.gz") as lines:
        solved = list(map(json.loads, lines))
    keys = {"metric": "math_match", "test": str(data / "items/gsm8k_test.jsonl"), "label": "answer"}
    keys |= {"extract": {"label": "#### (.*)", "prediction": "A: (.*)"}, "samples": "mean"}
    write("benchmarks.yaml", {"benchmarks": {"b": keys}})
    counts = {"6b_finetuning": 286, "6b_verification": 515}
    counts |= {"175b_finetuning": 458, "175b_verification": 742}
    tables = {
        model: pd.DataFrame(
            {"id": range(1319), "prediction": [s[model]["solution"] for s in solved]}
        )
        for model in counts
    }
    for model, table in tables.items():
        assert submit(model, table).json["score"]["value"] * 1319 == pytest.approx(counts[model])
    together = submit("all", pd.concat(tables.values())).json["score"]["value"]
    assert together * 4 * 1319 == pytest.approx(sum(counts.values()))


def test_the_epochs_of_a_log_are_samples(doubling, write, cli):
    write("test.csv", pd.DataFrame({"q": ["Two and two?", "Three and three?"], "y": [4, 6]}))
    doubling(samples="majority", extract={"prediction": r"is (\d+)"})
    logged = [
        {
            "id": question,
            "epoch": epoch,
            "input": question,
            "output": {"choices": [{"message": {"content": f"It is {answer}."}}]},
            "scores": {"s": {"value": "C"}},
        }
        for question, answers in {"Two and two?": "454", "Three and three?": "677"}.items()
        for epoch, answer in enumerate(answers, 1)
    ]
    about = {"task": "t", "model": "m", "dataset": {"samples": 2}, "config": {"epochs": 3}}
    write("a/log.json", json.dumps({"status": "success", "eval": about, "samples": logged}))
    write("a/submission.yaml", {"name": "a", "benchmark": "b", "predictions": "log.json"})
    score = cli("audit", "a", "--json").json["score"]
    assert (score["value"], score["samples"]["most"], score["per_seed"]) == (0.5, 3, [])
