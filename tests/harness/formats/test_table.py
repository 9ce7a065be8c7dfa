import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from xopen import xopen

from harness.errors import InputError
from harness.formats import limits
from harness.formats.table import read_table

CLEAN = 'id,label,p\n007,NA,0.25\n008,None,0.5\n009,"no, é",1.125\n'
CELLS = {
    "id": ["007", "008", "009"],
    "label": ["NA", "None", "no, é"],
    "p": ["0.25", "0.5", "1.125"],
}
ROWS = [dict(zip(CELLS, row, strict=True)) for row in zip(*CELLS.values(), strict=True)]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")

    def write_and_read(content, name="t.csv"):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(folder / name)

    return write_and_read


def cells(table):
    return {header.lower(): table.text(header) for header in table.frame}


def column(read, *values):
    return read("\n".join(json.dumps({"x": value}) for value in values), "t.jsonl")


SAVED = {
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "decimal commas": "id;label;p\n007;NA;0,25\n008;None;0,5\n009;no, é;1,125\n",
    "quoted commas": 'id,label,p\n007,NA,"0,25"\n008,None,"0,5"\n009,"no, é","1,125"\n',
    "tabs": "id\tlabel\tp\n007\tNA\t0.25\n008\tNone\t0.5\n009\tno, é\t1.125\n",
    "padding": 'id, label, p\n007, NA, 0.25\n008, None, 0.5\n009, "no, é", 1.125\n',
    "headers": CLEAN.replace("id,label,p", " ID ,Label,P "),
    "title": "Results, final\n\n" + CLEAN,
    "padded title": "Results,,\nExported:,2024-01-31,\n,,\n" + CLEAN,
    "sep line": "sep=,\n" + CLEAN,
    "blank rows": CLEAN.replace("\n008", "\n\n  \n,,\n008") + ",,\n\n",
    "empty column": CLEAN.replace("\n", ",\n"),
    "index": pd.DataFrame(CELLS, index=[5, 0, 2]).to_csv(),
    "index twice": pd.DataFrame({"Unnamed: 0": [0, 1, 2], **CELLS}).to_csv(),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_saved_file_equals_its_clean_twin(read, how):
    table = read(SAVED[how])
    assert cells(table) == CELLS
    assert list(table.frame.index) == [0, 1, 2]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.CSV.gz", gzip.compress(CLEAN.encode())),
        ("t.csv.bz2", bz2.compress(CLEAN.encode())),
        ("t.csv.xz", lzma.compress(CLEAN.encode())),
        ("t.csv.zst", limits.zstd.compress(CLEAN.encode())),
        ("t.json", json.dumps(ROWS, indent=1)),
        ("t.json", json.dumps({"version": 1, "data": ROWS})),
        ("t.json", json.dumps(CELLS)),
        ("t.json", pd.DataFrame(CELLS).to_json()),
        ("t.json", "\n".join(map(json.dumps, ROWS))),
        ("t.jsonl", "\ufeff" + "\r\n\r\n".join(map(json.dumps, ROWS))),
        ("t.jsonl", json.dumps(ROWS)),
        ("t.parquet", pd.DataFrame(CELLS, index=[5, 0, 2]).to_parquet()),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 12 else "",
)
def test_every_format_gives_the_same_cells(read, name, content):
    assert cells(read(content, name)) == CELLS


def test_a_workbook_gives_the_text_that_it_shows(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the study"])
    sheet = book.create_sheet("data")
    for row in (["Title"], [], ["id", "label", "day"], [7, 1.0, datetime(2024, 1, 31)], [8, "NA"]):
        sheet.append(row)
    sheet["A4"].number_format = sheet["A5"].number_format = "000"
    book.save(tmp_path / "t.xlsx")
    expected = {"id": ["007", "008"], "label": ["1", "NA"], "day": ["2024-01-31", ""]}
    assert cells(read_table(tmp_path / "t.xlsx")) == expected
    book.copy_worksheet(sheet)
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="several sheets"):
        read_table(tmp_path / "t.xlsx")


def test_typed_cells_are_spelt_as_written(read):
    assert column(read, 1, 1.0, True, None, ["é"]).text("x") == ["1", "1.0", "True", "", '["é"]']
    typed = pd.DataFrame({"n": pd.array([1, None], "Int64"), "f": np.float32([0.1, 0.3])})
    table = read(typed.to_parquet(), "t.parquet")
    assert cells(table) == {"n": ["1", ""], "f": ["0.1", "0.3"]}


