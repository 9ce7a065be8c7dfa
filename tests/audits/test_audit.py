import json

import pytest

FRESH = {"fresh": {"data": "fresh.csv", "kind": "replication"}}


def test_one_audit_writes_its_files_and_prints_the_same_report(cli, quiz, tmp_path):
    done = cli("audit", quiz.submit("s", 0.8, claim={"score": "0.80"}), "--out", "out", "--json")
    assert done.status == 0
    assert done.json == json.loads((tmp_path / "out/report.json").read_text())
    assert {"report.html", "report.md"} <= {path.name for path in (tmp_path / "out").iterdir()}
    assert done.json["score"]["value"] == 0.8


def test_every_null_measurement_has_a_reason(cli, quiz):
    report = cli("audit", quiz.submit("s", 0.8), "--json").json
    explained = {part["check"].split(".")[0] for part in report["not_checked"]}
    nulls = {key for key in ("contamination", "leakage", "saturation") if report[key] is None}
    assert nulls and nulls <= explained


def test_looks_add_up_and_a_repeat_is_free(cli, quiz):
    def looks(*arguments):
        reuse = cli("audit", *arguments, "--json").json["reuse"]
        return reuse["consultations"], reuse["board_consultations"]

    assert looks(quiz.submit("a", 0.7)) == (1, 1)
    assert looks("a") == (1, 1)
    assert looks(quiz.submit("b", 0.8, consultations=10)) == (12, 12)
    assert looks(quiz.submit("c", 0.9), "--team", "other") == (1, 13)


def test_a_spent_budget_reveals_nothing(cli, quiz, codes):
    quiz.configure(budget=1)
    cli("audit", quiz.submit("a", 0.7))
    done = cli("audit", quiz.submit("b", 0.8125, claim={"score": "0.9"}), "--json")
    assert (done.status, done.json["score"]) == (1, None)
    assert "budget-exceeded" in codes(done.json) and "score-mismatch" not in codes(done.json)
    assert "0.812" not in done.stdout


def test_a_maintainers_ruling_changes_the_status_and_shows(cli, quiz):
    quiz.submit("s", 0.8, claim={"score": "0.90"})
    assert cli("audit", "s").status == 1
    quiz.configure(waive={"score-mismatch": "a typo"}, severity={"unknown-provenance": "info"})
    done = cli("audit", "s", "--json")
    findings = {finding["code"]: finding for finding in done.json["findings"]}
    assert done.status == 0
    assert findings["score-mismatch"]["waived"] == "a typo"
    assert findings["unknown-provenance"]["changed_from"] == "warning"
    assert set(done.json["auditor"]["changed_defaults"]) == {"waive", "severity"}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"claim": {"score": 83}}, "claim.score: accuracy runs from 0 to 1"),
        ({"claim": {"beats": "nobody"}}, "claim.beats"),
        ({"benchmark": "quizz"}, "Did you mean 'quiz'"),
        ({"trained_on": ["web"]}, "trained_on"),
        ({"predictions": "absent.csv"}, "absent.csv"),
    ],
)
def test_bad_input_gets_one_message_and_spends_nothing(cli, quiz, keys, message):
    done = cli("audit", quiz.submit("bad", 0.7, **keys), "--json")
    assert (done.status, done.stdout) == (2, "")
    assert message in done.stderr and done.stderr.count("\n") == 1
    assert cli("audit", quiz.submit("s", 0.8), "--json").json["reuse"]["consultations"] == 1


def test_a_claim_of_one_is_not_met_by_rounding(cli, quiz, codes):
    report = cli("audit", quiz.submit("s", 0.8, claim={"score": 1}), "--json").json
    assert "score-mismatch" in codes(report)


def test_one_bad_submission_does_not_stop_the_others(cli, quiz, tmp_path):
    done = cli(
        "audit", quiz.submit("a", 0.7), "absent", quiz.submit("b", 0.8), "--jobs", 2, "--json"
    )
    assert done.status == 2
    assert [report["score"]["value"] for report in done.json] == [0.7, 0.8]
    assert (tmp_path / "reports/b/report.html").exists()


def test_final_data_is_scored_only_when_asked(cli, quiz):
    quiz.configure(further={"fresh": {**FRESH["fresh"], "final_only": True}})
    quiz.submit("s", 0.9, 0.9, claim={"at_least": 0.8})
    assert cli("audit", "s", "--json").json["claims"]["replication"]["status"] == "not_assessed"
    verdict = cli("audit", "s", "--final", "--json").json["claims"]["replication"]
    assert (verdict["status"], verdict["evidence"][0]["consultations"]) == ("supported", 1)


@pytest.mark.parametrize(
    ("waive", "expected"), [({}, "inconclusive"), ({"label-leak": "Known at triage."}, "supported")]
)
def test_a_column_that_gives_the_label_away_supports_nothing(cli, quiz, codes, waive, expected):
    for name, items in quiz.sets.items():
        quiz.write(f"{name}.csv", items.assign(bill=items.label.str[-1]))
    quiz.configure(further=FRESH, waive=waive)
    report = cli("audit", quiz.submit("s", 0.9, 0.9, claim={"at_least": 0.8}), "--json").json
    assert "label-leak" in codes(report)
    assert report["claims"]["replication"]["status"] == expected


