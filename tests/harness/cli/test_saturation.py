import json

import numpy as np
import pandas as pd
import pytest

FIRST, SECOND = "20250928_trae_doubao_seed_code", "20250804_epam-ai-run-claude-4-sonnet"


def test_swebench_verified(cli, data):
    outcome = cli("saturation", data / "boards/swebench_verified.csv.gz", "--json")
    found = outcome.json
    assert (outcome.status, found["n_submissions"], found["n_items"]) == (0, 123, 500)
    assert (found["top_score"], found["unsolved_items"], found["fragility"]) == (0.788, 37, 10)
    assert found["saturation_index"] == pytest.approx(0.936938, abs=1e-6)
    assert found["could_be_best"][:2] == [FIRST, SECOND]
    assert len(found["could_be_best"]) == 10
    assert (found["verdict"]["status"], found["verdict"]["saturated"]) == ("too_small", False)
    assert [finding["code"] for finding in found["findings"]] == ["leaders-not-separated"]


def test_swebench_first_against_second(cli, data):
    path = data / "boards/swebench_verified.csv.gz"
    found = cli("compare", path, FIRST, SECOND, "--json").json
    assert (found["a_better"], found["b_better"]) == (37, 27)
    assert (found["difference"], found["p_value"]) == pytest.approx((0.02, 0.2604), abs=5e-5)
    assert found["interval"][0] < 0 < found["interval"][1]
    assert "cannot tell" in cli("compare", path, FIRST, SECOND).stdout
    misnamed = cli("compare", path, FIRST, "epam-ai-run-claude-4")
    assert misnamed.status == 2 and SECOND in misnamed.stderr


@pytest.mark.parametrize("metric", ["exact_match", "f1"])
def test_squad_shows_its_plateau(cli, data, metric):
    found = cli("saturation", data / "boards/squad_v1.csv", "--metric", metric, "--json").json
    assert found["trend"]["plateau"] and found["verdict"]["saturated"]
    assert 0.9 < found["top_score"] < 0.96 and found["could_be_best"] is None
    reasons = {skipped["check"]: skipped["reason"] for skipped in found["not_checked"]}
    assert "per-item" in reasons["saturation.could_be_best"]


def test_cifar_predictions_are_near_the_ceiling(cli, data):
    shown = cli("saturation", data / "boards/cifar10_predictions.csv.gz").stdout
    assert (
        shown.startswith("The best scores are near the ceiling")
        and "97.1%" in shown
        and "Relabel" in shown
    )


def test_logs_carry_their_findings(cli, data):
    found = cli("saturation", data / "logs/inspect", "--task", "toy", "--json").json
    assert (found["top_score"], found["verdict"]["status"]) == (0.375, "too_few")
    assert [finding["code"] for finding in found["findings"]] == ["log-mismatch"]


def test_first_place_may_rest_on_disputed_items(cli, tmp_path):
    (tmp_path / "r.csv").write_text("item,a,b\nw,1,0\nx,1,0\ny,0,1\nz,1,1\n")
    (tmp_path / "doubt.txt").write_text("w\nx\n")
    arguments = ("saturation", "r.csv", "--disputed", "doubt.txt", "--ceiling", "90%")
    found = cli(*arguments, "--json").json
    assert (found["leader"], found["ceiling"]) == ("a", 0.9)
    assert [(c["leader"], c["survives"]) for c in found["challenges"]] == [("b", False)]
    assert "b leads" in cli(*arguments).stdout
    assert cli("saturation", "r.csv", "--ceiling", "90").status == 2


def test_scores_alone_are_not_tested(cli, tmp_path):
    (tmp_path / "r.csv").write_text("submission,score\na,81\nb,80\n")
    found = cli("compare", "r.csv", "a", "b", "--json").json
    assert (found["difference"], found["p_value"]) == (pytest.approx(0.01), None)
    assert [skipped["check"] for skipped in found["not_checked"]] == ["interval", "p_value"]


def audit(cli, folder, name, answers, **more):
    (folder / name).mkdir(exist_ok=True)
    rows = (f"{at},{answer}" for at, answer in enumerate(answers))
    (folder / name / "p.csv").write_text("\n".join(["id,prediction", *rows]))
    declared = {"name": name, "benchmark": "b", "predictions": "p.csv", **more}
    (folder / name / "submission.yaml").write_text(json.dumps(declared))
    return cli("audit", name, "--json").json


def configure(folder, labels, **benchmark):
    rows = (f"{at},{label}" for at, label in enumerate(labels))
    (folder / "test.csv").write_text("\n".join(["x,y", *rows]))
    entry = {"test": "test.csv", "label": "y", "visibility": "public", **benchmark}
    (folder / "benchmarks.yaml").write_text(json.dumps({"benchmarks": {"b": entry}}))


def test_an_audit_ranks_by_auroc_and_tries_other_terms(cli, tmp_path):
    generator, labels = np.random.default_rng(0), np.arange(200) % 2
    conventions = {"calibration": {"metric": "brier"}}
    configure(tmp_path, labels, metric="auroc", disputed=["0", "1"], conventions=conventions)
    audit(cli, tmp_path, "timid", 0.5 + (labels + generator.normal(0, 0.3, 200)) / 100)
    audit(cli, tmp_path, "bold", (labels + generator.normal(0, 0.7, 200)).clip(0, 1))
    found = audit(cli, tmp_path, "bold", generator.random(200))["saturation"]
    ranks = [(s["name"], s["rank_range"]) for s in found["standings"]]
    assert ranks == [("timid", [1, 1]), ("bold", [2, 2]), ("bold", [3, 3])]
    assert (found["chance"], found["unsolved_items"]) == (0.5, None)
    assert [(c["kind"], c["survives"]) for c in found["challenges"]] == [
        ("disputed", True),
        ("convention", False),
    ]


