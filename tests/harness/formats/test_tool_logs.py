"""Logs that the tools themselves wrote: the headline is reproduced, or a finding says why not."""

import json
import shutil
from pathlib import Path

import pytest

from audit.findings import Notes
from audit.logs.reducers import reduce_epochs
from harness.errors import InputError
from harness.formats.logs import LogChoice, read_logs
from harness.formats.logs.helm import lower_is_better

LOGS = Path(__file__).with_name("tool_logs")
REDUCERS = ("mean", "median", "mode", "max", "min", "at_least_2", "pass_at_2", "pass_k_2")
LM_EVAL = {
    "drinks": ("acc", "acc_norm", "acc_bytes", "brier_score"),
    "informed": ("acc", "acc_mutual_info"),
    "likes": ("acc", "f1", "mcc"),
    "classes": ("mcc",),
}


def read(name, **choice):
    notes = Notes()
    [log] = read_logs(LOGS / name, LogChoice(**choice), notes)
    return log, {finding.code: finding.seen for finding in notes.findings}


@pytest.mark.parametrize(
    ("name", "choice"),
    [
        *(("inspect/reducers.eval", {"filter": reducer}) for reducer in REDUCERS),
        *(
            ("inspect/thresholds.eval", {"filter": reducer})
            for reducer in ("at_least_2", "pass_at_2", "pass_k_2", "last")
        ),
        *(
            ("inspect/scorers.eval", {"metric": scorer})
            for scorer in ("first_number", "match", "parts/a", "parts/b", "rating")
        ),
        *((f"inspect/{name}.eval", {}) for name in ("unreduced", "right_once", "choice")),
        *(
            ("lm_eval/tasks", {"task": task, "metric": metric})
            for task, metrics in LM_EVAL.items()
            for metric in metrics
        ),
        *(("lm_eval/tasks", {"task": "says", "filter": name}) for name in ("whole", "upper")),
        *(("lm_eval/two_shot", {"metric": metric}) for metric in LM_EVAL["likes"]),
        ("lm_eval/by_item", {"task": "by_item"}),
        ("lm_eval/by_item", {}),
    ],
    ids=str,
)
def test_the_headline_is_reproduced(name, choice):
    log, found = read(name, **choice)
    assert (log.value, found) == (pytest.approx(log.headline), {})


@pytest.mark.parametrize(
    ("name", "choice", "headline", "value", "why"),
    [
        ("inspect/errors.eval", {}, 8 / 9, 5 / 9, "6 of its 18 samples, over all epochs"),
        ("inspect/majority.eval", {}, 1, 0.5, "3 of its 6 items have no result"),
        ("inspect/scorers.eval", {"metric": "abstains"}, 1, 5 / 6, "1 of its 6 items"),
        ("inspect/scorers.eval", {"metric": "spread"}, 0.11468, 0.39102, "its metric 'worst'"),
        ("inspect/scorers.eval", {"metric": "by_size"}, 0.43453, 0.39102, "its metric 'all'"),
        ("lm_eval/by_task", {"task": "by_task"}, 8 / 15, 10 / 17, "mean of its 2 tasks' scores"),
        ("lm_eval/tasks", {"task": "middle"}, 1, 7 / 12, "aggregated by 'median'"),
    ],
)
def test_a_finding_says_why_the_headline_differs(name, choice, headline, value, why):
    log, found = read(name, **choice)
    assert (log.headline, log.value) == pytest.approx((headline, value), abs=1e-5)
    assert why in found.pop("log-mismatch") and not found


def test_errored_epochs_are_told_of_even_if_the_headline_stands():
    log, found = read("inspect/errors.eval", filter="max")
    assert (log.value, list(found)) == (log.headline, ["missing-predictions"])


def test_an_accuracy_above_one_is_a_finding():
    _, found = read("inspect/scorers.eval", metric="stars")
    assert "5 of 6 items" in found["score-out-of-range"]


def test_reductions_that_no_pass_mark_explains_are_not_believed():
    epochs = {"a": [1, 0], "b": [0, 0]}
    assert reduce_epochs("at_least_1", epochs, {"a": 1, "b": 1}, True) == {"a": 1, "b": 0}


def test_a_lost_epoch_has_the_worst_error():
    assert reduce_epochs("mean", {"a": [0, None], "b": [3, 1]}, {}, False) == {"a": 1.5, "b": 2}


@pytest.mark.parametrize(
    ("task", "metric"),
    [(task, name) for task, names in LM_EVAL.items() for name in names if name != "brier_score"],
)
def test_the_chosen_option_is_the_one_that_was_scored(task, metric):
    log, _ = read("lm_eval/tasks", task=task, metric=metric)
    assert [item.answer == item.target for item in log.items] == list(log.scores)
    assert {len(item.options) for item in log.items} == {2 if task == "likes" else 4}


@pytest.mark.parametrize(
    "name",
    ["limit", *(p.relative_to(LOGS / "lm_eval") for p in LOGS.glob("lm_eval/limit/*"))],
    ids=lambda name: Path(name).suffix,
)
def test_totals_under_a_name_of_the_users_own_are_read(name):
    log, found = read(f"lm_eval/{name}")
    assert (log.headline, log.coverage, list(found)) == (0.5, (6, 12), ["incomplete-run"])


def test_samples_without_totals_are_not_shown_as_checked(tmp_path):
    shutil.copy(next(LOGS.glob("lm_eval/limit/samples_*")), tmp_path)
    read_logs(tmp_path, LogChoice(), notes := Notes())
    assert [gap.check for gap in notes.not_checked] == ["score.headline"]


def test_a_group_that_lacks_a_task_is_incomplete(tmp_path):
    shutil.copytree(
        LOGS / "lm_eval/by_item", tmp_path / "run", ignore=shutil.ignore_patterns("*few*")
    )
    assert "12 of the benchmark's 17" in read(tmp_path, task="by_item")[1]["incomplete-run"]


def test_a_metric_that_cannot_be_computed_is_named():
    with pytest.raises(InputError, match=r"cannot compute 'bleu'.*'exact_match'"):
        read("lm_eval/tasks", task="says", filter="whole", metric="bleu")


@pytest.mark.parametrize(
    ("name", "choice", "terms"),
    [
        ("lm_eval/two_shot", {}, {"shots": "2", "chat_template": "no"}),
        ("lm_eval/tasks", {"task": "says", "filter": "whole"}, {"shots": "0", "max_tokens": "8"}),
        ("inspect/limit.json", {}, {"temperature": "0.7", "max_tokens": "64", "tries": "1"}),
        ("inspect/reducers.eval", {"filter": "max"}, {"tries": "max of 4"}),
    ],
)
def test_settings_are_kept(name, choice, terms):
    assert read(name, **choice)[0].terms.items() >= terms.items()


def test_helm_metrics_run_the_way_that_its_schemas_say():
    lower = "wer_score cer_score mer_score toxic_frac expected_max_toxicity ece_10_bin error_rate"
    higher = (
        "wip_score fid_similarity f1_score medec_error_flag_accuracy safety_score edit_distance"
    )
    assert [m for m in f"{lower} {higher}".split() if lower_is_better(m, "t")] == lower.split()


def test_an_epoch_out_of_range_is_not_hidden_by_the_mean(tmp_path):
    log = json.loads((LOGS / "inspect/limit.json").read_text())
    first = log["samples"][0]
    log["samples"] = [first | {"epoch": n, "scores": {"match": {"value": n}}} for n in (0, 1, 2)]
    (tmp_path / "log.json").write_text(json.dumps(log))
    assert "score-out-of-range" in read(tmp_path)[1]
