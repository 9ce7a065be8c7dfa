"""`scan --clean-items`, and ranking on what it leaves."""

import json

import numpy as np
import pandas as pd
import pytest

from harness.formats.table import read_table


@pytest.fixture
def rows(library):
    """Items 1 and 3 are in the corpus, and the last is too short to tell."""
    library.write("a.jsonl", library.lines(library.documents([1, 3])))
    return [{"id": f"q{n}", "text": t} for n, t in enumerate([*library.items[:6], "Is it?"])]


def test_the_items_are_kept_as_they_were_saved(library, rows, cli):
    saved = [json.dumps(row, separators=(" ,", ":")) + "\r\n" for row in rows]
    library.write("items.jsonl", "\r\n" + "".join(saved))
    outcome = cli(
        "scan", "items.jsonl", "a.jsonl", "--clean-items", "c.jsonl", "--clean-ids", "c.txt"
    )
    assert "4 of 7 items. Left out: 2 found, and 1 that could not be told" in outcome.stdout
    kept = "\r\n" + "".join(saved[n] for n in (0, 2, 4, 5))
    assert (library.folder / "c.jsonl").read_bytes() == kept.encode()
    assert (library.folder / "c.txt").read_text() == "0\n2\n4\n5\n"


@pytest.mark.parametrize("target", ["c.csv", "c.parquet", "c.jsonl.gz", "c.xlsx", "c.json"])
@pytest.mark.parametrize("source", ["csv", "parquet", "xlsx", "json"])
def test_any_table_to_any(library, rows, cli, source, target):
    frame, path = pd.DataFrame(rows), library.folder / f"items.{source}"
    options = {"orient": "records"} if source == "json" else {"index": False}
    getattr(frame, "to_excel" if source == "xlsx" else f"to_{source}")(path, **options)
    assert cli("scan", path, "a.jsonl", "--clean-items", target, "--json").json["complete"]
    assert read_table(library.folder / target).frame.to_dict("records") == [
        rows[n] for n in (0, 2, 4, 5)
    ]


def test_several_benchmarks_fill_a_folder(library, rows, cli):
    library.write("sets/one.jsonl", library.lines(library.items[:2]))
    library.write("sets/two.csv", pd.DataFrame(rows[2:5]).to_csv(index=False))
    assert "name a folder" in cli("scan", "sets", "a.jsonl", "--clean-items", "c.jsonl").stderr
    cli("scan", "sets", "a.jsonl", "--clean-items", "c", "--clean-ids", "c", "--id-field", "id")
    assert read_table(library.folder / "c/one.jsonl").text("text") == library.items[:1]
    assert (library.folder / "c/two.txt").read_text() == "q2\nq4\n"


def test_an_incomplete_scan_clears_nothing(library, rows, cli):
    library.write("b.jsonl", '{"text": "breaks o')
    outcome = cli("scan", "items.jsonl", "a.jsonl", "b.jsonl", "--clean-items", "c.jsonl")
    assert (outcome.status, (library.folder / "c.jsonl").exists()) == (3, False)


@pytest.mark.parametrize("target", ["items.jsonl", "a.jsonl"])
def test_an_input_is_not_written_over(rows, scan, target):
    assert "is an input" in scan("a.jsonl", "--clean-items", target, status=2)


def test_a_board_on_the_subset_is_the_board_of_those_items(library, cli):
    rng = np.random.default_rng(0)
    results = pd.DataFrame(
        {"submission": name, "item": n, "score": int(rng.random() < chance or (cheats and n < 20))}
        for name, chance, cheats in [
            ("honest", 0.7, False),
            ("reciter", 0.45, True),
            ("c", 0.3, False),
        ]
        for n in range(40)
    ).drop(85)
    results.to_csv(library.folder / "all.csv", index=False)
    results.query("item >= 20").to_csv(library.folder / "some.csv", index=False)
    library.write("a.jsonl", library.lines(library.documents(range(20))))
    cli("scan", "items.jsonl", "a.jsonl", "--clean-ids", "c.txt", "--clean-items", "c.jsonl")
    for command in (["saturation"], ["compare", "honest", "reciter"], ["board", "--out", "site"]):
        expected, found = (
            cli(command[0], *given, *command[1:], "--json").json
            for given in (["some.csv"], ["all.csv", "--subset", "c.txt"])
        )
        told = found["not_checked"].pop(0)["reason"]
        assert "20 of 40 items" in told
        assert found | {"title": "", "note": ""} == expected | {"title": "", "note": ""}
    assert told in (library.folder / "site/index.html").read_text()
    assert found["entries"][0]["name"] == "honest"
    library.write("from_one.txt", "21\n40\n")
    assert (
        "1 of its 2 ids name no item"
        in cli("saturation", "all.csv", "--subset", "from_one.txt").stderr
    )


def test_a_log_and_its_board(data, library, cli):
    log = data / "logs/inspect/data_arc_qwen.json"
    library.write("a.txt", "Nothing here.")
    cli("scan", log, "a.txt", "--clean-items", "every.jsonl")
    first, *others = read_table(library.folder / "every.jsonl").frame.to_dict("records")
    library.write("a.txt", "\n".join([first["text"], *first["choices"]]))
    cli("scan", log, "a.txt", "--clean-items", "c.jsonl")
    board = cli("board", log, "--subset", "c.jsonl", "--out", "site", "--json").json
    assert board["n_items"] == len(others) > 0


def test_an_audited_benchmark_is_ranked_on_the_subset(library, cli):
    test = pd.DataFrame({"id": range(40), "text": library.items, "label": ["a", "b"] * 20})
    test.to_csv(library.folder / "test.csv", index=False)
    config = "benchmarks:\n  b: {metric: accuracy, test: test.csv, id: id, label: label%s}\n"
    library.write("benchmarks.yaml", config % "")
    for name, right in {"reciter": range(28), "honest": range(16, 40)}.items():
        answers = test.assign(prediction=test.label.where(test.id.isin(right), "c"))
        library.write(f"{name}/p.csv", answers[["id", "prediction"]].to_csv(index=False))
        library.write(
            f"{name}/submission.yaml", f"name: {name}\nbenchmark: b\npredictions: p.csv\n"
        )
        assert cli("audit", name, "--json").json["score"]
    library.write("c.txt", "\n".join(map(str, range(20, 40))))

    def scores(*options):
        board = cli("board", "b", "--out", "site", "--json", *options).json
        return [(entry["name"], entry["score"]) for entry in board["entries"]]

    assert scores("--subset", "c.txt") == [("honest", 1), ("reciter", 0.4)]
    pair = cli("compare", "b", "honest", "reciter", "--subset", "c.txt", "--json").json
    assert (pair["n_items"], pair["difference"]) == (20, pytest.approx(0.6))
    assert scores() == [("reciter", 0.7), ("honest", 0.6)]
    library.write("benchmarks.yaml", config % ", feedback: ladder")
    assert "tell more than" in cli("board", "b", "--out", "site", "--subset", "c.txt").stderr
