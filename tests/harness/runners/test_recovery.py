"""Interruptions, and engines and users other than the usual ones."""

import io
import os
import re
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from harness.config.rebuild import Limits
from harness.errors import HarnessError
from harness.runners.docker.engine import connect
from harness.runners.interface import Fault

LINGER = "import time; time.sleep(600)"
PROGRAMS = ("sh", "cat", "id", "ln", "mkdir", "sed", "sleep", "yes")


def wait_for(condition):
    for _ in range(1200):
        with suppress(HarnessError, OSError):
            if found := condition():
                return found
        time.sleep(0.1)
    pytest.fail("waited two minutes in vain")


@contextmanager
def lingering(bench, *options):
    command = [sys.executable, "-m", "harness", "audit", "entry", "--out", "out", *options]
    with subprocess.Popen(command, cwd=bench.root, stderr=subprocess.PIPE, text=True) as audit:
        try:
            yield audit
        finally:
            audit.kill()


def is_running(owned):
    return any(one.get("State") == "running" and "predict" in one["Command"] for one in owned())


def test_ctrl_c_leaves_nothing(engine, bench, owned):
    bench.submit(before=LINGER)
    with lingering(bench) as audit:
        wait_for(lambda: is_running(owned))
        audit.send_signal(signal.SIGINT)
        assert audit.wait() == 130
    assert owned() == []


def test_the_next_run_removes_what_a_killed_harness_left_and_spares_a_live_one(
    engine, bench, owned
):
    bench.submit(before=LINGER)
    bench.submit(at="quick")
    with lingering(bench):
        wait_for(lambda: is_running(owned))
        assert bench.rerun("docker", "quick").answers
        assert is_running(owned)
    assert is_running(owned)
    assert bench.rerun("docker", "quick", reuse=True).record.reused
    assert owned() == []
    assert not list((bench.root / ".benchvet/cache/scratch").iterdir())


def test_a_local_run_dies_with_its_harness(bench):
    os.mkfifo(pipe := bench.root / "pipe")
    bench.submit(before=f"held = open({str(pipe)!r}, 'w'); {LINGER}")
    with lingering(bench, "--runner", "local") as audit, pipe.open() as held:
        audit.kill()
        os.set_blocking(held.fileno(), False)
        wait_for(lambda: os.read(held.fileno(), 1) == b"")


def tiny_image():
    """A root folder with a shell and a few programs of this machine's, which loads at once."""
    programs = {f"bin/{name}": shutil.which(name) for name in PROGRAMS}
    linked = subprocess.run(["ldd", *programs.values()], capture_output=True, text=True).stdout
    libraries = {path[1:]: path for path in re.findall(r"(/\S+) \(", linked)}
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", dereference=True) as tar:
        for name, path in (programs | libraries).items():
            tar.add(path, name)
    return packed.getvalue()


class OwnEngine:
    """A second engine, which a test may stop."""

    def __init__(self, command):
        self._command = command

    def start(self):
        self._process = subprocess.Popen(self._command, stderr=subprocess.DEVNULL)

        def answers():
            with connect() as api:
                return api.ping()

        wait_for(answers)

    def stop(self):
        self._process.terminate()
        self._process.wait()


