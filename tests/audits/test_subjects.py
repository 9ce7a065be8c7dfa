"""Subjects and sites that nobody named, on the Parkinson's recordings split by row."""

import pandas as pd
import pytest
import yaml


@pytest.fixture
def voices(data, write):
    def split(columns=lambda rows: rows.assign(subject=rows.name.str[9:12]).drop(columns="name")):
        rows = columns(pd.read_csv(data / "clinical/parkinsons.csv"))
        write("test.csv", rows[::3])
        write("train.csv", rows.drop(rows.index[::3]))

    return split


@pytest.fixture
def audit(cli, write):
    def run(**keys):
        keys = {
            "metric": "accuracy",
            "test": "test.csv",
            "train": "train.csv",
            "label": "status",
        } | keys
        write("benchmarks.yaml", {"benchmarks": {"b": keys}})
        write("s/p.csv", pd.DataFrame({"id": range(65), "prediction": 1}))
        write("s/submission.yaml", {"name": "s", "benchmark": "b", "predictions": "p.csv"})
        return cli("audit", "s", "--json").json

    return run


@pytest.mark.parametrize("hidden", [[], ["subject"]])
def test_an_audit_checks_a_column_named_subject(voices, audit, codes, hidden):
    voices()
    report = audit(hidden=hidden)
    assert (report["leakage"]["shared_groups"], report["leakage"]["guessed"]) == (
        32,
        {"group": "subject"},
    )
    assert codes(report)["split-leakage"] == codes(report)["undeclared-group"] == "warning"


def test_a_null_group_stops_the_guess_and_claims_nothing_about_subjects(voices, audit, codes):
    voices()
    report = audit(group=None)
    assert report["leakage"]["shared_groups"] is None and "undeclared-group" not in codes(report)
    [worth] = [gap for gap in report["not_checked"] if gap["check"] == "leakage.worth"]
    assert "Subjects were not checked" in worth["reason"]


def test_the_benchmark_takes_a_group_pattern(voices, audit):
    voices(lambda rows: rows)
    report = audit(group="name", group_pattern=r"_(S\d+)_")
    assert report["leakage"]["shared_groups"] == report["score"]["groups"] == 32


def test_a_group_that_only_names_rows_clears_nothing(voices, cli, codes):
    voices(lambda rows: rows)
    found = cli("leakage", "train.csv", "test.csv", "--group", "name", "--json").json
    assert found["shared_groups"] is None and "undeclared-group" in codes(found)
    printed = cli("leakage", "train.csv", "test.csv", "--group", "name").stdout
    assert "No leak" not in printed and "--group-pattern" in printed


def test_one_row_for_each_patient_is_no_leak(cli, write):
    for name, first in (("train", 0), ("test", 50)):
        write(
            f"{name}.csv",
            pd.DataFrame({"Patient ID": range(first, first + 50), "x": range(first, first + 50)}),
        )
    found = cli("leakage", "train.csv", "test.csv", "--json").json
    assert (found["shared_groups"], found["findings"]) == (0, [])


def test_a_school_subject_is_no_person(cli, write):
    for name in ("train", "test"):
        topics = ["anatomy", "high_school_physics", "virology", "world_religions"] * 5
        write(
            f"{name}.csv", pd.DataFrame({"subject": topics, "q": [f"{name}{n}" for n in range(20)]})
        )
    found = cli("leakage", "train.csv", "test.csv", "--json").json
    assert (found["guessed"], found["findings"]) == ({}, [])


def test_init_writes_the_subjects_and_sites_that_it_sees(cli, data, tmp_path):
    def written(table, label):
        assert cli("init", data / "clinical" / table, "--label", label, "--out", label).status == 0
        [keys] = yaml.safe_load((tmp_path / label / "benchmarks.yaml").read_text())[
            "benchmarks"
        ].values()
        return keys

    voices = written("parkinsons.csv", "status")
    names = pd.read_csv(data / "clinical/parkinsons.csv")[voices["group"]]
    assert names.str.extract(voices["group_pattern"])[0].nunique() == 32
    hearts = written("heart_4sites.csv", "num")
    assert hearts["site"] == "site" and "group" not in hearts
