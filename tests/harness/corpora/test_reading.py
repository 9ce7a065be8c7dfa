import bz2
import gzip
import io
import json
import lzma

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import feather

from harness.corpora import pieces, reading
from harness.corpora.pieces import MAX_RECORD


def lines(texts):
    return "".join(json.dumps({"id": 1, "text": text}) + "\n" for text in texts).encode()


def zstd(content):
    return pa.compress(content, "zstd", asbytes=True)


def in_two(compress):
    return lambda texts: compress(lines(texts[:3])) + compress(lines(texts[3:]))


def frame(texts):
    return pd.DataFrame({"id": 1, "text": texts})


def arrow_file(texts):
    feather.write_feather(frame(texts), sink := io.BytesIO())
    return sink.getvalue()


def arrow_stream(texts):
    table, sink = pa.table({"text": texts}), io.BytesIO()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write(table)
    return sink.getvalue()


def wet(texts):
    head = b"WARC/1.0\r\nWARC-Type: conversion\r\nContent-Length: %d\r\n\r\n%s\r\n\r\n"
    return b"".join(head % (len(text.encode()), text.encode()) for text in texts)


WRITERS = {
    "a.jsonl": lines,
    "windows.jsonl": lambda texts: b"\xef\xbb\xbf" + lines(texts).replace(b"\n", b"\r\n").rstrip(),
    "a.jsonl.gz": in_two(gzip.compress),
    "a.jsonl.zst": in_two(zstd),
    "a.jsonl.bz2": in_two(bz2.compress),
    "a.jsonl.xz": in_two(lzma.compress),
    "lines.json.gz": in_two(gzip.compress),
    "part-00000.gz": in_two(gzip.compress),
    "array.json": lambda texts: frame(texts).to_json(orient="records", indent=2).encode(),
    "strings.json": lambda texts: json.dumps(texts).encode(),
    "a.parquet": lambda texts: frame(texts).to_parquet(row_group_size=4),
    "file.arrow": arrow_file,
    "stream.arrow": arrow_stream,
    "a.csv": lambda texts: frame(texts).to_csv(index=False).encode(),
    "excel.csv": lambda texts: frame(texts).to_csv(index=False, sep=";").encode("utf-8-sig"),
    "a.tsv.gz": lambda texts: gzip.compress(frame(texts).to_csv(sep="\t").encode()),
    "a.wet": wet,
    "a.warc.wet.gz": lambda texts: b"".join(gzip.compress(wet([text])) for text in texts),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_places(library, scan, name):
    documents = library.documents(range(10))
    report = scan(library.write(name, WRITERS[name](documents)))
    assert (report["complete"], report["documents"], report["bad_records"]) == (True, 10, 0)
    assert report["bytes"] == len("".join(documents).encode())
    assert library.found(report) == list(range(10))
    for row, item in enumerate(report["items"][:10]):
        (match,) = item["matches"]
        assert match["record"] == row
        assert documents[row][match["start"] : match["end"]] == library.items[row]


@pytest.mark.parametrize("name", WRITERS)
def test_a_truncated_shard_is_never_complete(library, scan, name):
    content = WRITERS[name](library.documents(range(10)))
    library.write(f"corpus/{name}", content[: int(len(content) * 0.83)])
    library.write("corpus/whole.jsonl", lines(library.documents([20], padding=2000)))
    report = scan("corpus", status=3)
    assert (report["complete"], report["incomplete_shards"]) == (False, 1)
    assert report["problems"][0]["shard"] == f"corpus/{name}"
    assert 20 in library.found(report)
    assert 0 in library.found(report) or name.endswith(("parquet", "arrow"))


@pytest.mark.parametrize("name", [n for n in WRITERS if "wet" not in n and "strings" not in n])
def test_a_wrong_field_lists_those_present(library, scan, name):
    path = library.write(name, WRITERS[name](library.documents(range(10))))
    message = scan(path, "--corpus-field", "body", status=2)
    assert name in message and "'body'" in message and "text" in message.split("It has:")[1][:20]


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet", "a.csv"])
def test_one_wrong_field_among_right_ones_is_an_error(library, scan, name):
    path = library.write(name, WRITERS[name](library.documents(range(3))))
    assert "'titel'" in scan(path, "--corpus-field", "text", "--corpus-field", "titel", status=2)


def test_bad_lines_are_located_and_still_searched(library, scan):
    first, broken, other, last = library.documents(range(4))
    content = [
        lines([first]),
        b"\n",
        lines([broken])[:-4] + b"\n",
        library.lines([other], "body"),
        b"\xff\xfe\x00 junk\n",
        b'{"text": null}\n{"text": "\\ud800", "score": NaN}\n',
        lines([last]),
    ]
    report = scan(library.write("a.jsonl", b"".join(content)))
    assert (report["complete"], report["documents"], report["bad_records"]) == (True, 4, 3)
    assert [problem["line"] for problem in report["problems"]] == [3, 4, 5]
    assert [item["matches"][0]["record"] for item in report["items"][:4]] == [0, 2, 3, 7]
    assert report["counts"]["verbatim"] == 4


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", '{"text": "a"}\n'.encode("utf-16"), "UTF-16"),
        ("a.jsonl", b"plain\nwords\n", "No line"),
        ("a.jsonl", b'{"text": "a"}\r{"text": "b"}\r', "carriage return"),
        ("a.jsonl.gz", b"", "truncated"),
        ("a.jsonl.gz", b"version https://git-lfs", "cannot be read"),
        ("a.jsonl", b"version https://git-lfs.github.com/spec/v1\n", "LFS"),
        ("a.pdf", b"%PDF-1.4\nstream", "not text"),
        ("a.txt", "Привет, это не юникод".encode("cp1251"), "not UTF-8"),
        ("a.txt", b"/annex/objects/SHA256E-s1--0.txt\n", "git-annex"),
        ("a.tar", b"a.txt\0\0\0", "not text"),
    ],
)
def test_what_cannot_be_read_says_why(library, scan, name, content, cause):
    assert cause in scan(library.write(name, content), status=3)["problems"][0]["cause"]


