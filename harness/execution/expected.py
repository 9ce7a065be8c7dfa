"""Works out how the code expects a data file to be laid out, and writes it so."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from harness.case import Case
from harness.config.fields import DataFile
from harness.config.repository import Read
from harness.config.submission import FILE_NAME
from harness.errors import InputError
from harness.formats.cells import listed
from harness.formats.headless import Opening, is_number, opening, read_array
from harness.formats.layout import is_json_lines
from harness.formats.limits import extension, peek
from harness.formats.saving import Style, format_of, save_table
from harness.formats.table import Table, read_table

_ROW_NUMBERS = re.compile(r"|Unnamed: 0(\.\d+)?")
_SEPARATORS = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".psv": "|"}


@dataclass(frozen=True)
class Expected:
    path: str
    columns: tuple[str | None, ...]
    """The benchmark's. None stands for the row numbers that pandas saves in front."""
    style: Style

    def write(self, table: Table, path: Path) -> None:
        """Further data may spell a header otherwise, or lack a column, which is left empty."""
        frame = table.frame.reset_index(drop=True)
        cells = {
            name or f"Unnamed: {n}": frame.get(table.find(name), "") if name else frame.index
            for n, name in enumerate(self.columns)
        }
        save_table(replace(table, frame=pd.DataFrame(cells, frame.index)), path, self.style)


def shipped_copy(case: Case, path: str) -> Path | None:
    found = (case.folder / path).resolve()
    inside = found.is_relative_to(case.folder.resolve()) and found.is_file()
    # A clone without Git LFS holds a note in the file's place.
    usable = inside and found.stat().st_size and not _start(found).startswith(b"version https://")
    return found if usable else None


def expected(case: Case, read: Read, table: Table, source: DataFile, *, label: bool) -> Expected:
    """`label` says whether the label's column is there, if neither `read` nor a copy says so."""
    target, copy = Path(read.path), shipped_copy(case, read.path)
    kind, start, names = format_of(target), None, None
    if kind == "csv":
        start = _opening(read, source, copy)
        if start and (copy or not source.columns) and any(map(table.find, _names(start))):
            names = _names(start)
        elif start and copy and read.header is None and not _is_data(case, start, source):
            problem = f"the header of {read.path} names none of the benchmark's columns."
            raise _refusal(case, f"{problem} Give its `columns`, and its names as `header`.")
    elif copy and kind != "npy" and not read.columns:
        names = [str(name) for name in read_table(copy).frame]
    headless = start is not None and names is None and bool(copy or source.columns)

    unseen = {table.find(name) for name in (*case.benchmark.label_columns, *case.benchmark.hidden)}
    if read.columns:
        names = list(read.columns)
    elif names is None or not copy:
        names = names or list(table.frame)
        if copy and (headless or kind == "npy"):
            width = len(start.first) if start else read_array(copy).shape[1]
            label = width >= len(names)
            if width not in (len(names), len(names) - len(unseen)):
                problem = (
                    f"{read.path} has {width} unnamed columns, and the benchmark {len(names)}."
                )
                raise _refusal(case, f"{problem} Give its `columns`.")
        if not (label if read.label is None else read.label):
            names = [name for name in names if table.find(name) not in unseen]
    for named in map(table.column, case.benchmark.label_columns):
        if read.label is not None and read.label != (named in map(table.find, names)):
            names = [name for name in names if table.find(name) != named] + [named] * read.label
    if lacking := [n for n in names if not (table.find(n) or _ROW_NUMBERS.fullmatch(n))]:
        problem = f"{read.path} has columns that the benchmark lacks: {listed(lacking)}."
        raise _refusal(case, f"{problem} Give `columns`, from: {listed(list(table.frame), 30)}.")
    if not names or len({table.find(name) or name for name in names}) < len(names):
        raise _refusal(case, f"{read.path} has no column, or one twice. Give its `columns`.")
    if isinstance(read.header, tuple) and not len(set(read.header)) == len(read.header) == len(
        names
    ):
        raise _refusal(
            case, f"the `header` of {read.path} should have {len(names)} different names."
        )

    headed = not headless if read.header is None else bool(read.header)
    header = read.header if isinstance(read.header, tuple) else tuple(names)
    separator = start.separator if start else _SEPARATORS.get(extension(target), "\t")
    style = Style(
        header if headed or kind != "csv" else None,
        read.separator or separator,
        start.quoted if start else True,
        kind == "json" and _has_lines(case, read, copy or source.path),
    )
    return Expected(read.path, tuple(map(table.find, names)), style)


def _opening(read: Read, source: DataFile, copy: Path | None) -> Opening | None:
    """That of the repository's copy, or of the benchmark's file if it can stand for one."""
    own = source.path.resolve()
    if copy:
        return opening(copy, read.separator or (source.separator if copy == own else None))
    suffix = extension(Path(read.path))
    alike = format_of(own) == "csv" and (suffix == extension(own) or suffix not in _SEPARATORS)
    return opening(own, source.separator) if alike else None


def _names(start: Opening) -> list[str]:
    names = [cell.strip() for cell in start.first]
    while names and not names[-1]:
        names.pop()
    return names


def _is_data(case: Case, start: Opening, source: DataFile) -> bool:
    """Never decided by the test rows, or a submission could ask what they hold."""
    labels = set(case.data.train.labels) if case.data.train else set()
    return bool(source.columns) or any(is_number(cell) or cell in labels for cell in start.first)


def _has_lines(case: Case, read: Read, model: Path) -> bool:
    if extension(model) != ".json":
        return False
    head = peek(model).removeprefix("\ufeff").strip()
    lines = "\n" in head and is_json_lines(head, named_so=False)
    if head.startswith("{") and not lines and model == shipped_copy(case, read.path):
        problem = f"{read.path} is one JSON object, and only a list of rows can be written."
        raise _refusal(case, f"{problem} Name another file, and convert it in `run`.")
    return lines


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(100)


def _refusal(case: Case, problem: str) -> InputError:
    return InputError(case.folder / FILE_NAME, f"reads: {problem}")
