"""The connection to a container engine, and the containers and volumes that an audit owns."""

import math
import re
import secrets
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import docker
from docker.errors import APIError, DockerException
from docker.types import LogConfig

from harness.errors import HarnessError
from harness.runners.interface import Ending
from harness.runners.supervision import CappedLog, await_status
from harness.runners.workspace import is_abandoned

OWNER = "benchvet.owner"
NOBODY = 65534
_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


@contextmanager
def connect() -> Iterator[Any]:
    """The engine's API. Whatever goes wrong with it is a HarnessError."""
    try:
        client = docker.from_env(timeout=300)
    except DockerException as error:
        raise HarnessError(
            f"no container engine answers ({error}). Start Docker or set DOCKER_HOST. "
            "For code of your own, `--runner local` needs no engine."
        ) from None
    try:
        with closing(client):
            yield client.api
    except (DockerException, OSError) as error:
        # The HTTP library's errors are OSErrors. Those of our own files pass through.
        if type(error).__module__ == "builtins" and not isinstance(error, ConnectionError):
            raise
        raise engine_failure(getattr(error, "explanation", None) or error) from None


def engine_failure(cause: object) -> HarnessError:
    return HarnessError(
        f"the container engine failed ({cause}). This says nothing about the submission."
    )


class Engine:
    """Labels all that it makes with the audit's lease, so that leftovers can be told apart."""

    def __init__(self, api: Any, lease: Path, runtime: str | None = None) -> None:
        self.api = api
        self.runtime = runtime
        self._owner = f"{socket.gethostname()}:{lease}"

    @cached_property
    def info(self) -> dict[str, Any]:
        return dict(self.api.info())

    @cached_property
    def version(self) -> str:
        reported = self.api.version()
        podman = any("Podman" in part["Name"] for part in reported.get("Components", ()))
        return f"{'Podman' if podman else 'Docker'} {reported['Version']}"

    @property
    def platform(self) -> str:
        machine = self.info["Architecture"]
        return f"{self.info['OSType']}/{_ARCHITECTURES.get(machine, machine)}"

    @property
    def has_containerd_store(self) -> bool:
        return "io.containerd.snapshotter" in str(self.info.get("DriverStatus"))

    @property
    def can_limit_cpus(self) -> bool:
        """Without the CPU cgroup controller, Docker refuses a container that has the limit."""
        return bool(self.info.get("CpuCfsQuota", True)) or self.version.startswith("Podman")

    def sweep(self) -> None:
        """Remove what this audit still owns, and what dead ones on this machine left behind."""
        owned = {"label": OWNER}
        for container in self.api.containers(all=True, filters=owned):
            if self._is_leftover(container["Labels"][OWNER]):
                with suppress(APIError):  # Another audit is removing it too.
                    self.api.remove_container(container["Id"], force=True, v=True)
        for volume in self.api.volumes(filters=owned)["Volumes"] or ():
            if self._is_leftover(volume["Labels"][OWNER]):
                with suppress(APIError):
                    self.api.remove_volume(volume["Name"])

    def confirm_alive(self) -> None:
        """A stopping engine kills containers, and still answers on connections that are open."""
        with connect() as fresh:
            fresh.ping()

    @contextmanager
    def memory_volume(self, size: int, files: int) -> Iterator[str]:
        name = f"benchvet-{secrets.token_hex(8)}"
        # Podman takes `size` for a disk quota, so the size is given in pages.
        options = f"nr_blocks={math.ceil(size / 4096)},nr_inodes={files},mode=0777,nosuid,nodev"
        self.api.create_volume(
            name,
            driver_opts={"type": "tmpfs", "device": "tmpfs", "o": options},
            labels={OWNER: self._owner},
        )
        try:
            yield name
        finally:
            with suppress(DockerException, OSError):  # A later sweep removes it.
                self.api.remove_volume(name)

    @contextmanager
    def container(
        self, image: str, command: Sequence[str], host: dict[str, Any] | None = None, **config: Any
    ) -> Iterator[str]:
        """A created container with no network or privileges, unless the settings relax that."""
        confined = {
            "network_mode": "none",
            "cap_drop": ["ALL"],
            "security_opt": ["no-new-privileges"],
            "read_only": True,
            "runtime": self.runtime,
            # The engine's own log has no cap, and would fill its disk.
            "log_config": LogConfig(type="none"),
        }
        created = self.api.create_container(
            image,
            entrypoint=list(command[:1]),
            command=list(command[1:]),
            hostname="benchvet",
            labels={OWNER: self._owner},
            healthcheck={"test": ["NONE"]},
            use_config_proxy=False,
            stop_timeout=1,
            host_config=self.api.create_host_config(**confined | (host or {})),
            **{"user": f"{NOBODY}:{NOBODY}"} | config,
        )["Id"]
        try:
            yield created
        finally:
            with suppress(DockerException, OSError):
                self.api.remove_container(created, force=True, v=True)

    def supervise(self, container: str, seconds: float) -> Ending:
        """Start the container and see it end, by force if need be."""
        state: dict[str, Any] = {}

        def status() -> int | None:
            state.update(self.api.inspect_container(container)["State"])
            return None if state["Running"] else int(state["ExitCode"])

        with ExitStack() as stack:
            output = self.api.attach(container, stream=True)
            stack.callback(_close_stream, output)
            log = CappedLog(output)
            try:
                self.api.start(container)
            except APIError as error:
                if not re.search(r'exec: "|executable file', str(error.explanation)):
                    raise
                return Ending(127, 0, str(error.explanation))  # As a shell would end.
            started = time.monotonic()
            ended = await_status(status, log, seconds)
            elapsed = time.monotonic() - started
            if ended is None:
                with suppress(APIError):  # It has just ended by itself.
                    self.api.kill(container)
            if ended != 0:
                self.confirm_alive()
            return Ending(ended, elapsed, log.text(), state["OOMKilled"])

    def probe(self, image: str, script: str, host: dict[str, Any] | None = None) -> Ending:
        """Run a short script of our own, to learn something about an image or the engine."""
        with self.container(image, ["/bin/sh", "-c", script], host, network_disabled=True) as made:
            return self.supervise(made, 120)

    def _is_leftover(self, owner: str) -> bool:
        host, _, lease = owner.partition(":")
        # An image can carry this label too, so the path may be anyone's choice.
        ours = host == socket.gethostname() and lease.endswith(".lease")
        return owner == self._owner or (ours and is_abandoned(Path(lease)))


def _close_stream(stream: Any) -> None:
    with suppress(DockerException, OSError, AttributeError):
        stream.close()
