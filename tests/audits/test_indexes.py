"""Audits whose training data is an index."""

import json

import pytest
import yaml

from audit.contamination.open_models import public_index
from harness.indexes.build import build_index

_MADE = []


@pytest.fixture
def index(quiz, tmp_path_factory):
    """It holds the first 100 items, which a submission gets right. The quiz is cut to 200."""
    quiz.sets["test"] = quiz.sets["test"][:200]
    quiz.write("test.csv", quiz.sets["test"])
    if not _MADE:
        folder = tmp_path_factory.mktemp("web")
        texts = quiz.sets["test"].question[:100]
        (folder / "a.jsonl").write_text("".join(json.dumps({"text": t}) + "\n" for t in texts))
        build_index([str(folder / "a.jsonl")], ["text"], folder / "index", workers=1)
        _MADE.append(folder / "index")
    return _MADE[0]


@pytest.fixture
def audit(cli, quiz):
    def run(*arguments, name="a", **keys):
        return cli("audit", quiz.submit(name, 0.6, **keys), *arguments, "--json")

    return run


def gaps(report):
    return {gap["check"]: f"{gap['reason']} {gap['supply']}" for gap in report["not_checked"]}


def test_an_index_in_a_folder_serves_a_private_benchmark(quiz, index, audit, codes, tmp_path):
    (tmp_path / "web").symlink_to(index)
    quiz.configure({"web": {"index": "web", "covers": "all"}}, text="question")
    report = audit("--out", "out", trained_on="web").json
    scan = report["contamination"]
    assert (scan["found"], codes(report)["contaminated"]) == (100, "error")
    assert scan["provenance_known"] and scan["effect"]["without_found"]["value"] == 0.2
    page = (tmp_path / "out/report.html").read_text()
    assert "case-sensitive" in page and "zqword" not in page


def test_unchecked_items_count_nowhere(quiz, index, serve, audit, codes, tmp_path):
    server = serve(index)
    lost = {w for text in quiz.sets["test"].question[5:200:20] for w in text.split()}
    server.fault = lambda payload: len(lost & set(payload["query"].split())) > 3 and (400, b"")
    quiz.configure(
        {"web": {"index": server.where, "covers": "all"}}, text="question", visibility="public"
    )
    outcome = audit("--out", "out", trained_on="web")
    scan = outcome.json["contamination"]
    assert outcome.status == 3 and "lookup-incomplete" in codes(outcome.json)
    assert (scan["found"], scan["unchecked"], scan["counts"]["not_found"]) == (95, 10, 95)
    assert (scan["effect"]["not_found"]["n"], scan["effect"]["without_found"]["n"]) == (95, 95)
    assert not scan["provenance_known"] and scan["items"][5]["verdict"] == "unchecked"
    assert "10 of 200 items could not be looked up" in (tmp_path / "out/report.html").read_text()


def test_a_dead_index_finds_nothing_and_clears_nothing(quiz, index, serve, audit):
    server = serve(index)
    server.fault = lambda payload: (503, b"")
    quiz.configure(text="question", visibility="public")
    outcome = audit("--index", server.where, "--covers", "all")
    scan = outcome.json["contamination"]
    assert (outcome.status, scan["found"], scan["counts"]["unchecked"]) == (3, None, 200)
    assert "answered for no item" in gaps(outcome.json)["contamination.found"]


def test_a_private_benchmark_is_sent_only_with_the_flag(quiz, index, serve, audit, codes):
    server = serve(index)
    quiz.configure({"web": {"index": server.where, "covers": "all"}}, text="question")
    report = audit(trained_on="web").json
    assert not server.seen and report["contamination"] is None
    assert "--send-private-items" in gaps(report)["contamination"]
    assert "unknown-provenance" in codes(report)
    assert audit("--send-private-items", trained_on="web").json["contamination"]["found"] == 100