@pytest.mark.parametrize(
    ("content", "kept"),
    [
        ("id;x\n1;1,000\n2;12,500\n", ["1,000", "12,500"]),
        ("id\tx\n1\t1,2\n2\t3\n", ["1,2", "3"]),
        ("id,x\n1, Yes\n2, No\n", [" Yes", " No"]),
        ('id\tx\n1\t"Go," he said\n2\t"open\n', ['"Go," he said', '"open']),
        ("x\na\nb;c\nd\n", ["a", "b;c", "d"]),
        (",x\nfirst,1\nsecond,2\n", ["1", "2"]),
    ],
)
def test_what_may_be_meant_is_left_alone(read, content, kept):
    assert read(content).text("x") == kept


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "", "is empty"),
        ("t.csv", CLEAN.encode("latin-1"), "UTF-8"),
        ("t.csv", CLEAN.encode("utf-16"), "UTF-16"),
        ("t.csv", "id,p\n1,0,5\n2,0,25\n", "row 2 has 3 cells under 2 headers"),
        ("t.csv", 'id,p\n1,"open\n2,b\n', "quote is not closed"),
        ("t.csv", "id,p,p\n1,2,3\n", "'p' appears 2 times"),
        ("t.csv.gz", gzip.compress(CLEAN.encode())[:-12], "cut short"),
        ("t.csv.gz", gzip.compress(b"")[:10] + b"\xff" * 40, "damaged"),
        ("t.jsonl", '{"a": 1}\n{"a": \n', "line 2"),
        ("t.jsonl", '{"a": 1}\n[1]\n', "record 2"),
        ("t.json", "3", "not a table"),
        ("t.json", "[" * 100_000, "nested deeper"),
        ("t.jsonl", '{"a": ' + "[" * 101 + "]" * 101 + "}", "nested deeper"),
        ("t.parquet", CLEAN, "Parquet"),
        ("t.xlsx", CLEAN, "damaged"),
        ("t.xls", CLEAN, "Save the table as"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 22 else "",
)
def test_a_bad_file_is_refused_with_its_cause(read, name, content, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read(content, name)
    assert name in str(refusal.value)


def test_limits_apply_after_decompression(tmp_path, monkeypatch, read):
    with xopen(tmp_path / "line.csv.gz", "wb", compresslevel=1, threads=0) as stream:
        stream.writelines([b"a" * limits.MIB] * 66)
    with pytest.raises(InputError, match="line over the limit of 64 MiB"):
        read_table(tmp_path / "line.csv.gz")
    with pytest.raises(InputError, match="100,000 columns"):
        read(",".join(f"c{at}" for at in range(100_001)))
    monkeypatch.setattr(limits, "MAX_BYTES", limits.MIB)
    monkeypatch.setattr(limits, "MAX_DOCUMENT_BYTES", limits.MIB)
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 2 * limits.MIB)
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"1,2\n" * limits.MIB))
    for name in ("t.xlsx", "t.csv.gz"):
        with pytest.raises(InputError, match="larger than the limit of 1 MiB"):
            read_table(tmp_path / name)


@pytest.mark.parametrize(
    ("written", "values"),
    [
        (["83%", " 7.1 % ", "0.5"], [0.83, 0.071, 0.5]),
        (["0,5", "1,234", "1.234,5"], [0.5, 1.234, 1234.5]),
        (["987,5", "1.234", "1.250.000"], [987.5, 1234, 1250000]),
        (["1,234", "1,234.5"], [1234, 1234.5]),
        (["−1", "2.5E-01", "１２", "1 000"], [-1, 0.25, 12, 1000]),
        (["", "NA", None, 3], [np.nan, np.nan, np.nan, 3]),
    ],
)
def test_numbers(read, written, values):
    np.testing.assert_array_equal(column(read, *written).numbers("x"), values)


@pytest.mark.parametrize(
    ("content", "value"),
    [
        ('x,p\n"1,234",0.83\n5,0.5\n', 1234),
        ("x;p\n1.234;0,83\n987;0,5\n", 1234),
        ("x;p\n1.234;0,83\n0.5;0,5\n", 1.234),
        ("x;p\n1,234;0.83\n5;NA\n", 1234),
        ('x,n\n"1,234","2,000,000"\n5,7\n', 1234),
        ('x,p\n"1,234",a\n987,b\n', 1234),
        ('x,p\n"$1,234",a\n$5,b\n', 1234),
        ('x,p\n"1,234","0,83"\n987,"0,5"\n', 1.234),
        ("x\tp\n1,234\t12,75\n5\t3\n", 1.234),
        ("x;p\n1.234;a\n987,50;b\n", 1234),
        ('x,p\n"1,234",1.500\n5,2\n', None),
        ('x,p\n"1,234",3.5\n5,large\n', None),
        ('x,p\n"1,234",a\n987,b\n1500,c\n', None),
        ('x,p,q\n"1,234",0.83,"12,75"\n5,1,1\n', None),
        ('x,p,q\n"1,234",0.83,"0,75"\n5,1,1\n', None),
    ],
)
def test_the_rest_of_the_file_says_what_a_comma_means(read, content, value):
    if value is None:
        with pytest.raises(InputError, match="decimal comma or a thousands separator"):
            read(content).numbers("x")
    else:
        assert read(content).numbers("x")[0] == value


