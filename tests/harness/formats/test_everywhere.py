"""Every form of table gives the same result in every place that takes a table."""

import gzip
import io
import json
import random

import pandas as pd
import pytest


def saved(method, **options):
    def write(frame):
        getattr(frame, method)(sink := io.BytesIO(), **options)
        return sink.getvalue()

    return write


def delimited(separator=",", above="", **options):
    return lambda frame: (above + frame.to_csv(index=False, sep=separator, **options)).encode()


def capitalised(write):
    return lambda frame: write(frame.rename(columns=str.title))


def wrapped(**options):
    return lambda frame: json.dumps({"v": 1, "data": frame.to_dict("records")}, **options).encode()


json_lines = saved("to_json", orient="records", lines=True)
FORMS = {
    "commas.csv": delimited(),
    "bars.csv": delimited("|"),
    "bars.psv": delimited("|"),
    "excel.csv": delimited(";", "\ufeffsep=;\r\n", decimal=",", lineterminator="\r\n"),
    "titled.csv": delimited(",", "Our study\n\n"),
    "indexed.csv": saved("to_csv"),
    "capitals.csv": capitalised(delimited()),
    "tabs.tsv.gz": lambda frame: gzip.compress(delimited("\t")(frame)),
    "lines.jsonl": json_lines,
    "lines.json": json_lines,
    "capitals.jsonl": capitalised(json_lines),
    "array.json": saved("to_json", orient="records", indent=1),
    "array.jsonl": saved("to_json", orient="records", indent=1),
    "wrapped.json": wrapped(),
    "indented.json": wrapped(indent=1),
    "columns.json": saved("to_json"),
    "a.parquet": saved("to_parquet"),
    "capitals.parquet": capitalised(saved("to_parquet")),
    "a.feather": saved("to_feather"),
    "a.xlsx": saved("to_excel", index=False),
}
IDS = [f"q{row}" for row in range(8)]
WORDS = ["".join(random.Random(seed).choices("bcdfghjklmnp", k=6)) for seed in range(160)]
TEXTS = [f'Né, "{" ".join(WORDS[row::8])}"; a | b\nend' for row in range(8)]
ITEMS = pd.DataFrame({"id": IDS, "text": TEXTS, "label": ["yes", "no"] * 4})
ANSWERS = pd.DataFrame({"id": IDS, "prediction": ["yes", "no"] * 3 + ["no"] * 2})
RESULTS = pd.DataFrame(
    {"submission": ["a"] * 8 + ["b"] * 8, "item": IDS * 2, "score": [0.75] * 8 + [0.25, 0.5] * 4}
)


@pytest.fixture(params=FORMS)
def save(request, tmp_path):
    def write(stem, frame):
        name = f"{stem}-{request.param}"
        (tmp_path / name).write_bytes(FORMS[request.param](frame))
        return name

    return write


def test_as_items_and_as_a_corpus(cli, save):
    items, corpus = save("items", ITEMS), save("corpus", ITEMS[5:].reset_index(drop=True))
    report = cli("scan", items, corpus, "--id-field", "id", "--no-cache", "--json").json
    assert (report["complete"], report["documents"], report["bad_records"]) == (True, 3, 0)
    found = {item["id"]: match["record"] for item in report["items"] for match in item["matches"]}
    assert (found, report["counts"]["verbatim"]) == ({"q5": 0, "q6": 1, "q7": 2}, 3)


def test_as_a_test_set_and_as_predictions(cli, save, tmp_path):
    benchmark = {"metric": "accuracy", "test": save("test", ITEMS), "id": "id", "label": "label"}
    submission = {"name": "s", "team": "t", "benchmark": "b", "predictions": save("p", ANSWERS)}
    (tmp_path / "benchmarks.yaml").write_text(
        json.dumps({"version": 1, "benchmarks": {"b": benchmark}})
    )
    (tmp_path / "submission.yaml").write_text(json.dumps(submission))
    assert cli("audit", ".", "--json").json["score"]["value"] == 7 / 8


def test_as_results(cli, save):
    report = cli("saturation", save("results", RESULTS), "--json").json
    assert [(row["name"], row["score"]) for row in report["standings"]] == [
        ("a", 0.75),
        ("b", 0.375),
    ]
