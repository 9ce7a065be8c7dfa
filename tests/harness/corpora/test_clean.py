"""`benchvet clean`. Each output is compared with the same file made without the planted records."""

import bz2
import csv
import errno
import gzip
import io
import json
import lzma
import random
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import feather, parquet
from warcio.archiveiterator import ArchiveIterator
from xopen import xopen

from harness.corpora.cleaning import tasks

PLANTED = {0: 3, 4: 3, 5: 3, 6: 3, 7: 3, 9: 8, 11: 20}
"""Record and item: the first and the last, a run, and more of one item than a scan keeps."""


@pytest.fixture
def texts(library):
    """By record, all of them and those to be kept."""
    every = {
        n: library.documents([PLANTED[n]])[0] if n in PLANTED else f'é "{library.words(9)}",\n1'
        for n in range(12)
    }
    return every, {n: text for n, text in every.items() if n not in PLANTED}


@pytest.fixture
def clean(cli):
    def run(*arguments, status=0, out="out"):
        outcome = cli("clean", "items.jsonl", *arguments, "--out", out, "--json")
        assert outcome.status == status, outcome.stderr
        return outcome.stderr if status == 2 else outcome.json

    return run


def records(texts):
    return [{"n": n, "text": text, "x": 1.0} for n, text in texts.items()]


def lines(texts):
    return "".join(
        json.dumps(row, separators=(" ,", ":")) + "\n" for row in records(texts)
    ).encode()


def untidy(texts):
    """A byte-order mark, blank lines, a line that is not JSON or UTF-8, and CRLF."""
    head = b'\xef\xbb\xbf{"text": "first"}\r\n\r\n{"text": broken \xff}\r\n'
    return head + lines(texts).replace(b"\n", b"\r\n")


def delimited(texts, title="", **style):
    writer = csv.writer(text := io.StringIO(), **style)
    writer.writerows([["n", "text"], [], *texts.items()])
    return (title + text.getvalue()).encode()


def pages(texts):
    def page(kind, body):
        head = f"WARC/1.0\r\nWARC-Type: {kind}\r\nContent-Length: {len(body)}\r\n\r\n"
        return head.encode() + body + b"\r\n\r\n"

    return [page("warcinfo", b"a: b"), *(page("conversion", t.encode()) for t in texts.values())]


def columns(texts):
    return {"text": {str(n): t for n, t in texts.items()}, "n": {str(n): n for n in texts}}


STREAMS = {
    "a.jsonl": lines,
    "untidy.jsonl": untidy,
    "part-00000": lines,
    "lines.json": lines,
    "a.jsonl.gz": lambda t: gzip.compress(lines(t)[:50]) + gzip.compress(lines(t)[50:]),
    "a.jsonl.bz2": lambda t: bz2.compress(lines(t)),
    "a.jsonl.xz": lambda t: lzma.compress(lines(t)),
    "a.jsonl.zst": lambda t: pa.compress(lines(t), "zstd", asbytes=True),
    "array.json": lambda t: json.dumps(records(t)).encode(),
    "pretty.json": lambda t: json.dumps(records(t), indent=2).replace("\n", "\r\n").encode(),
    "objects.json": lambda t: "\n".join(json.dumps(r, indent=1) for r in records(t)).encode(),
    "wrapped.json": lambda t: json.dumps({"tags": [1, 2], "data": records(t)}, indent=1).encode(),
    "one_line.json": lambda t: json.dumps({"data": records(t), "v": 1}).encode(),
    "columns.json": lambda t: json.dumps(columns(t)).encode(),
    "a.csv": delimited,
    "titled.csv": lambda t: delimited(t, "\ufeffExported today\n\n", delimiter=";"),
    "a.tsv": lambda t: delimited(t, delimiter="\t", quoting=csv.QUOTE_ALL, lineterminator="\n"),
    "a.wet": lambda t: b"".join(pages(t)),
    "a.warc.wet.gz": lambda t: b"".join(map(gzip.compress, pages(t))),
}


def unpacked(source):
    with xopen(source, "rb", threads=0) as file:
        return file.read()


