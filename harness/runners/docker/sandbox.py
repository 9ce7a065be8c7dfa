"""Runs one job in a container.

Its working and output folders are volumes in memory, which caps their size and leaves no file
of another user on the host. Such a volume empties when its last container stops, so an idle
keeper holds both. The output is read through the keeper once nothing of the run is alive.
"""

import shlex
import shutil
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from docker.errors import NotFound
from docker.types import DeviceRequest, Mount

from harness.config.rebuild import MIB, Limits, size_text
from harness.runners.collecting import collect, in_tar, too_large
from harness.runners.conda.install import CONDA_PREFIX, activated
from harness.runners.docker.engine import NOBODY, Engine, engine_failure
from harness.runners.docker.images import Images
from harness.runners.docker.python import VENV
from harness.runners.docker.wrapper import with_cause, wrap
from harness.runners.interface import Ending, Fault, Job, Output, check_ending
from harness.runners.staging import MAX_FILES
from harness.runners.workspace import Workspace

WORK, INPUT, OUTPUT, ASSETS = (
    f"/benchvet/{name}" for name in ("work", "input", "output", "assets")
)
_PAGE = 4096
"""The least room that a file takes."""
_KEEP = ["/bin/sh", "-c", "trap exit TERM; read _"]
_IDLE = {"stdin_open": True, "network_disabled": True}
_volume = partial(Mount, no_copy=True)
_PERMISSION_BITS = 0o777 | 0b1101 << 20  # As Go's file modes lay them out.


@dataclass(frozen=True)
class Layout:
    """What an image means for a run in it."""

    volumes: tuple[str, ...]
    has_shell: bool = True
    workdir: str = WORK
    own_files: Path | None = None
    """A tar of what a Dockerfile left in its WORKDIR, which is laid over the staged code."""
    conda: bool = False


def resource_limits(engine: Engine, limits: Limits, gpus: str | None) -> dict[str, Any]:
    cpus = min(limits.cpus, engine.info["NCPU"])
    return {
        "mem_limit": limits.memory,
        "memswap_limit": limits.memory,
        "nano_cpus": int(cpus * 1e9) if engine.can_limit_cpus else None,
        "pids_limit": limits.processes,
        "shm_size": limits.memory // 2,
        "device_requests": [_gpu_request(gpus)] if gpus else None,
    }


def inspect_layout(images: Images, image: str, limits: Limits, python: str | None) -> Layout:
    """An image with a known `python` has a shell, and holds none of the submission's files."""
    engine, workspace = images.engine, images.workspace
    config = engine.api.inspect_image(image)["Config"] or {}
    workdir = str(PurePosixPath("/", config.get("WorkingDir") or ""))
    volumes = tuple(config.get("Volumes") or ())
    conda = f"{CONDA_PREFIX}={VENV}" in (config.get("Env") or ())
    if python or conda:
        return Layout(volumes, conda=conda)
    with engine.container(image, ["none"]) as unstarted:
        with _tar_of(engine, workspace, unstarted, "/bin/sh", 0) as (shell, _):
            has_shell = shell is not None
        if workdir in ("/", "/tmp", "/benchvet"):
            return Layout(volumes, has_shell)
        own_files = workspace.folder() / "own.tar"
        with (
            _tar_of(engine, workspace, unstarted, f"{workdir}/.", limits.code) as (found, packed),
            tarfile.open(own_files, "w") as repacked,
        ):
            if found and packed is None:
                raise Fault("build-failed", f"WORKDIR holds over {size_text(limits.code)}.")
            if packed:
                with tarfile.open(fileobj=packed) as tar:
                    for member in tar:
                        content = tar.extractfile(member) if member.isreg() else None
                        repacked.addfile(_owned_by_nobody(member), content)
    return Layout(volumes, has_shell, workdir, own_files)


