"""Locks a recipe's packages for either runner: conda's, then the wheels, then benchvet's tools."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from packaging.specifiers import SpecifierSet

from audit.report.run import Package
from audit.runs.environment import Dating
from harness.config.rebuild import Containers
from harness.errors import HarnessError
from harness.hashing import digest
from harness.runners.conda.environment import read_environment
from harness.runners.conda.installed import installed_in
from harness.runners.conda.solver import Solver
from harness.runners.interface import Ending, Fault, Job, Lock, Recipe, Runner
from harness.runners.packages.download import Pip, Query
from harness.runners.packages.requirements import (
    Requested,
    is_tool_lock,
    parse_requirements,
    pip_lines,
    read_requirements,
)
from harness.runners.packages.store import Store, package_hashes
from harness.runners.packages.target import Site, Target
from harness.runners.packages.wheels import Wheelhouse
from harness.runners.workspace import Workspace


def is_conda(recipe: Recipe) -> bool:
    return (recipe.requirements or "").endswith((".yml", ".yaml"))


@dataclass(frozen=True)
class Resolver:
    runner: Runner
    workspace: Workspace
    policy: Containers
    recipe: Recipe

    def lock(self, base: Lock, target: Target) -> Lock:
        if is_conda(self.recipe):
            lock = self._conda(base, target)
        else:
            lock = self._plain(replace(base, python=target.python), target)
        return self._with_tools(lock, target) if self.recipe.tools else lock

    def wheelhouse(self, lock: Lock, target: Target) -> Wheelhouse:
        def run(wheels: Sequence[Package], job: Job, into: Path) -> Ending:
            extended = replace(lock, packages=(*lock.conda, *wheels))
            return self.runner.run(self.runner.build(self.recipe, extended), job, into)

        target = target.with_python(lock.python) if lock.conda and lock.python else target
        identity = digest([[one.digest for one in lock.base_images], package_hashes(lock.conda)])
        pip = Pip(Store(self.workspace), self.policy.indexes, target, self.recipe.limits)
        return Wheelhouse(pip, Site(identity, run, isolated=self.runner.name == "docker"))

    @property
    def _date(self) -> date | None:
        return self.recipe.as_of or self.recipe.committed

    def _plain(self, lock: Lock, target: Target) -> Lock:
        recipe, name = self.recipe, self.recipe.requirements
        if name is None:
            return lock
        source = (recipe.code.folder, name, target.markers, self.policy.indexes)
        requested, wheels = read_requirements(*source), self.wheelhouse(lock, target)
        if recipe.as_of is None and not is_tool_lock(name):
            earlier = read_requirements(*source, sources=False)
            if (held := wheels.held_undated(earlier, recipe.standalone)) is not None:
                return self._added(lock, requested, held, held_earlier=True)
        if is_tool_lock(name):
            # pip wants hashes for all or for none, and some indexes give a lock none.
            groups = ([one for one in requested if bool(one.hashes) == has] for has in (1, 0))
            queries = [Query(group, alone=True) for group in groups]
        else:
            alone = [one for one in requested if one.name in recipe.standalone]
            rest = [one for one in requested if one not in alone]
            queries = [self._query(rest), replace(self._query(alone), alone=True)]
        found = [package for query in queries for package in wheels.lock(query)]
        return self._added(lock, requested, found)

    def _conda(self, lock: Lock, target: Target) -> Lock:
        recipe, name = self.recipe, str(self.recipe.requirements)
        wanted = read_environment(recipe.code.folder, name)
        # The file's own rules are applied before anything is fetched.
        lines = list(
            pip_lines(recipe.code.folder, name, wanted.pip, self.policy.indexes, set(), "pip entry")
        )
        solver = Solver(Store(self.workspace), self.policy, target, recipe.limits)
        packages, skipped = solver.lock(wanted, self._date, pip=bool(lines or recipe.tools))
        python = next((one.version for one in packages if one.name == "python"), None)
        lock = replace(lock, python=python, skipped_channels=skipped)
        lock = self._added(lock, [spec.requested for spec in wanted.specs], packages)
        if not lines:
            return lock
        wheels = self.wheelhouse(lock, target)
        installed, requested = installed_in(wheels.site, self.workspace, recipe.limits), []
        for one in parse_requirements(lines, wheels.pip.target.markers):
            version = installed.get(one.name)
            kept = version and SpecifierSet(one.versions).contains(version, prereleases=True)
            if one.hashes or one.extras:  # Only the real wheel can be checked, or names its extras.
                installed.pop(one.name, None)
            requested.append(replace(one, versions=f"=={version}") if kept else one)
        found = wheels.lock(replace(self._query(requested), installed=installed))
        return self._added(lock, requested, found)

    def _with_tools(self, lock: Lock, target: Target) -> Lock:
        wheels = self.wheelhouse(lock, target)
        installed = (
            installed_in(wheels.site, self.workspace, self.recipe.limits) if lock.conda else {}
        )
        installed |= {package.name: package.version for package in lock.wheels}
        requested = [Requested(name, (), f"=={version}") for name, version in installed.items()]
        tools = [Requested(name, (), "") for name in self.recipe.tools]
        as_of = wheels.pip.target.tools_date(self._date)
        try:
            found = wheels.lock(Query(sorted(requested + tools), as_of, installed=installed))
        except Fault as fault:
            names = " and ".join(self.recipe.tools)
            try:
                wheels.lock(Query(tools, as_of))
            except Fault as alone:
                raise HarnessError(f"the indexes give no {names}. {alone.reason}") from None
            reason = f"No {names} could be added to the requirements. {fault.reason}"
            raise Fault(fault.code, reason, fault.log) from None
        return replace(lock, packages=(*lock.packages, *found))

    def _query(self, requested: Sequence[Requested]) -> Query:
        """Hashes leave nothing to choose, so a new commit need not resolve them again."""
        return Query(requested, None if any(one.hashes for one in requested) else self._date)

    def _added(
        self,
        lock: Lock,
        requested: Sequence[Requested],
        found: Sequence[Package],
        held_earlier: bool = False,
    ) -> Lock:
        pinned = {one.name for one in requested if one.pinned}
        loose = {*lock.unpinned, *(one.name for one in requested if one.name not in pinned)}
        lock = replace(lock, packages=(*lock.packages, *found), unpinned=tuple(sorted(loose)))
        chosen = [package for package in found if package.name not in pinned]
        if self._date is None or not chosen:
            return lock
        dating = Dating(
            as_of=self._date,
            from_commit=self.recipe.as_of is None,
            applied=not held_earlier,
            chosen=(*(lock.dating.chosen if lock.dating else ()), *chosen),
        )
        return replace(lock, dating=dating)
