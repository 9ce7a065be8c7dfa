from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

PLAN = """
benchmark: triage
metric: accuracy
rollout:
  stages: [{name: pilot, cases: 400}, ward, hospital, region]
  at_most: {harm: 5%, no_answer: 20%}
"""


@pytest.fixture
def log():
    """A synthetic log: every twentieth case has no answer, and every other has a reference."""
    row = np.arange(1200)
    truth = row // 2 % 2
    return pd.DataFrame(
        {
            "age": np.where(row % 10 == 1, np.nan, 40 + row % 23 + 15 * (row >= 600)),
            "prediction": np.select(
                [row % 40 == 0, row % 20 == 0], ["timeout", ""], truth.astype(str)
            ),
            "reference": np.where(row % 2, "", truth.astype(str)),
            "latency": 100 + row % 100,
            "firmware": np.where(row < 600, "1.1", "1.10"),
        }
    )


@pytest.fixture
def field(cli, tmp_path):
    def run(frame, *options):
        frame.to_csv(tmp_path / "log.csv", index=False)
        return cli("field", "log.csv", *options)

    return run


def test_a_site_has_not_drifted_by_being_one_site(field, log, tmp_path):
    log = log.assign(age=log.index % 7, site=np.where(log.index < 600, "north", "south"))
    log[["age", "site"]].to_csv(tmp_path / "benchmark.csv", index=False)
    [study] = field(log.drop(columns="firmware"), "--baseline", "benchmark.csv", "--json").json[
        "studies"
    ]
    assert [part["operation"]["drift"] for part in study["strata"]] == [[], []]


def test_silent_operation_keeps_unanswered_cases_in_every_denominator(field, log, tmp_path):
    log[["age"]][:600].to_csv(tmp_path / "benchmark.csv")
    options = "--baseline", "benchmark.csv", "--deadline", 189
    [study] = field(log, *options, "--json").json["studies"]
    found = study["operation"]
    shares = [found[key]["value"] for key in ("inputs_available", "no_answer", "late", "verified")]
    assert shares == pytest.approx([0.9, 0.05, 0.15, 0.5])
    assert (found["performance"]["value"], found["performance"]["missing"]) == (0.9, 60)
    assert found["latency"]["median"] == 149.5
    drifted = {part["name"]: bool(part["operation"]["drift"]) for part in study["strata"]}
    assert drifted == {"1.1": False, "1.10": True}
    said = field(log, *options).stdout
    assert "Cannot establish: Anything about users" in said
    assert f"age: {log.age[600:].mean():.3g}, was {log.age[:600].mean():.3g}" in said
    lost = field(log.assign(age=log.age.where(log.index < 600)), *options).stdout
    assert "age missing in 55%, was 10%" in lost


def test_each_model_version_is_its_own_intervention(field, log):
    version = np.where(log.prediction == "", "", np.where(log.index < 390, "a", "b"))
    found = field(log.assign(build=version), "--column", "model_version=build", "--json").json
    assert [(s["intervention"], s["cases"]) for s in found["studies"]] == [
        ({"model_version": "a"}, 390),
        ({"model_version": "b"}, 810),
    ]
    assert [finding["code"] for finding in found["findings"]] == ["changed-intervention"]


def test_early_live_use(field, log):
    live = log.assign(
        override=np.where(log.index % 20 == 2, "yes", "no"),
        failure=np.where(log.index < 12, "lead off", ""),
    )
    found = field(live, "--stage", "early_live", "--json").json
    use = found["studies"][0]["use"]
    assert (use["overrides"]["count"], use["overrides"]["n"]) == (60, 1140)
    assert (use["overrides_right"]["count"], use["failure_modes"]) == (0, {"lead off": 12})
    assert "field.use.alerts" in [skipped["check"] for skipped in found["not_checked"]]


@pytest.fixture
def rollout(log, tmp_path):
    (tmp_path / "plan.yaml").write_text(PLAN)
    stages = np.repeat(["pilot", "ward", "hospital", "region"], 300)
    return log.assign(stage=stages, harm=(stages == "hospital") & (log.index % 5 == 0))


def test_a_rollout_holds_widens_and_stays_stopped(field, rollout):
    [study] = field(rollout, "--plan", "plan.yaml", "--json").json["studies"]
    assert [stage["decision"] for stage in study["rollout"]] == ["hold", "widen", "stop", "stop"]
    assert study["plan_registered"] is False
    assert "above its limit for harm" in field(rollout, "--plan", "plan.yaml").stdout


