"""Learns which Python an image has, and adds wheels to it with no network."""

import json

from docker.types import Mount

from harness.config.rebuild import GIB, Limits
from harness.hashing import digest
from harness.runners.docker.engine import OWNER
from harness.runners.docker.store import ImageStore
from harness.runners.interface import Lock, check_build
from harness.runners.packages.wheels import INSTALL, Target, Wheelhouse
from harness.runners.workspace import read_record, write_record

VENV = "/opt/benchvet"

_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_LEGACY_TAGS = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}
_DESCRIBE_PYTHON = """python3 -I -c 'import json, platform
print(json.dumps([platform.python_version(), platform.machine(), platform.libc_ver()]))
' 2>/dev/null"""


def python_in(store: ImageStore, image: str) -> Target | None:
    known = store.workspace.cache / "pythons" / f"{digest(image)}.json"
    if not known.exists():
        ending = store.engine.probe(image, _DESCRIBE_PYTHON)
        if ending.status != 0:
            return None
        write_record(known, {"python": json.loads(ending.log)})
    return _linux_target(*read_record(known)["python"])


def with_wheels(
    store: ImageStore, base: str, lock: Lock, wheels: Wheelhouse, limits: Limits
) -> str:
    key = digest([base, [package.sha256 for package in lock.packages]])
    with store.workspace.exclusive(key):
        if built := store.find(f"benchvet-env:{key}"):
            return str(built["Id"])
        folder = store.workspace.folder()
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
        with store.engine.container(base, ["/bin/sh", "-c", script], host, user="0") as made:
            ending = store.engine.supervise(made, limits.build_timeout)
            check_build(ending, limits, "The wheels could not be installed in the base image.")
            inherited = store.engine.api.inspect_container(made)["Config"]["Env"] or ()
            path = next((one[5:] for one in inherited if one.startswith("PATH=")), _PATH)
            changes = [f"ENV PATH={VENV}/bin:{path}", f'LABEL {OWNER}=""']
            store.engine.api.commit(made, "benchvet-env", key, changes=changes)
        return str(store.engine.api.inspect_image(f"benchvet-env:{key}")["Id"])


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
