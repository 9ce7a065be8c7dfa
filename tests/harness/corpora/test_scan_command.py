import json

import pandas as pd
import pytest


def test_the_summary_is_short_and_keeps_text_inert(library, cli):
    library.write(
        "a.jsonl", library.lines([library.items[0].replace(" ", " \x1b[ ", 1)]) + b"junk\n"
    )
    outcome = cli("scan", "items.jsonl", "a.jsonl", "--rules")
    assert outcome.status == 0 and "\x1b" not in outcome.stdout
    assert "1 of 40 items found" in outcome.stdout and "PaLM 1" in outcome.stdout
    assert "a.jsonl, line 2: The line is not JSON" in outcome.stdout


@pytest.mark.parametrize("name", ["quiz.jsonl", "quiz.parquet", "quiz.csv"])
def test_ids_choices_and_answers(library, cli, name):
    choices = [[library.words(2) for _ in range(4)] for _ in range(3)]
    quiz = pd.DataFrame({"key": [7, 8, 9], "q": "Which one?", "choices": choices, "gold": 1})
    if name.endswith("csv"):
        quiz.assign(choices=quiz.choices.map(json.dumps)).to_csv(name, index=False)
    elif name.endswith("jsonl"):
        quiz.to_json(name, orient="records", lines=True)
    else:
        quiz.to_parquet(name)
    asked = ["Which one? A. {} B. {} C. {} D. {}".format(*options) for options in choices]
    library.write("a.jsonl", library.lines([asked[0] + "\nAnswer: B", asked[1]]))
    fields = ["--item-field", "q", "--id-field", "key", "--answer-field", "gold", "--json"]
    assert cli("scan", name, "a.jsonl", *fields).json["counts"]["undecidable"] == 3
    items = cli("scan", name, "a.jsonl", *fields, "--item-field", "choices").json["items"]
    assert [(i["id"], i["verdict"], [m["answer_beside"] for m in i["matches"]]) for i in items] == [
        ("7", "verbatim", [True]),
        ("8", "verbatim", [False]),
        ("9", "not_found", []),
    ]


def test_several_benchmarks_share_a_pass(library, scan):
    library.write("other.jsonl", library.lines([{"stem": t} for t in library.items[1:3]], "q"))
    library.write("a.jsonl", library.lines(library.documents([0, 1])))
    fields = ["--item-field", "text", "--item-field", "q.stem"]
    report = scan("a.jsonl", "--more-items", "other.jsonl", *fields)
    assert [(b["n_items"], b["counts"]["verbatim"]) for b in report["benchmarks"]] == [
        (40, 2),
        (2, 1),
    ]
    assert report["items"][:40] == scan("a.jsonl")["items"]
    assert (report["items"][40]["benchmark"], report["items"][40]["id"]) == ("other.jsonl", "0")


@pytest.mark.parametrize(
    ("items", "options", "cause"),
    [
        ('{"question": "a"}\n', [], "It has: 'question'"),
        ('{"text": "a"}\n', ["--answer-field", "gold"], "'gold'"),
        ('{"text": ""}\n', [], "no item has any text"),
        ('{"text": "a", "id": 1}\n' * 2, ["--id-field", "id"], "appears 2 times"),
        ('{"text": "%s"}\n' % ("a " * 100_001), [], "limit of 200,000"),
    ],
    ids=range(5),
)
def test_bad_items(library, scan, items, options, cause):
    library.write("items.jsonl", items)
    message = scan(library.write("a.txt", "text"), *options, status=2)
    assert "items.jsonl" in message and cause in message


def test_a_folder_that_holds_no_model(library, scan):
    assert "model.onnx" in scan("items.jsonl", "--paraphrase-model", library.folder, status=2)
