"""Learns which Python an image has, and adds packages to it with no network."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path, PurePosixPath

from docker.types import Mount

from audit.report.run import Package
from harness.config.rebuild import GIB, Limits
from harness.errors import HarnessError
from harness.hashing import digest
from harness.runners.conda.install import CONDA_PREFIX, CREATE, explicit_list, lay_out, micromamba
from harness.runners.docker.engine import OWNER
from harness.runners.docker.store import ImageStore
from harness.runners.interface import Lock, check_build
from harness.runners.packages.store import Store, package_hashes
from harness.runners.packages.target import Target
from harness.runners.packages.wheels import INSTALL, Wheelhouse
from harness.runners.staging import copy_plain
from harness.runners.workspace import read_record, write_record

VENV = "/opt/benchvet"

_NO_MICROMAMBA = 97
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


def platform_of(store: ImageStore, image: str) -> Target:
    """For a conda environment, which brings its own Python. The version is left to be filled in."""
    ending = store.engine.probe(image, "uname -m && getconf GNU_LIBC_VERSION")
    if ending.status != 0 or len(words := ending.log.split()) != 3:
        raise HarnessError("conda packages need a base image with glibc. Check `base_image`.")
    return _linux_target("", words[0], words[1:])


def with_conda(store: ImageStore, base: str, lock: Lock, files: Store, limits: Limits) -> str:
    def fill(folder: Path) -> None:
        lay_out(lock.conda, files, folder)
        (folder / "explicit.txt").write_text(explicit_list(folder, PurePosixPath("/wheels")))
        copy_plain(micromamba(), folder / "micromamba", executable=True)

    script = (
        f"/wheels/micromamba --version >/dev/null || exit {_NO_MICROMAMBA}; "
        f"HOME=/tmp/mamba /wheels/micromamba {' '.join(CREATE)} --root-prefix /tmp/mamba "
        f"--prefix {VENV} --file /wheels/explicit.txt && rm -rf /tmp/mamba"
    )
    return _extended(store, base, lock.conda, fill, script, limits, f"{CONDA_PREFIX}={VENV}")


def with_wheels(
    store: ImageStore, base: str, lock: Lock, wheels: Wheelhouse, limits: Limits
) -> str:
    script = f"{VENV}/bin/python -m pip {' '.join(INSTALL)} --quiet /wheels/*.whl"
    if not lock.conda:
        script = f"python3 -m venv --system-site-packages {VENV} && {script}"
    fill = partial(wheels.link_into, lock.wheels)
    return _extended(store, base, lock.wheels, fill, script, limits)


def _extended(
    store: ImageStore,
    base: str,
    packages: Sequence[Package],
    fill: Callable[[Path], None],
    script: str,
    limits: Limits,
    *variables: str,
) -> str:
    """The image after the script has installed what `fill` puts in /wheels."""
    key = digest([base, package_hashes(packages)])
    with store.workspace.exclusive(key):
        if built := store.find(f"benchvet-env:{key}"):
            return str(built["Id"])
        fill(folder := store.workspace.folder())
        host = {
            "read_only": False,
            "mounts": [Mount("/wheels", str(folder), type="bind", read_only=True)],
            "mem_limit": max(limits.memory, 2 * GIB),
            "pids_limit": 256,
        }
        with store.engine.container(base, ["/bin/sh", "-c", script], host, user="0") as made:
            ending = store.engine.supervise(made, limits.build_timeout)
            if ending.status == _NO_MICROMAMBA:
                raise HarnessError(
                    "this machine's micromamba does not start in the base image. It must be the "
                    f"standalone program, for the engine's platform.\n{ending.log}"
                )
            check_build(ending, limits, "The packages could not be installed in the base image.")
            inherited = store.engine.api.inspect_container(made)["Config"]["Env"] or ()
            path = next((one[5:] for one in inherited if one.startswith("PATH=")), _PATH)
            settings = (f"PATH={VENV}/bin:{path}", *variables)
            changes = [*(f"ENV {one}" for one in settings), f'LABEL {OWNER}=""']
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
