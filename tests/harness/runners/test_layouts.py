"""The files that `reads` writes and `writes` reads, against pandas and NumPy as code uses them."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

from audit.findings import Notes
from harness.config.repository import Writes
from harness.execution.outputs import Outputs
from harness.execution.session import open_session
from harness.execution.written import output_name, read_written
from harness.runners.interface import Ending, Fault
from harness.sources import prepare

ROWS = pd.DataFrame(
    {
        "text": ['he said "no", twice', "=1+1", "naïve; plain", "007"] * 3,
        "size": [1.5, 2, 1e-7, 4] * 3,
        "count": range(12),
        "label": [0, 1] * 6,
    }
)
NUMBERS = ROWS.drop(columns="text")


def csv(**layout):
    return partial(pd.DataFrame.to_csv, **{"index": False} | layout)


def split_at_tabs(path):
    return pd.DataFrame(line.split("\t") for line in path.read_text().splitlines())


def join_at_tabs(frame, path):
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in frame.to_numpy()))


SHIPPED = {
    "plain.csv": (ROWS, csv(), pd.read_csv),
    "packed.csv.gz": (ROWS, csv(), pd.read_csv),
    "indexed.csv": (ROWS, csv(index=True), partial(pd.read_csv, index_col=0)),
    "semicolons.csv": (ROWS, csv(sep=";"), partial(pd.read_csv, sep=";")),
    "headless.csv": (ROWS, csv(header=False), partial(pd.read_csv, header=None)),
    "split.dev": (ROWS, join_at_tabs, split_at_tabs),
    "spaces.txt": (NUMBERS, lambda f, p: np.savetxt(p, f), lambda p: pd.DataFrame(np.loadtxt(p))),
    "matrix.npy": (NUMBERS, lambda f, p: np.save(p, f), lambda p: pd.DataFrame(np.load(p))),
    "list.json": (ROWS, partial(pd.DataFrame.to_json, orient="records"), pd.read_json),
    "lines.json": (
        ROWS,
        partial(pd.DataFrame.to_json, orient="records", lines=True),
        partial(pd.read_json, lines=True),
    ),
    "table.parquet": (ROWS, pd.DataFrame.to_parquet, pd.read_parquet),
    "table.feather": (ROWS, pd.DataFrame.to_feather, pd.read_feather),
    "book.xlsx": (ROWS, partial(pd.DataFrame.to_excel, index=False), pd.read_excel),
}


@pytest.fixture
def placed(bench):
    def place(rows, reads, ship=lambda folder: None):
        rows.to_csv(bench.root / "test.csv", index=False)
        bench.configure(keep_order=True, **dict.fromkeys(("train", "id", "group", "hidden")))
        ship(bench.submit(reads={"test": reads}, writes="out.txt"))
        with bench.case() as case, open_session(case, "local", Notes()) as session:
            folder = prepare(session).blinded["test"].folder
            return [path.rename(bench.root / path.name) for path in sorted(folder.glob("?-*"))]

    return place


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize("name", SHIPPED)
def test_the_code_loads_what_it_would_from_its_own_copy(placed, bench, name, labelled):
    rows, save, load = SHIPPED[name]
    own = rows if labelled else rows.drop(columns="label")
    [path] = placed(rows, name, lambda folder: save(own, folder / name))
    given, wanted = load(path), load(bench.root / "entry" / name)
    if name.endswith("xlsx"):
        wanted["text"] = rows.text  # pandas itself saved one as a formula.
    pd.testing.assert_frame_equal(given, wanted)


def test_the_keys_say_what_no_copy_shows(placed):
    inputs = {"path": "x.csv", "columns": ["count", "size"], "header": ["a", "b"], "separator": "|"}
    labels = {"path": "y.txt", "columns": "label", "header": False}
    x, y, bare = placed(ROWS, [inputs, labels, "z.tsv"])
    assert x.read_text().startswith("a|b\n0|1.5\n") and y.read_text() == "0\n1\n" * 6
    assert bare.read_text().startswith("text\tsize\tcount\n")


WRITTEN = {
    "lines": ("o.txt", {}, "1\n0\n1\n"),
    "a header": ("o.csv", {}, "guess\n1\n0\n1\n"),
    "savetxt": ("o.txt", {}, "".join(f"{n:.18e}\n" for n in (1, 0, 1))),
    "exponents": ("o.txt", {}, "1E+00\n0E+00\n1E+00\n"),
    "an index": ("o.csv", {}, ",0\n0,1\n1,0\n2,1\n"),
    "by number": ("o.out", {"prediction": "2"}, "x y\t1\nz\t0\nw\t1\n"),
    "by number, headed": ("o.csv", {"prediction": "2"}, "k,v\nx,1\nz,0\nw,1\n"),
    "ids": ("o.csv", {"id": "Key"}, "key,v\nb,0\na,1\nc,1\n"),
    "ids, headless": ("o.tsv", {"id": "1"}, "b\t0\na\t1\nc\t1\n"),
    "codes": ("o.txt", {"classes": {"7": "1", "8": "0"}}, "7.0\n8\n7\n"),
    "a list": ("o.json", {}, "[1, 0, 1]"),
    "records": ("o.jsonl", {"prediction": "v"}, '{"v": 1}\n{"v": 0}\n{"v": 1}\n'),
    "an array": ("o.npy", {}, np.array([1, 0, 1])),
}


def read(folder, path, keys, content):
    writes = Writes(path=path, **keys)
    saved = folder / output_name(writes)
    saved.write_text(content) if isinstance(content, str) else np.save(saved, content)
    left = Outputs(folder, saved.name, Ending(0, 0, ""))
    return read_written(left, writes, ["b", "a", "c"], ["a", "b", "c"], Notes())


@pytest.mark.parametrize("form", WRITTEN)
def test_predictions_as_code_saves_them(tmp_path, form):
    assert read(tmp_path, *WRITTEN[form]).values == ("0", "1", "1")


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        ("o.txt", "1\n0\n", "2 rows for 3 items"),
        ("o.txt", "1\n0\n1\n1\n", "4 rows for 3 items"),
        ("o.csv", "a,b\n1,1\n0,0\n1,1\n", "Name the `prediction`"),
        ("o.npy", np.array([{}, {}, {}]), "not a NumPy array"),
        ("o.json", "[[1, 2], 0, 1]", "different lengths"),
        ("o.txt", "", "is empty"),
    ],
)
def test_rows_that_cannot_be_lined_up_are_refused(tmp_path, path, content, cause):
    with pytest.raises(Fault) as raised:
        read(tmp_path, path, {}, content)
    assert raised.value.code == "invalid-output" and cause in raised.value.log
