"""Installs locked conda packages from a folder, and runs commands among them."""

import shlex
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from audit.report.run import Package
from harness.config.rebuild import Limits
from harness.errors import HarnessError
from harness.runners.interface import Job, check_build
from harness.runners.packages.store import Store
from harness.runners.supervision import supervise

CONDA_PREFIX = "CONDA_PREFIX"
CREATE = ("create", "--yes", "--offline", "--no-rc")
ORDER = "conda.txt"

# Compilers, MKL and Java find their parts through what these scripts set.
_ACTIVATE = """for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do
    [ ! -f "$script" ] || . "$script" >/dev/null
done
exec /bin/sh -c "$0"
"""


def micromamba() -> Path:
    if found := shutil.which("micromamba"):
        return Path(found).absolute()
    raise HarnessError(
        "an environment.yml needs micromamba, which is not on the PATH. Install it. "
        "This says nothing about the submission."
    )


def lay_out(packages: Sequence[Package], store: Store, folder: Path) -> None:
    """The packages, and a list of them in the order of their installation."""
    for package in packages:
        store.link(package, folder)
    (folder / ORDER).write_text("".join(f"{one.file}#{one.sha256}\n" for one in packages))


def explicit_list(folder: Path, seen_at: PurePath) -> str:
    """What `lay_out` left, in the form that micromamba installs without solving."""
    names = (PurePath(line).name for line in (folder / ORDER).read_text().splitlines())
    return "@EXPLICIT\n" + "".join(f"{seen_at.as_uri()}/{name}\n" for name in names)


def install_here(folder: Path, home: Path, scratch: Path, limits: Limits) -> None:
    """On this machine, where no package's script may run, nor its Python to compile modules."""
    (scratch / "explicit.txt").write_text(explicit_list(folder, folder))
    shutil.rmtree(home, ignore_errors=True)
    home.parent.mkdir(exist_ok=True)
    command = [str(micromamba()), *CREATE, "--skip-run-link-scripts", "--no-pyc"]
    command += ["--file=explicit.txt", f"--root-prefix={scratch}/root", f"--prefix={home}"]
    ending = supervise(command, limits.build_timeout, scratch, {"HOME": str(scratch)})
    check_build(ending, limits, "The conda packages could not be installed.")


def activated(job: Job) -> Job:
    """The scripts are written for bash, where there is one."""
    words = shlex.join([_ACTIVATE, job.command])
    return replace(job, command=f'exec "$(command -v bash || echo /bin/sh)" -c {words}')
