"""Logs that the tools themselves wrote, through the commands."""

import json
import shutil
from pathlib import Path

import pytest

LOGS = Path(__file__).parents[1] / "harness/formats/tool_logs"


@pytest.fixture
def submit(cli, write):
    """Audit an Inspect log as a submission's predictions."""

    def run(log, *options, metric="numeric_match", extract=""):
        question = "A crate holds {} pears and gains {} more. How many pears are in it?"
        rows = "".join(f"q{n},{question.format(n, n + 3)},{2 * n + 3}\n" for n in range(1, 7))
        write("test.csv", f"id,question,label\n{rows}")
        benchmark = f"metric: {metric}, test: test.csv, label: label, visibility: public, {extract}"
        write("benchmarks.yaml", f"benchmarks: {{pears: {{{benchmark}}}}}")
        write("entry/submission.yaml", "name: m\nbenchmark: pears\npredictions: log.eval\n")
        shutil.copy(LOGS / "inspect" / log, "entry/log.eval")
        return cli("audit", "entry", "--json", *options).json

    return run


@pytest.mark.parametrize(
    "benchmark", [{}, {"metric": "mean_score"}, {"extract": "extract: {prediction: 'but (.*)'}"}]
)
def test_every_epoch_of_a_submitted_log_counts(submit, codes, benchmark):
    report = submit("right_once.eval", **benchmark)
    assert report["score"]["value"] == 0.25 and "log-mismatch" not in codes(report)
    assert report["reuse"]["consultations"] == 1
    assert "0.250" in report["claims"]["reproduction"]["reason"]


@pytest.mark.parametrize(
    ("log", "options", "value"),
    [("errors.eval", (), 5 / 9), ("reducers.eval", ("--filter", "max"), 2 / 3)],
)
def test_a_submitted_log_that_scores_otherwise_says_why(submit, codes, log, options, value):
    report = submit(log, *options)
    assert report["score"]["value"] == pytest.approx(value) and "log-mismatch" in codes(report)


@pytest.mark.parametrize(("scorer", "value"), [("first_number", 0), ("match", 1)])
def test_answers_are_those_of_the_scorer_named(submit, scorer, value):
    assert submit("scorers.eval", "--metric", scorer)["score"]["value"] == value


def test_errored_epochs_do_not_support_the_headline(cli):
    report = cli("audit", LOGS / "inspect/errors.eval", "--json").json
    assert report["claims"]["reproduction"]["status"] == "not_supported"


def test_a_group_that_averages_its_tasks_is_not_called_a_false_claim(cli, codes):
    report = cli("audit", LOGS / "lm_eval/by_task", "--json").json
    assert report["submission"]["claim"]["score"] == 0.5333 and "log-mismatch" in codes(report)
    assert report["claims"]["reproduction"]["status"] == "inconclusive"


def test_an_audit_knows_the_chance_and_the_name_of_its_metric(cli, tmp_path):
    options = ("--task", "drinks", "--metric", "acc_norm", "--out", "out")
    assert (
        "accuracy (“acc_norm”) on 12 items" in cli("audit", LOGS / "lm_eval/tasks", *options).stdout
    )
    assert json.loads((tmp_path / "out/report.json").read_text())["saturation"]["chance"] == 0.25
    for name in ("report.html", "report.md"):
        page = (tmp_path / "out" / name).read_text().lower().replace("\\_", "_")
        assert "acc_norm" in page and "mean score" not in page


@pytest.mark.parametrize(("metric", "scores"), [("f1", [0.5, 6 / 13]), ("mcc", [0, -0.169031])])
def test_f1_and_mcc_are_audited_and_ranked_as_themselves(cli, codes, metric, scores):
    for name in ("tasks", "two_shot"):
        shutil.copytree(LOGS / "lm_eval" / name, Path("logs", name))
    options = ("--task", "likes", "--metric", metric, "--json")
    report = cli("audit", "logs", "--model", "two_shot", *options).json
    assert (report["score"]["metric"], report["reuse"]["consultations"]) == (metric, 2)
    assert report["score"]["value"] == pytest.approx(scores[1], abs=1e-6)
    assert "as claimed" in report["claims"]["reproduction"]["reason"]
    for board in (report["saturation"], cli("saturation", "logs", *options).json):
        assert [row["score"] for row in board["standings"]] == pytest.approx(scores, abs=1e-6)
        assert [row["terms"]["shots"] for row in board["standings"]] == ["0", "2"]
        assert board["ceiling"] == 1
    assert cli("reuse", "logs", *options).json["estimate"] <= scores[0]


def test_an_error_rate_ranks_the_lowest_first(cli, write):
    name = {"name": "wer_score", "split": "test"}
    for model, errors in {"poor": [0.9, 1.4, 0.7], "good": [0.1, 0.0, 0.2]}.items():
        rows = [
            {"instance_id": n, "stats": [{"name": name, "mean": e}]} for n, e in enumerate(errors)
        ]
        write(f"runs/{model}/per_instance_stats.json", json.dumps(rows))
        write(f"runs/{model}/stats.json", json.dumps([{"name": name, "mean": sum(errors) / 3}]))
    report = cli("audit", "runs", "--json").json
    assert (report["submission"]["name"], report["score"]["higher_is_better"]) == ("good", False)
    for board in (report["saturation"], cli("saturation", "runs", "--json").json):
        assert [row["name"] for row in board["standings"]] == ["good", "poor"]


def test_the_direction_can_be_given(cli):
    options = ("--metric", "rating", "--lower-is-better", "--json")
    score = cli("audit", LOGS / "inspect/scorers.eval", *options).json["score"]
    assert (score["value"], score["higher_is_better"]) == (3.5, False)