@dataclass(frozen=True)
class Sandbox:
    engine: Engine
    workspace: Workspace
    keeper_image: str
    """The maintainer's own, so that none of a submission's code outlives its limits."""
    gpus: str | None

    def run(self, image: str, layout: Layout, job: Job, into: Path) -> Ending:
        engine, limits = self.engine, job.limits
        with ExitStack() as stack:
            # What the run writes counts against its memory limit, in any of its folders.
            room = 2 * limits.code + limits.memory
            work = stack.enter_context(engine.memory_volume(room, 10 * MAX_FILES))
            files = MAX_FILES if job.with_files else 10_000
            spare = MIB + job.with_files * files * _PAGE
            output = stack.enter_context(engine.memory_volume(limits.output + spare, files))
            both = {"mounts": [_volume(WORK, work), _volume(OUTPUT, output)]}
            keeper = stack.enter_context(engine.container(self.keeper_image, _KEEP, both, **_IDLE))
            # The keeper reads from this connection, and so cannot outlive us.
            stack.enter_context(engine.api.attach_socket(keeper, {"stdin": 1, "stream": 1}))
            engine.api.start(keeper)
            self._copy_code(keeper, job.code, layout)
            mounts = [_volume(layout.workdir, work), _volume(OUTPUT, output)]
            ending = self._execute(image, layout, job, mounts)
            if not engine.api.inspect_container(keeper)["State"]["Running"]:
                raise engine_failure("it stopped a container during the run")
            path = f"{OUTPUT}/{job.output}"
            with _tar_of(engine, self.workspace, keeper, path, limits.output + MIB) as fetched:
                found, packed = fetched
                check_ending(job, ending, found)
                with tarfile.open(fileobj=packed) as tar, into.open("wb") as copy:
                    content = tar.extractfile(tar.getmembers()[0])
                    assert content
                    shutil.copyfileobj(content, copy)
            if job.with_files:
                self._collect(keeper, job, into.parent, limits.output + spare)
        return ending

    def _collect(self, keeper: str, job: Job, into: Path, room: int) -> None:
        with _tar_of(self.engine, self.workspace, keeper, f"{OUTPUT}/.", room) as (_, packed):
            if packed is None:
                raise too_large(job)
            with tarfile.open(fileobj=packed) as tar:
                collect(job, in_tar(tar), into)

    def _copy_code(self, keeper: str, code: Path, layout: Layout) -> None:
        with tempfile.TemporaryFile(dir=self.workspace.scratch) as packed:
            with tarfile.open(fileobj=packed, mode="w") as tar:
                for entry in sorted(code.iterdir()):
                    tar.add(entry, entry.name, filter=_owned_by_nobody)
            packed.seek(0)
            self.engine.api.put_archive(keeper, WORK, packed)
        if layout.own_files:
            with layout.own_files.open("rb") as own:
                self.engine.api.put_archive(keeper, WORK, own)

    def _execute(self, image: str, layout: Layout, job: Job, mounts: list[Mount]) -> Ending:
        for target, source in ((INPUT, job.inputs), (ASSETS, job.assets)):
            if source:
                mounts.append(Mount(target, str(source), type="bind", read_only=True))
        # An image's VOLUME would otherwise be disk space with no cap.
        writable = {"/tmp", *layout.volumes} - {layout.workdir, INPUT, OUTPUT, ASSETS}
        host = resource_limits(self.engine, job.limits, self.gpus) | {
            "mounts": mounts,
            "tmpfs": dict.fromkeys(writable, f"exec,mode=1777,size={job.limits.memory}"),
        }
        variables = job.variables(INPUT, OUTPUT, ASSETS) | {"HOME": "/tmp", "LANG": "C.UTF-8"}
        job = activated(job) if layout.conda else job
        command = wrap(job) if layout.has_shell else _arguments(job.command)
        with self.engine.container(
            image, command, host, environment=variables, working_dir=layout.workdir
        ) as container:
            return with_cause(job, self.engine.supervise(container, job.limits.timeout))


@contextmanager
def _tar_of(
    engine: Engine, workspace: Workspace, container: str, path: str, room: int
) -> Iterator[tuple[Output | None, IO[bytes] | None]]:
    """What stands at a path in a container, with a tar of it if that fits in `room`."""
    try:
        chunks, described = engine.api.get_archive(container, path)
    except NotFound:
        yield None, None
        return
    # Docker describes a link itself. Podman describes its target, and always names that.
    linked = (described.get("linkTarget") or path) != path
    regular = not linked and not described["mode"] & ~_PERMISSION_BITS
    with tempfile.TemporaryFile(dir=workspace.scratch) as packed:
        for chunk in chunks:
            room -= packed.write(chunk)
            if room < 0:
                chunks.close()
                break
        packed.seek(0)
        yield Output(regular, described["size"]), packed if room >= 0 else None


def _owned_by_nobody(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = NOBODY
    member.uname = member.gname = ""
    member.mode = member.mode & 0o777 | 0o600
    return member


def _arguments(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError:
        raise Fault("run-failed", "The command has an unclosed quote.") from None


def _gpu_request(gpus: str) -> DeviceRequest:
    if gpus.startswith("device="):
        return DeviceRequest(device_ids=gpus[7:].split(","), capabilities=[["gpu"]])
    return DeviceRequest(count=-1 if gpus == "all" else int(gpus), capabilities=[["gpu"]])