@pytest.mark.parametrize("name", STREAMS)
def test_kept_records_are_the_same_bytes(library, texts, clean, scan, name):
    every, kept = texts
    source = library.write(f"corpus/deep/{name}", content := STREAMS[name](every))
    report = clean("corpus")
    written = library.folder / "out/deep" / name
    assert unpacked(written) == unpacked(library.write(f"expected/{name}", STREAMS[name](kept)))
    assert written.read_bytes()[:2] == content[:2]
    assert source.read_bytes() == content
    assert (report["dropped"], report["documents"]) == (7, scan("corpus")["documents"])
    again = scan("out")
    assert (library.found(again), again["documents"]) == ([], report["documents"] - 7)


def test_a_web_archive_keeps_a_member_for_each_record(library, texts, clean):
    library.write("a.wet.gz", STREAMS["a.warc.wet.gz"](texts[0]))
    clean("a.wet.gz")
    with (library.folder / "out/a.wet.gz").open("rb") as file:
        assert len(list(ArchiveIterator(file))) == 6


def test_columnar_files_keep_their_schema_and_compression(library, texts, clean, scan):
    every, kept = (pa.Table.from_pylist(records(t), metadata={"by": "us"}) for t in texts)
    (folder := library.folder / "corpus").mkdir()
    parquet.write_table(every, folder / "a.parquet", compression="zstd", row_group_size=4)
    feather.write_feather(every, folder / "b.feather", "zstd", chunksize=5)
    with pa.ipc.new_stream(folder / "c.arrow", every.schema) as stream:
        stream.write_table(every)
    assert clean("corpus")["dropped"] == 21
    out = library.folder / "out"
    assert parquet.read_table(out / "a.parquet").equals(kept, check_metadata=True)
    about = parquet.read_metadata(out / "a.parquet")
    assert (about.num_row_groups, about.row_group(0).column(1).compression) == (2, "ZSTD")
    assert feather.read_table(out / "b.feather").equals(kept, check_metadata=True)
    assert b"\x28\xb5\x2f\xfd" in (out / "b.feather").read_bytes()
    assert pa.ipc.open_stream(out / "c.arrow").read_all().equals(kept, check_metadata=True)
    assert library.found(scan("out")) == []


def test_a_workbook_loses_only_those_rows(library, texts, clean):
    book = openpyxl.Workbook()
    for row in [["Export"], [], ["n", "text"], *texts[0].items()]:
        book.active.append(row)
    book.save(library.folder / "a.xlsx")
    assert clean("a.xlsx")["dropped"] == 7
    rows = list(openpyxl.load_workbook(library.folder / "out/a.xlsx").active.values)
    assert rows == [("Export", None), (None, None), ("n", "text"), *texts[1].items()]


@pytest.mark.parametrize("place", ["title", "visible", "hidden"])
def test_a_workbook_with_an_item_outside_its_table_is_not_written(library, clean, scan, place):
    book, item = openpyxl.Workbook(), library.items[3]
    rows = [["n", "text"], *([n, library.words(9)] for n in range(4))]
    for row in [[item if place == "title" else "Export"], [], *rows]:
        book.active.append(row)
    if place != "title":
        other = book.create_sheet()
        other.sheet_state, other["A1"] = place, item
    book.save(library.folder / "a.xlsx")
    found = scan("a.xlsx")
    assert (found["items"][3]["verdict"], found["documents"]) == ("verbatim", 4)
    assert "outside the table's rows" in clean("a.xlsx", status=3)["problems"][0]["cause"]
    assert not (library.folder / "out/a.xlsx").exists()


def test_every_column_of_that_name_is_searched(library, clean):
    kept = f"text,Text\n{library.words(9)},{library.words(9)}\n"
    library.write("a.csv", f'{kept}{library.words(9)},"{library.items[3]}"\n')
    assert clean("a.csv")["dropped"] == 1
    assert (library.folder / "out/a.csv").read_text() == kept