def test_the_test_set_offered_again_is_not_new_data(cli, quiz, codes):
    quiz.sets["fresh"] = quiz.sets["test"].assign(id=quiz.sets["fresh"].id)
    quiz.write("fresh.csv", quiz.sets["fresh"])
    quiz.configure(further=FRESH)
    report = cli("audit", quiz.submit("s", 0.9, 0.9, claim={"at_least": 0.8}), "--json").json
    assert report["claims"]["replication"]["status"] == "inconclusive"
    assert "overlapping-data" in codes(report)


@pytest.mark.parametrize(("theirs", "expected"), [(0.89, "inconclusive"), (0.6, "not_supported")])
def test_offered_evidence_is_shown_and_never_supports(cli, quiz, theirs, expected):
    quiz.write("s/port.csv", quiz.answers(theirs))
    offers = [
        {"kind": "reimplementation", "name": "port", "submission": "port.csv"},
        {"kind": "generalization", "name": "abroad", "score": 0.9, "interval": [0.88, 0.92]},
    ]
    report = cli("audit", quiz.submit("s", 0.9, evidence=offers), "--json").json
    claims = report["claims"]
    assert claims["replication"]["status"] == expected
    assert claims["replication"]["evidence"][0]["changed"] == ["implementation"]
    assert claims["generalization"]["status"] == "inconclusive"
    assert claims["generalization"]["evidence"][0]["origin"] == "declared"
    assert cli("audit", "s", "--json").json["reuse"]["consultations"] == 2


def test_without_an_engine_nothing_runs_on_the_host(cli, quiz, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")
    done = cli("audit", quiz.submit("s", 0.8, run=f"touch {tmp_path}/ran"))
    assert done.status == 3 and "--runner local" in done.stderr
    assert not (tmp_path / "ran").exists()


def test_a_failed_run_gets_a_report_that_says_why(cli, quiz, codes, tmp_path):
    done = cli("audit", quiz.submit("s", 0.8, run="exit 7"), "--runner", "local", "--json")
    assert done.status == 1
    assert {"run-failed", "not-isolated"} <= set(codes(done.json))
    assert done.json["claims"]["reproduction"]["status"] == "not_supported"
    assert "The run failed" in (tmp_path / "reports/s/report.html").read_text()


@pytest.mark.parametrize(
    ("claim", "unmet"),
    [
        ({"at_least": 0.8}, True),
        ({"at_least": 0.7}, False),
        ({"beats": "strong"}, True),
        ({"beats": "weak"}, False),
    ],
)
def test_a_finding_that_fails_on_the_test_set_is_told(cli, quiz, codes, claim, unmet):
    quiz.configure(baselines={n: quiz.submit(n, r) for n, r in (("strong", 0.8), ("weak", 0.6))})
    report = cli("audit", quiz.submit("s", 0.7, claim=claim), "--json").json
    assert ("claim-unmet" in codes(report)) == unmet


def test_a_skipped_setting_is_a_finding(cli, quiz, codes):
    settings = {name: {"data": "fresh.csv", "kind": "generalization"} for name in ("fresh", "hard")}
    quiz.configure(further=settings)
    report = cli("audit", quiz.submit("s", 0.9, 0.9, claim={"at_least": 0.8}), "--json").json
    (finding,) = (f for f in report["findings"] if f["code"] == "missing-predictions")
    assert "hard" in finding["seen"]


def test_classes_are_not_scored_in_place_of_misnamed_probabilities(cli, quiz, codes):
    quiz.configure(metric="auroc", positive="zqlabel-a")
    quiz.submit("s", 0.7, claim={"score": "0.9"})
    quiz.write("s/test.csv", quiz.answers(0.7).assign(proba=0.5))
    done = cli("audit", "s", "--json")
    assert "invalid-output" in codes(done.json) and "score-mismatch" not in codes(done.json)
    assert "proba" in done.stderr


def test_check_and_audit_tell_of_answers_in_the_wrong_form(cli, quiz):
    quiz.configure(extract={"prediction": "A: (.*)"})
    for command in ("check", "audit"):
        done = cli(command, quiz.submit("s", 0.9))
        assert done.status == 1 and "text that matches 'A: (.*)'" in done.stdout
        quiz.write("s/test.csv", quiz.answers(1).assign(prediction=["A: zqlabel-a", *"x" * 399]))
        assert "399 of 400 answers do not match" in cli(command, "s").stdout
    quiz.configure(metric="auroc", positive="zqlabel-a")
    quiz.write("s/test.csv", quiz.answers(0.7).assign(prediction="[0.2]"))
    done = cli("check", "s")
    assert done.status == 1 and "answered 0 of 400" in done.stdout


@pytest.mark.parametrize("last", ["987", "987,00"])
def test_points_that_mark_thousands_are_read_so_in_labels_and_predictions(cli, write, last):
    rows = f"a;0,5;245.000\nb;0,25;1.250\nc;0,75;{last}\n"
    write("test.csv", "id;size;price\n" + rows)
    prices = {"metric": "mae", "test": "test.csv", "id": "id", "label": "price"}
    write("benchmarks.yaml", {"benchmarks": {"prices": prices}})
    for name, text in {
        "plain": "id,prediction\na,245003\nb,1253\nc,990\n",
        "dotted": "id;prediction\na;245.003\nb;1.253\nc;990,00\n",
    }.items():
        write(f"{name}/p.csv", text)
        keys = {"name": name, "benchmark": "prices", "predictions": "p.csv"}
        write(f"{name}/submission.yaml", keys)
        assert cli("audit", name, "--json").json["score"]["value"] == pytest.approx(3)