def test_an_audit_flags_its_own_copy_and_its_own_unequal_claim(cli, tmp_path):
    generator, labels = np.random.default_rng(1), np.arange(200) % 2
    answers = labels ^ (generator.random(200) < 0.3)
    configure(tmp_path, labels, metric="accuracy")
    audit(cli, tmp_path, "base", answers, about={"extra_data": False})
    configure(tmp_path, labels, metric="accuracy", baselines={"base": "base"})
    answers[0] ^= 1
    copy = audit(
        cli, tmp_path, "copy", answers, about={"extra_data": True}, claim={"beats": "base"}
    )
    own = audit(cli, tmp_path, "own", labels ^ (generator.random(200) < 0.3))
    watched = {"near-identical", "unequal-terms"}
    assert watched <= {finding["code"] for finding in copy["findings"]}
    assert watched.isdisjoint(finding["code"] for finding in own["findings"])


def test_an_audit_scores_a_log_by_the_benchmarks_own_metric(cli, tmp_path, data):
    log = data / "logs/inspect/data_arc_qwen.json"
    samples = json.loads(log.read_text())["samples"]
    rows = [{"q": sample["input"], "y": sample["target"]} for sample in reversed(samples)]
    rows.append({"q": "Which question was never asked?", "y": "A"})
    configure(tmp_path, [], metric="accuracy", test="test.json")
    (tmp_path / "test.json").write_text(json.dumps(rows))
    (tmp_path / "qwen").mkdir()
    (tmp_path / "qwen/log.json").write_bytes(log.read_bytes())
    report = audit(cli, tmp_path, "qwen", [], predictions="log.json")
    assert (report["score"]["value"], report["score"]["n"]) == (0.25, 4)
    assert "incomplete-run" in {finding["code"] for finding in report["findings"]}


@pytest.mark.parametrize(("header", "best"), [("test_loss", "a"), ("WER", "a"), ("neg_mse", "c")])
def test_a_header_that_names_an_error_is_better_lower(cli, tmp_path, header, best):
    (tmp_path / "board.csv").write_text(f"model,{header}\na,0.1\nb,0.2\nc,0.3\n")
    assert cli("saturation", "board.csv", "--n", 500, "--json").json["leader"] == best


def test_a_column_of_lengths_is_not_the_best_submission(cli, tmp_path):
    (tmp_path / "board.csv").write_text("item,n_tokens,A,B\nx,327,1,0\ny,71,0,1\nz,12,1,1\n")
    done = cli("saturation", "board.csv")
    assert done.status == 2 and "n_tokens" in done.stderr


def test_a_name_that_the_terminal_cannot_show_is_escaped(run_benchvet, tmp_path):
    (tmp_path / "scores.csv").write_text("submission,score\nmodèle,0.8\nother,0.7\n", "utf-8")
    ascii_only = {"PYTHONIOENCODING": "ascii"}
    outcome = run_benchvet("saturation", "scores.csv", "--n", 100, cwd=tmp_path, env=ascii_only)
    assert outcome.status == 0
    assert r"mod\xe8le" in outcome.stdout


@pytest.mark.parametrize(
    ("file", "options", "day"),
    [
        ("swebench_verified.csv.gz", (), "2025-05-22"),
        ("squad_v1.csv", ("--metric", "f1"), "2017-07-10"),
        ("squad_v1.csv", ("--metric", "f1", "--n", 9533), "2019-05-21"),
    ],
)
def test_a_board_with_gains_still_to_come_was_not_saturated(cli, data, file, options, day):
    pd.read_csv(data / "boards" / file).query("date <= @day").to_csv("then.csv", index=False)
    assert not cli("saturation", "then.csv", *options, "--json").json["verdict"]["saturated"]


def test_the_luckiest_of_800_tries_is_not_near_the_ceiling(cli, tmp_path):
    scores = np.random.default_rng(0).binomial(30, 0.78, 800) / 30
    rows = (f"team{at % 200},{score:.5f}" for at, score in enumerate(scores))
    (tmp_path / "r.csv").write_text("\n".join(["TeamName,Score", *rows]))
    found = cli("saturation", "r.csv", "--n", 30, "--json").json
    assert found["headroom"] < 0.05 and found["headroom_bound"] > 0.22
    assert (found["verdict"]["status"], found["verdict"]["remedies"]) == ("too_small", ["enlarge"])


def test_a_row_shows_its_settings_and_its_missing_items(cli, tmp_path):
    (tmp_path / "r.csv").write_text("model,shots,tools,x,y\na,2,no,1,1\nb,0,no,1,\n")
    shown = cli("saturation", "r.csv").stdout
    assert "only 1 of 2 items, shots 0" in shown and "unequal-terms" in shown
    assert "All run with" in shown and shown.count("tools no") == 1


@pytest.mark.parametrize("command", [("saturation",), ("board", "--out", "site")])
@pytest.mark.parametrize("flag", ["--n", "--ceiling", "--chance", "--difference"])
@pytest.mark.parametrize("value", ["9" * 60, "nan", "-1e308"])
def test_an_absurd_number_is_refused_by_name(cli, tmp_path, command, flag, value):
    (tmp_path / "r.csv").write_text("model,score\na,1200\nb,1100\nc,900\n")
    done = cli(*command, "r.csv", f"{flag}={value}")
    assert done.status == 2 and flag in done.stderr
