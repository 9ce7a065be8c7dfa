import gzip
import json

import pytest


@pytest.fixture
def corpus(quiz, write):
    """Write the items at these rows to a shard. A submission gets the first rows right."""

    def put(name, rows):
        texts = [*quiz.sets["test"].question[list(rows)], "Nothing to see."]
        return write(name, "".join(json.dumps({"text": text}) + "\n" for text in texts))

    quiz.configure({"web": {"path": "web", "covers": "all"}}, text="question", visibility="public")
    return put


@pytest.fixture
def audit(cli, quiz):
    return lambda name, right=0.5, **keys: cli("audit", quiz.submit(name, right, **keys), "--json")


def test_memorised_items_are_an_error(corpus, audit, codes):
    corpus("web/a.jsonl", range(100))
    outcome = audit("a", trained_on=["web"])
    scan = outcome.json["contamination"]
    assert (outcome.status, codes(outcome.json)["contaminated"]) == (1, "error")
    assert "unknown-provenance" not in codes(outcome.json)
    assert (scan["found"], scan["documents"], len(scan["items"])) == (100, 101, 400)
    assert scan["effect"]["found"]["value"] == 1
    assert scan["effect"]["without_found"]["value"] == pytest.approx(1 / 3)
    assert [segment["same"] for segment in scan["examples"][0]["segments"]] == [True]


def test_passages_without_their_questions_are_shown_and_not_counted(
    quiz, write, corpus, audit, codes
):
    items = quiz.sets["test"]
    corpus("web/a.jsonl", range(100))
    write("test.csv", items.assign(ask=[f"Where did keeper {n} go next?" for n in items.index]))
    quiz.configure({"web": {"path": "web"}}, text=["question", "ask"], visibility="public")
    report = audit("a", trained_on=["web"]).json
    scan = report["contamination"]
    assert (scan["found"], scan["passage_only"], scan["counts"]["partial"]) == (0, 100, 100)
    assert "contaminated" not in codes(report) and codes(report)["passages-in-training"] == "info"
    assert scan["examples"][0]["match"]["passage_only"] and scan["effect"] is None


def test_found_items_without_an_effect_are_a_warning(corpus, audit, codes):
    corpus("web/a.jsonl", range(0, 400, 4))
    outcome = audit("a", trained_on=["web"])
    assert (outcome.status, codes(outcome.json)["contaminated"]) == (0, "warning")


@pytest.mark.parametrize(
    ("other", "controls", "severity"),
    [({"trained_on": []}, 1, "warning"), ({}, 1, "warning"), ({"trained_on": "web"}, 0, "error")],
)
def test_only_models_that_did_not_name_the_corpus_excuse_easy_items(
    corpus, audit, codes, other, controls, severity
):
    corpus("web/a.jsonl", range(100))
    audit("other", 0.48, **other)
    report = audit("a", trained_on=["web"]).json
    assert report["contamination"]["effect"]["controls"] == controls
    assert codes(report)["contaminated"] == severity


def test_public_exposure_is_no_evidence_against_a_submission(quiz, corpus, audit, codes):
    quiz.configure({"web": {"path": "web"}}, text="question", corpora="web")
    corpus("web/a.jsonl", range(100))
    report = audit("a").json
    assert (report["contamination"]["exposed"], report["contamination"]["found"]) == (100, None)
    assert "contaminated" not in codes(report) and "zqword" not in json.dumps(report)


def test_disclosing_a_sample_is_no_worse_than_silence(corpus, audit, codes):
    corpus("open/own/a.jsonl", [])
    silent, disclosed = audit("silent").json, audit("open", 0.7, trained_on={"path": "own"}).json
    assert silent["contamination"] is None and disclosed["contamination"]["found"] == 0
    assert codes(silent)["unknown-provenance"] == "warning"
    assert codes(disclosed).items() <= codes(silent).items()


def test_a_truncated_corpus_establishes_no_provenance(corpus, audit, codes):
    shard = corpus("web/a.jsonl", [])
    shard.with_name("b.jsonl.gz").write_bytes(gzip.compress(shard.read_bytes())[:-9])
    outcome = audit("a", trained_on=["web"])
    assert (outcome.status, outcome.json["contamination"]["complete"]) == (3, False)
    assert {"scan-incomplete", "unknown-provenance"} <= set(codes(outcome.json))


def test_a_benchmark_without_text_is_not_checked(audit):
    report = audit("a", trained_on=[]).json
    assert report["contamination"] is None
    assert "contamination" in [skipped["check"] for skipped in report["not_checked"]]


@pytest.mark.parametrize(
    ("trained_on", "cause"),
    [
        ("wbe", "Did you mean 'web'"),
        ({"path": "absent"}, "no text files"),
        ({"path": "own/a.jsonl", "text": "body"}, "It has: text"),
        ({"path": "own"}, "outside the submission"),
        ({"path": "o*/*/a.jsonl"}, "outside the submission"),
        ({"path": "own/**/../x"}, "outside the submission"),
    ],
)
def test_a_bad_corpus_spends_no_look(tmp_path, corpus, audit, trained_on, cause):
    corpus("web/a.jsonl", [])
    corpus("a/own/a.jsonl", [])
    (tmp_path / "a/own/link").symlink_to(tmp_path / "web")
    if cause == "no text files":
        (tmp_path / "a/own/link").unlink()
    outcome = audit("a", trained_on=trained_on)
    assert outcome.status == 2 and cause in outcome.stderr
    assert audit("b", 0.6).json["reuse"]["consultations"] == 1
