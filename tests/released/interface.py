"""Lists what programs rely on, a fact a line, so that each release can be held to the last."""

import inspect
from contextlib import contextmanager
from enum import EnumType
from typing import Literal, get_args, get_origin
from unittest import mock

import pydantic_core
import typer
from pydantic import TypeAdapter

import benchvet
from audit.findings import CATALOGUE
from harness.cli.app import app
from harness.config.plan import Plan
from harness.config.schemas import json_schema


def listed():
    """All but the commands' JSON, which `printed_keys` takes from running them."""
    lists = {
        "commands": command_lines(typer.main.get_command(app), "benchvet"),
        "benchmarks.yaml": schema_keys(json_schema("benchmarks"), written=True),
        "submission.yaml": schema_keys(json_schema("submission"), written=True),
        "plan.yaml": schema_keys(Plan.model_json_schema(), written=True),
        "report.json": schema_keys(json_schema("report")),
        "findings": CATALOGUE,
        "python": python_names(),
    }
    return {name: sorted(set(lines)) for name, lines in lists.items()}


def command_lines(command, name):
    yield name
    arguments = [param for param in command.params if param.param_type_name == "argument"]
    for param in command.params:
        names = [f"argument {arguments.index(param) + 1}"] if param in arguments else param.opts
        facts = {
            "optional": not param.required,
            "repeatable": param.multiple or param.nargs == -1,
            "takes no value": getattr(param, "is_flag", False),
            f"from {param.envvar}": param.envvar,
            **{f"may be {choice}": True for choice in choices(param.type_descriptor.annotation)},
        }
        for flag in (*names, *param.secondary_opts):
            yield f"{name} {flag}"
            yield from (f"{name} {flag}: {fact}" for fact, holds in facts.items() if holds)
    for word, inner in getattr(command, "commands", {}).items():
        yield from command_lines(inner, f"{name} {word}")


def choices(kind):
    if isinstance(kind, EnumType):
        return [member.value for member in kind]
    inner = get_args(kind)
    return inner if get_origin(kind) is Literal else [c for part in inner for c in choices(part)]


def schema_keys(schema, *, written=False):
    """Paths of keys. For a file that users write, also what may be left out or chosen."""

    def walk(part, path, within):
        if not isinstance(part, dict):
            return
        if (name := part.get("$ref")) and name not in within:
            yield from walk(schema["$defs"][name.rpartition("/")[2]], path, {*within, name})
        for key, inner in part.get("properties", {}).items():
            yield f"{path}.{key}"
            if written and key not in part.get("required", ()):
                yield f"{path}.{key}: optional"
            yield from walk(inner, f"{path}.{key}", within)
        for inner in (*part.get("anyOf", ()), *part.get("oneOf", ()), *part.get("allOf", ())):
            yield from walk(inner, path, within)
        for inner in (part.get("items"), *part.get("prefixItems", ())):
            yield from walk(inner, f"{path}[]", within)
        for inner in (
            part.get("additionalProperties"),
            *part.get("patternProperties", {}).values(),
        ):
            yield from walk(inner, f"{path}.*", within)
        if written:
            allowed = [part["const"]] if "const" in part else part.get("enum", ())
            yield from (f"{path}: may be {choice}" for choice in allowed)

    return walk(schema, "", set())


@contextmanager
def printed_keys():
    """Every key of the result that a command prints as JSON, those under a null included."""
    keys = []
    with mock.patch("pydantic_core.to_json", wraps=pydantic_core.to_json) as printing:
        yield keys
    kind = type(printing.call_args.args[0])
    keys += sorted(set(schema_keys(TypeAdapter(kind).json_schema(mode="serialization"))))


def python_names():
    for name in benchvet.__all__:
        thing = getattr(benchvet, name)
        yield name
        if inspect.isfunction(thing):
            yield from parameters(name, thing)
            continue
        yield from (f"{name} is a {base.__name__}" for base in thing.__mro__[1:] if is_public(base))
        for owner in filter(is_ours, thing.__mro__):
            for member, value in vars(owner).items():
                if member == "__init__" or not member.startswith(("_", "model_")):
                    yield f"{name}.{member}"
                    if inspect.isfunction(value):
                        yield from parameters(f"{name}.{member}", value)


def is_ours(kind):
    return kind.__module__.partition(".")[0] in ("audit", "harness", "benchvet")


def is_public(kind):
    return not is_ours(kind) or kind.__name__ in benchvet.__all__


def parameters(name, function):
    for position, given in enumerate(inspect.signature(function).parameters.values()):
        if given.kind is not given.POSITIONAL_ONLY:
            yield f"{name}({given.name}): by name"
        if given.kind is not given.KEYWORD_ONLY:
            yield f"{name}({given.name}): at position {position}"
        if given.default is not given.empty:
            yield f"{name}({given.name}): defaults to {given.default!r}"
