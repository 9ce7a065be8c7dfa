"""Guesses how a script gives its result, and what its README claims."""

import ast
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from harness.commands.drafting.entry import Entry
from harness.commands.drafting.scripts import UNKNOWN, Script
from harness.formats.layout import header_key
from harness.formats.limits import TABLE_FORMATS, extension

_METRIC_WORDS = {
    "balanced_accuracy": r"balanced[ _-]acc(uracy)?",
    "accuracy": r"acc(uracy)?",
    "auroc": r"(roc[ _-]?)?auc|auroc",
    "macro_f1": r"macro[ _-]?f1",
    "f1": r"f1|f[ -]?(score|measure)",
    "mcc": r"mcc|matthews",
    "rmse": r"rmse|root mean squared? error",
    "mae": r"mae|mean absolute error",
}
_METRIC = re.compile(
    "|".join(rf"(?<![a-z])(?P<{name}>{words})(?![a-z])" for name, words in _METRIC_WORDS.items()),
    re.I,
)
_SAVES = {"to_csv", "to_json", "to_parquet", "to_excel", "to_feather", "savetxt", "save"}
_ANSWERS = re.compile(r"pred|submi|y_?hat|guess|answer", re.I)
_MISTAKES = re.compile(r"false|wrong|error|mis(take|class)", re.I)
_FIGURE = r"(?<![\w.])(\d{1,3}\.\d+ ?%?|\d{1,3} ?%)(?!\.?\d)"


def find_writes(entry: Entry, label: str, ids: str | None) -> dict[str, str] | None:
    found = []
    for module in entry.modules:
        names = list(_column_names(module))
        for path in (path for path in _saved(module) if not _MISTAKES.search(Path(path).name)):
            columns = {
                "prediction": _first(
                    n for n in names if _ANSWERS.search(n) and "prob" not in n.lower()
                ),
                "probability": _first(n for n in names if re.search(r"prob|confiden", n, re.I)),
                "id": ids and _first(n for n in names if header_key(n) in (header_key(ids), "id")),
            }
            named = bool(_ANSWERS.search(Path(path).name))
            if named and not columns["prediction"]:
                columns["prediction"] = _first(
                    n for n in names if header_key(n) == header_key(label)
                )
            if named or (columns["prediction"] and re.search("out|result", path, re.I)):
                keys = {"path": entry.located(path), **columns}
                merit = (named, "test" in path.lower(), not re.search("train|val|dev", path))
                found.append((merit, {key: value for key, value in keys.items() if value}))
    inside = [pair for pair in found if not pair[1]["path"].startswith("..")]
    return max(inside, key=lambda pair: pair[0])[1] if inside else None


def find_prints(entry: Entry) -> tuple[str, str] | None:
    """A pattern, and the metric that its words name."""
    found = []
    for module in reversed(entry.modules):
        for name, call in module.calls:
            if name in ("print", "info"):
                parts = [module.text(part) for part in call.args]
                text = re.sub(r"%[-+#0-9.]*[sdfg]", UNKNOWN, " ".join(parts))
                found += [one for line in text.splitlines() for one in _patterns(line)]
    return max(reversed(found), key=lambda one: one[0])[1:] if found else None


def find_claims(texts: Iterable[str]) -> list[tuple[str, str]]:
    """Each metric and figure in a README. Only those of a test set, if any says so."""
    found: list[tuple[str, str, bool]] = []
    for text in texts:
        header: list[str] = []
        for line in (line[:500] for line in text.splitlines()):
            cells = line.strip().strip("|").split("|") if "|" in line else []
            header = header or cells if cells else []
            pairs = [f"{name} {cell}" for name, cell in zip(header, cells, strict=False)]
            ours = bool(re.search(r"\b(ours?|proposed)\b", line, re.I)) and bool(cells)
            for part in pairs if header != cells and any(map(_METRIC.search, header)) else [line]:
                tested = ours or (not cells and bool(_of_test(part) > 0))
                found += [(metric, figure, tested) for metric, figure in _figures(part)]
    return list(dict.fromkeys(one[:2] for one in [one for one in found if one[2]] or found))


def _figures(text: str) -> Iterator[tuple[str, str]]:
    for word in _METRIC.finditer(text):
        before = re.search(rf"{_FIGURE}[*` ]+(test +)?$", text[: word.start()])
        after = re.match(rf"[^\d,;]{{0,40}}{_FIGURE}", text[word.end() :])
        if near := (before if before and "%" in before[1] else after or before):
            yield str(word.lastgroup), near[1].replace(" ", "")


def _patterns(line: str) -> Iterator[tuple[float, str, str]]:
    for number, word in enumerate(_METRIC.finditer(line)):
        # A value in brackets is a setting or a count, as in `Accuracy (k=5): 0.9`.
        outside = re.sub(r"\([^()]*\)|\[[^\]]*\]", lambda found: " " * len(found[0]), line)
        if (end := outside.find(UNKNOWN, word.end())) >= 0:
            parts = (map(re.escape, part.split()) for part in line[:end].split(UNKNOWN))
            lead = ".*?".join(r"\s+".join(part) for part in parts).removeprefix(".*?")
            yield _of_test(line[:end]) - number / 10, rf"{lead}\s*(-?[\d.]+)", str(word.lastgroup)


def _of_test(text: str) -> int:
    return 2 * ("test" in text.lower()) - bool(re.search("train|epoch|valid|dev", text, re.I))


def _saved(module: Script) -> Iterator[str]:
    for name, call in module.calls:
        texts = [module.text(part) for part in (*call.args, *(w.value for w in call.keywords))]
        opened = name == "open" and {"w", "wt", "w+", "a"} & set(texts[1:])
        if texts and (name in _SAVES or opened) and texts[0].isprintable():
            path = texts[0] + ".npy" * (name == "save" and not extension(Path(texts[0])))
            if extension(Path(path)) in {*TABLE_FORMATS, ".txt", ".npy", ".out", ".pred", ""}:
                yield path


def _column_names(module: Script) -> Iterator[str]:
    """The keys of a new table or column, and what looks like a header."""
    for node in module.nodes:
        match node:
            case ast.Dict(keys=keys):
                parts = list(filter(None, keys))
            case ast.List(elts=parts):
                pass
            case ast.Subscript(slice=part, ctx=ast.Store()):
                parts = [part]
            case ast.Constant(value=str(text)) if re.fullmatch(r"\w+([,\t]\w+)+\n?", text):
                parts = list(map(ast.Constant, re.split(r"[,\t]", text.strip())))
            case _:
                parts = []
        texts = (part.value for part in parts if isinstance(part, ast.Constant))
        yield from (t for t in texts if isinstance(t, str) and re.fullmatch(r"\w[\w -]{0,40}", t))


def _first(names: Iterable[str]) -> str | None:
    return next(iter(names), None)
