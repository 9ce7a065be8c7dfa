"""A program written against a release keeps working: names are added, never removed."""

from tests.released import interface


def lost(promised, today):
    return {
        name: gone for name in today if (gone := sorted(set(promised[name]) - set(today[name])))
    }


def test_every_command_flag_key_code_and_python_name_is_kept(release):
    assert lost(release.interface, interface.listed()) == {}


def test_every_command_still_prints_its_json_keys(release, stored, cli):
    today = {}
    for line in release.interface["json"]:
        with interface.printed_keys() as today[line]:
            done = cli(*line.split(), "--json")
            assert done.status in (0, 1), f"{line}: {done.stderr}"
        # The schema is only a promise, so hold the output to it.
        assert {f".{key}" for key in done.json} >= {k for k in today[line] if is_outermost(k)}
    assert lost(release.interface["json"], today) == {}


def is_outermost(key):
    return key.count(".") == 1
