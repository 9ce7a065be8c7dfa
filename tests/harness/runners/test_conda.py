import hashlib
import io
import json
import shutil
import tarfile
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

import pytest

from harness.errors import HarnessError
from harness.runners.conda.environment import read_environment
from harness.runners.conda.solver import Solver
from harness.runners.interface import Fault, Job

needs_micromamba = pytest.mark.skipif(not shutil.which("micromamba"), reason="needs micromamba")


@dataclass
class Channel:
    """A conda channel on loopback, whose packages are programs that print their version."""

    folder: Path
    url: str

    def publish(self, name, version, day="2020-01-01", depends=(), scripts=None):
        record = {"name": name, "version": version, "build": "0", "build_number": 0}
        record |= {"depends": list(depends), "noarch": "generic", "subdir": "noarch"}
        files = {f"bin/{name}": f"#!/bin/sh\necho {name} {version}\n", **(scripts or {})}
        paths = [{"_path": path, "path_type": "hardlink"} for path in files]
        paths = [one | {"size_in_bytes": len(files[one["_path"]])} for one in paths]
        files["info/paths.json"] = json.dumps({"paths": paths, "paths_version": 1})
        files["info/index.json"] = json.dumps(record)
        path = self.folder / "noarch" / f"{name}-{version}-0.tar.bz2"
        path.parent.mkdir(parents=True, exist_ok=True)
        with tarfile.open(path, "w:bz2") as tar:
            for inner, text in files.items():
                member = tarfile.TarInfo(inner)
                member.size, member.mode = len(text), 0o755
                tar.addfile(member, io.BytesIO(text.encode()))
        record["sha256"] = hashlib.sha256(path.read_bytes()).hexdigest()
        record["size"] = path.stat().st_size
        if day:
            record["timestamp"] = int(datetime.fromisoformat(f"{day}T12:00Z").timestamp() * 1000)
        listing = path.with_name("repodata.json")
        listed = json.loads(listing.read_text())["packages"] if listing.exists() else {}
        listing.write_text(json.dumps({"packages": listed | {path.name: record}}))
        return path


@pytest.fixture
def channel(index):
    return Channel(index.folder / "ours", f"{index.url}/ours")


@pytest.fixture
def local(open_rig, channel):
    with open_rig("local", channels=[channel.url]) as rig:
        yield rig


def lock(rig, *specs, channels=(), **keys):
    content = json.dumps({"channels": channels, "dependencies": specs})
    return rig.runner.lock(rig.recipe({"e.yml": content}, requirements="e.yml", **keys))


def versions(found):
    return {one.name: one.version for one in found.packages}


def test_the_file_as_people_write_it(tmp_path):
    (tmp_path / "e.yml").write_text(
        "\ufeffname: paper\r\nchannels: [pytorch, nodefaults]\r\ndependencies:\r\n"
        "  - python=3.10\n  - numpy >= 1.16, <2  # why\n  - zlib=1.2.11=h7b6447c_3\n"
        "  - bioconda::SamTools 1.9\n  - six==1.16\n  - pip\n"
        "  - pip:\n    - a==1\n    - -r file:more.txt\nprefix: /home/someone\n"
    )
    found = read_environment(tmp_path, "e.yml")
    assert [(str(spec), spec.requested.pinned) for spec in found.specs] == [
        ("python =3.10", False),
        ("numpy >=1.16,<2", False),
        ("zlib 1.2.11 h7b6447c_3", True),
        ("samtools 1.9", False),
        ("six ==1.16", True),
        ("pip", False),
    ]
    assert (found.channels, found.pip) == (("pytorch", "bioconda"), ("a==1", "-r more.txt"))


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("https://channel.example/noarch/a-1-0.conda", "not a package name"),
        ("a-1-0.tar.bz2", "not a package name"),
        ("--channel=other", "not a package name"),
        ("a[url=https://channel.example/a]", "not a package name"),
        ({"npm": ["a"]}, "not a package name"),
        ({"pip": "a"}, "should be a list"),
        ({"pip": ["a", "-e ."]}, "pip entry 2: the pip option -e"),
        ({"pip": ["--index-url https://index.example"]}, "only the maintainer"),
        ({"pip": ["-r ../outside.txt"]}, "outside"),
    ],
)
def test_only_names_and_versions_are_read(local, entry, said):
    with pytest.raises(Fault, match=said):
        lock(local, entry)


@needs_micromamba
def test_a_version_is_blamed_only_if_it_cannot_be_read(local, channel, monkeypatch):
    for name in ("a", "b", "pip"):
        channel.publish(name, "1")
    with pytest.raises(Fault, match="the version of b is not valid"):
        lock(local, "a=1", "b>=1..2")
    solve = Solver._solve

    def crashing(self, specs, *rest, **keys):
        return {"log": "critical"} if len(specs) > 1 else solve(self, specs, *rest, **keys)

    monkeypatch.setattr(Solver, "_solve", crashing)
    with pytest.raises(HarnessError, match="micromamba failed"):
        lock(local, "a=1", "b=1")