def test_a_link_does_not_take_the_name_of_its_target(library, texts, clean):
    library.write("data/v2/a.jsonl", lines(texts[0]))
    (library.folder / "data/latest").symlink_to("v2")
    assert "data/latest" in clean("data")["not_checked"][0]["reason"]
    assert (library.folder / "out/v2/a.jsonl").read_bytes() == lines(texts[1])
    assert "second name" not in str(clean("data/v2/**", out="again")["not_checked"])


def test_the_first_row_of_a_file_without_a_header(library, texts, clean):
    first, second = (library.documents([row])[0].replace("\n", " ") for row in (1, 2))
    kept = "".join(f"{n}\t{library.words(9)}\n" for n in range(3))
    library.write("a.tsv", f"8\t{first}\n{kept}9\t{second}\n")
    assert clean("a.tsv", "--corpus-field", "*")["dropped"] == 2
    assert (library.folder / "out/a.tsv").read_text() == kept


def manifest(library, report):
    return list(map(json.loads, (library.folder / report["manifest"]).read_text().splitlines()))


def test_the_layout_and_the_manifest(library, texts, clean):
    library.write("data/web/a.jsonl", lines(texts[0]))
    library.write("data/code/leak.py", library.documents([1])[0])
    library.write("data/code/lib/fine.py", "x = 1\n")
    library.write("data/code/logo.png", b"\x89PNG")
    library.write("more.csv", pd.DataFrame({"question": library.items[20:22]}).to_csv())
    fields = ["--item-field", "text", "--item-field", "question", "--more-items", "*.csv"]
    report = clean("data/web/*.jsonl", "data/code", *fields)
    out = library.folder / "out"
    files = {str(p.relative_to(out)) for p in out.glob("[!.]*/**/*") if p.is_file()}
    assert (files, report["skipped_files"]) == ({"web/a.jsonl", "code/lib/fine.py"}, 1)
    listed = {
        (line["shard"], line["record"]): [(i["benchmark"], i["id"]) for i in line["items"]]
        for line in manifest(library, report)
    }
    expected = {("web/a.jsonl", n): [("items.jsonl", str(item))] for n, item in PLANTED.items()}
    expected["web/a.jsonl", 11].append(("more.csv", "0"))
    assert listed == expected | {("code/leak.py", 0): [("items.jsonl", "1")]}
    assert [(b["found"], b["dropped"]) for b in report["benchmarks"]] == [(4, 8), (1, 1)]


def test_short_questions_go_only_from_a_file_that_vouches_for_them(library, clean, scan):
    short = "Who painted the Sistine ceiling?"
    library.write("items.jsonl", library.lines([*library.items, short]))
    library.write("corpus/quiz.jsonl", library.lines([*library.items[:25], short, "Kept."]))
    library.write("corpus/page.jsonl", library.lines([short, library.items[0]]))
    assert clean("corpus")["dropped"] == 27
    assert (library.folder / "out/page.jsonl").read_bytes() == library.lines([short])
    assert library.found(scan("out")) == []


def test_a_shard_that_was_not_read_to_its_end_is_not_written(library, texts, clean):
    library.write("corpus/a.jsonl", lines(texts[0]))
    whole = gzip.compress(lines(texts[0]))
    library.write("corpus/b.jsonl.gz", whole[:-200])
    library.write("corpus/c.jsonl", b'{"text": null}\n')
    report = clean("corpus", status=3)
    assert [p.name for p in (library.folder / "out").glob("[!.]*")] == ["a.jsonl"]
    assert [(line["shard"], line["reason"]) for line in manifest(library, report)[7:]] == [
        ("b.jsonl.gz", "not_scanned"),
        ("c.jsonl", "not_scanned"),
    ]
    library.write("corpus/b.jsonl.gz", whole)
    library.write("corpus/c.jsonl", lines(texts[1]))
    report = clean("corpus", "--workers", "2")
    assert (report["resumed_shards"], report["dropped"], report["documents"]) == (1, 14, 29)


def test_only_what_still_holds_is_resumed(library, texts, clean):
    for name in "abc":
        library.write(f"corpus/{name}.jsonl", lines(texts[0]))
    first = clean("corpus")
    library.write("corpus/a.jsonl", lines(texts[0]) * 2)
    (library.folder / "out/b.jsonl").unlink()
    second = clean("corpus")
    assert (first["dropped"], second["dropped"], second["resumed_shards"]) == (21, 28, 1)
    assert (library.folder / "out/b.jsonl").read_bytes() == lines(texts[1])
    library.write("items.jsonl", library.lines(library.items[8:]))
    third = clean("corpus")
    assert (third["dropped"], third["resumed_shards"]) == (8, 0)


