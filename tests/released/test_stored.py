"""What users stored with a release opens whole, and can be used."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import benchvet


def audit(cli, name):
    return cli("audit", f"submissions/{name}", "--runner", "local", "--out", "out", "--json").json


def counts(summary):
    return {
        (data["benchmark"], data["split"], team["team"]): (
            data["n"],
            team["recorded"],
            team["declared"],
            team["remaining"],
        )
        for data in summary["data"]
        for team in data["teams"]
    }


def shown(cli):
    return counts(cli("ledger", "show", "--json").json)


def test_the_ledger_has_every_look(stored, cli):
    expected = counts(stored["ledger"])
    # Release 1.0.0 gave each of these the look at the other of its pair too.
    for benchmark, n in (("flu", 40), ("covid", 40), ("cats", 12), ("moles", 12)):
        expected[benchmark, "test", "lab-a"] = (n, 1, None, None)
    assert shown(cli) == expected
    assert cli("ledger", "verify", "report", "--json").json["intact"]
    assert cli("ledger", "export").stdout.startswith(Path("ledger.jsonl").read_text())


def test_each_audit_repeats_with_its_score_and_fingerprint_and_at_no_new_look(stored, cli):
    before = shown(cli)
    for name, was in stored["audits"].items():
        report = audit(cli, name)
        assert report["score"]["value"] == pytest.approx(was["score"]), name
        # A local run's base is this machine's Python.
        if report["manifest"]["python"] == was["python"]:
            assert report["fingerprint"] == was["fingerprint"], name
            assert report["run"]["matches_earlier"] is (True if was["python"] else None)
        assert report["manifest"]["parts"] | {"base": ""} == was["parts"] | {"base": ""}, name
    assert shown(cli) == before
    assert cli("ledger", "verify", "report", "out").status == 0


def test_the_budget_and_the_plan_still_bind(stored, cli):
    for name in ("first", "rival"):
        answers = pd.read_csv(path := f"submissions/{name}/test.csv")
        answers.assign(prediction=1 - answers.prediction).to_csv(path, index=False)
    refused, allowed = audit(cli, "first"), audit(cli, "rival")
    assert refused["score"] is None
    assert "budget-exceeded" in [finding["code"] for finding in refused["findings"]]
    assert (allowed["reuse"]["consultations"], allowed["plan"]["decision"]) == (6, "do_not_ship")


def test_the_reserve_opens_on_the_stored_answers(stored, cli):
    def scores(opened):
        rows = [(r["submission"], r["visible"], r["sealed"]) for r in opened["submissions"]]
        return opened["n_visible"], opened["n_sealed"], rows

    assert scores(cli("unseal", "clinic", "--json").json) == scores(stored["unseal"])


@pytest.mark.parametrize("benchmark", ["clinic", "open", "flu", "covid", "cats", "moles"])
def test_the_board_ranks_the_stored_submissions_and_links_their_reports(stored, cli, benchmark):
    board = cli("board", benchmark, "--out", "site", "--json").json
    audits = {name: was for name, was in stored["audits"].items() if was["benchmark"] == benchmark}
    scores = {entry["name"]: entry["score"] for entry in board["entries"]}
    assert scores == pytest.approx({name: was["score"] for name, was in audits.items()})
    assert len(list(Path("site/reports").glob("*.html"))) == len(audits)


def test_looks_from_python_and_from_a_history_are_not_counted_again(stored, cli):
    tracker = benchvet.Tracker("open", team="lab-t")
    tracker.record(0.5, candidate="zeros", predictions=[0] * 30)
    assert tracker.consultations == 2
    again = cli("ledger", "import", "history.csv", "--benchmark=open", "--team=lab-h", "--json")
    assert (again.json["added"], again.json["already_recorded"]) == (0, 2)


def test_the_export_restores_the_counts_the_seal_and_the_repeats(stored, cli):
    # Only the state folder shows whose a merged look was, so here it counts against both.
    before = counts(stored["ledger"])
    shutil.rmtree(".benchvet")
    assert cli("ledger", "import", "ledger.jsonl").status == 0
    assert shown(cli) == before
    for name in ("second", "cats"):
        assert audit(cli, name)["score"]["value"] == stored["audits"][name]["score"]
    assert shown(cli) == before


@pytest.mark.parametrize("path", ["report", "report/report.html", "report/report.json"])
def test_the_signed_report_verifies_and_reads(stored, cli, path):
    checked = cli("verify", path, "--key", "signer.pub", "--input", "submissions/rival", "--json")
    assert checked.json["verified"]
    assert "matches" in [file["status"] for file in checked.json["inputs"]]
    assert benchvet.read_report(path).score.value == stored["audits"]["rival"]["score"]


def test_the_signed_report_can_be_compared_with_a_new_one(stored, cli):
    audit(cli, "rival")
    assert cli("diff", "report", "out", "--json").json["reading"] == "repeated"


def test_the_bundle_replays(stored, cli):
    replayed = cli("replay", "bundle.tar", "--runner", "local", "--json").json
    assert replayed["identical"] and [run["n"] for run in replayed["runs"]] == [30]
    assert replayed["fingerprint"] == stored["audits"]["code"]["fingerprint"]
