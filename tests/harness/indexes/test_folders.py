"""Indexes on this machine, made by the real indexer and read by the real engine."""

import gzip
import importlib.util
import json
import shutil
import subprocess
import sys

import pytest
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from harness.indexes.files import plain_folder


def test_the_verdicts_and_evidence_are_a_scans(cli, shelf, look_up):
    asked = look_up(shelf.index)
    read = cli("scan", shelf.folder / "items.jsonl", shelf.folder / "web.jsonl", "--json").json
    assert shelf.rows(asked) == shelf.planted
    assert [asked["items"][row]["verdict"] for row in range(3)] == ["verbatim", "edited", "partial"]
    assert asked["items"][3]["matches"][0]["start"] == 40_000
    # The copy in capitals is what an index misses, and the result says so.
    assert (asked["items"].pop(9)["verdict"], read["items"].pop(9)["verdict"]) == (
        "not_found",
        "verbatim",
    )
    assert asked["items"] == read["items"]
    assert any("case-sensitive" in gap["reason"] for gap in asked["not_checked"])


def test_an_index_that_infini_gram_made_with_a_tokenizer(shelf, look_up, serve, tmp_path):
    (tmp_path / "text").mkdir()
    (tmp_path / "text/web.jsonl").write_text((shelf.folder / "web.jsonl").read_text() * 3)
    with plain_folder() as links:
        (links / "work").symlink_to(tmp_path)
        options = f"--data_dir {links}/work/text --save_dir {links}/work/made --tokenizer gpt2"
        options += " --cpus 1 --mem 1 --ulimit 1024 --add_metadata"
        command = [sys.executable, "-m", "infini_gram.indexing", *options.split()]
        subprocess.run(command, check=True, capture_output=True)
    stored = look_up("made")
    assert shelf.rows(stored) == shelf.planted
    assert stored["items"][0]["matches"][0]["shard"] == "web.jsonl"
    assert [stored["items"][row]["matches"][0]["in_excerpt"] for row in (0, 3)] == [False, True]

    server = serve(
        tmp_path / "made", Tokenizer.from_file(hf_hub_download("gpt2", "tokenizer.json"))
    )
    assert shelf.rows(look_up(server.where)) == shelf.planted
    assert "it was not made with" in look_up("made#FacebookAI/roberta-base", status=2)


def test_a_copy_is_found_among_thousands_of_its_phrases(
    cli, shelf, write_lines, monkeypatch, tmp_path
):
    monkeypatch.setattr("harness.indexes.queries.MOST_PLACES", 20)
    copied, edited, absent = (shelf.words(30).split() for _ in range(3))
    passage, saying = f"{shelf.words(80)}.", shelf.words(9)
    question = f"{passage}\nWhat {shelf.words(9)}?"
    items = [" ".join(copied), " ".join(edited), " ".join(absent), question, saying]
    common = [w[n : n + 8] for w in (copied, absent) for n in range(23)] + [
        edited[3:9],
        edited[15:22],
    ]
    texts = [f"So {' '.join(words)} {shelf.words(1)}" for words in common * 30]
    texts += [f"{passage} {n}" for n in range(200)] + [f"x {saying[7:21]} y"] * 50
    texts += [items[0], items[1].replace(edited[12], "river"), question]
    shelf.rng.shuffle(texts)
    write_lines("items.jsonl", items)
    write_lines("web.jsonl", [f"{text} {'. ' * 150}" for text in texts])
    assert cli("index", "web.jsonl", "--out", "index").status == 0
    report = cli("scan", "items.jsonl", "--index", "index", "--json").json
    verdicts = [item["verdict"] for item in report["items"]]
    assert verdicts == ["verbatim", "edited", "not_found", "verbatim", "not_found"]
    assert report["index"]["requests"] <= 3 + 10 * len(items)

    # Its question is on fifty pages and its choices are single words, so a copy could be missed.
    row = {"text": f"x {saying[7:21]}", "choices": shelf.words(12).split()}
    (tmp_path / "choices.jsonl").write_text(json.dumps(row))
    fields = ["--item-field", "text", "--item-field", "choices", "--json"]
    assert cli("scan", "choices.jsonl", "web.jsonl", *fields).json["counts"]["not_found"] == 1
    assert (
        cli("scan", "choices.jsonl", "--index", "index", *fields).json["counts"]["undecidable"] == 1
    )


def test_planted_gsm8k(cli, data, tmp_path):
    spec = importlib.util.spec_from_file_location("plant", data.parent / "tools/plant.py")
    spec.loader.exec_module(plant := importlib.util.module_from_spec(spec))
    with gzip.open(data / "items/gsm8k_train.jsonl.gz") as file:
        hosts = [json.loads(line)["answer"] for line in file][:1500]
    plant.background = lambda: hosts
    with (data / "items/gsm8k_test.jsonl").open("rb") as file:
        plant.make(
            tmp_path, [json.loads(line)["question"] for line in file][:600], seed=3, copies=1
        )
    made = cli("index", "corpus", "--out", "index", "--json").json
    assert (made["documents"], made["files"]) == (1500, 8)
    report = cli("scan", "items.jsonl", "--index", "index", "--json").json
    recall = plant.grade(tmp_path, report)
    assert min(recall["verbatim"], recall["first_half"]) >= 0.99 and recall["edited_10"] >= 0.95
    assert recall["not_planted"] <= 0.005
    assert report["index"]["requests"] <= 10 * len(report["items"])


def halve(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("table.0", lambda path: path.unlink(), "table.0: is missing"),
        ("table.0", halve, "table.0: does not fit"),
        ("table.0", lambda path: path.write_bytes(bytes(path.stat().st_size)), "its own text"),
        ("tokenized.0", halve, "does not fit"),
        ("offset.0", halve, "does not fit"),
        ("metadata.0", halve, "metadata.0: does not fit"),
        ("table.2", lambda path: path.touch(), "has 2 of the index's 3 shards"),
        ("benchvet-index.json", halve, "is damaged"),
        ("benchvet-index.json", lambda path: path.write_text('{"format": 2}'), "newer benchvet"),
    ],
)
def test_a_damaged_index_is_refused(shelf, look_up, tmp_path, name, damage, message):
    damage(shutil.copytree(shelf.index, tmp_path / "copy") / name)
    assert message in look_up("copy", status=2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "no such folder"),
        (["."], "holds no infini-gram index"),
        (["http://127.0.0.1/"], "names no index"),
        (["s3://bucket#web"], "should be a folder"),
        (["http://me:secret@127.0.0.1#web"], "no password"),
        ([".", "--rules"], "--rules: is for a scan of the text"),
        ([".", "web.jsonl"], "CORPUS: is for a scan of the text"),
    ],
)
def test_bad_options(look_up, arguments, message):
    said = look_up(*arguments, status=2)
    assert message in said and "secret" not in said


def test_no_index_is_made_of_a_corpus_with_a_gap(cli, shelf, tmp_path):
    whole = gzip.compress((shelf.folder / "web.jsonl").read_bytes())
    (tmp_path / "cut.jsonl.gz").write_bytes(whole[:-2000])
    outcome = cli("index", "cut.jsonl.gz", "--out", "made/index")
    assert outcome.status == 3 and "no index was made. cut.jsonl.gz" in outcome.stderr
    assert not list((tmp_path / "made").iterdir())
    wrong = cli("index", shelf.folder / "web.jsonl", "--corpus-field", "body", "--out", "index")
    assert wrong.status == 2 and "no field 'body'" in wrong.stderr
    taken = cli("index", shelf.folder / "web.jsonl", "--out", ".")
    assert taken.status == 2 and "not an empty folder" in taken.stderr
