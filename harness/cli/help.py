"""Lays out `--help`: commands by who uses them, each with an example, and no Python types."""

import tomllib
from collections import defaultdict
from importlib.resources import files
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

_WIDTH = 100


def guide() -> dict[str, Any]:
    return tomllib.loads(files("harness.cli").joinpath("help.toml").read_text("utf-8"))


class Command(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        arguments = [one for one in self.params if one.param_type_name == "argument"]
        _open(self, ctx, formatter, " ".join([*map(_argument, arguments), "[OPTIONS]"]))
        panels: dict[str, list[tuple[str, str]]] = defaultdict(list)
        panels["Arguments"] = [(_argument(one).strip("[]"), _meaning(one)) for one in arguments]
        panels["Options"] = []
        for one in self.get_params(ctx):
            if one not in arguments:
                panel = getattr(one, "rich_help_panel", None) or "Options"
                panels[panel].append((_option(one), _meaning(one)))
        for title, rows in panels.items():
            _list(formatter, title, rows)


class Group(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _open(self, ctx, formatter, "COMMAND [OPTIONS]")
        groups = {"Commands": list(self.commands)} if ctx.parent else guide()["groups"]
        for title, names in groups.items():
            _list(formatter, title, [(name, self.commands[name].help or "") for name in names])
        formatter.write_paragraph()
        formatter.write_text(f"`{ctx.command_path} COMMAND --help` gives its options and examples.")
        formatter.write_text(self.epilog or "")


def lay_out(app: typer.Typer) -> None:
    app.info.cls = Group
    for command in app.registered_commands:
        command.cls = Command
    for group in app.registered_groups:
        if group.typer_instance:
            lay_out(group.typer_instance)


def _open(command: Any, ctx: Any, formatter: Any, usage: str) -> None:
    formatter.width = min(formatter.width, _WIDTH)
    formatter.write_usage(ctx.command_path, usage)
    formatter.write_paragraph()
    formatter.write_text(command.help or "")
    if examples := guide()["examples"].get(ctx.command_path.partition(" ")[2]):
        with formatter.section("Example" + "s" * (len(examples) > 1)):
            formatter.write("".join(f"  benchvet {example}\n" for example in examples))


def _list(formatter: Any, title: str, rows: list[tuple[str, str]]) -> None:
    if rows:
        with formatter.section(title):
            formatter.write_dl(rows, col_max=26)


def _argument(one: Any) -> str:
    name = (one.metavar or _choices(one) or one.name.upper()).strip("[].") + "..." * (
        one.nargs != 1
    )
    return name if one.required else f"[{name}]"


def _option(one: Any) -> str:
    value = "" if one.is_flag else one.metavar or _choices(one) or one.name.upper()
    return f"{', '.join([*one.opts, *one.secondary_opts])} {value}".rstrip()


def _choices(one: Any) -> str:
    return "|".join(map(str, getattr(one.type, "choices", ())))


def _meaning(one: Any) -> str:
    said = [one.help]
    default = one.show_default if isinstance(one.show_default, str) else one.default
    if one.required and one.param_type_name == "option":
        said.append("Required.")
    elif not one.required and default not in (None, False, ()):
        said.append(f"Default: {default}.")
    if getattr(one, "multiple", False):
        said.append("May be repeated.")
    if one.envvar:
        said.append(f"Or set {one.envvar}.")
    return " ".join(filter(None, said))