def test_the_registered_rules_outrank_a_later_plan(cli, field, rollout, tmp_path):
    rollout[rollout.reference != ""][["age", "reference"]].to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "benchmarks.yaml").write_text(
        "benchmarks: {triage: {metric: accuracy, test: t.csv, label: reference}}"
    )
    assert cli("register", "plan.yaml").status == 0
    (tmp_path / "plan.yaml").write_text(PLAN.replace("5%", "50%"))
    found = field(rollout, "--benchmark", "triage", "--plan", "plan.yaml", "--json").json
    [study] = found["studies"]
    assert (study["plan_registered"], study["rollout"][2]["decision"]) == (True, "stop")
    assert [finding["code"] for finding in found["findings"]] == ["plan-deviation"]


@pytest.fixture
def trial():
    """The aid raises the outcome."""
    ward = np.arange(10).repeat(30)
    outcome = np.random.default_rng(0).normal(size=300) + ward % 2
    return pd.DataFrame(
        {"unit": ward, "arm": np.where(ward % 2, "aid", "Control"), "outcome": outcome}
    )


@pytest.mark.parametrize(
    ("options", "benefit"),
    [
        ("--randomised --better higher", "operational"),
        ("--randomised --better higher --clinical", "clinical"),
        ("--randomised --better lower --clinical", None),
        ("--randomised --clinical", None),
        ("--better higher --clinical", None),
    ],
)
def test_a_benefit_is_a_cause_in_the_declared_direction(field, trial, options, benefit):
    [study] = field(trial, "--stage", "comparative", *options.split(), "--json").json["studies"]
    assert study["effect"]["benefit"] == benefit


@pytest.mark.parametrize(
    ("options", "words"), [(["--randomised"], "effect of"), ([], "association")]
)
def test_only_random_assignment_is_worded_as_a_cause(field, trial, options, words):
    [study] = field(trial, "--stage", "comparative", *options, "--json").json["studies"]
    assert (study["effect"]["treated"]["units"], study["effect"]["causal"]) == (5, bool(options))
    assert words in field(trial, "--stage", "comparative", *options).stdout


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"latency": -1}, (), "is negative"),
        ({"prediction": 0.3}, (), "no prediction suits accuracy"),
        ({"stage": "elsewhere"}, ("--plan", "plan.yaml"), "not a stage of the plan"),
        ({"harm": 2}, ("--plan", "plan.yaml"), "should be yes or no"),
        ({"arm": "aid"}, ("--stage", "comparative"), "should hold two arms"),
        ({}, ("--column", "refrence=age"), "Did you mean 'reference'"),
        ({}, ("--metric", "auc"), "Did you mean"),
    ],
)
def test_a_bad_log_is_named(field, rollout, change, options, message):
    done = field(rollout.assign(**change), *options)
    assert done.status == 2
    assert message in done.stderr


@pytest.mark.parametrize(
    ("file", "columns", "expected"),
    [
        ("pefr_1986.csv", ("wright1", "mini1"), (-2.117647, 38.765130, -78.0973, 73.8620)),
        ("cardiac_2007.csv", ("rv", "ic"), (0.602167, 0.990624, -1.339457, 2.543790)),
    ],
)
def test_agreement_gives_bland_and_altmans_figures(cli, data, tmp_path, file, columns, expected):
    options = "--device", columns[0], "--reference", columns[1], "--subject", "subject"
    command = "agreement", data / "clinical" / file, *options
    found = cli(*command, "--plot", "plot.svg", "--json").json
    figures = [found[key] for key in ("bias", "sd", "lower_limit", "upper_limit")]
    assert figures == pytest.approx(expected, rel=1e-6)
    assert found["verdict"] is None
    assert ElementTree.parse(tmp_path / "plot.svg").getroot().tag.endswith("svg")
    assert "Not acceptable" in cli(*command, "--tolerable-error", 1).stdout


def test_a_row_of_means_is_not_a_subject(cli, tmp_path):
    (tmp_path / "pairs.csv").write_text("subject,a,b\n1,10,11\n2,12,12\n3,14,16\nMean,12,13\n")
    outcome = cli("agreement", "pairs.csv", "--device", "a", "--reference", "b")
    assert outcome.status == 2
    assert "'Mean', looks like a summary" in outcome.stderr