@pytest.mark.parametrize(
    ("out", "cause"),
    [
        ("corpus", "holds the input"),
        ("link", "holds the input"),
        (".", "holds the input"),
        ("corpus/out", "inside the corpus"),
        ("mine", "already holds a.jsonl"),
        ("s3://bucket/out", "should be a folder"),
    ],
)
def test_nothing_is_written_over(library, texts, clean, out, cause):
    library.write("corpus/a.jsonl", lines(texts[0]))
    library.write("mine/a.jsonl", "mine")
    (library.folder / "link").symlink_to("corpus")
    before = {path: path.is_file() and path.read_bytes() for path in library.folder.rglob("*")}
    assert cause in clean("corpus", out=out, status=2)
    assert before == {p: p.is_file() and p.read_bytes() for p in library.folder.rglob("*")}


def test_a_wrong_field_is_refused_and_can_be_put_right(library, clean):
    library.write("a.jsonl", library.lines(library.documents([1]) + ["Kept."], "body"))  # noqa: RUF005
    assert "It has: body" in clean("a.jsonl", status=2)
    assert clean("a.jsonl", "--corpus-field", "body")["dropped"] == 1


def test_real_text(data, cli, scan, library):
    """The questions go into other people's shards, a real Common Crawl page among them."""
    rng, items = random.Random(0), []
    names = ["pubmed_abstracts.jsonl.gz", "stackexchange.jsonl.zst", "openwebtext2.parquet"]
    before = {}
    for name in names:
        path = data / "corpus" / name
        frame = pd.read_parquet(path) if "parquet" in name else pd.read_json(path, lines=True)
        before[name] = list(frame["text"])
        items += [" ".join(text.split()[20:70]) for text in rng.sample(before[name], 5)]
    wet = data / "corpus/commoncrawl_page.warc.wet.gz"
    items.append(" ".join(unpacked(wet).decode().split()[300:360]))
    library.write("items.jsonl", library.lines(items))
    corpora = [*(data / "corpus" / name for name in names), wet]
    report = cli("clean", "items.jsonl", *corpora, "--out", "out", "--json").json
    assert (report["complete"], report["changed_shards"]) == (True, 4)
    for name in names:
        gone = {line["record"] for line in manifest(library, report) if line["shard"] == name}
        path = library.folder / "out" / name
        frame = pd.read_parquet(path) if "parquet" in name else pd.read_json(path, lines=True)
        assert list(frame["text"]) == [t for n, t in enumerate(before[name]) if n not in gone]
    assert library.found(scan("out")) == []


def test_a_remote_folder(library, texts, clean):
    for name in ("a.jsonl.gz", "deep/a.csv"):
        library.write(f"site/data/{name}", STREAMS[name.removeprefix("deep/")](texts[0]))
    handler = partial(SimpleHTTPRequestHandler, directory=library.folder / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        report = clean(f"http://127.0.0.1:{server.server_port}/data/")
        server.shutdown()
    assert report["dropped"] == 14
    assert unpacked(library.folder / "out/a.jsonl.gz") == lines(texts[1])
    assert (library.folder / "out/deep/a.csv").read_bytes() == delimited(texts[1])


def test_a_full_disk_leaves_no_part_of_a_file(library, texts, clean, cli, monkeypatch):
    library.write("a.jsonl", lines(texts[0]))

    def fill(shard, fields, dropped, outs):
        outs[0].write(b"{")
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(tasks, "write_without", fill)
        outcome = cli("clean", "items.jsonl", "a.jsonl", "--out", "out")
    assert (outcome.status, "No space left" in outcome.stderr) == (3, True)
    assert {p.name for p in (library.folder / "out").rglob("*") if p.is_file()} <= {"lock"}
    assert clean("a.jsonl")["dropped"] == 7
