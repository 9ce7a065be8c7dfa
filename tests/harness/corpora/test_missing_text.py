"""A shard that yields no text must not pass for one in which nothing was found."""

import json

import pandas as pd
import pytest

SAVERS = {
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "json": lambda frame, path: frame.to_json(path, orient="records"),
    "parquet": lambda frame, path: frame.to_parquet(path, row_group_size=300),
    "arrow": lambda frame, path: frame.to_feather(path),
    "csv": lambda frame, path: frame.to_csv(path, index=False),
}


@pytest.fixture(params=SAVERS)
def save(request, library):
    def write(**columns):
        path = library.folder / f"b.{request.param}"
        SAVERS[request.param](pd.DataFrame(columns), path)
        return path.name

    library.write("a.jsonl", library.lines(library.documents([9])))
    return write


@pytest.mark.parametrize("gap", [None, "", " \n", "NaN"])
def test_a_shard_with_its_words_in_another_field(library, scan, save, gap):
    name = save(text=[gap] * 3, content=library.items[:3])
    for _ in ("read", "cached"):
        report = scan("a.jsonl", name, status=3)
        assert (library.found(report), report["bad_records"]) == ([0, 1, 2, 9], 3)
        assert "No record has any text in 'text'" in report["problems"][0]["cause"]
    assert "text, content" in scan(name, status=2)


def test_some_records_with_their_words_in_another_field(library, scan, save):
    text, content = ["plain words"] * 1200, [None] * 1200
    for item, row in enumerate((0, 700, 701, 1199)):
        text[row], content[row] = None if item % 2 else "", library.items[item]
    report = scan(save(text=text, content=content))
    assert [item["matches"][0]["record"] for item in report["items"][:4]] == [0, 700, 701, 1199]
    assert (report["complete"], report["bad_records"]) == (True, 4)


def test_a_shard_of_nothing_but_gaps(scan, save):
    assert not scan("a.jsonl", save(text=[None] * 3, n=[1, 2, 3]), status=3)["complete"]


def test_ids_and_addresses_are_no_text(scan, save):
    name = save(id=["a-1", "a-2"], url=["web/1", "web/2"])
    assert "holds text" in scan(name, "--corpus-field", "*", status=2)


def test_a_shard_of_token_ids_among_others(library, scan):
    library.write("c/a.jsonl", library.lines(library.documents([9])))
    pd.DataFrame({"text": [list(range(50))]}).to_parquet(library.folder / "c/b.parquet")
    assert scan("c", status=3)["problems"][0]["shard"] == "c/b.parquet"


@pytest.mark.parametrize(
    ("name", "content"), [("b.jsonl", ""), ("b.json", "[]"), ("b.csv", "text\n")]
)
def test_a_shard_with_no_records_is_named(library, scan, name, content):
    library.write("a.jsonl", library.lines(library.documents([9])))
    (problem,) = scan("a.jsonl", library.write(name, content))["problems"]
    assert problem["shard"].endswith(name) and "no records" in problem["cause"]


def test_white_space_is_no_text(library, scan):
    assert "holds no text" in scan(library.write("a.txt", " \n" * 9), status=2)


def test_a_line_taken_for_a_header_is_searched(library, scan):
    path = library.write("a.csv", "".join(f"{item},1\n" for item in library.items[:3]))
    assert library.found(scan(path, "--corpus-field", "*")) == [0, 1, 2]


@pytest.mark.parametrize("field", ["messages", "conversations"])
def test_a_chat_needs_no_field_named(library, scan, save, field):
    chats = [[{"role": "user", "content": item}] for item in library.items[:2]]
    report = scan(save(**{field: chats}))
    assert (library.found(report), report["bad_records"]) == ([0, 1], 0)


def test_chats_among_plain_records(library, scan):
    records = [{"text": library.items[0]}, {"instruction": library.items[1], "output": "7"}]
    report = scan(library.write("a.jsonl", "\n".join(map(json.dumps, records))))
    assert (library.found(report), report["bad_records"]) == ([0, 1], 0)
