"""Saves a table in the format that its name asks for, as someone else's code will read it."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from xopen import xopen

from harness.errors import InputError
from harness.formats.headless import SPACES
from harness.formats.limits import TABLE_FORMATS, extension
from harness.formats.table import Table

_NUMBER = re.compile(r"[-+]?((0|[1-9]\d{0,17})(\.\d*)?|\.\d+)([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Style:
    header: tuple[str, ...] | None
    """None for text without one."""
    separator: str = ","
    quoted: bool = True
    """Whether its reader takes a quote at the start of a cell to open it."""
    lines: bool = False
    """JSON with an object on each line, whatever its extension."""


def format_of(path: Path) -> str:
    """Any extension that names no other format is delimited text."""
    return "npy" if extension(path) == ".npy" else TABLE_FORMATS.get(extension(path), "csv")


def save_table(table: Table, path: Path, style: Style) -> None:
    kind = format_of(path)
    if kind == "csv":
        _save_text(path, _delimited(table, style))
    else:
        frame = _typed(table)
        frame.columns = pd.Index(style.header or frame.columns)
        if kind in ("json", "jsonl"):
            rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
            texts = [json.dumps(row, default=_plain) for row in rows]
            as_lines = style.lines or kind == "jsonl"
            _save_text(path, texts if as_lines else ["[" + ",\n".join(texts) + "]"])
        elif kind == "parquet":
            frame.to_parquet(path, index=False)
        elif kind == "arrow":
            frame.to_feather(path)
        elif kind == "excel":
            _save_workbook(frame, path)
        else:
            _save_array(frame, path, table.path)
    path.chmod(0o644)


def _save_text(path: Path, lines: Iterable[str]) -> None:
    with xopen(path, "wb", threads=0) as file:
        file.writelines(f"{line}\n".encode(errors="replace") for line in lines)


def _delimited(table: Table, style: Style) -> Iterable[str]:
    def column(name: str) -> list[str]:
        cells = table.text(name)
        commas = name in table.rewritten and style.separator != ","
        return [cell.replace(".", ",") for cell in cells] if commas else cells

    # Code often splits a line at its tabs, and would take needless quotes for part of the text.
    quote = '"' if style.separator == "," else '^"' if style.quoted else r"\n"
    empty = "|^$" if style.separator == SPACES or table.frame.shape[1] == 1 else ""
    needs_quotes = re.compile(rf"[\r\n{re.escape(style.separator)}]|{quote}{empty}").search
    rows = zip(*map(column, table.frame), strict=True)
    for row in [style.header, *rows] if style.header else rows:
        cells = (
            '"' + cell.replace('"', '""') + '"' if needs_quotes(cell) else cell for cell in row
        )
        yield style.separator.join(cells)


def _typed(table: Table) -> pd.DataFrame:
    """Text that holds only numbers becomes numbers. `007` stays text, as does JSON's `"7"`."""
    frame = table.frame.reset_index(drop=True).infer_objects()
    if format_of(table.path) in ("csv", "excel"):
        for name in frame:
            if all(_NUMBER.fullmatch(text.strip() or "0") for text in table.codes(name)[1]):
                frame[name] = pd.Series([_number(cell.strip()) for cell in table.text(name)])
    return frame


def _number(text: str) -> float:
    return int(text) if text.lstrip("+-").isdecimal() else float(text or "nan")


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


def _save_workbook(frame: pd.DataFrame, path: Path) -> None:
    with pd.ExcelWriter(path, engine="openpyxl") as writer:
        frame.to_excel(writer, index=False)
        for row in writer.book.active.iter_rows():
            for cell in row:
                # Text that starts with = would be saved as a formula, and read back as empty.
                cell.data_type = "s" if cell.data_type == "f" else cell.data_type


def _save_array(frame: pd.DataFrame, path: Path, source: Path) -> None:
    array = frame.to_numpy()
    if array.dtype == object and frame.shape[1] > 1:
        problem = "holds text, and an .npy file of several columns holds only numbers."
        raise InputError(source, f"{problem} Give its `columns` under `reads`.")
    array = array.astype(str) if array.dtype == object else array
    np.save(path, array[:, 0] if frame.shape[1] == 1 else array, allow_pickle=False)
