"""A repository's files, and what its Python scripts and notebooks can be seen to say."""

import ast
import json
import os
import posixpath
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path

from harness.config.rebuild import MIB
from harness.runners.staging import MAX_FILES

UNKNOWN = "\0"
"""Stands for a part of a text that only a run could tell."""
MAX_SCRIPTS = 500
_MAX_BYTES = 8 * MIB
_MAX_DEPTH = 20
_SKIPPED = {"node_modules", "site-packages", "__pycache__", "venv", "reports"}
_FIELD = re.compile(r"\{[^{}]*\}|%(\(\w+\))?[-+#0-9.]*[sdfgier]")
_SAME_PATH = {"Path", "str", "abspath", "realpath", "normpath", "expanduser", "resolve"}


def list_files(root: Path) -> list[str]:
    """Links are passed over, since they could lead anywhere."""

    def walk() -> Iterator[str]:
        for folder, inner, names in os.walk(root):
            inner[:] = sorted(n for n in inner if n not in _SKIPPED and not n.startswith("."))
            for path in (Path(folder, name) for name in sorted(names) if name.isprintable()):
                if path.is_file() and not path.is_symlink():
                    yield path.relative_to(root).as_posix()

    return sorted(islice(walk(), MAX_FILES), key=lambda name: (name.count("/"), name))


def read_text(path: Path) -> str:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(_MAX_BYTES).replace(UNKNOWN, "")


@dataclass(frozen=True)
class Script:
    path: str
    source: str
    nodes: tuple[ast.AST, ...]
    saved_output: str = ""
    """What a notebook printed when its authors ran it."""
    _texts: dict[ast.AST, str] = field(default_factory=dict, init=False)

    @cached_property
    def calls(self) -> list[tuple[str, ast.Call]]:
        found = (node for node in self.nodes if isinstance(node, ast.Call))
        return [(called(node), node) for node in found]

    @cached_property
    def imports(self) -> set[str]:
        names = {a.name for node in self.nodes if isinstance(node, ast.Import) for a in node.names}
        return names | {n.module for n in self.nodes if isinstance(n, ast.ImportFrom) and n.module}

    @cached_property
    def values(self) -> dict[str, ast.expr]:
        """The first value that each name or option is given."""
        bound: dict[str, ast.expr] = {}
        for name, call in self.calls:
            default = next((word.value for word in call.keywords if word.arg == "default"), None)
            if name in ("add_argument", "option") and default:
                flags = (arg.value for arg in call.args if isinstance(arg, ast.Constant))
                bound |= {str(flag).lstrip("-").replace("-", "_"): default for flag in flags}
        for node in self.nodes:
            match node:
                case ast.Assign(targets=[ast.Name(id=name)], value=value):
                    bound.setdefault(name, value)
                case ast.Assign(targets=[ast.Tuple(elts=names)], value=ast.Tuple(elts=values)):
                    for target, value in zip(names, values, strict=False):
                        bound.setdefault(ast.unparse(target), value)
        return bound

    def text(self, node: ast.AST, depth: int = 0) -> str:
        """The text or path that an expression builds."""
        if depth < _MAX_DEPTH and node not in self._texts:
            self._texts[node] = self._text(node, depth + 1)[:1000]
        return self._texts.get(node, UNKNOWN)

    def _text(self, node: ast.AST, depth: int) -> str:
        def of(part: ast.AST) -> str:
            return self.text(part, depth)

        match node:
            case ast.Constant(value=str(text)):
                return text
            case ast.Name(id="__file__"):
                return f"/{self.path}"
            case ast.Attribute(value=inner, attr="parent"):
                return posixpath.dirname(of(inner)) or UNKNOWN
            case ast.Name(id=name) | ast.Attribute(attr=name) if name in self.values:
                return of(self.values[name])
            case ast.JoinedStr(values=parts):
                return "".join(map(of, parts))
            case ast.FormattedValue(value=inner):
                return of(inner)
            case ast.BinOp(left=left, op=ast.Add() | ast.Div() as op, right=right):
                both = of(left), of(right)
                return UNKNOWN if set(both) == {UNKNOWN} else "/"[: type(op) is ast.Div].join(both)
            case ast.BinOp(left=ast.Constant(value=str(text)), op=ast.Mod(), right=right):
                given = right.elts if isinstance(right, ast.Tuple) else [right]
                return _filled(text, map(of, given))
            case ast.Call(func=ast.Attribute(value=inner, attr="format"), args=given):
                return _filled(of(inner), map(of, given))
            case ast.Call(func=func, args=given):
                if "path.join" in ast.unparse(func) or (called(node) in _SAME_PATH and given):
                    return "/".join(map(of, given))
                if called(node) == "dirname" and given:
                    return posixpath.dirname(of(given[0])) or UNKNOWN
                if called(node) in _SAME_PATH and isinstance(func, ast.Attribute):
                    return of(func.value)
        return UNKNOWN


def called(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def read_script(root: Path, path: str) -> Script:
    source, output = read_text(root / path), ""
    cells = [source]
    if path.endswith(".ipynb"):
        try:
            code = [cell for cell in json.loads(source)["cells"] if cell["cell_type"] == "code"]
            cells = ["".join(cell["source"]) for cell in code]
            output = "".join("".join(o.get("text", "")) for c in code for o in c.get("outputs", ()))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            cells = []
    nodes = [node for cell in cells for node in _nodes(cell)]
    return Script(path, "\n".join(cells), tuple(nodes), output)


def _nodes(source: str) -> list[ast.AST]:
    """In the order of their lines. A notebook's magics and Python 2's `print` are got round."""
    plain = re.sub(r"^([ \t]*)[%!].*", r"\1pass", source, flags=re.M)
    for text in (source, re.sub(r"^([ \t]*)print ([^(\n].*)", r"\1print(\2)", plain, flags=re.M)):
        try:
            with warnings.catch_warnings(action="ignore"):
                return sorted(ast.walk(ast.parse(text)), key=lambda n: getattr(n, "lineno", 0))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
    return []


def _filled(template: str, parts: Iterator[str]) -> str:
    return _FIELD.sub(lambda _: next(parts, UNKNOWN), template)
