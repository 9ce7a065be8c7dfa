import hashlib
import http.server
import shutil
import tarfile
import threading

import pytest
from packaging.markers import default_environment

from harness.config.rebuild import Containers
from harness.errors import HarnessError
from harness.runners.interface import Fault, Lock
from harness.runners.packages.requirements import read_requirements
from harness.runners.packages.target import Target
from harness.runners.resolver import Resolver

HASH = "ab" * 32


def parse(folder, content, name="r.txt", indexes=()):
    (folder / name).write_bytes(content.encode())
    return list(map(str, read_requirements(folder, name, default_environment(), indexes)))


def lock(rig, text):
    found = rig.runner.lock(rig.recipe({"r.txt": text}, requirements="r.txt"))
    return {package.name: package.version for package in found.packages}, found.unpinned


@pytest.fixture
def local(open_rig, index):
    with open_rig("local") as opened:
        yield opened


def test_requirements_as_tools_write_them(tmp_path):
    (tmp_path / "base.txt").write_text("-r r.txt\nsix")
    content = (
        "\ufeff# made by a tool\r\n--extra-index-url https://wheels.example/cpu/\r\n"
        f"Some_Thing[b,a]==1.0 \\\r\n    --hash=sha256:{HASH}\r\n    # via other\r\n\r\n"
        "old>=1 ; python_version < '3'\r\n-r base.txt  # shared\r\n"
    )
    assert parse(tmp_path, content, indexes=["https://wheels.example/cpu"]) == [
        "six",
        f"some-thing[a,b]==1.0 --hash=sha256:{HASH}",
    ]


def test_pyproject_and_pylock(tmp_path):
    project = '[project]\nname = "x"\ndependencies = ["a>=1", "b; os_name == \'nt\'"]'
    assert parse(tmp_path, project, "pyproject.toml") == ["a>=1"]
    locked = (
        'lock-version = "1.0"\n[[packages]]\nname = "a"\nversion = "1.2"\n'
        f'wheels = [{{url = "https://ignored.example/a.whl", hashes = {{sha256 = "{HASH}"}}}}]'
    )
    assert parse(tmp_path, locked, "pylock.toml") == [f"a==1.2 --hash=sha256:{HASH}"]


def test_a_pylock_with_groups_and_extras_gives_a_plain_install(tmp_path):
    wheels = f'wheels = [{{hashes = {{sha256 = "{HASH}"}}}}]'
    packages = [  # The markers are as PDM writes them.
        ("always", '"default" in dependency_groups', wheels),
        ("both", '"default" in dependency_groups or "test" in dependency_groups', wheels),
        ("extra", '"plot" in extras', wheels),
        ("old", 'python_version < "3.11" and "default" in dependency_groups', wheels),
        ("source", '"test" in dependency_groups', ""),
    ]
    locked = 'lock-version = "1.0"\ndefault-groups = ["default"]\n' + "".join(
        f"[[packages]]\nname = '{name}'\nversion = '1'\nmarker = '{marker}'\n{files}\n"
        for name, marker, files in packages
    )
    assert [line.split()[0] for line in parse(tmp_path, locked, "pylock.toml")] == [
        "always==1",
        "both==1",
    ]
    with pytest.raises(Fault, match="marker of extra"):
        parse(tmp_path, locked.replace("in extras", "in"), "pylock.toml")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("--index-url https://wheels.example", "only the maintainer"),
        ("--no-binary :all:", "not allowed"),
        ("-e .", "not allowed"),
        ("-r ../outside.txt", "outside"),
        ("./vendored", "not a package name"),
        ("thing.tar.gz", "URLs and paths"),
        ("thing @ https://wheels.example/thing.whl", "URLs and paths"),
        ("thing --config-settings x=y", "not a package name"),
    ],
)
def test_options_urls_and_paths_are_refused_by_line(tmp_path, line, said):
    with pytest.raises(Fault, match=f"r.txt, line 2: .*{said}"):
        parse(tmp_path, f"six\n{line}\n")


def test_a_version_cannot_quote_the_hosts_environment(local, index, monkeypatch):
    monkeypatch.setenv("MADE_UP_SETTING", "zqvalue")
    index.publish("leaf", "1.0")
    with pytest.raises(Fault) as raised:
        lock(local, "leaf===${MADE_UP_SETTING}")
    assert "zqvalue" not in raised.value.reason + raised.value.log
    assert lock(local, "leaf===1.0")[0] == {"leaf": "1.0"}


