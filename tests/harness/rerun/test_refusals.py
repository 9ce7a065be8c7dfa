"""What cannot be rerun, and what a log cannot reach. None of it needs an engine."""

import json
from pathlib import Path

import pytest

import benchvet
from audit.findings import Notes
from harness.formats.logs import LogChoice, read_logs
from harness.rerun import inspect_ai, lm_eval
from harness.rerun.given import Given
from harness.rerun.settings import choices_of_versions
from harness.rerun.supplies import Supplies
from harness.rerun.tool import CannotRerunError
from harness.runners.workspace import open_workspace


def model(kind="hf", arguments="pretrained=lab/model"):
    return lambda totals: totals["config"].update(model=kind, model_args=arguments, model_sha="")


def not_rerun(outcome):
    report = outcome.json
    assert outcome.status == 0 and not report["run"]["rerun"]
    assert report["claims"]["reproduction"]["status"] == "inconclusive"
    assert not {f["code"] for f in report["findings"]} & {"score-mismatch", "rerun-differs"}
    [gap] = [gap for gap in report["not_checked"] if gap["check"] == "run"]
    assert gap["reason"] in report["claims"]["reproduction"]["reason"]
    return f"{gap['reason']} {gap['supply']}"


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (model("openai-chat-completions", "model=gpt-4o"), "behind an API"),
        (model("local-completions"), "behind an API"),
        (model("mamba_ssm"), "cannot rebuild"),
        (model(arguments="pretrained=lab/model,peft=lab/adapter"), "peft"),
        (lambda totals: totals.pop("config"), "results file"),
        (lambda totals: totals.update(config=[1]), "does not say"),
    ],
)
def test_what_cannot_be_rebuilt_is_not_checked(cli, logs, edit, said):
    assert said in not_rerun(cli("audit", logs("two_shot", edit), "--rerun", "--json"))


@pytest.mark.parametrize(
    ("name", "said"), [("inspect/data_arc_qwen.json", "behind an API"), ("helm", "Only lm-")]
)
def test_others_logs_that_cannot_be_rerun(cli, data, name, said):
    metric = ("--metric", "exact_match") if name == "helm" else ()
    assert said in not_rerun(cli("audit", data / "logs" / name, *metric, "--rerun", "--json"))


def test_a_model_folder_is_used_only_if_given_and_pickles_only_with_consent(cli, logs, tmp_path):
    (weights := tmp_path / "private" / "best").mkdir(parents=True)
    (weights / "config.json").write_text("{}")
    (weights / "pytorch_model.bin").write_text("")
    folder = logs("two_shot", model(arguments=f"pretrained={weights},trust_remote_code=True"))
    (folder / "best").symlink_to(weights)
    assert "no folder given" in not_rerun(cli("audit", folder, "--rerun", "--json"))
    given = ("audit", folder, "--rerun", "--rerun-with", weights, "--json")
    assert "--pickled-weights" in not_rerun(cli(*given))
    (weights / "config.json").write_text('{"auto_map": {}}')
    assert "--trust-remote-code" in not_rerun(cli(*given, "--pickled-weights"))


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--gpus", "all"], "goes with --rerun"),
        (["--rerun", "--rerun-with", "absent"], "no such file"),
        (["--rerun", "--memory", "lots"], "--memory"),
        (["--rerun", "--gpus", "0 1"], "--gpus"),
        (["--rerun", "--timeout", "0"], "--timeout"),
    ],
)
def test_a_bad_flag_is_named(cli, logs, flags, said):
    outcome = cli("audit", logs("two_shot"), *flags)
    assert outcome.status == 2 and said in outcome.stderr


def test_the_function_takes_rerun(cli, logs):
    report = benchvet.audit(logs("two_shot", model("anthropic-chat")), rerun=True)
    assert report.run.log_rerun.status == "not_assessed"


@pytest.mark.parametrize(
    ("logged", "asked"),
    [
        ("4.44.0", "4.44.0"),
        ("4.57.0.dev0+g12ab", "4.57.0"),
        ("4.44.0 --index-url=x", None),
        ("4.44.0\n-e .", None),
        ("1 @ file:///x.whl", None),
        ("N/A", None),
    ],
)
def test_only_a_version_reaches_pip(logs, logged, asked):
    folder = logs("two_shot", lambda totals: totals.update(transformers_version=logged))
    [log] = read_logs(folder, LogChoice(), Notes())
    first, *_ = choices_of_versions(lm_eval.setup(log), lm_eval)
    assert first == lm_eval.VERSIONS | ({"transformers": asked} if asked else {})


@pytest.fixture
def planned(tmp_path):
    """The first plan for a folder of logs, and the files that its run would see."""
    with open_workspace(tmp_path, tmp_path) as workspace:

        def plan(tool, folder, task=None, named=(), *, code=True):
            given = Given((*named, folder))
            supplies = Supplies(given, given if code else Given(named), workspace, token=False)
            first = next(tool.plans(read_logs(folder, LogChoice(task), Notes()), supplies))
            return first, {Path(name).name for name in supplies.hashes}

        yield plan


@pytest.mark.parametrize("name", ["{0}/secret.jsonl", "../secret.jsonl", "../*", "link", ".env"])
def test_a_log_reaches_no_file_that_was_not_given(planned, logs, tmp_path, name):
    files = {"data_files": {"test": name.format(tmp_path)}}
    folder = logs("two_shot", lambda totals: totals["configs"]["pick"].update(dataset_kwargs=files))
    (secret := tmp_path / "secret.jsonl").write_text("{}")
    (folder / "link").symlink_to(secret)
    (folder / ".env").write_text("{}")
    plan, seen = planned(lm_eval, folder)
    assert plan.conditions.taken_from_log == ("items", "prompts") and not seen
    assert "secret" not in json.dumps(plan.runs[0].get("data"))
    assert not {"resps", "filtered_resps", "acc"} & set(plan.runs[0]["docs"][0])


def test_a_named_file_is_used(planned, logs):
    task = logs("task")
    plan, seen = planned(
        lm_eval, logs("two_shot"), named=(task / "test.jsonl", task / "train.jsonl")
    )
    assert seen == {"test.jsonl", "train.jsonl"} and not plan.conditions.taken_from_log


def test_a_task_sees_its_folder_without_the_logs(planned, logs):
    folder = logs("greedy", task=True)
    plan, seen = planned(inspect_ai, folder)
    assert plan.conditions.own_code and seen == {path.name for path in (folder / "task").iterdir()}
    plan, seen = planned(inspect_ai, folder, code=False)
    assert plan.conditions.taken_from_log == ("items",) and not seen
    assert set(plan.runs[0]["samples"][0]) <= {"id", "input", "target", "metadata", "choices"}


def test_a_solver_that_is_not_inspects_own_needs_the_tasks_file(planned):
    folder = Path(__file__).parents[1] / "formats" / "tool_logs" / "inspect" / "limit.json"
    with pytest.raises(CannotRerunError, match=r"needs .*replies"):
        planned(inspect_ai, folder)
