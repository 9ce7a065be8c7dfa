"""Lays out `--help`: commands by who uses them, each with an example, and no Python types."""

import tomllib
from collections import defaultdict
from importlib.resources import files
from typing import Any, Literal, get_args, get_origin, get_type_hints

import typer
from typer.core import TyperCommand, TyperGroup

_WIDTH = 100


def guide() -> dict[str, Any]:
    return tomllib.loads(files("harness.cli").joinpath("help.toml").read_text("utf-8"))


class Command(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        kinds, usage = get_type_hints(self.callback), []
        panels: dict[str, list[tuple[str, str]]] = defaultdict(list, Arguments=[], Options=[])
        parameters: list[Any] = self.get_params(ctx)
        for one in parameters:
            value = one.metavar or _choices(kinds.get(one.name)) or one.name.upper()
            if one.param_type_name == "argument":
                name, panel = value.strip("[].") + "..." * (one.nargs != 1), "Arguments"
                usage.append(name if one.required else f"[{name}]")
            else:
                name = ", ".join([*one.opts, *one.secondary_opts]) + f" {value}" * (not one.is_flag)
                panel = one.rich_help_panel or "Options"
            panels[panel].append((name, _meaning(one)))
        _open(self, ctx, formatter, " ".join([*usage, "[OPTIONS]"]))
        for title, rows in panels.items():
            _list(formatter, title, rows)


class Group(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _open(self, ctx, formatter, "COMMAND [OPTIONS]")
        groups = {"Commands": list(self.commands)} if ctx.parent else guide()["groups"]
        for title, names in groups.items():
            helps = ((self.commands[name].help or "").partition("\n\n")[0] for name in names)
            _list(formatter, title, list(zip(names, helps, strict=True)))
        formatter.write_paragraph()
        formatter.write_text(f"`{ctx.command_path} COMMAND --help` gives its options and examples.")
        if not ctx.parent:
            formatter.write_text("`benchvet --version` gives the version.")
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


def _choices(kind: Any) -> str:
    if get_origin(kind) is Literal:
        return "|".join(get_args(kind))
    return "".join(map(_choices, get_args(kind)))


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
