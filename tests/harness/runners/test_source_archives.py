import hashlib
import io
import shutil
import tarfile

import pytest

from harness.execution.preparation import lock_parts
from harness.runners.interface import Fault

BACKEND = """
import os, zipfile
{first}
def get_requires_for_build_wheel():
    return {asks!r}
def build_wheel(folder):
    seen = dict(user=os.getuid())
    seen.update({{name: __import__(name).version for name in {asks!r}}})
    with zipfile.ZipFile(folder + "/raw-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("raw.py", "seen = %r" % seen)
        about = "Metadata-Version: 2.1\\nName: raw\\nVersion: 1.0\\nRequires-Dist: {needs}\\n"
        wheel.writestr("raw-1.0.dist-info/METADATA", about)
        wheel.writestr("raw-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
        wheel.writestr("raw-1.0.dist-info/RECORD", "")
    return "raw-1.0-py3-none-any.whl"
"""


def publish_source(index, first="", asks=(), needs="leaf", requires=()):
    """Only its build tells what it depends on."""
    table = f"requires = {list(requires)}\nbuild-backend = 'own'\nbackend-path = ['.']"
    files = {
        "pyproject.toml": f"[build-system]\n{table}",
        "own.py": BACKEND.format(first=first, asks=list(asks), needs=needs),
    }
    path = index.folder / "raw" / "raw-1.0.tar.gz"
    path.parent.mkdir(exist_ok=True)
    with tarfile.open(path, "w:gz") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(f"raw-1.0/{name}")
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return path


def lock(rig, text):
    return rig.runner.lock(rig.recipe({"r.txt": text}, requirements="r.txt"))


def test_it_is_built_in_a_container_and_locked_by_its_inputs(docker_rig, index, tmp_path):
    rig, marker = docker_rig, tmp_path / "ran-on-the-host"
    first = f"os.path.isdir({str(tmp_path)!r}) and open({str(marker)!r}, 'w')"
    archive = publish_source(index, first, asks=["tool"])
    tool = index.publish("tool", "3.0")
    index.publish("leaf", "1.0")
    command = 'python -c \'import raw, leaf; print(raw.seen["user"], raw.seen["tool"])\' >$OUT'
    assert rig.run(command, {"r.txt": "raw"}, requirements="r.txt")[0] == "65534 3.0\n"
    assert not marker.exists()
    held = lock(rig, "raw")
    leaf, raw = held.packages
    hashes = [hashlib.sha256(path.read_bytes()).hexdigest() for path in (archive, tool)]
    assert [raw.sha256, *(one.sha256 for one in raw.built_with)] == hashes
    recipe = rig.recipe()
    untooled = type(held)(packages=(leaf, raw.model_copy(update={"built_with": ()})))
    parts = [lock_parts(rig.runner, recipe, one)["packages"] for one in (held, untooled)]
    assert parts[0] != parts[1]
    index.publish("tool", "4.0")
    shutil.rmtree(rig.workspace.cache / "wheels")
    assert lock(rig, "raw") == held
    assert (rig.workspace.cache / "wheels" / raw.sha256).exists()
    with pytest.raises(Fault, match="does not have the hash"):
        lock(rig, f"raw==1.0 --hash=sha256:{'ab' * 32}")


def test_a_failed_build_gives_its_log_unless_another_version_has_a_wheel(docker_rig, index):
    publish_source(index, "raise SystemExit('no compiler')")
    index.publish("raw", "0.9")
    with pytest.raises(Fault, match=r"raw 1\.0 has no wheel .* did not build") as raised:
        lock(docker_rig, "raw==1.0")
    assert (raised.value.code, "no compiler" in raised.value.log) == ("build-failed", True)
    assert [one.version for one in lock(docker_rig, "raw").packages] == ["0.9"]


@pytest.mark.parametrize("key", ["needs", "asks", "requires"])
def test_a_build_cannot_make_the_host_fetch_a_url(docker_rig, index, key):
    wanted = f"leaf @ {index.url}/leaf/{index.publish('leaf', '1.0').name}"
    publish_source(index, **{key: wanted if key == "needs" else [wanted]})
    with pytest.raises(Fault, match="URL"):
        lock(docker_rig, "raw")
    assert len(list((docker_rig.workspace.cache / "wheels").iterdir())) == 1  # The archive.