def test_a_loose_version_is_held_even_after_the_cache_is_lost(local, index):
    first = index.publish("leaf", "1.0")
    assert lock(local, "leaf") == ({"leaf": "1.0"}, ("leaf",))
    index.publish("leaf", "2.0")
    shutil.rmtree(local.workspace.cache / "wheels")
    assert lock(local, "Leaf  # respelt")[0] == {"leaf": "1.0"}
    first.unlink()
    assert lock(local, "leaf")[0] == {"leaf": "1.0"}
    shutil.rmtree(local.workspace.cache / "wheels")
    with pytest.raises(HarnessError, match="pinned earlier"):
        lock(local, "leaf")


def test_hashes_are_checked(local, index):
    true = hashlib.sha256(index.publish("leaf", "1.0").read_bytes()).hexdigest()
    assert lock(local, f"leaf==1.0 --hash=sha256:{true}") == ({"leaf": "1.0"}, ())
    with pytest.raises(Fault, match="does not have the hash"):
        lock(local, f"leaf==1.0 --hash=sha256:{HASH}")


def test_a_file_that_the_index_damaged_is_not_the_submissions_fault(local, index):
    with index.publish("leaf", "1.0", day="2020-01-01").open("ab") as wheel:
        wheel.write(b"0")
    with pytest.raises(HarnessError, match="damaged file"):
        lock(local, "leaf")


def test_wheels_and_markers_follow_the_target_and_not_the_host(local, index):
    index.publish("stem", "1.0", ["new; python_version >= '3.40'", "old; python_version < '3.40'"])
    index.publish("new", "1.0", tag="cp340-cp340-linux_riscv64")
    markers = {**default_environment(), "python_version": "3.40", "python_full_version": "3.40.0"}
    recipe = local.recipe({"r.txt": "stem"}, requirements="r.txt")
    resolver = Resolver(local.runner, local.workspace, Containers(), recipe)
    found = resolver.lock(Lock(), Target(markers, ("linux_riscv64",)))
    assert [package.name for package in found.packages] == ["new", "stem"]


def test_source_code_is_never_run_on_the_host(local, index, tmp_path):
    (tmp_path / "setup.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (index.folder / "raw").mkdir()
    with tarfile.open(index.folder / "raw" / "raw-1.0.tar.gz", "w:gz") as source:
        source.add(tmp_path / "setup.py", "raw-1.0/setup.py")
    index.publish("stem", "1.0", [f"raw @ {index.url}/raw/raw-1.0.tar.gz"])
    for wanted, said in {"raw==1.0": "only in a container", "stem==1.0": "at a URL"}.items():
        with pytest.raises(Fault, match=said):
            lock(local, wanted)
    assert not (tmp_path / "ran").exists()


def test_the_maintainers_extra_index_is_searched(open_rig, index, monkeypatch):
    index.publish("leaf", "1.0")
    monkeypatch.setenv("PIP_INDEX_URL", f"{index.url}/empty")
    with open_rig("local", indexes=[index.url]) as rig:
        assert lock(rig, "leaf==1.0") == ({"leaf": "1.0"}, ())


def test_an_index_that_is_down_is_not_the_submissions_fault(local, index, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", index.url.replace("http", "https"))
    with pytest.raises(HarnessError, match="index could not be used"):
        lock(local, "leaf==1.0")


class Outage(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if self.server.status:
            self.send_error(self.server.status)

    def log_message(self, *_):
        pass


@pytest.mark.parametrize("status", [503, 401, None])
def test_nothing_is_locked_while_one_of_the_indexes_is_down(open_rig, index, status):
    index.publish("leaf", "1.0")
    with http.server.HTTPServer(("127.0.0.1", 0), Outage) as other:
        other.status = status
        threading.Thread(target=other.serve_forever, args=(0.01,), daemon=True).start()
        with open_rig("local", indexes=[f"http://127.0.0.1:{other.server_port}"]) as rig:
            with pytest.raises(HarnessError, match=f"(?s)nothing was locked.*:{other.server_port}"):
                lock(rig, "leaf")
            index.publish("leaf", "2.0")
            other.status = 404
            assert lock(rig, "leaf")[0] == {"leaf": "2.0"}
            other.status = status
            shutil.rmtree(rig.workspace.cache / "wheels")
            assert lock(rig, "leaf")[0] == {"leaf": "2.0"}
        other.shutdown()
