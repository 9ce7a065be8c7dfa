"""Shards of token ids, written as Megatron-LM, Dolma, datatrove, nanoGPT and llm.c write them."""

import gzip
import io
import json
import struct
from itertools import accumulate, chain, islice

import numpy as np
import pytest

from harness.corpora import pieces
from harness.corpora.tokens import documents
from harness.corpora.tokens.vocabulary import load_tokenizer, vocabulary_of

pytest.importorskip("tokenizers")
GPT2, END = "openai-community/gpt2", 50256


@pytest.fixture(scope="module")
def gpt2():
    return load_tokenizer(GPT2)


@pytest.fixture
def ids(library, gpt2):
    """Six documents, of which the first, fourth and last hold an item, and the other three."""
    library.write("tokenizer.json", gpt2.to_str())
    texts = [f"Plain words, {library.words(30)}" for _ in range(6)]
    texts[0], texts[3], texts[5] = library.documents([2, 7, 9])
    every = [gpt2.encode(text).ids for text in texts]
    return every, [every[n] for n in (1, 2, 4)]


def flat(docs, dtype="<u2"):
    return np.array([token for doc in docs for token in (*doc, END)], dtype).tobytes()


def ends(docs):
    return list(accumulate(len(doc) + 1 for doc in docs))


def saved(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def megatron(docs, dtype="<u2", code=8):
    """With no end-of-text token, and each document cut in two, as --split-sentences does."""
    lengths = [n for doc in docs for n in (len(doc) - 15, 15)]
    starts = np.cumsum([0, *lengths[:-1]]) * np.dtype(dtype).itemsize
    index = b"MMIDIDX\0\0" + struct.pack("<QBQQ", 1, code, len(lengths), len(docs) + 1)
    index += struct.pack(f"<{len(lengths)}i", *lengths) + starts.tobytes()
    index += np.arange(0, len(lengths) + 1, 2).tobytes()
    return {"a.bin": np.array([*chain(*docs)], dtype).tobytes(), "a.idx": index}


def dolma(docs):
    edges = zip([0, *ends(docs)], ends(docs), docs, strict=False)
    rows = "".join(f'{start},{end},"id,{doc[9]}",source.gz,1\r\n' for start, end, doc in edges)
    return {"a.npy": flat(docs, "<u4"), "a.csv.gz": gzip.compress(rows.encode(), mtime=0)}


def datatrove(docs):
    count = ends(docs)[-1]
    return {
        "a.ds": flat(docs),
        "a.ds.index": np.array(ends(docs), "<u8").tobytes(),
        "a.ds.loss": bytes(token % 2 for doc in docs for token in (*doc, END)),
        "a.ds.metadata": f"gpt2|2\n{count}\n{count} T".encode(),
    }


def llm_c(docs):
    tokens = np.array([token for doc in docs for token in (END, *doc)], "<u2")
    return {"a.bin": struct.pack("<256i", 20240520, 1, len(tokens), *[0] * 253) + tokens.tobytes()}


WRITERS = {
    "megatron": megatron,
    "megatron, int32": lambda docs: megatron(docs, "<i4", 4),
    "dolma": dolma,
    "datatrove": datatrove,
    "nanoGPT": lambda docs: {"a.bin": flat(docs)},
    "llm.c": llm_c,
    "numpy": lambda docs: {"a.npy": saved(np.frombuffer(flat(docs, "<i8"), "<i8"))},
    "rows": lambda docs: {"a.npy": saved(np.array([d + [END] * (400 - len(d)) for d in docs]))},
}


def write(library, files):
    for name, content in files.items():
        library.write(f"corpus/{name}", content)


@pytest.fixture(autouse=True)
def one_vocabulary(monkeypatch, gpt2, tables={}):  # noqa: B006
    """Loading it is most of a small scan."""
    from harness.corpora.tokens import listing

    def remembered(tokenizer, name):
        return tables.get(name) or tables.setdefault(name, vocabulary_of(tokenizer, name))

    monkeypatch.setattr(listing, "vocabulary_of", remembered)


@pytest.mark.parametrize("writer", WRITERS)
def test_each_is_scanned_and_cleaned(library, ids, scan, cli, writer):
    write(library, files := WRITERS[writer](ids[0]))
    report = scan(f"corpus/{next(iter(files))}", "--tokenizer", "tokenizer.json")
    found = [(i["verdict"], i["matches"][0]["record"]) for i in report["items"] if i["matches"]]
    assert (report["documents"], found) == (6, [("verbatim", n) for n in (0, 3, 5)])
    cleaned = cli("clean", "items.jsonl", "corpus", "--tokenizer", ".", "--out", "out", "--json")
    assert (cleaned.json["shards"], cleaned.json["dropped"]) == (1, 3)
    written = {path.name: path.read_bytes() for path in library.folder.glob("out/a.*")}
    assert written == WRITERS[writer](ids[1])


@pytest.mark.parametrize("writer", ["megatron", "nanoGPT", "llm.c"])
def test_blocks_and_pieces_change_nothing(library, ids, scan, monkeypatch, writer):
    write(library, WRITERS[writer](ids[0] * 3))
    whole = scan("corpus", "--tokenizer", "tokenizer.json", "--no-cache")
    monkeypatch.setattr(documents, "BLOCK", 250)
    monkeypatch.setattr(documents, "PIECE", 1000)
    monkeypatch.setattr(pieces, "PIECE", 1000)
    assert scan("corpus", "--tokenizer", "tokenizer.json", "--no-cache") == whole


def test_a_shard_without_documents_is_not_emptied(library, ids, cli):
    write(library, {"a.bin": flat([[*chain(*ids[0])]])[:-2], "b.bin": flat(ids[0])})
    outcome = cli("clean", "items.jsonl", "corpus", "--tokenizer", "tokenizer.json", "--out", "out")
    assert outcome.status == 3 and "nothing would be left" in outcome.stderr
    assert "shards: 1 of 2" in outcome.stdout
    assert [path.name for path in library.folder.glob("out/*.bin")] == ["b.bin"]


def test_a_document_of_many_blocks(library, ids, scan, gpt2, monkeypatch):
    write(library, {"a.bin": flat([[*chain(*ids[1] * 3, *ids[0])], ids[0][0]])})
    whole = scan("corpus", "--tokenizer", "tokenizer.json", "--no-cache")
    monkeypatch.setattr(documents, "BLOCK", 100)
    monkeypatch.setattr(documents, "MAX_ITEM_CHARACTERS", 200)
    parts = scan("corpus", "--tokenizer", "tokenizer.json", "--no-cache")
    assert (parts["items"], parts["documents"]) == (whole["items"], 2)


@pytest.mark.parametrize("name", [GPT2, "google-t5/t5-small", "google-bert/bert-base-uncased"])
def test_the_table_spells_what_the_library_does(name):
    tokenizer = load_tokenizer(name)
    tokens = tokenizer.encode("Zoë paid 1234 crowns 为了三个苹果 😀 unwillingly").ids
    ours = vocabulary_of(tokenizer, name).text(np.array(tokens))
    assert ours.split() == tokenizer.decode(tokens).split()


def test_what_cannot_be_read_is_never_passed(library, ids, scan):
    write(library, files := megatron(ids[0]))
    assert "--tokenizer" in scan("corpus", status=3)["problems"][0]["cause"]
    for damage, cause in [
        ({"a.bin": files["a.bin"][:-2]}, "truncated"),
        ({"a.bin": files["a.bin"] + b"ab"}, "longer than"),
        ({"a.bin": b"\xff\xff" + files["a.bin"][2:]}, "no ids of"),
        ({"a.idx": files["a.idx"][:-8]}, ".idx file is truncated"),
    ]:
        write(library, files | damage)
        report = scan("corpus", "--tokenizer", "tokenizer.json", status=3)
        assert cause in report["problems"][0]["cause"]


def test_the_key_of_a_corpus(library, ids, cli):
    write(library, megatron(ids[0]))
    library.write(
        "t.csv", "text,label\n" + "".join(f"{t},{n % 2}\n" for n, t in enumerate(library.items))
    )
    library.write("s/p.csv", "id,prediction\n" + "".join(f"{n},0\n" for n in range(40)))
    library.write(
        "s/submission.yaml", "name: s\nbenchmark: b\npredictions: p.csv\ntrained_on: [web]\n"
    )
    library.write(
        "benchmarks.yaml",
        "benchmarks:\n  b: {metric: accuracy, test: t.csv, label: label, text: text}\n"
        "corpora:\n  web: {path: corpus, tokenizer: tokenizer.json}\n",
    )
    assert cli("audit", "s", "--json").json["contamination"]["found"] == 3


def test_another_tokenizer_is_refused(data, library, gpt2, scan):
    """RoBERTa has GPT-2's tokens under other numbers, so every id is within its vocabulary."""
    with gzip.open(data / "corpus/wikipedia_en.jsonl.gz") as lines:
        texts = [json.loads(line)["text"][:2000] for line in islice(lines, 10)]
    write(library, {"a.bin": flat([gpt2.encode(text).ids for text in texts])})
    assert scan("corpus", "--tokenizer", GPT2)["documents"] == 10
    refusal = scan("corpus", "--tokenizer", "FacebookAI/roberta-base", status=2)
    assert "does not decode to text" in refusal