@pytest.fixture
def own_engine(engine, monkeypatch):
    home, started = Path(tempfile.mkdtemp(prefix="bv-")), []  # Socket paths must be short.
    home.chmod(0o755)
    # Podman's own defaults are above what a nested machine may grant.
    (home / "conf").write_text(
        '[containers]\ndefault_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]'
    )
    monkeypatch.setenv("CONTAINERS_CONF", str(home / "conf"))
    commands = {
        "dockerd": f"-H unix://{home}/socket --data-root {home}/data --exec-root {home}/exec "
        f"--pidfile {home}/pid --group 4242 --shutdown-timeout 1 --bridge=none --iptables=false "
        "--ip6tables=false --ip-forward=false --ip-masq=false",
        "podman": f"--root {home}/data --runroot {home}/exec --tmpdir {home}/tmp --runtime runc "
        f"--cgroup-manager cgroupfs --events-backend file system service -t 0 unix://{home}/socket",
    }

    def start(program):
        if os.getuid() or not shutil.which(program):
            pytest.skip(f"needs root and {program}")
        monkeypatch.setenv("DOCKER_HOST", f"unix://{home}/socket")
        started.append(OwnEngine([program, *commands[program].split()]))
        started[0].start()
        with connect() as api:
            api.import_image_from_data(tiny_image(), changes=["ENV PATH=/bin"])
            monkeypatch.setenv("BENCHVET_BASE_IMAGE", api.images()[0]["Id"])
        return started[0]

    yield start
    for one in started:
        one.stop()
    mounts = [line.split()[1] for line in Path("/proc/mounts").read_text().splitlines()]
    for mount in sorted((path for path in mounts if path.startswith(f"{home}/")), reverse=True):
        subprocess.run(["umount", "--lazy", mount])
    shutil.rmtree(home, ignore_errors=True)


def test_an_engine_that_restarts_is_our_fault_and_costs_no_look(own_engine, bench, owned, cli):
    daemon = own_engine("dockerd")
    bench.configure(budget=1)
    bench.submit(run="sleep 600; echo predict")
    with lingering(bench) as audit:
        wait_for(lambda: is_running(owned))
        daemon.stop()
        assert audit.wait() == 3
        assert "engine" in audit.stderr.read()
    daemon.start()
    answer = "1s/,.*/,prediction/; 1!s/,.*/,1/"
    bench.submit(run=f"sed '{answer}' $BENCHVET_INPUT/test.csv > $BENCHVET_OUTPUT/predictions.csv")
    assert cli("audit", "entry", "--json").json["reuse"]["consultations"] == 1
    assert owned() == []


AS_ANOTHER_USER = """
import encodings.idna, os, pathlib, tempfile
from harness.config.rebuild import Containers, Limits
from harness.runners import choice, interface, staging, workspace
os.setgroups([]); os.setgid(4242); os.setuid(4242); os.umask(0o077)
with tempfile.TemporaryDirectory(dir="/tmp") as home:
    home = pathlib.Path(os.environ.setdefault("DOCKER_CONFIG", home))
    with (
        workspace.open_workspace(home, home) as space,
        choice.open_runner("docker", space, Containers()) as runner,
    ):
        (source := space.folder() / "note").write_text("read")
        code = staging.stage(source, space.folder(), staging.Exclusions(), 100)
        recipe = interface.Recipe(code, Limits())
        command = "umask 777; mkdir locked; cat $BENCHVET_INPUT/* note > $BENCHVET_OUTPUT/o"
        job = interface.Job(command, code.folder, code.folder, Limits(), output="o")
        runner.run(runner.build(recipe, runner.lock(recipe)), job, home / "out")
    print((home / "out").read_text(), list((home / "scratch").iterdir()))
"""


def test_a_host_user_who_is_not_root(own_engine):
    own_engine("dockerd")
    done = subprocess.run([sys.executable, "-c", AS_ANOTHER_USER], capture_output=True, text=True)
    assert done.stdout == "readread []\n", done.stderr


def test_podmans_socket(own_engine, open_rig, owned):
    own_engine("podman")
    with open_rig("docker") as rig:
        assert rig.runner.hardware().engine.startswith("Podman")
        assert all(limit.confirmed for limit in rig.runner.limits(Limits(cpus=1)))
        written, ending = rig.run("cat note > $OUT; id -u; : > note", {"note": "hello"})
        assert (written, ending.log) == ("hello", "65534\n")
        for command, code in (("ln -s /etc/passwd $OUT", "invalid-output"), ("yes", "timeout")):
            with pytest.raises(Fault) as raised:
                rig.run(command, limits={"timeout": 3})
            assert raised.value.code == code
    assert owned() == []
