"""Guesses which script gives a repository's result, and how it is started."""

import ast
import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property
from glob import escape
from itertools import pairwise
from pathlib import Path, PurePosixPath

from harness.commands.drafting.scripts import MAX_SCRIPTS, UNKNOWN, Script, read_script, read_text
from harness.errors import InputError

_COMMAND = re.compile(r"\bpython[\d.]* +(?:-u +)?([\w./-]+\.py)([^`#\n]*)")
_NAMED = re.compile(r"eval|predict|main|run|baseline|reproduce|experiment|test|train|demo|example")
_NOT_ENTRIES = re.compile(r"(^|/)(setup|conf|conftest|__init__)\.py$|(^|/)(tests|docs?)/")
_DATA = re.compile(r"\.(csv|tsv|txt|jsonl?|parquet|xlsx|dat|data|dev|tst|trn)(\.gz)?$", re.I)


@dataclass(frozen=True)
class Entry:
    script: Script
    modules: tuple[Script, ...]
    """The script, and those of the repository that it imports."""
    folder: str = "."
    """Where it is run."""
    arguments: tuple[str, ...] = ()
    documented: bool = False

    @property
    def command(self) -> str:
        if self.script.path.endswith(".ipynb"):
            return shlex.quote(self.script.path)
        script = posixpath.relpath(self.script.path, self.folder)
        enter = "" if self.folder == "." else f"cd {shlex.quote(self.folder)} && "
        return enter + shlex.join(["python", script, *self.arguments])

    def located(self, path: str) -> str:
        """From the top of the repository, as a path built on `__file__` already is."""
        return posixpath.normpath(posixpath.join(self.folder, path)).lstrip("/")

    @cached_property
    def paths(self) -> set[str]:
        """Every text that it hands to a function, and that may be a path."""
        texts = {argument.rpartition("=")[2] for argument in self.arguments}
        for module in self.modules:
            given = [part for _, call in module.calls for part in (*call.args, *call.keywords)]
            given += module.values.values()
            texts |= {module.text(p.value if isinstance(p, ast.keyword) else p) for p in given}
        return {text for text in texts if re.search(r"[./]\w|-\w", text) and len(text) < 300}

    @cached_property
    def _patterns(self) -> list[str]:
        names = (posixpath.basename(path) for path in self.paths if UNKNOWN in path)
        plain = (name for name in names if re.search(r"[a-z]{3}", name) and name.count(UNKNOWN) < 4)
        return [escape(name).replace(UNKNOWN, "*") for name in plain]

    @cached_property
    def _whole(self) -> tuple[set[str], set[str]]:
        return set(map(self.located, self.paths)), set(map(posixpath.basename, self.paths))

    def names(self, path: str) -> int:
        """How surely it names this file: by its whole path, its name, a pattern, or not at all."""
        name = posixpath.basename(path)
        if path in self._whole[0] or name in self._whole[1]:
            return 3 if path in self._whole[0] else 2
        return int(any(fnmatchcase(name, pattern) for pattern in self._patterns))


def readmes(root: Path, files: list[str]) -> dict[str, str]:
    found = [name for name in files if posixpath.basename(name).lower().startswith("readme")]
    return {name: read_text(root / name) for name in found[:50]}


