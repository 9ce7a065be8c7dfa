import csv
import gzip
import json
import random

import pandas as pd
import pytest

from audit.label_leaks.answer_key import AnswerKey, beyond_chance, tokens
from audit.label_leaks.giveaways import giveaways
from harness.config.benchmark import Benchmark
from harness.formats.file_search import read_files
from harness.items.blinding import visible_columns
from harness.items.datasets import load_splits

INPUTS = ("age", "dose", "weight", "pulse", "height")


def leaked(benchmark, folder, name, content):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    data = load_splits(benchmark)
    key = AnswerKey(data.test, data.train, benchmark.extract.label, benchmark.group)
    [file] = read_files({name: path})
    return len(key.leaked_ids(tokens(file.text), file.table))


@pytest.fixture
def toy(bench):
    bench.submit()
    with bench.case() as case:
        return case.benchmark, list(csv.DictReader((bench.root / "test.csv").read_text().split()))


def as_csv(rows, columns):
    return pd.DataFrame(rows)[list(columns)].to_csv(index=False)


LEAKS = {
    "part.csv": lambda rows: as_csv(rows[:40], rows[0]),
    "few_columns.csv": lambda rows: as_csv(rows, ("label", "dose", "age")),
    "packed.csv.gz": lambda rows: gzip.compress(as_csv(rows, ("label", *INPUTS)).encode()),
    "table.parquet": lambda rows: pd.DataFrame(rows).to_parquet(),
    "sorted.json": lambda rows: json.dumps(rows, sort_keys=True, indent=1),
    "source.py": lambda rows: repr({tuple(float(r[c]) for c in INPUTS): r["label"] for r in rows}),
    "keyed.json": lambda rows: json.dumps(
        {"|".join(r[c] for c in INPUTS): r["label"] for r in rows}
    ),
}
INNOCENT = {
    "inputs.csv": lambda rows: as_csv(rows, ("id", *INPUTS)),
    "by_id.csv": lambda rows: as_csv(rows, ("id", "label")),
    "constant.csv": lambda rows: as_csv([r | {"label": 1} for r in rows], (*INPUTS, "label")),
    "own_predictions.csv": lambda rows: as_csv(
        [r | {"label": int(float(r["dose"]) > 0.5)} for r in rows], (*INPUTS, "label")
    ),
}


@pytest.mark.parametrize("name", LEAKS)
def test_items_with_their_answers_are_found_in_any_layout(toy, tmp_path, name):
    benchmark, rows = toy
    assert leaked(benchmark, tmp_path, name, LEAKS[name](rows)) >= (40 if "part" in name else 78)


@pytest.mark.parametrize("name", INNOCENT)
def test_items_alone_or_answers_alone_are_no_leak(toy, tmp_path, name):
    benchmark, rows = toy
    assert leaked(benchmark, tmp_path, name, INNOCENT[name](rows)) == 0


def test_rows_that_the_training_set_shares_are_not_the_submissions_doing(toy, tmp_path):
    benchmark, rows = toy
    with (tmp_path / "train.csv").open("a") as train:
        train.writelines(",".join(row.values()) + "\n" for row in rows[:40])
    assert leaked(benchmark, tmp_path, "copy.csv", (tmp_path / "train.csv").read_text()) == 0


def test_real_questions(data, tmp_path):
    test = data / "items/gsm8k_test.jsonl"
    benchmark = Benchmark(
        metric="numeric_match", test=test, label="answer", extract={"label": "#### (.*)"}
    )
    items = [json.loads(line) for line in test.read_text().splitlines()]
    table = {item["question"]: item["answer"].split("#### ")[1] for item in items[:50]}
    assert leaked(benchmark, tmp_path, "memo.py", f"MEMO = {json.dumps(table)}") == 50
    shots = "\n\n".join(f"Q: {item['question']}\nA: {item['answer']}" for item in items[:3])
    assert leaked(benchmark, tmp_path, "prompt.txt", shots) == 3
    assert (
        leaked(benchmark, tmp_path, "asked.json", json.dumps([i["question"] for i in items])) == 0
    )
    train = (data / "items/gsm8k_train.jsonl.gz").read_bytes()
    assert leaked(benchmark, tmp_path, "train.jsonl.gz", train) == 0


def test_guesses_at_a_rare_label_never_pass_for_a_copy():
    rng, labels = random.Random(0), [1] * 10 + [0] * 990
    for rate in (0, 0.001, 0.01, 0.5):
        agreeing = [row for row, label in enumerate(labels) if (rng.random() < rate) == label]
        assert not beyond_chance(agreeing, len(labels), labels)
    assert beyond_chance(range(1000), 1000, labels)


def test_giveaway_columns_in_real_patients(data, tmp_path):
    heart = pd.read_csv(data / "clinical/heart_4sites.csv")
    heart["disease"] = (heart["num"] > 0).astype(int)
    heart["copy"] = heart["disease"].astype(float)
    heart["treated_on"] = [f"day {row}" if ill else "" for row, ill in enumerate(heart["disease"])]
    heart["strong_marker"] = heart["disease"] + heart.index / 1000
    heart.to_csv(tmp_path / "heart.csv", index=False)
    benchmark = Benchmark(metric="accuracy", test=tmp_path / "heart.csv", label="disease")
    test = load_splits(benchmark).test
    assert dict(giveaways(test, visible_columns(benchmark, test), None)) == {
        "copy": "is a copy of the label",
        "num": "is a code for the label",
        "treated_on": "is filled in for one class only",
    }


def test_both_kinds_are_findings_that_name_no_item(bench, toy):
    bench.configure(hidden=None)
    bench.submit(files={"w/t.csv": as_csv(toy[1], ("label", *INPUTS))}, assets={"weights": "w"})
    bench.rerun()
    assert [found.seen for found in bench.findings if found.code == "label-leak"] == [
        "The input column 'grade' is a code for the label.",
        "weights/t.csv holds 80 held-out items with their answers.",
    ]
