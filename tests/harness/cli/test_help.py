import re
import shlex
from importlib.metadata import version

import pytest
import typer

from harness.cli.app import app
from harness.cli.help import guide

ROOT = typer.main.get_command(app)
COMMANDS = ROOT.commands | {
    f"ledger {name}": command for name, command in ROOT.commands["ledger"].commands.items()
}


def test_every_command_is_listed_for_those_who_use_it(cli):
    assert {name for names in guide()["groups"].values() for name in names} == set(ROOT.commands)
    shown = cli("--help").stdout
    assert all(f"For {who}" in shown for who in ("authors", "leaderboard", "reviewers"))


@pytest.mark.parametrize("name", COMMANDS)
def test_help_gives_an_example_and_no_python(cli, name):
    shown = cli(*name.split(), "--help").stdout
    assert f"  benchvet {name}" in shown
    assert not re.search(r"<\w+|\[default|\(\(|\bNone\b|[{}]", shown)


@pytest.mark.parametrize("name", [name for name in COMMANDS if name != "ledger"])
def test_the_examples_parse(name):
    for example in guide()["examples"][name]:
        assert example.startswith(name)
        COMMANDS[name].make_context(name, shlex.split(example.removeprefix(name)))


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_is_explained(name):
    assert not [one.name for one in COMMANDS[name].params if not one.help]


def test_the_version_is_the_installed_one(cli):
    assert cli("--version").stdout == f"benchvet {version('benchvet')}\n"
