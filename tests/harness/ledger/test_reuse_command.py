import numpy as np
import pandas as pd
import pytest

from perf.coverage_reuse import boosted


@pytest.mark.parametrize("score", ["0.85", "85%"])
def test_a_score_and_a_count(cli, score):
    answer = cli("reuse", "--score", score, "--n", 200, "--consultations", 20, "--json").json
    assert (answer["reported"], answer["consultations"]) == (0.85, 20)
    assert answer["selection_bound"] == pytest.approx(0.767013, abs=1e-6)
    assert answer["worst_case_bound"] < answer["selection_bound"] < answer["estimate"] < 0.85


def test_the_manual_shows_what_is_printed(cli, request):
    page = (request.config.rootpath / "docs/reuse.md").read_text()
    command, shown = page.split("$ benchvet ")[1].split("\n...")[0].split("\n", 1)
    assert " ".join(shown.split()) in " ".join(cli(*command.split()).stdout.split())


def test_an_error_metric_is_bounded_from_above(cli):
    options = ["--standard-error", 0.1, "--lower-is-better", "--consultations", 5]
    assert "at most 3.433" in cli("reuse", "--score", 3.2, *options).stdout


def test_a_boosted_table_is_called_adaptive(cli):
    table = pd.DataFrame(boosted(np.random.default_rng(0), 1000, 60).astype(int)).stack()
    table.rename_axis(["submission", "item"]).rename("score").to_csv("results.csv")
    answer = cli("reuse", "results.csv", "--json").json
    assert [finding["code"] for finding in answer["findings"]] == ["adaptive-reuse"]
    assert answer["worst_case_bound"] < 0.5 < answer["selection_bound"]
    public = cli("reuse", "results.csv", "--public", "--json").json
    assert (public["worst_case_bound"], public["quote"]) == (None, "none")


def test_real_boards_are_adjusted_and_not_accused(cli, data):
    swebench = cli("reuse", data / "boards/swebench_verified.csv.gz", "--json").json
    assert (swebench["reported"], swebench["consultations"]) == (0.788, 123)
    assert swebench["worst_case_bound"] < swebench["selection_bound"] < swebench["estimate"] < 0.788
    assert (swebench["basis"], swebench["adaptivity"]["status"]) == ("items", "no_evidence")
    options = ["--score-column", "exact_match", "--n", 10570, "--json"]
    squad = cli("reuse", data / "boards/squad_v1.csv", *options).json
    assert squad["basis"] == "scores" and squad["estimate"] < squad["reported"] < 1


def test_one_more_declared_look_keeps_the_per_item_evidence(cli, data):
    board = data / "boards/swebench_verified.csv.gz"
    known, more = (cli("reuse", board, "--consultations", m, "--json").json for m in (123, 124))
    assert (more["basis"], more["looks_with_items"]) == ("items", 123)
    assert 0 < known["estimate"] - more["estimate"] < 0.0002
    assert 0 < known["selection_bound"] - more["selection_bound"] < 0.0005


def test_a_percentage_with_its_own_error_stays_within_its_range(cli):
    options = ["--standard-error", 0.04, "--consultations", 1000]
    answer = cli("reuse", "--score", "3%", *options, "--json").json
    assert answer["selection_bound"] == answer["estimate"] == answer["interval"][0] == 0
    assert "new items from the same source" in cli("reuse", "--score", "3%", *options).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give either RESULTS"),
        (["--score", "0.8", "--n", 10], "--consultations"),
        (["--score", "0.8", "--consultations", 2], "--n"),
        (["--score", "85", "--n", 10, "--consultations", 2], "Write 0.85 or 85%"),
        (["--score", "85%", "--standard-error", 2, "--consultations", 2], "Write 2 points as 0.02"),
        (["--score", 3, "--standard-error", "1e299", "--consultations", 2], "--standard-error"),
        (["--score", 3, "--standard-error", "nan", "--consultations", 2], "--standard-error"),
        (["--score", "0.8", "--n", 10**400, "--consultations", 2], "--n"),
        (["--score", "0.8", "--n", 10, "--consultations", 10**20], "--consultations"),
        (["--score", "nan", "--n", 10, "--consultations", 2], "not a number"),
    ],
)
def test_bad_arguments_name_the_fix(cli, arguments, message):
    refused = cli("reuse", *arguments)
    assert refused.status == 2 and message in refused.stderr
