"""`benchvet probe` and the audit's section, on a model that is trained here, in a container."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

import harness.models


@pytest.fixture(scope="module")
def sets(items):
    short = [row for row in items("gsm8k_test.jsonl", 0, 700) if len(row["question"]) < 170]
    rows = [{"question": row["question"], "answer": "yes"} for row in short]
    return {"seen": rows[:60], "unseen": rows[60:120]}


@pytest.fixture(scope="module")
def made(lm_eval, sets, tmp_path_factory):
    folder = tmp_path_factory.mktemp("learnt")
    texts = {name: [row["question"] for row in rows] for name, rows in sets.items()}
    (folder / "texts.json").write_text(json.dumps(texts))
    shutil.copy(Path(__file__).with_name("learn_by_heart.py"), folder)
    shutil.copy(Path(harness.models.__file__).with_name("likelihoods.py"), folder)
    command = "python $BENCHVET_INPUT/learn_by_heart.py && tar cf $OUT learnt scores.json"
    with tarfile.open(lm_eval.by_hand("distilbert/distilgpt2", command, folder)) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture
def probe(cli, lm_eval, sets, tmp_path):
    lm_eval.lend(tmp_path / ".cache/benchvet", tmp_path / ".cache/benchvet")
    for name, rows in sets.items():
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return lambda *arguments: cli("probe", *arguments)


def test_stretches_are_scored_as_transformers_scores_them(made):
    batched, plain = json.loads((made / "scores.json").read_text())
    assert batched == [[recited, pytest.approx(ll, abs=1e-3), n] for recited, ll, n in plain]
    assert {recited for recited, _, _ in plain} == {True, False}


def test_a_model_that_learnt_the_items_is_found(made, probe):
    flags = ("--control", "unseen.jsonl", "--random-split", "--json")
    outcome = probe(made / "learnt", "seen.jsonl", *flags)
    report = outcome.json
    assert (outcome.status, report["verdict"]) == (0, "evidence") and report["p_value"] < 1e-6
    found = {test["name"] for test in report["tests"] if test["evidence"]}
    assert found == {"recital", "recital_names", "twin"}


def test_it_is_not_accused_of_other_items_and_is_not_cleared(made, probe):
    said = probe(made / "learnt", "unseen.jsonl").stdout
    assert said.startswith("No sign that the model was trained on these items, which does not")
    assert "not checked: recital, twin: It needs control items" in said


def test_a_private_audit_shares_the_verdict_and_no_figure(made, ready_lab, sets, cli):
    (ready_lab.root / "fresh.jsonl").write_text("\n".join(map(json.dumps, sets["unseen"])))
    ready_lab.configure(
        sets["seen"],
        prompt={"text": "{{ question }}", "choices": ["yes", "no"]},
        further={"fresh": {"data": "fresh.jsonl", "kind": "replication"}},
        probe={"control": "fresh"},
        feedback="score",
    )
    shutil.copytree(made / "learnt", (folder := ready_lab.submit("learnt")) / "learnt")
    report = cli("audit", folder, "--json", "--out", "out").json
    probe = report["probe"]
    assert (probe["verdict"], probe["p_value"], probe["control"]) == ("evidence", None, "fresh")
    assert {test[key] for test in probe["tests"] for key in ("p_value", "observed")} == {None}
    assert "model-saw-items" in [finding["code"] for finding in report["findings"]]
    assert report["reuse"]["consultations"] == 1
    assert "probe.twin_score" not in str(report["not_checked"])
    assert "Their figures are withheld" in (ready_lab.root / "out/report.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["./absent", "items.jsonl"], "./absent: there is no such folder"),
        (["a/b/c", "items.jsonl"], "neither a folder nor a name"),
        (["a/b", "items.jsonl", "--item-field", "nope"], "has no field 'nope'"),
        (["a/b", "items.jsonl", "--random-split"], "--random-split: goes with --control"),
        (["./pickled", "items.jsonl"], "Allow that with `--pickled-weights`"),
    ],
)
def test_bad_input_is_named(cli, sets, tmp_path, arguments, message):
    (tmp_path / "items.jsonl").write_text("\n".join(map(json.dumps, sets["seen"])))
    (tmp_path / "pickled").mkdir()
    (tmp_path / "pickled/pytorch_model.bin").touch()
    outcome = cli("probe", *arguments)
    assert outcome.status == 2 and message in outcome.stderr
