"""Writes a first `benchmarks.yaml` and an example submission from a user's test file."""

import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from audit.leakage.subjects import STEM, has_stems, recording_column, site_column, subject_column
from harness.config import project, submission
from harness.config.benchmark import Benchmark
from harness.config.document import Model, describe
from harness.errors import InputError
from harness.formats.table import Table, read_table
from harness.items.datasets import benchmark_rule, load_splits
from harness.items.own_columns import are_classes

EXAMPLE = Path("submissions/example")
_SCRIPT = files(__package__) / "example_predict.py"
LABEL_NAMES = ("label", "answer", "target", "class", "outcome", "y")
_PROSE_WORDS = 6


@dataclass(frozen=True)
class Choices:
    """What the user said. The rest is guessed from the file."""

    test: Path
    train: Path | None = None
    name: str | None = None
    label: str | None = None
    id: str | None = None
    group: str | None = None
    metric: str | None = None
    group_pattern: str | None = None
    event: str | None = None


def scaffold(folder: Path, choices: Choices) -> dict[str, object]:
    """Write the files, none of which may exist, and return the benchmark's keys."""
    keys = benchmark_keys(folder, choices, read_table(choices.test))
    data = load_splits(benchmark := validated(Benchmark, keys, folder))
    rule, labels = benchmark_rule(benchmark, data), data.test.labels
    guess = min(labels) if are_classes(labels) and not benchmark.event else "0"
    guess = min(rule.classes, default="0") if rule.labels else guess

    name = choices.name or choices.test.name.partition(".")[0] or "benchmark"
    example = {
        "name": "example",
        "team": "example",
        "benchmark": name,
        "run": shlex.join(
            ["python", "predict.py", *(rule.labels or benchmark.label_columns[:1]), guess]
        ),
        "trained_on": [],
        "consultations": 0,
    }
    contents = {
        folder / project.FILE_NAME: as_yaml({"version": 1, "benchmarks": {name: keys}}),
        folder / EXAMPLE / submission.FILE_NAME: as_yaml(example)
        + "# claim: {score: 0.83}\n# requirements: requirements.txt\n",
        folder / EXAMPLE / "predict.py": _SCRIPT.read_text(),
    }
    write_new(contents)
    return keys


def validated(model: type[Model], keys: Mapping[str, object], folder: Path) -> Model:
    folder.mkdir(parents=True, exist_ok=True)  # The keys' paths lead out of it.
    try:
        return model.model_validate(keys, context={"folder": folder, "confined": False})
    except ValidationError as error:
        raise InputError("init", describe(error)) from None


def write_new(contents: Mapping[Path, str]) -> None:
    for path in contents:
        if os.path.lexists(path):
            raise InputError(path, "already exists. Move it away, or choose another --out.")
    for path, text in contents.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")


def benchmark_keys(folder: Path, choices: Choices, table: Table) -> dict[str, object]:
    named = (table.find(name) for name in LABEL_NAMES)
    said = choices.label or next(filter(None, named), None)
    if said is None:
        columns = ", ".join(table.frame.columns)
        raise InputError(choices.test, f"name the label column with --label. It has: {columns}.")
    labels = [table.column(name) for name in ([said] if table.find(said) else said.split(","))]
    event = choices.event and table.column(choices.event)
    answers = (*labels, event)
    ids = choices.id or table.find("id")
    text = [name for name in table.frame if name not in (*answers, ids) and _is_prose(table, name)]
    others = [name for name in table.frame if name not in (*answers, *text)]
    group, pattern = choices.group or subject_column(table, others), choices.group_pattern
    if not pattern and (group := group or recording_column(table, others)):
        pattern = STEM if has_stems(table.text(group)) else None
    if group and not choices.group and "" in map(str.strip, table.text(group)):
        raise InputError(
            choices.test,
            f"{group!r} looks like the subject, and has empty cells. "
            "Fill them in, or name another --group.",
        )
    usual = "c_index" if event else "auroc" if labels[1:] else None
    keys = {
        "metric": choices.metric or usual or _metric(table.text(labels[0]), has_text=bool(text)),
        "test": os.path.relpath(choices.test, folder),
        "train": choices.train and os.path.relpath(choices.train, folder),
        "id": ids,
        "label": labels if labels[1:] else labels[0],
        "event": event,
        "group": group,
        "group_pattern": pattern,
        "site": site_column(table, others),
        "text": text,
        "visibility": "private",
    }
    return {key: value for key, value in keys.items() if value}


def _is_prose(table: Table, column: str) -> bool:
    cells = table.text(column)[:200]
    return sum(len(cell.split()) for cell in cells) >= _PROSE_WORDS * max(len(cells), 1)


def _metric(labels: list[str], *, has_text: bool) -> str:
    if are_classes(labels):
        return "accuracy"
    if all(re.fullmatch(r"[-+]?[\d.,]+(e[-+]?\d+)?", label.strip()) for label in labels):
        return "numeric_match" if has_text else "rmse"
    return "exact_match"


class _ListsInLine(yaml.SafeDumper):
    def represent_sequence(self, tag: str, sequence: Any, flow_style: Any = None) -> Any:
        return super().represent_sequence(tag, sequence, flow_style=True)


def as_yaml(keys: object) -> str:
    return yaml.dump(keys, Dumper=_ListsInLine, sort_keys=False, allow_unicode=True)
