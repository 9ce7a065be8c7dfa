"""Reads uv.lock and poetry.lock: what a plain `uv sync` or `poetry install` would install.

A lock covers every platform, so it is walked from the project under the target's markers. Its
URLs are ignored: its hashes find the same files in the maintainer's indexes.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from harness.runners.interface import refusal

Table = dict[str, Any]
_INDEXED = ("", "legacy")
_CLAUSE = re.compile(r"(\^|~=|~|[<>!=]=?)?\s*(\d[\w.*+!-]*)")


def uv_lines(name: str, lock: Table, project: Table, markers: Mapping[str, str]) -> Iterator[str]:
    _require_python(name, lock["requires-python"], markers)
    packages = _by_name(lock.get("package", ()))
    roots = [one for one in lock.get("package", ()) if "." in one["source"].values()]
    if not roots:
        raise refusal(name, "has no project at its top. Give what `uv export` writes")
    groups = roots[0].get("dev-dependencies", {})
    default = project.get("tool", {}).get("uv", {}).get("default-groups", ["dev"])
    waiting = [*roots[0].get("dependencies", ())]
    waiting += [
        edge for key in groups if default == "all" or key in default for edge in groups[key]
    ]
    seen = set()
    while waiting:
        if not _holds((edge := waiting.pop()).get("marker"), markers):
            continue
        told = [key for key in ("version", "source") if key in edge]
        (package,) = (one for one in packages[edge["name"]] if all(one[k] == edge[k] for k in told))
        for extra in {None, *edge.get("extra", ())}:
            if (package["name"], extra) not in seen:
                seen.add((package["name"], extra))
                optional = package.get("optional-dependencies", {})
                waiting += optional.get(extra, ()) if extra else package.get("dependencies", ())
                if extra is None and package is not roots[0]:
                    files = [*package.get("wheels", ()), package.get("sdist", {})]
                    yield _line(name, package, files, "registry" in package["source"])


def poetry_lines(
    name: str, lock: Table, project: Table, markers: Mapping[str, str]
) -> Iterator[str]:
    metadata, listed = lock["metadata"], lock.get("package", ())
    _require_python(name, metadata["python-versions"], markers)
    poetry = project.get("tool", {}).get("poetry", {})
    optional = {key for key, group in poetry.get("group", {}).items() if group.get("optional")}

    def wanted(package: Table, group: str) -> bool:
        marker = package.get("markers")
        marker = marker.get(group) if isinstance(marker, dict) else marker
        return group not in optional and _holds(marker, markers)

    if all("groups" in package for package in listed):  # Poetry 2 has done the walk.
        chosen = [one for one in listed if any(wanted(one, group) for group in one["groups"])]
    elif poetry:
        groups = [table for key, table in poetry.get("group", {}).items() if key not in optional]
        tables = [one.get("dependencies", {}) for one in (poetry, *groups)]
        chosen = _walk(name, [*tables, poetry.get("dev-dependencies", {})], listed, markers)
    else:
        raise refusal(name, "was written by Poetry 1, and needs its pyproject.toml beside it")
    older = {canonicalize_name(key): files for key, files in metadata.get("files", {}).items()}
    for package in chosen:
        files = package.get("files") or older.get(canonicalize_name(package["name"]), ())
        yield _line(name, package, files, package.get("source", {}).get("type", "") in _INDEXED)


def _walk(
    name: str, tables: list[Table], listed: Iterable[Table], markers: Mapping[str, str]
) -> list[Table]:
    packages, python = _by_name(listed), markers["python_full_version"]
    waiting = [edge for table in tables for edge in _edges(table, (), (), markers)]
    chosen, seen = dict[str, Table](), set()
    while waiting:
        needed, edge = waiting.pop()
        if needed == "python" or not (versions := packages.get(needed)):
            # Poetry 1 left these out of its locks.
            if needed not in ("python", "setuptools", "pip", "wheel", "distribute"):
                raise refusal(name, f"lacks {needed}. Run `poetry lock` again")
            continue
        suited = [
            one
            for one in versions
            if _allows(edge.get("version", "*"), one["version"])
            and _allows(one.get("python-versions", "*"), python)
        ]
        best = max(suited or versions, key=lambda one: Version(one["version"]))
        earlier = chosen.get(needed)
        package = chosen[needed] = earlier if earlier and earlier in suited else best
        extras = tuple(map(canonicalize_name, edge.get("extras", ())))
        if (state := (needed, package["version"], extras)) not in seen:
            seen.add(state)
            offered = package.get("extras", {}).items()
            lines = [
                one for key, lines in offered if canonicalize_name(key) in extras for one in lines
            ]
            names = [canonicalize_name(re.split(r"[^\w.-]", line)[0]) for line in lines]
            waiting += _edges(package.get("dependencies", {}), extras, names, markers)
    return list(chosen.values())


def _edges(
    table: Table, extras: Iterable[str], optional: Iterable[str], markers: Mapping[str, str]
) -> Iterator[tuple[str, Table]]:
    for written, given in table.items():
        needed = canonicalize_name(written)
        for one in given if isinstance(given, list) else [given]:
            edge = one if isinstance(one, dict) else {"version": one}
            if (
                (not edge.get("optional") or needed in optional)
                and _holds(edge.get("markers"), markers, extras)
                and _allows(edge.get("python", "*"), markers["python_full_version"])
                and edge.get("platform", markers["sys_platform"]) == markers["sys_platform"]
            ):
                yield needed, edge


def _allows(constraint: str, version: str) -> bool:
    """Poetry's constraints, which add `^`, `~`, `||` and bare versions to PEP 440's."""

    def specifier(operator: str, bound: str) -> str:
        if operator not in ("^", "~"):
            return ("==" if operator in ("", "=") else operator) + bound
        parts = Version(bound).release
        first = next((n for n, part in enumerate(parts) if part), len(parts) - 1)
        kept = parts[: first + 1 if operator == "^" else 2]
        return f">={bound},=={'.'.join(map(str, kept))}.*"

    def holds(operator: str, bound: str) -> bool:
        bound = bound.removesuffix(".*") if operator.startswith(("<", ">")) else bound
        return SpecifierSet(specifier(operator, bound)).contains(version, prereleases=True)

    return any(
        all(holds(*clause) for clause in _CLAUSE.findall(option))
        for option in re.split(r"\|+", constraint)
    )


def _require_python(name: str, constraint: str, markers: Mapping[str, str]) -> None:
    if not _allows(constraint, python := markers["python_full_version"]):
        raise refusal(
            name,
            f"is locked for Python {constraint[:80]}, and the environment has {python}. "
            "Use a base image with that Python, or an environment.yml",
        )


def _holds(marker: str | None, markers: Mapping[str, str], extras: Iterable[str] = ()) -> bool:
    return not marker or any(
        Marker(marker).evaluate({**markers, "extra": extra}) for extra in ("", *extras)
    )


def _by_name(listed: Iterable[Table]) -> dict[str, list[Table]]:
    packages: dict[str, list[Table]] = defaultdict(list)
    for package in listed:
        packages[canonicalize_name(package["name"])].append(package)
    return packages


def _line(name: str, package: Table, files: Iterable[Table], indexed: bool) -> str:
    if not indexed:
        raise refusal(name, f"{package['name']} is not from an index. Use a Dockerfile for it")
    pinned = Requirement(f"{package['name']}=={Version(package['version'])}")
    hashes = {file.get("hash", "") for file in files}
    return str(pinned) + "".join(f" --hash={one}" for one in hashes if one.startswith("sha256:"))