def test_without_micromamba_nobody_is_blamed(local, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(HarnessError, match="needs micromamba"):
        lock(local, "tool")


@needs_micromamba
def test_it_is_installed_offline_and_scripts_run_only_in_a_container(
    runner_name, open_rig, channel
):
    scripts = {
        "bin/.tool-post-link.sh": 'echo linked >"$PREFIX/linked"\n',
        "etc/conda/activate.d/tool.sh": "export TOOL=active\n",
    }
    channel.publish("leaf", "1.0")
    channel.publish("tool", "1.0", depends=["leaf >=1"], scripts=scripts)
    command = '{ tool; leaf; echo $TOOL; cat "$CONDA_PREFIX/linked" 2>/dev/null; true; } >$OUT'
    expected = "tool 1.0\nleaf 1.0\nactive\n" + ("linked\n" if runner_name == "docker" else "")
    files = {"e.yml": "dependencies: [tool]"}
    with open_rig(runner_name, channels=[channel.url]) as rig:
        assert rig.run(command, files, requirements="e.yml")[0] == expected
        recipe = rig.recipe(files, requirements="e.yml")
        held, saved = rig.runner.lock(recipe), rig.workspace.folder()
        rig.runner.save(rig.runner.build(recipe, held), held, saved)
        shutil.rmtree(channel.folder)
        command = f"OUT=$BENCHVET_OUTPUT/predictions.csv; {command}"
        job, written = Job(command, recipe.code.folder, saved, recipe.limits), saved / "written"
        rig.runner.run(rig.runner.load(saved, recipe.limits), job, written)
        assert written.read_text() == expected


@needs_micromamba
def test_versions_are_those_of_the_date_and_are_held(local, channel):
    for version, day in {"1.0": "2020-01-01", "1.1": "2021-06-01", "2.0": "2024-01-01"}.items():
        channel.publish("tool", version, day)
    channel.publish("late", "1.0", "2021-08-01")
    channel.publish("late", "2.0", "2023-01-01")
    day = date(2021, 6, 1)
    first = lock(local, "tool", as_of=day)
    assert (versions(first), first.unpinned) == ({"tool": "1.1"}, ("tool",))
    assert versions(lock(local, "tool")) == {"tool": "2.0"}
    (late,) = lock(local, "late", as_of=day).dating.chosen
    assert (late.version, late.released, late.channel) == ("1.0", date(2021, 8, 1), "ours/noarch")
    channel.publish("tool", "1.2", "2021-05-01")
    shutil.rmtree(local.workspace.cache / "wheels")
    assert lock(local, "tool", as_of=day) == first
    shutil.rmtree(local.workspace.cache / "wheels")
    (channel.folder / "noarch" / first.packages[0].file).write_text("replaced")
    with pytest.raises(HarnessError, match="does not have the hash"):
        lock(local, "tool", as_of=day)


@needs_micromamba
def test_only_the_maintainers_channels_are_used(bench, local, channel, index):
    channel.publish("tool", "1.0")
    theirs = Channel(index.folder / "theirs", f"{index.url}/theirs")
    theirs.publish("tool", "2.0")
    theirs.publish("only", "1.0")
    found = lock(local, f"{theirs.url}::tool", channels=[theirs.url, f"{theirs.url}/ours"])
    assert (versions(found), found.skipped_channels) == ({"tool": "1.0"}, ("theirs",))
    with pytest.raises(Fault, match=r"no 'only' in 'ours'.*'theirs'.*containers\.channels"):
        lock(local, "only", channels=[theirs.url])
    with pytest.raises(Fault, match="not all in 'ours'") as raised:
        lock(local, "tool=2.0")
    assert "tool" in raised.value.log

    bench.configure(containers={"channels": [channel.url]})
    exported = "channels: [theirs]\ndependencies: [tool=1.0=h7b6447c_3]"
    bench.submit(files={"e.yml": exported}, requirements="e.yml", run="python3 predict.py")
    assert versions(bench.rerun().manifest) == {"tool": "1.0"}
    assert bench.codes == {"channels-replaced"}


@needs_micromamba
def test_a_channel_that_is_down_or_damaged_is_not_the_submissions_fault(local, channel):
    with pytest.raises(HarnessError, match="no list of packages"):
        lock(local, "tool")
    path = channel.publish("tool", "1.0")
    with pytest.raises(Fault, match=r"e\.yml"):
        lock(local, "tool>=1..*.!")
    path.unlink()
    with pytest.raises(HarnessError, match="404"):
        lock(local, "tool")
    path.with_name("repodata.json").write_text("<html>")
    with pytest.raises(HarnessError, match="damaged"):
        lock(local, "other")


@needs_micromamba
def test_conda_forge_brings_an_old_python_and_pip_keeps_its_packages(open_rig, index):
    index.publish("stem", "1.0", ["six", "old; python_version < '3.9'"])
    index.publish("old", "1.0")
    index.publish("six", "99")
    files = {"e.yml": "dependencies: [python=3.8, six=1.16.0, pip: [stem]]"}
    script = "import sys, six, stem, old; print(sys.version[:4], six.__version__)"
    with open_rig("local") as rig:
        command = f"python -c '{script}' >$OUT"
        assert rig.run(command, files, requirements="e.yml")[0] == "3.8. 1.16.0\n"
