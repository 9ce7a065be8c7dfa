"""The score, leakage and field checks, on a synthetic benchmark of 24 patients."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import yaml

from audit.metrics.predictions import Predictions
from harness.case import Case, Entrant
from harness.checks.interface import Record
from harness.checks.leakage import LeakageCheck
from harness.checks.score import ScoreCheck
from harness.config.project import Project
from harness.config.submission import Submission
from harness.errors import InputError
from harness.items.datasets import load_splits
from harness.items.overlap import benchmark_overlap

ROWS = np.arange(240)


def visits(first_patient=0):
    rng = np.random.default_rng(first_patient)
    patient = first_patient + ROWS // 10
    return pd.DataFrame(rng.normal(size=(240, 4)), columns=list("abcd")).assign(
        patient=patient, ward=np.where(ROWS < 5, "east", "west"), ill=patient % 2
    )


def answers(wrong):
    return Predictions(tuple(map(str, visits().ill ^ wrong)))


@pytest.fixture
def case(tmp_path):
    def make(tables=None, trains=False, **keys):
        for name, table in {"test": visits(), **(tables or {})}.items():
            table.to_csv(tmp_path / f"{name}.csv", index=False)
        keys = {
            "metric": "accuracy",
            "test": "test.csv",
            "label": "ill",
            "group": "patient",
            **keys,
        }
        (tmp_path / "benchmarks.yaml").write_text(yaml.safe_dump({"benchmarks": {"b": keys}}))
        project = Project.open(tmp_path / "benchmarks.yaml")
        submission = Submission(name="s", benchmark="b", run="true", trains=trains)
        benchmark = project.benchmark("b")
        return Case(project, benchmark, load_splits(benchmark), submission, tmp_path, "team")

    return make


def run(check, case, *runs, **baselines):
    return check(case).run(Record(SimpleNamespace(answers={"test": runs}), baselines=baselines))


def codes(checked):
    return {finding.code: finding.severity for finding in checked.findings}


@pytest.mark.parametrize(
    ("wrong", "more"),
    [
        ([k > ROWS % 10 for k in (1, 3, 5)], "seeds"),
        ([k > ROWS for k in (50, 51, 52)], "subjects"),
    ],
)
def test_the_advice_names_the_larger_source_of_variance(case, wrong, more):
    score = run(ScoreCheck, case(trains=True), *map(answers, wrong)).result
    assert score.per_seed == pytest.approx([1 - rows.mean() for rows in wrong])
    assert score.variance.more == more


@pytest.mark.parametrize("trains", [True, False])
def test_one_seed_is_flagged_only_for_a_trained_model(case, trains):
    rival = Entrant("r", "t", "", {"test": (answers(ROWS % 3 == 0),)}, case().submission)
    checked = run(ScoreCheck, case(trains=trains), answers(ROWS % 12 == 0), rival=rival)
    score = checked.result
    assert [(c.outcome, c.difference) for c in score.comparisons] == [
        ("better", pytest.approx(0.25))
    ]
    assert set(codes(checked)) == {"few-groups", *["single-seed"] * trains}


def test_probabilities_with_no_threshold_give_no_sensitivity_rather_than_zero(case):
    audited = case(metric="auroc", also=["sensitivity", "brier"], subgroups=["ward"])
    risks = Predictions(tuple(map(str, 0.2 + 0.6 * visits().ill)))
    checked = run(ScoreCheck, audited, risks)
    score = checked.result
    assert [figure.value for figure in score.also] == [None, pytest.approx(0.04)]
    assert [(part.n, part.value) for part in score.subgroups] == [(5, None), (235, 1)]
    assert "score.also.sensitivity" in [skipped.check for skipped in checked.not_checked]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"metric": "mae", "label": "ward"}, "needs numbers"),
        ({"also": ["auroc"], "label": "ward"}, "Name it with `positive`"),
        ({"metric": "specificity", "positive": "2"}, "no label is '2'"),
        ({"metric": "auroc", "test": {"path": "test.csv", "where": {"ill": 1}}}, "has no value"),
        ({"extract": {"label": "#(.*)"}}, "does not match label 1"),
        ({"score_by": "group", "label": "ward"}, "one label for each group"),
    ],
)
def test_labels_that_cannot_be_scored_are_refused_beforehand(case, keys, message):
    with pytest.raises(InputError, match=message):
        ScoreCheck(case(**keys)).validate()


def test_the_leaks_worth_is_the_submissions_own_where_some_rows_are_clean(case):
    audited = case({"train": visits(12)}, train="train.csv", unavailable=["a"])
    checked = run(LeakageCheck, audited, answers((ROWS < 120) & (ROWS % 5 < 2)))
    found = checked.result
    assert (found.shared_groups, found.leaked_rows, found.unavailable) == (12, 120, ("a",))
    assert (found.worth.method, found.worth.with_leak, found.worth.without_leak) == ("rows", 1, 0.6)
    assert codes(checked) == {"split-leakage": "warning"}


def test_one_site_for_both_splits_is_only_noted(case):
    audited = case({"train": visits(100)}, train="train.csv", site="ward")
    checked = run(LeakageCheck, audited)
    assert checked.result.leaked_rows == 0
    assert codes(checked) == {"split-leakage": "info"}


def test_further_data_shares_rows_by_subject_or_by_copy(case):
    more = pd.concat([visits(22), visits()[:7].assign(patient=99)])
    audited = case({"more": more}, further={"more": {"data": "more.csv", "kind": "replication"}})
    overlap = benchmark_overlap(audited.benchmark, audited.data.test, audited.data.further["more"])
    assert len(overlap.leaked) == 27


def test_an_input_file_is_recognised_under_another_name(case, tmp_path):
    tables = {}
    for split, first in (("test", 0), ("train", 100)):
        names = [f"{split}{row}.png" for row in ROWS]
        for row, name in enumerate(names):
            (tmp_path / name).write_text(name if row else "the same picture")
        tables[split] = visits(first)[["patient", "ill"]].assign(image=names)
    audited = case(tables, train="train.csv", files={"column": "image", "folder": "."})
    assert run(LeakageCheck, audited).result.leaked_rows == 1


def test_an_audit_reports_missing_answers_a_one_class_site_and_field_evidence(case, cli, tmp_path):
    further = {"well": {"data": "well.csv", "kind": "generalization"}}
    case({"well": visits(50).assign(ill=0)}, metric="auroc", further=further)
    given = [*map(str, visits().ill[:-3] == 1), "NaN", "maybe"]
    folder = tmp_path / "entry"
    folder.mkdir()
    pd.DataFrame({"id": ROWS[:-1], "prediction": given}).to_csv(folder / "p.csv", index=False)
    visits(80).assign(prediction=0.5, a=9).to_csv(folder / "log.csv", index=False)
    (folder / "submission.yaml").write_text(
        "{name: s, benchmark: b, predictions: {test: p.csv, well: p.csv},"
        " evidence: [{kind: field, log: log.csv}]}"
    )
    report = cli("audit", "entry", "--json").json
    assert (report["score"]["value"], report["score"]["missing"]) == (pytest.approx(0.975), 3)
    assert "missing-predictions" in [finding["code"] for finding in report["findings"]]
    assert report["claims"]["generalization"]["status"] == "not_assessed"
    [study] = report["field"]
    assert study["operation"]["performance"]["value"] == 0.5
    assert [shift["column"] for shift in study["operation"]["drift"]] == ["a"]
