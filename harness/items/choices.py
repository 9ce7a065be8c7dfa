"""The choices of multiple-choice items, and what the labels call them."""

import ast
import json
from contextlib import suppress
from dataclasses import dataclass
from string import ascii_lowercase, ascii_uppercase
from typing import Any, TypeGuard

from audit.cells import canonical, extract
from audit.data import Split
from harness.config.benchmark import Benchmark
from harness.config.prompt import Prompt
from harness.errors import InputError
from harness.formats.table import Table
from harness.items.templates import fill, values

Names = tuple[str, ...]

_KEY = "prompt.choices"


@dataclass(frozen=True)
class Choices:
    texts: Names
    names: Names
    """What the label would be if each were the right one."""
    right: int


def read_choices(benchmark: Benchmark, split: Split, table: Table) -> list[Choices]:
    """All labels take one form, so the form of an item's names says nothing of its label."""
    prompt = benchmark.prompt
    assert prompt and prompt.choices
    texts, own_names = _listed(prompt, table, split.input_columns)
    labels = [canonical(label or "") for label in extract(benchmark.extract.label, split.labels)]
    forms = _forms(prompt, texts, own_names)
    rights = {form: list(map(_position, labels, names)) for form, names in forms.items()}
    fitting = [form for form in forms if -1 not in rights[form]]
    if not fitting:
        at = min(rights.values(), key=lambda right: right.count(-1)).index(-1)
        problem = f"{labels[at][:80]!r} in data row {table.frame.index[at] + 1} names no choice"
        raise InputError(
            table.path,
            f"label: {problem}. Give every label as an index from 0, or as a letter, or as the "
            "choice's text. For numbers from 1, set `prompt.label_is: index_from_1`.",
        )
    form = fitting[0]
    # As in lm-eval, a label that its file stores as a number is an index.
    stored = table.frame[table.column(benchmark.label_name)].tolist()
    numeric = form == "index" and not any(isinstance(cell, str) for cell in stored)
    rival = next((other for other in fitting if rights[other] != rights[form]), None)
    if rival and not numeric and form != "own":
        problem = f"could be the right choice's {form} or its {rival}. Say which"
        raise InputError(table.path, f"label: each {problem} with `prompt.label_is`.")
    return list(map(Choices, texts, forms[form], rights[form]))


def _forms(prompt: Prompt, texts: list[Names], own: list[Names]) -> dict[str, list[Names]]:
    def numbered(first: int) -> list[Names]:
        return [tuple(map(str, range(first, first + len(one)))) for one in texts]

    def lettered(alphabet: str) -> list[Names]:
        fits = max(map(len, texts)) <= len(alphabet)
        return [tuple(alphabet[: len(one)] if fits else ()) for one in texts]

    letters = {"letter": lettered(ascii_uppercase), "small letter": lettered(ascii_lowercase)}
    match prompt.label_is:
        case None:
            return {"own": own, "index": numbered(0), **letters, "text": texts}
        case "letter":
            return letters
        case "text":
            return {"text": texts}
        case form:
            return {form: numbered(0 if form == "index" else 1)}


def _position(label: str, names: Names) -> int:
    return next((at for at, name in enumerate(names) if canonical(name) == label), -1)


def _listed(prompt: Prompt, table: Table, allowed: Names) -> tuple[list[Names], list[Names]]:
    """Each item's choices, and the names that it gives them, if any."""
    cells: list[Any]
    if isinstance(prompt.choices, str):
        cells = list(map(_parsed, values(table, prompt.choices, allowed, _KEY)))
    else:
        filled = (fill(source, table, allowed, _KEY) for source in prompt.choices or ())
        cells = list(map(list, zip(*filled, strict=True)))
        for cell in cells:
            while cell and not cell[-1]:  # An item with fewer choices leaves its last ones empty.
                cell.pop()
    texts, names = [], []
    for row, cell in zip(table.frame.index, cells, strict=True):
        # ARC and its like write `{"text": [...], "label": [...]}`.
        given, own = (cell.get("text"), cell.get("label")) if isinstance(cell, dict) else (cell, ())
        if not _are_texts(given) or len(given) < 2:
            problem = f"data row {row + 1} does not have a list of two or more texts"
            raise InputError(table.path, f'{_KEY}: {problem}, such as ["yes", "no"].')
        texts.append(tuple(map(str, given)))
        names.append(tuple(map(str, own)) if _are_texts(own) and len(own) == len(given) else ())
    return texts, names


def _are_texts(given: Any) -> TypeGuard[list[object]]:
    return isinstance(given, list) and all(isinstance(one, str | int | float) for one in given)


def _parsed(cell: Any) -> Any:
    """A CSV file holds a list as JSON, or as pandas prints it."""
    for read in (json.loads, ast.literal_eval) if isinstance(cell, str) else ():
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return read(cell)
    return cell
