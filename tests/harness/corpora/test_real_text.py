"""Real benchmarks in real pretraining text."""

import importlib.util
import json
import random

import pandas as pd
import pytest
from xopen import xopen

from audit.findings import Notes
from harness.formats.logs import LogChoice, read_logs


def rows(path):
    with xopen(path) as lines:
        return [json.loads(line) for line in lines]


@pytest.fixture(scope="module")
def plant(data):
    spec = importlib.util.spec_from_file_location("plant", data.parent / "tools/plant.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    hosts = [row["text"] for row in rows(data / "corpus/pile_cc.jsonl.zst")]
    module.background = lambda: [text[:1500] for text in hosts] * 3
    return module


def gsm8k(data):
    return [row["question"] for row in rows(data / "items/gsm8k_test.jsonl")]


def code(data):
    return [row["prompt"] for row in rows(data / "items/humaneval.jsonl.gz")]


def chinese(data):
    return [
        line.split("\t")[0] for line in (data / "items/mgsm_zh.tsv").read_text("utf-8").splitlines()
    ]


def short_choices(data):
    short = [r for r in rows(data / "items/mmlu_test.jsonl.gz") if len(r["question"].split()) < 13]
    texts = ["\n".join([row["question"], *row["choices"]]) for row in short]
    return random.Random(0).sample([text for text in texts if len(text.split()) >= 16], 2000)


@pytest.mark.parametrize("benchmark", [gsm8k, code, chinese, short_choices])
def test_planted_items_are_found(data, plant, scan, tmp_path, benchmark):
    plant.make(tmp_path, benchmark(data), seed=1, copies=1)
    report = scan("corpus")
    truth = json.loads((tmp_path / "truth.json").read_text())
    items = pd.DataFrame(report["items"]).query("verdict != 'undecidable'")
    assert len(items) >= 0.99 * len(report["items"])
    items["kind"] = items.id.map(truth).fillna("unplanted")
    twin_planted = items.twins.map(lambda twins: any(twin in truth for twin in twins))
    items = items[(items.kind != "unplanted") | ~twin_planted]
    found = (items.verdict != "not_found").groupby(items.kind).mean()
    assert found[["verbatim", "reformatted", "edited_5", "edited_10"]].min() >= 0.99
    assert found[["edited_20", "first_half"]].min() >= 0.95
    assert found["unplanted"] <= 0.005


def share_found(outcome):
    assert outcome.status == 0, outcome.stderr
    return sum(bool(item["matches"]) for item in outcome.json["items"]) / len(outcome.json["items"])


def test_real_edits_and_real_negatives(data, cli):
    def against(corpus, field):
        items = data / "items/gsm8k_test.jsonl"
        fields = ["--item-field", "question", "--corpus-field", field]
        return share_found(cli("scan", items, data / corpus, *fields, "--json"))

    assert against("leaks/gsm_hard.jsonl.gz", "input") >= 0.98
    assert against("items/gsm8k_train.jsonl.gz", "question") < 0.01


def test_mmlu_is_not_in_the_pile_sample(data, cli):
    fields = ["--item-field", "question", "--item-field", "choices"]
    outcome = cli("scan", data / "items/mmlu_test.jsonl.gz", data / "corpus", *fields, "--json")
    assert (outcome.json["complete"], outcome.json["documents"]) == (True, 8137)
    assert share_found(outcome) < 0.001
    assert outcome.json["counts"]["undecidable"] < 140


def test_a_log_gives_the_items(data, cli, library):
    path = data / "logs/inspect/data_arc_qwen.json"
    first = read_logs(path, LogChoice(scored=False), Notes())[0].items[0]
    library.write("a.txt", "\n".join([first.text, *first.options]))
    items = cli("scan", path, "a.txt", "--json").json["items"]
    assert [(item["id"], item["verdict"]) for item in items if item["matches"]] == [
        (first.id, "verbatim")
    ]


def test_paraphrases(data, cli, library, monkeypatch):
    pytest.importorskip("onnxruntime")
    # The model stays in the user's own cache, which the `cli` fixture would hide.
    monkeypatch.delenv("XDG_CACHE_HOME")
    library.write("items.jsonl", library.lines(gsm8k(data)[:80]))
    reworded = [row["text"] for row in rows(data / "leaks/gsm8k_paraphrased.jsonl")[:80]]
    others = [row["question"] for row in rows(data / "items/gsm8k_train.jsonl.gz")[:300]]
    page = " ".join(others[:3])
    library.write("reworded.jsonl", library.lines(f"{page}\n{text}\n{page}" for text in reworded))
    library.write("others.jsonl", library.lines(others))

    def against(corpus, *options):
        return cli("scan", "items.jsonl", corpus, "--no-cache", "--json", *options)

    outcome = against("reworded.jsonl", "--paraphrase")
    assert "will take" in outcome.stderr
    assert share_found(outcome) >= 0.85
    assert share_found(against("reworded.jsonl")) < 0.5
    assert share_found(against("others.jsonl", "--paraphrase")) <= 0.02
