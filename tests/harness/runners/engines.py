"""Real engines and a real registry of a test's own, with images small enough to load at once."""

import io
import os
import re
import shutil
import socket
import subprocess
import tarfile
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from harness.errors import HarnessError
from harness.runners.docker.engine import connect

PROGRAMS = ("sh", "cat", "id", "ln", "mkdir", "sed", "sleep", "yes")
ALL_ONES = (
    "sed '1s/,.*/,prediction/; 1!s/,.*/,1/' $BENCHVET_INPUT/test.csv "
    "> $BENCHVET_OUTPUT/predictions.csv"
)
"""A submission that runs in the tiny image."""
DOCKERD = (
    "dockerd -H unix://{home}/socket --data-root {home}/data --exec-root {home}/exec "
    "--pidfile {home}/pid --group 4242 --shutdown-timeout 1 --bridge=none --iptables=false "
    "--ip6tables=false --ip-forward=false --ip-masq=false"
)
COMMANDS = {
    "dockerd": DOCKERD,
    "containerd-store": f"{DOCKERD} --feature containerd-snapshotter=true",
    "podman": "podman --root {home}/data --runroot {home}/exec --tmpdir {home}/tmp --runtime runc "
    "--cgroup-manager cgroupfs --events-backend file system service -t 0 unix://{home}/socket",
}


def wait_for(condition):
    for _ in range(1200):
        with suppress(HarnessError, OSError):
            if found := condition():
                return found
        time.sleep(0.1)
    pytest.fail("waited two minutes in vain")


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


def packed(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as tar:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return content.getvalue()


def push(repository, note):
    """Make `repository:latest` an image of one file, which only the registry has."""
    with connect() as api:
        api.import_image_from_data(packed({"note": note.encode()}), repository, "latest")
        events = api.push(repository, "latest", stream=True, decode=True)
        pushed = re.search(r"digest: (sha256:\w+)", str(list(events)))[1]
        api.remove_image(f"{repository}:latest")
    return pushed


@pytest.fixture
def registry(engine, tmp_path):
    if not shutil.which("docker-registry"):
        pytest.skip("docker-registry is not installed")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = tmp_path / "registry.yml"
    settings.write_text(
        f"version: 0.1\nstorage: {{filesystem: {{rootdirectory: {tmp_path}/registry}}}}\n"
        f"http: {{addr: '127.0.0.1:{port}'}}\n"
    )
    with subprocess.Popen(["docker-registry", "serve", settings], stderr=subprocess.PIPE) as server:
        next(line for line in server.stderr if b"listening on" in line)
        yield f"127.0.0.1:{port}"
        server.kill()


def current_programs():
    """The folder that `containers/with-engine --current` uses too."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "benchvet/engine"
    if not cache.exists():
        subprocess.run([Path(__file__).parents[3] / "containers/fetch-engine", cache], check=True)
    return cache / "bin"


class OwnEngine:
    """A second engine, which a test may stop."""

    def __init__(self, command, variables, home, monkeypatch):
        self._command, self._variables = command, variables
        self._home, self._monkeypatch = home, monkeypatch

    def use(self):
        self._monkeypatch.setenv("DOCKER_HOST", f"unix://{self._home}/socket")

    def start(self):
        self._process = subprocess.Popen(
            self._command, env=os.environ | self._variables, stderr=subprocess.DEVNULL
        )
        self.use()

        def answers():
            assert self._process.poll() is None, "the engine did not start"
            with connect() as api:
                return api.ping()

        wait_for(answers)

    def stop(self):
        self._process.terminate()
        self._process.wait()


def remove(home):
    mounts = [line.split()[1] for line in Path("/proc/mounts").read_text().splitlines()]
    for mount in sorted((path for path in mounts if path.startswith(f"{home}/")), reverse=True):
        subprocess.run(["umount", "--lazy", mount])
    shutil.rmtree(home, ignore_errors=True)


@pytest.fixture
def own_engine(engine, monkeypatch):
    """Starts an engine and turns to it. `mounts` is a script that changes what it alone sees."""

    def start(kind, *options, mounts=None, base=True):
        home = Path(tempfile.mkdtemp(prefix="bv-"))  # Socket paths must be short.
        stack.callback(remove, home)
        home.chmod(0o755)
        command = [*COMMANDS[kind].format(home=home).split(), *options]
        if os.getuid() or not shutil.which(command[0]):
            pytest.skip(f"needs root and {command[0]}")
        # Podman's own defaults are above what a nested machine may grant.
        (home / "conf").write_text(
            '[containers]\ndefault_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]'
        )
        # Only registries on loopback can be reached: the proxy for others is a closed port of ours.
        closed = stack.enter_context(socket.socket())
        closed.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{closed.getsockname()[1]}"
        variables = {"CONTAINERS_CONF": str(home / "conf"), "HTTPS_PROXY": proxy}
        if kind == "containerd-store":
            variables["PATH"] = f"{current_programs()}:{os.environ['PATH']}"
        if mounts:
            command = ["unshare", "--mount", "sh", "-c", f'{mounts} && exec "$@"', "sh", *command]
        started = OwnEngine(command, variables, home, monkeypatch)
        stack.callback(started.stop)
        started.start()
        if base:
            with connect() as api:
                api.import_image_from_data(tiny_image(), "tiny", "1", changes=["ENV PATH=/bin"])
                monkeypatch.setenv("BENCHVET_BASE_IMAGE", api.images()[0]["Id"])
        return started

    with ExitStack() as stack:
        yield start