@pytest.mark.parametrize("written", [["1", "1,234"], ["83%", "85"], ["1", "inf"], ["1", "about 2"]])
def test_a_doubtful_number_is_refused_by_row(read, written):
    with pytest.raises(InputError, match=f"data row 2: '{written[1]}'"):
        column(read, *written).numbers("x")


@pytest.mark.parametrize(
    "written",
    [
        ["2024-01-31", "2024-02-01T01:00:00+01:00"],
        ["31/01/2024", "01/02/2024"],
        ["1/31/24", "2/1/24 00:00"],
        ["31.01.2024", "1.2.2024"],
        ["2024/01/31", "20240201"],
        ["31 Jan 2024", "February 1, 2024"],
        ["31-Jan-24", 1706745600],
    ],
)
def test_dates(read, written):
    dates = column(read, *written, "").dates("x")
    assert list(dates[:2]) == list(pd.to_datetime(["2024-01-31", "2024-02-01"], utc=True))
    assert pd.isna(dates[2])


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        (["01/02/2024"], "day or the month"),
        (["31/01/2024", "01/31/2024"], "unlike other cells"),
        (["45322"], "serial number"),
        (["May"], "not a date"),
        (["2024-02-30"], "not a date"),
    ],
)
def test_a_doubtful_date_is_refused(read, written, cause):
    with pytest.raises(InputError, match=cause):
        column(read, *written).dates("x")


TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=12)


@settings(deadline=None, max_examples=150)
@given(
    rows=st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=6),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_text_survives_a_round_trip(read, rows, separator, quoting):
    # The letter keeps a cell from being a number with a decimal comma, which is rewritten.
    body = [[f"{at:03}", f"{a}x", f"x{b}"] for at, (a, b) in enumerate(rows)]
    saved = io.StringIO()
    csv.writer(saved, delimiter=separator, quoting=quoting).writerows([["id", "a", "b"], *body])
    assert read(saved.getvalue()).frame.to_numpy().tolist() == body


@settings(deadline=None, max_examples=300)
@given(
    content=st.binary(max_size=40) | st.text('ab1,;\t"\n\r {}[]:.%/-', max_size=40),
    name=st.sampled_from(["t.csv", "t.json", "t.jsonl", "t.parquet", "t.xlsx", "t.csv.gz"]),
)
def test_any_bytes_are_read_or_refused(read, content, name):
    try:
        table = read(content, name)
        for header in table.frame:
            assert len(table.text(header)) == len(table.numbers(header)) == len(table)
            assert len(table.dates(header)) == len(table)
    except InputError as refusal:
        assert name in str(refusal)


@settings(deadline=None)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=5))
def test_decimal_commas_lose_no_digit(read, values):
    rows = [f"{at};{str(value).replace('.', ',')}" for at, value in enumerate([0.5, *values])]
    assert read("\n".join(["id;x", *rows])).numbers("x").tolist() == [0.5, *values]


def test_a_test_set_that_ends_in_a_total_is_refused(cli, tmp_path):
    (tmp_path / "test.csv").write_text("id,x,label\na,1,0\nb,2,1\nc,3,1\nTotal,6,2\n")
    (tmp_path / "benchmarks.yaml").write_text(
        "version: 1\nbenchmarks:\n  b: {metric: accuracy, test: test.csv, id: id, label: label}\n"
    )
    (tmp_path / "p.csv").write_text("id,prediction\na,0\nb,1\nc,1\n")
    (tmp_path / "submission.yaml").write_text(
        "name: s\nteam: t\nbenchmark: b\npredictions: p.csv\n"
    )
    outcome = cli("audit", ".")
    assert outcome.status == 2
    assert "test.csv: its last row, 'Total', looks like a summary" in outcome.stderr


def test_a_point_is_not_guessed_at_in_a_column_with_both_decimal_marks(read):
    with pytest.raises(InputError, match="both decimal marks"):
        column(read, "987,50", "12.75", "1.234").numbers("x")
