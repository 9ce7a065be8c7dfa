"""Guesses which of a repository's files are its test and training data, and their label."""

import ast
import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path, PurePosixPath, PureWindowsPath

from harness.commands.drafting.entry import Entry
from harness.commands.init import LABEL_NAMES, Choices
from harness.errors import InputError
from harness.formats.headless import is_number, opening, read_headless
from harness.formats.limits import TABLE_FORMATS, extension
from harness.formats.saving import format_of
from harness.formats.table import Table, read_table
from harness.items.own_columns import are_classes

_SUFFIXES = {*TABLE_FORMATS, "", ".txt", ".dat", ".data", ".dev", ".test", ".train", ".tst", ".trn"}
_NOT_DATA = re.compile(
    r"requirements|readme|licen[sc]e|submission|pred|result|output|makefile", re.I
)
_TEST = re.compile(r"(?<!la)test|\btst\b|ho?e?ld.?out", re.I)
_DEV = re.compile(r"(?<![a-z])(dev|val|valid|validation|eval)(?![a-z])", re.I)
_TRAIN = re.compile(r"train|\btrn\b", re.I)
_TRIED = 12


@dataclass(frozen=True)
class Data:
    test: Table
    train: Table | None
    label: str
    label_why: str
    headless: bool
    read_at: str | None
    """Where the code looks for the test rows, which may be a copy without the labels."""
    is_split: bool
    """False for one file that the code splits itself."""


def find_data(root: Path, files: list[str], entry: Entry, said: Choices) -> Data:
    """`said.test` is the repository itself, unless a file was named."""
    names = [n for n in files if extension(Path(n)) in _SUFFIXES and not _NOT_DATA.search(_name(n))]
    named = [name for name in names if entry.names(name)]
    tests = [name for name in named if _role(name)] or [n for n in named if entry.names(n) > 1]
    tests = tests or [name for name in names if _role(name)]
    tests.sort(key=lambda name: (-entry.names(name), -_role(name), len(name)))
    labelled = [name for name in names if _role(name)]
    problem = InputError(root, "no labelled test file was found. Name it with --test.")
    given = said.test != root
    places = [_place(root, said.test, entry, _role) or next(iter(tests), None)] if given else tests
    for read_at in places[:_TRIED]:
        like = read_at or said.test.name
        trains = _alike(like, list(filter(_is_train, names)))
        twin = _TEST.sub("train", str(said.test) if given else like).casefold()
        trains.sort(key=lambda n: (twin.endswith(n.casefold()), entry.names(n)), reverse=True)
        is_split = given or bool(_role(like))
        train = said.train or (root / trains[0] if trains and is_split else None)
        # The code may read a copy without the labels, which then lie in a file of a like name.
        siblings = [n for n in _alike(like, labelled) if _role(n) == _role(like)][:3]
        paths = [said.test] if given else [root / n for n in (like, *siblings)]
        for path in paths:
            try:
                return _data(path, train, entry, said.label, read_at, is_split=is_split)
            except InputError as error:
                problem = error if given or said.label else problem
    raise problem


def _data(
    path: Path,
    train_path: Path | None,
    entry: Entry,
    label: str | None,
    read_at: str | None,
    *,
    is_split: bool,
) -> Data:
    headless, train = _is_headless(path, train_path), None
    test = read_headless(path) if headless else read_table(path)
    if train_path:
        with suppress(InputError):
            train = read_headless(train_path) if headless else read_table(train_path)
    if not len(test) or test.frame.shape[1] < 2:
        raise InputError(path, "is not a table of inputs and labels.")
    if headless and train and train.frame.shape[1] != test.frame.shape[1]:
        raise InputError(path, f"has other columns than {train.path}. Give --train.")
    name, why = (label, "as given") if label else _label(train or test, test, entry)
    if "" in map(str.strip, test.text(name)) or len(set(test.text(name))) < 2:
        raise InputError(path, f"has no labels in its column {name!r}.")
    return Data(test, train, test.column(name), why, headless, read_at, is_split)


def _label(table: Table, test: Table, entry: Entry) -> tuple[str, str]:
    for module in entry.modules:
        for name, value in module.values.items():
            if re.search(r"(^|_)(y|labels?|targets?)($|_|t)", name, re.I):
                parts = (getattr(n, "attr", None) or module.text(n) for n in ast.walk(value))
                if len(found := {part for part in parts if part in table.frame}) == 1:
                    return found.pop(), f"the code takes `{name}` from it"
    if named := next(filter(None, map(table.find, LABEL_NAMES)), None):
        return named, "by its name"
    columns = [str(name) for name in table.frame]
    if len(lacking := [name for name in columns if not test.find(name)]) == 1:
        return lacking[0], "only the training file has it"
    if not are_classes(table.text(columns[-1])) and are_classes(table.text(columns[0])):
        return columns[0], "the first column, which holds a few classes"
    return columns[-1], "the last column. Give --label if it is another"


def _is_headless(path: Path, train: Path | None) -> bool:
    if format_of(path) != "csv":
        return False
    first = opening(path).first
    if train and format_of(train) == "csv" and len(set(first)) == len(first):
        shared = set(first) & set(opening(train).first)
        return len(shared) < 2 or len(shared) < len(first) - 1
    return any(is_number(cell) or len(cell) > 60 for cell in first)


def train_path(root: Path, entry: Entry, data: Data) -> str | None:
    return _place(root, data.train.path, entry, _is_train) if data.train else None


def _place(root: Path, path: Path, entry: Entry, fits: Callable[[str], int]) -> str | None:
    """Where the code would find this file: its own place, or a path that the code names alike."""
    inner = os.path.relpath(path.resolve(), root.resolve())
    own = None if inner.startswith("..") else inner
    if own and entry.names(own):
        return own
    texts = [t for t in sorted(entry.paths) if t.isprintable() and not PureWindowsPath(t).drive]
    joined = {text.partition("/")[2] for text in texts} | {_name(t) for t in texts if "/" in t}
    wanted = [entry.located(text) for text in texts if text not in joined]
    files = [n for n in wanted if extension(Path(n)) in _SUFFIXES - {""} and n[:2] != ".."]
    fitting = [name for name in files if fits(name) and not _NOT_DATA.search(_name(name))]
    fitting = [name for name in fitting if not own or extension(Path(name)) == extension(path)]
    return next(iter(_alike(path.name, fitting)), own)


def _is_train(path: str) -> bool:
    return bool(_TRAIN.search("/".join(path.split("/")[-2:]))) and not _role(path)


def _role(path: str) -> int:
    """2 for a test set, 1 for a development set, and else 0."""
    for part in reversed(PurePosixPath(path).parts[-2:]):
        if _TEST.search(part) or _DEV.search(part) or _TRAIN.search(part):
            return 2 if _TEST.search(part) else int(bool(_DEV.search(part)))
    return 0


def _alike(path: str, others: list[str]) -> list[str]:
    return sorted(others[:2000], key=lambda other: -SequenceMatcher(None, path, other).ratio())


def _name(path: str) -> str:
    return PurePosixPath(path).name
