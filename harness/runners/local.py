"""Runs one's own code on this machine, in a fresh environment but with no isolation."""

import os
import platform
import shutil
import stat
import sys
import venv
from dataclasses import replace
from pathlib import Path

from packaging.markers import default_environment
from packaging.tags import platform_tags

from audit.report.run import Hardware, Limit, RunnerName
from harness.config.rebuild import Containers, Limits
from harness.errors import InputError
from harness.hashing import digest
from harness.runners.collecting import collect, in_folder
from harness.runners.conda.install import CONDA_PREFIX, ORDER, activated, install_here, lay_out
from harness.runners.hardware import describe_limits, gpu_names, processor_name
from harness.runners.interface import Ending, Job, Lock, Output, Recipe, check_build, check_ending
from harness.runners.packages.store import Store
from harness.runners.packages.target import Target
from harness.runners.packages.wheels import INSTALL
from harness.runners.resolver import Resolver
from harness.runners.supervision import supervise
from harness.runners.workspace import Workspace


class LocalRunner:
    name: RunnerName = "local"

    def __init__(self, workspace: Workspace, policy: Containers) -> None:
        self._workspace = workspace
        self._policy = policy

    def lock(self, recipe: Recipe) -> Lock:
        if recipe.dockerfile:
            raise InputError(recipe.dockerfile, "a Dockerfile needs `--runner docker`.")
        return Resolver(self, self._workspace, self._policy, recipe).lock(Lock(), _this_python())

    def build(self, recipe: Recipe, lock: Lock) -> str:
        # An environment holds its own path, so a project that was moved needs a new one.
        key = digest([sys.version, sys.base_prefix, self._workspace.cache, lock.packages])[:32]
        home = self._workspace.cache / "environments" / key
        with self._workspace.exclusive(key):
            if not (home / "ready").exists():
                self.save(str(home), lock, packages := self._workspace.folder())
                self._install(home, packages, recipe.limits)
                (home / "ready").touch()
        return str(home)

    def run(self, environment: str, job: Job, into: Path) -> Ending:
        folder = self._workspace.folder()
        work, output, home = folder / "work", folder / "output", folder / "home"
        shutil.copytree(job.code, work)
        output.mkdir()
        home.mkdir()
        variables = job.variables(str(job.inputs), str(output), str(job.assets or home)) | {
            "PATH": f"{environment}/bin{os.pathsep}{os.environ.get('PATH', os.defpath)}",
            "HOME": str(home),
            "TMPDIR": str(home),
            "LANG": "C.UTF-8",
        }
        if Path(environment, "conda-meta").is_dir():
            job, variables[CONDA_PREFIX] = activated(job), environment
        try:
            ending = supervise(["/bin/sh", "-c", job.command], job.limits.timeout, work, variables)
            ending = replace(ending, log=ending.log.replace(str(self._workspace.cache), "…"))
            check_ending(job, ending, _output_at(output / job.output))
            shutil.copyfile(output / job.output, into)
            if job.with_files:
                collect(job, in_folder(output), into.parent)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
        return ending

    def limits(self, requested: Limits) -> tuple[Limit, ...]:
        return describe_limits(requested)

    def hardware(self) -> Hardware:
        return Hardware(
            platform=f"{sys.platform}/{platform.machine()}",
            processor=processor_name(),
            cpus=os.cpu_count(),
            memory=os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"),
            kernel=platform.release(),
            gpus=gpu_names() if self._policy.gpus else (),
        )

    def save(self, environment: str, lock: Lock, folder: Path) -> None:
        store = Store(self._workspace)
        if lock.conda:
            lay_out(lock.conda, store, folder)
        for wheel in lock.wheels:
            store.link(wheel, folder)

    def load(self, folder: Path, limits: Limits) -> str:
        home = self._workspace.folder()
        self._install(home, folder, limits)
        return str(home)

    def _install(self, home: Path, folder: Path, limits: Limits) -> None:
        python = home / "bin" / "python"
        pip: tuple[str | Path, ...] = (
            sys.executable,
            "-m",
            "pip",
            "--isolated",
            "--python",
            python,
        )
        if (folder / ORDER).exists():
            install_here(folder, home, self._workspace.folder(), limits)
            pip = (python, "-m", "pip", "--isolated")  # Ours may be too new for that Python.
        else:
            venv.create(home, clear=True, symlinks=True)
        if wheels := sorted(folder.glob("*.whl")):
            ending = supervise([*pip, *INSTALL, *wheels], limits.build_timeout, home)
            check_build(ending, limits, "The wheels could not be installed.")


def _this_python() -> Target:
    markers = {name: str(value) for name, value in default_environment().items()}
    return Target(markers, tuple(platform_tags()))


def _output_at(path: Path) -> Output | None:
    try:
        found = path.lstat()
    except OSError:
        return None
    return Output(stat.S_ISREG(found.st_mode), found.st_size)