def test_an_oversized_record_is_refused_and_the_rest_is_read(library, scan):
    before, after = library.documents([0, 1])
    report = scan(library.write("a.jsonl", lines([before, "a" * MAX_RECORD, after])), status=3)
    assert (report["problems"][0]["line"], library.found(report)) == (2, [0, 1])
    assert "32 MiB" in report["problems"][0]["cause"]
    assert report["items"][1]["matches"][0]["record"] == 2


@pytest.mark.parametrize("name", ["chat.jsonl", "chat.parquet"])
@pytest.mark.parametrize("field", ["chat", "chat.messages", "chat.messages[].content"])
def test_nested_fields_and_conversations(library, scan, name, field):
    start, end = library.items[3][:80].strip(), library.items[3][80:]
    turns = [{"role": "user", "content": start}, {"role": "assistant", "content": end}]
    records = pd.DataFrame([{"chat": {"messages": turns}, "other": library.items[4]}])
    is_json = name.endswith("jsonl")
    content = records.to_json(orient="records", lines=True) if is_json else records.to_parquet()
    report = scan(library.write(name, content), "--corpus-field", field)
    assert (library.found(report), report["counts"]["verbatim"]) == ([3], 1)
    assert "chat.messages" in scan(name, "--corpus-field", "chat.turns", status=2)


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet", "a.csv"])
def test_a_star_takes_every_field(library, scan, name):
    records = pd.DataFrame({"prompt": library.items[:2], "reply": library.items[2:4]})
    path = library.folder / name
    {
        "a.jsonl": lambda: records.to_json(path, orient="records", lines=True),
        "a.parquet": lambda: records.to_parquet(path),
        "a.csv": lambda: records.to_csv(path, index=False),
    }[name]()
    assert library.found(scan(name, "--corpus-field", "*")) == [0, 1, 2, 3]


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_token_ids_do_not_pass_for_text(library, scan, name):
    records = pd.DataFrame({"input_ids": [list(range(50))] * 3})
    content = (
        records.to_json(orient="records", lines=True) if "json" in name else records.to_parquet()
    )
    assert "Token ids" in scan(library.write(name, content), "--corpus-field", "*", status=2)


def test_a_field_named_like_a_speaker_is_read_when_it_holds_prose(library, scan):
    path = library.write("a.jsonl", library.lines(library.items[:2], "from"))
    assert library.found(scan(path, "--corpus-field", "*")) == [0, 1]


def test_a_source_folder(library, scan):
    library.write("src/deep/a.py", f"# {library.items[0]}")
    library.write("src/notes.txt.gz", gzip.compress(library.items[1].encode()))
    library.write("src/index.ts", f"// {library.items[2]}")
    library.write("src/package.json", json.dumps({"name": library.items[3]}, ensure_ascii=False))
    library.write("src/tsconfig.json", "{\n  // JSON with comments\n}")
    library.write("src/logo.png", b"\x89PNG\0")
    library.write("src/.git/HEAD", library.items[4])
    (library.folder / "src/deep/loop").symlink_to("..")
    report = scan("src")
    assert (library.found(report), report["skipped_files"]) == ([0, 1, 2, 3], 2)
    assert library.found(scan("src/*/*.py", "src/*.ts")) == [0, 2]


def test_a_long_text_file_is_one_document_with_no_seams(library, scan, monkeypatch):
    monkeypatch.setattr(reading, "_PART", 1000)
    text = " ".join(library.documents(range(40)))
    report = scan(library.write("book.txt", text))
    assert (report["documents"], report["counts"]["verbatim"]) == (1, 40)
    assert {item["documents"] for item in report["items"]} == {1}
    assert [i["matches"][0]["start"] for i in report["items"]] == list(
        map(text.find, library.items)
    )


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_cutting_a_file_into_pieces_changes_nothing(library, scan, monkeypatch, name):
    content = WRITERS[name](library.documents([*range(30), *range(10)]))
    library.write(name, content + b"junk\n" if name == "a.jsonl" else content)
    whole = scan(name)
    monkeypatch.setattr(pieces, "PIECE", 2000)
    assert scan(name) == whole
    assert scan(name)["cached_shards"] == 1


def test_nothing_to_scan_is_an_error(library, scan):
    assert "no text files" in scan("absent/*.jsonl", status=2)
    assert "holds no text" in scan(library.write("a.jsonl", ""), status=2)
