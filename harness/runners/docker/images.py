"""Holds image names to digests, and adds wheels to an image with no network."""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from docker.errors import DockerException, NotFound
from docker.types import Mount
from docker.utils import parse_repository_tag

from audit.report.run import BaseImage
from harness.config.rebuild import GIB, Limits
from harness.errors import HarnessError
from harness.hashing import digest
from harness.runners.docker.engine import OWNER, Engine
from harness.runners.interface import Fault, Lock, check_build
from harness.runners.packages.wheels import INSTALL, Target, Wheelhouse
from harness.runners.workspace import Workspace, read_record, write_record

DEFAULT_BASE = "python:3.12-slim"
VENV = "/opt/benchvet"

_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_NO_SUCH_IMAGE = re.compile(r"not found|manifest unknown|denied|invalid reference|does not exist")
_LEGACY_TAGS = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}
_DESCRIBE_PYTHON = """python3 -I -c 'import json, platform
print(json.dumps([platform.python_version(), platform.machine(), platform.libc_ver()]))
' 2>/dev/null"""


def base_reference(configured: str | None) -> str:
    return os.environ.get("BENCHVET_BASE_IMAGE") or configured or DEFAULT_BASE


@dataclass(frozen=True)
class Images:
    engine: Engine
    workspace: Workspace

    def pin(self, reference: str) -> BaseImage:
        """What the name meant at its first use. A name that means nothing is a Fault."""
        held = self.workspace.pinned("image", reference, lambda: self._resolve(reference))
        return BaseImage(reference=reference, digest=held)

    def obtain(self, base: BaseImage) -> str:
        """The id of a pinned image, pulled if it is not here."""
        repository, _ = parse_repository_tag(base.reference)
        by_digest = f"{repository}@{base.digest}"
        image = self.find(base.digest) or self.find(by_digest)
        if image is None and repository != "sha256":
            with suppress(Fault):
                image = self._pull(by_digest)
        if image is None:
            raise HarnessError(
                f"{base.reference} is held to {base.digest}, which neither the engine nor its "
                "registry has. Load it, or use an exported bundle."
            )
        if (built_for := f"{image['Os']}/{image['Architecture']}") != self.engine.platform:
            raise HarnessError(
                f"the image {base.reference} is for {built_for}, and this engine runs "
                f"{self.engine.platform}. Use an engine or an image of the other kind."
            )
        return str(image["Id"])

    def find(self, reference: str) -> dict[str, Any] | None:
        try:
            return dict(self.engine.api.inspect_image(reference))
        except NotFound:
            return None

    def python_in(self, image: str) -> Target | None:
        known = self.workspace.cache / "pythons" / f"{digest(image)}.json"
        if not known.exists():
            ending = self.engine.probe(image, _DESCRIBE_PYTHON)
            if ending.status != 0:
                return None
            write_record(known, {"python": json.loads(ending.log)})
        return _linux_target(*read_record(known)["python"])

    def with_wheels(self, base: str, lock: Lock, wheels: Wheelhouse, limits: Limits) -> str:
        key = digest([base, [package.sha256 for package in lock.packages]])
        with self.workspace.exclusive(key):
            if built := self.find(f"benchvet-env:{key}"):
                return str(built["Id"])
            folder = self.workspace.folder()
            wheels.link_into(lock.packages, folder)
            script = (
                f"python3 -m venv --system-site-packages {VENV} && "
                f"{VENV}/bin/python -m pip {' '.join(INSTALL)} --quiet /wheels/*.whl"
            )
            host = {
                "read_only": False,
                "mounts": [Mount("/wheels", str(folder), type="bind", read_only=True)],
                "mem_limit": max(limits.memory, 2 * GIB),
                "pids_limit": 256,
            }
            with self.engine.container(base, ["/bin/sh", "-c", script], host, user="0") as made:
                ending = self.engine.supervise(made, limits.build_timeout)
                check_build(ending, limits, "The wheels could not be installed in the base image.")
                inherited = self.engine.api.inspect_container(made)["Config"]["Env"] or ()
                path = next((one[5:] for one in inherited if one.startswith("PATH=")), _PATH)
                changes = [f"ENV PATH={VENV}/bin:{path}", f'LABEL {OWNER}=""']
                self.engine.api.commit(made, "benchvet-env", key, changes=changes)
            return str(self.engine.api.inspect_image(f"benchvet-env:{key}")["Id"])

    def _resolve(self, reference: str) -> str:
        if not re.fullmatch(r"[a-z0-9][\w.-]*(?:[:/@]\w[\w.-]*)*", reference):
            raise _no_such_image(reference)
        repository, version = parse_repository_tag(reference)
        image = self.find(reference)
        if image is None and repository == "sha256":
            raise _no_such_image(reference)
        image = image or self._pull(reference)
        if "@" in reference:
            return str(version)
        # A registry's digest can be pulled again on another machine, which an id cannot.
        for named in image.get("RepoDigests") or ():
            source, _, held = named.partition("@")
            if source == repository:
                return str(held)
        return str(image["Id"])

    def _pull(self, reference: str) -> dict[str, Any]:
        try:
            events = self.engine.api.pull(reference, stream=True, decode=True)
            problem = " ".join(event["error"] for event in events if "error" in event)
        except DockerException as error:
            problem = str(getattr(error, "explanation", error))
        if not problem:
            return dict(self.engine.api.inspect_image(reference))
        if _NO_SUCH_IMAGE.search(problem):
            raise _no_such_image(reference, problem)
        raise HarnessError(
            f"the image {reference} could not be pulled ({problem}). Check the engine's network, "
            "or name an image that it has in BENCHVET_BASE_IMAGE."
        )


def _no_such_image(reference: str, log: str = "") -> Fault:
    return Fault("build-failed", f"There is no image {reference[:200]}.", log)


def _linux_target(version: str, machine: str, libc: list[str]) -> Target:
    if libc[0] == "glibc":
        families = [
            family
            for minor in range(int(libc[1].split(".")[1]), 4, -1)
            for family in (f"manylinux_2_{minor}", _LEGACY_TAGS.get(minor))
            if family
        ]
    else:
        families = ["musllinux_1_2", "musllinux_1_1"]
    markers = {
        "implementation_name": "cpython",
        "implementation_version": version,
        "os_name": "posix",
        "platform_machine": machine,
        "platform_python_implementation": "CPython",
        "platform_release": "",
        "platform_system": "Linux",
        "platform_version": "",
        "python_full_version": version,
        "python_version": ".".join(version.split(".")[:2]),
        "sys_platform": "linux",
    }
    return Target(markers, tuple(f"{family}_{machine}" for family in (*families, "linux")))
