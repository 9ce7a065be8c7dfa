"""Puts the guesses about a repository together, and writes them down."""

import json
import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from audit.cells import figure, listed
from audit.metrics.catalogue import METRICS
from harness.commands.drafting.data import Data, find_data, train_path
from harness.commands.drafting.entry import Entry, find_entries, readmes
from harness.commands.drafting.environment import DRAFTED, find_environment, imported_packages
from harness.commands.drafting.results import find_claims, find_prints, find_writes
from harness.commands.drafting.scripts import list_files
from harness.commands.init import Choices, as_yaml, benchmark_keys, validated, write_new
from harness.config import project, submission
from harness.config.benchmark import Benchmark
from harness.errors import InputError
from harness.items.datasets import load_splits
from harness.items.own_columns import are_classes

_SPLITS_ITSELF = re.compile(r"cross_val|KFold|LeaveOne")


@dataclass(frozen=True)
class Guess:
    key: str
    value: str
    why: str


@dataclass
class Draft:
    files: dict[Path, str] = field(default_factory=dict)
    guesses: list[Guess] = field(default_factory=list)
    keys: dict[str, object] = field(default_factory=dict)
    """The submission's."""

    def guess(self, key: str, value: object, why: str) -> None:
        self.keys[key] = value
        self.tell(key, value, why)

    def tell(self, key: str, value: object, why: str) -> None:
        text = value if isinstance(value, str) else json.dumps(value).replace('"', "")
        self.guesses.append(Guess(key, text if value else "none", why))


def draft(root: Path, out: Path, said: Choices, run: str | None) -> Draft:
    """`submission.yaml` goes in the repository, whose own files stay as they are."""
    if os.path.lexists(own := root / submission.FILE_NAME):
        raise InputError(own, "already exists. Move it away to have another drafted.")
    files, made = list_files(root), Draft()
    entries = find_entries(root, files, run)
    entry, others = entries[0], [other.script.path for other in entries[1:]]
    data = find_data(root, files, entry, said)
    title = root.resolve().name[:100] or "repository"
    made.keys |= {"name": title, "benchmark": said.name or title}
    why = "from the README" if entry.documented else "by its name and what it reads"
    rest = f". Else {listed(others, 3)}: give --run" * bool(others)
    made.guess("run", run or entry.command, "as given" if run else why + rest)
    _environment(made, root, files, entry)

    named = replace(said, test=data.test.path, train=data.train.path if data.train else None)
    keys = benchmark_keys(out, replace(named, label=data.label), data.test)
    printed = _results(made, root, entry, data, keys)
    folders = {".", *map(str, Path(entry.script.path).parents)}
    texts = [
        text for name, text in readmes(root, files).items() if str(Path(name).parent) in folders
    ]
    claims = find_claims(texts)
    metric = said.metric or _fitting([printed, *(m for m, _ in claims)], data) or keys["metric"]
    why = "named by the code or the README" if metric != keys["metric"] else "from the labels"
    keys["metric"] = metric
    if data.headless:
        _name_columns(keys, data)
    load_splits(validated(Benchmark, keys, out))
    for key in ("test", "train"):
        found = "by its name" if data.is_split else "the code seems to split this file itself"
        path = keys.get(key)
        bare = isinstance(path, dict)
        made.tell(
            key,
            path["path"] if isinstance(path, dict) else path,
            found + ". It has no header" * bare,
        )
    made.tell("label", keys["label"], data.label_why)
    made.tell("metric", metric, "as given" if said.metric else why)
    for key in filter(keys.get, ("id", "group", "site", "text")):
        made.tell(key, keys[key], "by its name or its values")
    made.tell("visibility", "private", "write `public` if anyone can have these labels")
    _claim(made, entry, [text for name, text in claims if name in str(metric)], str(metric))

    validated(submission.Submission, made.keys, root)
    benchmarks = {"version": 1, "benchmarks": {made.keys["benchmark"]: keys}}
    made.files = {
        out / project.FILE_NAME: as_yaml(benchmarks),
        own: as_yaml(made.keys),
    } | made.files
    write_new(made.files)
    return made