def test_a_suite_sends_only_its_public_tasks(quiz, index, serve, write, cli):
    server = serve(index)
    quiz.sets["fresh"] = quiz.sets["fresh"][:30]
    write("fresh.csv", quiz.sets["fresh"])
    keys = {"metric": "accuracy", "id": "id", "label": "label", "text": "question"}
    config = {
        "benchmarks": {
            "secret": {"test": "test.csv", **keys},
            "open": {"test": "fresh.csv", "visibility": "public", **keys},
        },
        "suites": {"both": {"benchmarks": ["secret", "open"]}},
        "corpora": {"web": {"index": server.where}},
    }
    write("benchmarks.yaml", config)
    lost = set(quiz.sets["fresh"].question[0].split())
    server.fault = lambda payload: len(lost & set(payload["query"].split())) > 3 and (400, b"")
    files = {"secret": "test.csv", "open": "fresh.csv"}
    quiz.submit("a", 0.6, 0.6, benchmark="both", predictions=files, trained_on="web")
    outcome = cli("audit", "a", "--json")
    tasks = [(task["found"], task["unchecked"]) for task in outcome.json["tasks"]]
    assert (outcome.status, tasks) == (3, [(None, 0), (0, 1)])
    sent = {word for payload in server.seen for word in payload["query"].split()}
    # Random words can recur, and a phrase would bring several.
    assert all(len(sent & set(text.split())) < 4 for text in quiz.sets["test"].question)


def test_a_submission_cannot_name_an_index(quiz, index, serve, audit):
    server = serve(index)
    quiz.configure(text="question", visibility="public")
    for where in (server.where, str(index), "../web", "own"):
        outcome = audit(trained_on=[{"index": where}])
        assert outcome.status == 2 and "cannot name an index" in outcome.stderr
    assert not server.seen


def test_the_report_names_the_index_of_an_open_model(quiz, cli, tmp_path):
    quiz.configure(text="question")
    path = tmp_path / quiz.submit("a", 0.6) / "submission.yaml"
    keys = yaml.safe_load(path.read_text()) | {"name": "allenai/OLMo-2-1124-7B"}
    path.write_text(yaml.safe_dump(keys))
    said = gaps(cli("audit", "a", "--json").json)["contamination.public_index"]
    assert (
        "benchvet scan ITEMS --index 'https://api.infini-gram.io/#v4_olmo-mix-1124_llama'" in said
    )
    page = next(tmp_path.glob("reports/*/report.html")).read_text()
    assert "<code>benchvet scan ITEMS --index" in page
    assert "lacks what the second stage added" in said and "--send-private-items" in said


@pytest.mark.parametrize(
    ("model", "name"),
    [
        ("EleutherAI/pythia-1.4b@step1000", "v4_piletrain_llama"),
        ("hf/EleutherAI/pythia-70m-deduped", "v4_piletrain_llama"),
        ("allenai__OLMo-2-1124-13B-Instruct", "v4_olmo-2-1124-13b-instruct_llama"),
        ("allenai/OLMo-7B-0724-hf", "v4_dolma-v1_7_llama"),
        ("allenai/OLMo-7B-hf", None),
        ("lab/pythia-70m", None),
        ("EleutherAI/pythia-70m-tuned", None),
    ],
)
def test_only_the_published_models_are_recognised(model, name):
    assert getattr(public_index(model), "name", None) == name


def test_a_log_of_a_private_benchmark_is_sent_only_with_the_flag(quiz, index, serve, cli, write):
    server, questions = serve(index), quiz.sets["test"].question[95:105]
    samples = (
        {"doc_id": n, "doc": {"question": text}, "target": "A", "filtered_resps": ["A"], "acc": 1}
        | {"filter": "none", "metrics": ["acc"], "resps": [["A"]], "arguments": {}}
        for n, text in enumerate(questions)
    )
    log = write("samples_quiz_2026-01-21T03-44-18.jsonl", "\n".join(map(json.dumps, samples)))
    quiz.configure(text="question")
    refused = cli("audit", log, "--index", server.where)
    assert (refused.status, server.seen) == (2, []) and "--send-private-items" in refused.stderr
    sent = cli("audit", log, "--index", server.where, "--send-private-items", "--json")
    assert sent.json["contamination"]["found"] == 5
