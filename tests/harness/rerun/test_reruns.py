"""Real reruns, in a container, of logs that the tools wrote on another machine."""

import json

import pytest

CARD = """---
configs:
- {config_name: other, data_files: [{split: test, path: train.jsonl}]}
- config_name: main
  data_files: [{split: test, path: test.jsonl}, {split: train, path: train.jsonl}]
---
"""


@pytest.fixture
def rerun(cli, lm_eval, tmp_path):
    lm_eval.lend(cache := tmp_path / ".cache" / "benchvet", cache)
    return lambda *given: cli("audit", *given, "--rerun", "--cpus", 1, "--out", "out", "--json")


def test_each_task_of_an_honest_folder_is_reproduced(rerun, logs, tmp_path):
    outcome = rerun(logs("honest", task=True))
    assert (outcome.status, outcome.json["claims"]["reproduction"]["status"]) == (0, "supported")
    reports = [json.loads(path.read_text()) for path in tmp_path.glob("out/**/tasks/*/report.json")]
    assert len(reports) == 2
    for report in reports:
        again = report["run"]["log_rerun"]
        assert (again["status"], again["differing"], again["taken_from_log"]) == (
            "supported",
            0,
            [],
        )
        assert report["run"]["isolated"] and again["recorded"]["transformers"] == "5.27.1"
        assert report["manifest"]["assets"][0]["revision"] == again["recorded"]["model revision"]


def test_edited_scores_are_caught_without_the_data(rerun, logs, tmp_path):
    def totals(content):
        content["results"]["pick"]["acc,none"] = 1.0
        content["transformers_version"] = "5.27.1 --pre"

    outcome = rerun(logs("two_shot", totals, lambda rows: [row.update(acc=1.0) for row in rows]))
    again = outcome.json["run"]["log_rerun"]
    assert (outcome.status, again["status"], again["cause"]) == (1, "not_supported", "scoring")
    assert again["taken_from_log"] == ["items", "prompts"] and "transformers" in again["assumed"]
    assert outcome.json["score"]["value"] == pytest.approx(1 - again["differing"] / 12)
    assert "The first items that differ" in (tmp_path / "out" / "report.html").read_text()


def test_other_shots_than_recorded_are_named_on_data_laid_out_as_on_the_hub(rerun, logs):
    def totals(content):
        named = {"dataset_path": "lab/quiz", "dataset_name": "main", "dataset_kwargs": None}
        content["configs"]["pick"].update(named, num_fewshot=0)

    ((data := logs("task", to="quiz")) / "README.md").write_text(CARD)
    again = rerun(logs("two_shot", totals), "--rerun-with", data).json["run"]["log_rerun"]
    assert (again["cause"], again["taken_from_log"]) == ("shots", [])
    assert again["status"] != "supported" and "2 more examples" in again["reason"]


def test_inspect_is_rerun_from_its_task_file_or_from_its_log(rerun, logs):
    again = rerun(logs("greedy", task=True)).json["run"]["log_rerun"]
    assert (again["status"], again["taken_from_log"]) == ("supported", [])
    assert {"model revision", "dtype", "torch"} <= set(again["assumed"])
    again = rerun(logs("greedy", to="alone")).json["run"]["log_rerun"]
    assert (again["status"], again["taken_from_log"]) == ("supported", ["items"])