def _environment(made: Draft, root: Path, files: list[str], entry: Entry) -> None:
    if path := find_environment(root, files, entry):
        key = "dockerfile" if path.endswith("Dockerfile") else "requirements"
        made.guess(key, path, "the nearest to the script")
    elif packages := imported_packages(files, entry):
        made.files[root / DRAFTED] = "".join(f"{name}\n" for name in packages)
        made.guess(
            "requirements", DRAFTED, f"there was none, so from its imports: {listed(packages)}"
        )
    else:
        made.tell("requirements", None, "it imports only Python's own modules")


def _results(made: Draft, root: Path, entry: Entry, data: Data, keys: dict[str, object]) -> str:
    """Returns the metric that the code prints, if it does."""
    source = "\n".join(module.source for module in entry.modules)
    if data.read_at:
        reads = {"test": data.read_at, "train": train_path(root, entry, data)}
        why = "paths in the code" if entry.names(data.read_at) else "the code does not name them"
        made.guess("reads", {key: path for key, path in reads.items() if path}, why)
    else:
        made.tell("reads", None, "add the paths at which the code looks for its data")
    ids = keys.get("id")
    writes = find_writes(entry, data.label, str(ids) if ids else None)
    pattern, metric = find_prints(entry) or (None, "")
    if writes and (data.train or (data.is_split and not _SPLITS_ITSELF.search(source))):
        made.guess(
            "writes", writes, "a file that the code saves" + ", in row order" * ("id" not in writes)
        )
    elif pattern:
        made.guess("prints", pattern, "a line that the code prints. benchvet will not score it")
    else:
        made.tell("writes", None, "no predictions or score were found. Add `writes` or `prints`")
    if re.search(r"\.fit\(|\.backward\(|cross_val", source):
        made.guess("trains", True, "the code fits a model")
    return metric


def _fitting(metrics: list[str], data: Data) -> str | None:
    """The first that suits the labels."""
    labels = data.test.text(data.label)
    two = {cell.strip().casefold() for cell in labels} in (
        {"0", "1"},
        {"true", "false"},
        {"yes", "no"},
    )
    suited = (
        {"accuracy", "balanced_accuracy", "macro_f1", "mcc"}
        if are_classes(labels)
        else {"rmse", "mae"}
    )
    suited |= {"f1", "auroc"} if two else set()
    return next((metric for metric in metrics if metric in suited), None)


def _name_columns(keys: dict[str, object], data: Data) -> None:
    names = {n: "label" if n == data.label else f"column_{n}" for n in data.test.frame}
    for key in keys.keys() & {"test", "train"}:
        keys[key] = {"path": keys[key], "columns": list(names.values())}
    for key in keys.keys() & {"label", "id", "group", "text"}:
        given = keys[key]
        keys[key] = [names[n] for n in given] if isinstance(given, list) else names.get(str(given))


def _claim(made: Draft, entry: Entry, figures: list[str], metric: str) -> None:
    """Of several figures none is chosen: the wrong one would be reported as a false claim."""
    why = "from the README"
    if not figures and (pattern := made.keys.get("prints")):
        saved = re.findall(str(pattern), entry.script.saved_output[-100_000:])
        figures, why = re.findall(r"^-?\d*\.?\d+", "".join(saved[-1:])), "saved in the notebook"
    if len(figures) != 1:
        several = f"the README gives {listed(figures, 6)}" if figures else "no figure was found"
        made.tell("claim", None, f"{several}. Add `claim: {{score: ...}}`")
        return
    percent = METRICS[metric].bounded and figure(figures[0]) > 1 and "%" not in figures[0]
    made.guess("claim", {"score": figures[0] + "%" * percent}, why)
