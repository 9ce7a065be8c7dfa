"""Locks, laid out as uv and Poetry write them."""

import hashlib

import pytest
from packaging.markers import default_environment

from harness.runners.interface import Fault
from harness.runners.packages.requirements import read_requirements

HASH = "ab" * 32
INDEX = 'source = { registry = "https://index.example/simple" }'
FILES = f'[{{ file = "x.whl", hash = "sha256:{HASH}" }}]'
LINUX = {"python_version": "3.11", "python_full_version": "3.11.2", "sys_platform": "linux"}


def uv_package(name, version="1.0", more="", source=INDEX, sha256=HASH):
    wheels = f'wheels = [{{ url = "https://index.example/x.whl", hash = "sha256:{sha256}" }}]'
    return f'[[package]]\nname = "{name}"\nversion = "{version}"\n{source}\n{wheels}\n{more}\n'


def uv_lock(needs, *packages, python=">=3.9", more=""):
    root = f'[[package]]\nname = "paper"\nsource = {{ virtual = "." }}\ndependencies = [{needs}]\n'
    return f'version = 1\nrequires-python = "{python}"\n{root}{more}\n' + "".join(packages)


def poetry_package(name, version="1.0", more="", python="*"):
    about = f'name = "{name}"\nversion = "{version}"\npython-versions = "{python}"'
    return f"[[package]]\n{about}\n{more}\n"


def read(folder, name, content, project=None, **markers):
    (folder / name).write_text(content)
    if project:
        (folder / "pyproject.toml").write_text(project)
    found = read_requirements(folder, name, default_environment() | LINUX | markers, ())
    assert all(one.hashes == (HASH,) for one in found)
    return [one.name + one.versions for one in found]


def test_uv_lock_gives_what_uv_sync_installs(tmp_path):
    content = uv_lock(
        """{ name = "web", extra = ["socks"] },
        { name = "colour", marker = "sys_platform == 'win32'" },
        { name = "cli", version = "1.0", marker = "python_full_version < '3.10'" },
        { name = "cli", version = "2.0", marker = "python_full_version >= '3.10'" }""",
        uv_package(
            "web",
            more='dependencies = [{ name = "leaf" }]\n[package.optional-dependencies]\n'
            'socks = [{ name = "socks" }]\nother = [{ name = "plot" }]',
        ),
        uv_package("leaf", more='dependencies = [{ name = "web" }]'),
        uv_package("cli", "2.0"),
        *map(uv_package, ("cli", "colour", "socks", "plot", "tests", "docs")),
        more='[package.optional-dependencies]\nplot = [{ name = "plot" }]\n'
        '[package.dev-dependencies]\ndev = [{ name = "tests" }]\ndocs = [{ name = "docs" }]',
    )
    plain = ["cli==2.0", "leaf==1.0", "socks==1.0", "tests==1.0", "web==1.0"]
    assert read(tmp_path, "uv.lock", content) == plain
    older = read(tmp_path, "uv.lock", content, python_full_version="3.9.1", sys_platform="win32")
    assert older[:2] == ["cli==1.0", "colour==1.0"]
    no_groups = read(tmp_path, "uv.lock", content, "[tool.uv]\ndefault-groups = []")
    assert "tests==1.0" not in no_groups


def test_a_lock_of_poetry_2(tmp_path):
    packages = {
        "main": 'groups = ["main"]',
        "extra": 'groups = ["main"]\nmarkers = "extra == \'plot\'"',
        "both": 'groups = ["main", "dev"]\nmarkers = {main = "sys_platform == \'win32\'"}',
        "docs": 'groups = ["docs"]',
    }
    content = "".join(poetry_package(n, more=f"files = {FILES}\n{m}") for n, m in packages.items())
    content += '[metadata]\nlock-version = "2.1"\npython-versions = "^3.9"'
    project = "[tool.poetry.group.docs]\noptional = true"
    assert read(tmp_path, "poetry.lock", content, project) == ["both==1.0", "main==1.0"]


@pytest.mark.parametrize("files_apart", [True, False])
def test_a_lock_of_poetry_1_is_walked_from_the_project(tmp_path, files_apart):
    own = "" if files_apart else f"files = {FILES}\n"
    needs = """[package.dependencies]
    array = [{version = ">=1.2", markers = "python_version >= '3.10'"},
             {version = "<1.2", markers = "python_version < '3.10'"}]
    PySocks = {version = ">=1", optional = true, markers = "extra == 'socks'"}
    plot = {version = "*", optional = true}
    colour = {version = "*", markers = "sys_platform == 'win32'"}
    setuptools = "*"
    [package.extras]
    socks = ["PySocks (>=1)"]
    all = ["plot"]"""
    names = ("pysocks", "plot", "colour", "tests")
    content = poetry_package("Web", more=own + needs) + poetry_package("array", "1.1", own)
    content += poetry_package("array", "1.3", own, python=">=3.10")
    content += "".join(poetry_package(name, more=own) for name in names)
    content += '[metadata]\npython-versions = "~2.7 || >=3.6.*, <4"\n[metadata.files]\n'
    content += "".join(f"{name} = {FILES}\n" for name in ("web", "array", *names) if files_apart)
    with pytest.raises(Fault, match=r"needs its pyproject\.toml"):
        read(tmp_path, "poetry.lock", content)
    project = """[tool.poetry.dependencies]
    python = "^3.6"
    web = {version = "^1.0", extras = ["socks"]}
    plot = {version = "*", optional = true}
    colour = {version = "*", platform = "win32"}
    [tool.poetry.dev-dependencies]
    tests = "1.0"
    """
    rest = ["pysocks==1.0", "tests==1.0", "web==1.0"]
    assert read(tmp_path, "poetry.lock", content, project) == ["array==1.3", *rest]
    older = {"python_version": "3.8", "python_full_version": "3.8.1"}
    assert read(tmp_path, "poetry.lock", content, **older) == ["array==1.1", *rest]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (uv_lock("", python="==3.9.*"), "locked for Python ==3.9.*, and the environment has 3.11"),
        (uv_lock('{name = "a"}', uv_package("a", source='source = {git = "x"}')), "a is not from"),
        (uv_lock('{name = "a"}', uv_package("a", "1 --index-url=x")), "not laid out"),
        (uv_lock('{name = "absent"}'), "not laid out"),
        ("<<<<<<< HEAD", "is not TOML"),
    ],
)
def test_a_lock_that_cannot_be_used_is_refused(tmp_path, content, said):
    with pytest.raises(Fault) as raised:
        read(tmp_path, "uv.lock", content)
    assert said in raised.value.reason


def test_the_locked_file_is_installed_and_no_other(open_rig, index):
    wheel = index.publish("leaf", "1.0", ["overridden"])
    index.publish("leaf", "2.0")

    def run(rig, sha256):
        files = {"uv.lock": uv_lock('{name = "leaf"}', uv_package("leaf", sha256=sha256))}
        command = "python -c 'import leaf; print(leaf.version)' >$OUT"
        return rig.run(command, files, requirements="uv.lock")[0]

    with open_rig("local") as rig:
        assert run(rig, hashlib.sha256(wheel.read_bytes()).hexdigest()) == "1.0\n"
        with pytest.raises(Fault, match="does not have the hash"):
            run(rig, HASH)