def find_entries(root: Path, files: list[str], run: str | None) -> list[Entry]:
    """The likeliest first. With `run`, only the script that it names."""
    paths = [name for name in files if name.endswith((".py", ".ipynb"))][:MAX_SCRIPTS]
    scripts = {path: read_script(root, path) for path in paths}
    entries = {path: Entry(one, _with_imports(one, scripts)) for path, one in scripts.items()}
    if run:
        return [_named_by(run, entries)]
    for path, arguments in reversed(list(_documented(root, files, paths))):
        entries[path] = _with_arguments(entries[path], arguments)
    imported = {module.path for entry in entries.values() for module in entry.modules[1:]}
    data = [name for name in files if _DATA.search(name)][:2000]

    def merit(entry: Entry) -> float:
        path, source = entry.script.path, "".join(module.source for module in entry.modules)
        return (
            4 * entry.documented
            + max(map(entry.names, data), default=0)
            + bool(_NAMED.search(PurePosixPath(path).stem.lower()))
            + 2 * bool(re.search(r"predict|accuracy|auc|f1|rmse", source, re.I))
            - 3 * (path in imported and "__main__" not in entry.script.source)
            - 2 * bool(re.search(r"prep|download|plot|scor(e|er|ing)|stats|eda\b", path, re.I))
            - path.count("/") / 10
        )

    placed = [_placed(e, data) for path, e in entries.items() if not _NOT_ENTRIES.search(path)]
    if not placed:
        raise InputError(root, "holds no Python script or notebook. Give its command with --run.")
    return sorted(placed, key=merit, reverse=True)


def _with_imports(script: Script, scripts: dict[str, Script]) -> tuple[Script, ...]:
    found = {script.path: script}
    waiting = [script]
    while waiting:
        one = waiting.pop()
        for name in sorted(one.imports):
            for base in (posixpath.dirname(one.path), ""):
                stem = posixpath.join(base, name.replace(".", "/"))
                for path in {f"{stem}.py", f"{stem}/__init__.py"} & scripts.keys() - found.keys():
                    found[path] = scripts[path]
                    waiting.append(scripts[path])
    return tuple(found.values())


def _documented(root: Path, files: list[str], paths: list[str]) -> Iterator[tuple[str, str]]:
    for readme, text in readmes(root, files).items():
        for name, arguments in _COMMAND.findall(text.replace("\\\n", " ")):
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(readme), name))
            ending = [path for path in paths if path.endswith(f"/{posixpath.normpath(name)}")]
            if found := [beside] if beside in paths else ending:
                yield found[0], arguments


def _with_arguments(entry: Entry, typed: str) -> Entry:
    """The options that are given stand in for their defaults."""
    try:
        words = shlex.split(re.split(r"[|;&<>\[]", typed)[0])
    except ValueError:
        words = []
    script = replace(entry.script)
    parts = [part for word in words for part in word.split("=", 1)]
    for flag, value in pairwise(parts):
        if flag.startswith("--") and not value.startswith("-"):
            script.values[flag[2:].replace("-", "_")] = ast.Constant(value)
    return Entry(script, (script, *entry.modules[1:]), entry.folder, tuple(words), documented=True)


def _placed(entry: Entry, data: list[str]) -> Entry:
    """In its own folder, if its paths fit better from there."""
    inside = replace(entry, folder=posixpath.dirname(entry.script.path) or ".")
    if entry.script.path.endswith(".ipynb"):
        return inside

    def fit(one: Entry) -> int:
        climbs = any(one.located(path).startswith("..") for path in one.paths)
        return sum(one.names(name) == 3 for name in data) - climbs

    return inside if fit(inside) > fit(entry) else entry


def _named_by(run: str, entries: dict[str, Entry]) -> Entry:
    folder = posixpath.normpath(entered[1]) if (entered := re.match(r"cd +(\S+)", run)) else "."
    if notebook := entries.get(posixpath.normpath(run.strip("'\" "))):
        return replace(notebook, folder=posixpath.dirname(notebook.script.path) or ".")
    for found in re.finditer(r"([\w./-]+\.(?:py|ipynb))\b(?=(.*))", run):
        if entry := entries.get(posixpath.normpath(posixpath.join(folder, found[1]))):
            own = posixpath.dirname(entry.script.path) if found[1].endswith(".ipynb") else folder
            return _with_arguments(replace(entry, folder=own or "."), found[2])
    unread = Script("", "", ())
    return _with_arguments(Entry(unread, (unread,), folder), run.rpartition("&&")[2])
