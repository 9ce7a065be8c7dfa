import json
import random

import pytest

SKILLS = {"org/small": 0.3, "org/large": 0.8}


@pytest.fixture
def logs(write):
    def put(tasks=("arc", "sums"), without=()):
        rng, scores = random.Random(0), {}
        for model, skill in SKILLS.items():
            folder = f"logs/{model.replace('/', '__')}"
            for task in (task for task in tasks if (model, task) not in without):
                right = [float(rng.random() < skill) for _ in range(50)]
                scores[model, task] = sum(right) / 50
                rows = (
                    {
                        "doc_id": n,
                        "doc": {"question": f"{task} {n}"},
                        "target": "A",
                        "arguments": [],
                    }
                    | {"filtered_resps": ["A"], "acc": one, "metrics": ["acc"]}
                    | ({"acc_norm": 1.0, "metrics": ["acc", "acc_norm"]} if task == "arc" else {})
                    for n, one in enumerate(right)
                )
                write(
                    f"{folder}/samples_{task}_2026-01-01T00-00-00.0.jsonl",
                    "\n".join(map(json.dumps, rows)),
                )
            totals = {"results": {}, "model_name": model, "configs": {}, "n-shot": {}}
            write(f"{folder}/results_2026-01-01T00-00-00.0.json", json.dumps(totals))
        return scores

    return put


def test_several_models_and_tasks_need_no_flag(logs, cli, tmp_path):
    scores = logs(without=[("org/small", "sums")])
    done = cli("audit", "logs", "--out", "out", "--json")
    assert done.status == 0 and [r["submission"]["name"] for r in done.json] == [
        "org/large",
        "org/small",
    ]
    assert done.json[1]["score"]["value"] == pytest.approx(scores["org/small", "arc"] / 2)
    assert [task["consultations"] for task in done.json[0]["tasks"]] == [2, 1]
    index = json.loads((tmp_path / "out/board.json").read_text())
    assert [row["task_scores"] for row in index["entries"]] == [
        [scores.get((model, task)) for task in index["tasks"]]
        for model in ("org/large", "org/small")
    ]
    assert index["entries"][0]["rank_range"] == [1, 1]
    page = (tmp_path / "out/index.html").read_text()
    assert all(
        (tmp_path / "out" / row["report"]).is_file() and row["report"] in page
        for row in index["entries"]
    )


def test_a_named_metric_is_used_by_the_tasks_that_hold_it(logs, cli):
    scores = logs()
    report = cli("audit", "logs", "--model", "org/small", "--metric", "acc_norm", "--json").json
    rows = [(task["metric_name"], task["counted"]) for task in report["tasks"]]
    assert rows == [("acc_norm", 1), ("acc", scores["org/small", "sums"])]


def test_a_board_of_logs_shows_the_audits_made_of_them(logs, cli, tmp_path):
    logs(tasks=["sums"])
    cli("audit", "logs", "--model", "org/small", "--consultations", 9)
    large, small = cli("board", "logs", "--out", "site", "--json").json["entries"]
    assert (large["report"], small["consultations"]) == (None, 9)
    assert (tmp_path / "site" / small["report"]).is_file()


def test_one_task_keeps_the_best_runs_report_beside_the_index(logs, cli, tmp_path):
    logs(tasks=["sums"])
    assert cli("audit", "logs", "--out", "out", "--json").json["submission"]["name"] == "org/large"
    written = {
        str(path.relative_to(tmp_path / "out")) for path in (tmp_path / "out").rglob("*.html")
    }
    assert written == {
        "report.html",
        "index.html",
        "models/org-large/report.html",
        "models/org-small/report.html",
    }


def test_real_logs_of_several_tools(cli, data):
    reports = cli("audit", data / "logs/lm_eval", "--json").json
    assert {task["name"] for task in reports[0]["tasks"]} == {
        "math_perturbed_full",
        "toy_gen",
        "toy_mc",
    }
    alone = cli(
        "audit", data / "logs/lm_eval", "--task", "toy_mc", "--metric", "acc", "--json"
    ).json
    assert alone["score"]["value"] in [report["tasks"][2]["counted"] for report in reports]
