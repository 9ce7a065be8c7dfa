"""Resolves requirements for a target Python, holds the result, and hands out its wheels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from audit.report.run import Package
from harness.errors import HarnessError
from harness.runners.interface import Fault
from harness.runners.packages.download import NotBuilt, Pip, Query, Sources
from harness.runners.packages.requirements import Requested
from harness.runners.packages.sources import SourceBuilder, is_source
from harness.runners.packages.target import Site

INSTALL = ("install", "--no-index", "--no-deps", "--no-cache-dir", "--disable-pip-version-check")
MAX_BUILDS = 50


@dataclass(frozen=True)
class Wheelhouse:
    pip: Pip
    site: Site

    def lock(self, query: Query) -> tuple[Package, ...]:
        """The packages that the query meant when it was first used."""
        if not query.requested:
            return ()
        asked = self._key(query.requested) | {
            "as_of": query.as_of and str(query.as_of),
            "alone": query.alone,
            "installed": dict(query.installed),
            "sources": self.site.isolated,
        }

        def resolve() -> list[dict[str, Any]]:
            return [package.model_dump(mode="json") for package in self._resolve(query)]

        return self._restored(self.pip.store.workspace.pinned("packages", asked, resolve))

    def held_undated(
        self, requested: Sequence[Requested], standalone: Sequence[str]
    ) -> tuple[Package, ...] | None:
        """What version 1.0.0, which knew no dates, locked for these requirements."""
        asked = self._key(requested)
        if alone := [one.name for one in requested if one.name in standalone]:
            asked["standalone"] = alone
        held = self.pip.store.workspace.held("wheels", asked)
        return None if held is None else self._restored(held)

    def link_into(self, packages: Iterable[Package], folder: Path) -> None:
        for package in packages:
            if is_source(package):
                wheel = self._builder.wheel(package)
                (folder / wheel.name).hardlink_to(wheel)
            else:
                self.pip.store.link(package, folder)

    @property
    def _builder(self) -> SourceBuilder:
        # What a build needs comes only as wheels, so one build never leads to another.
        plain = replace(self, site=replace(self.site, isolated=False))
        return SourceBuilder(self.pip, self.site, plain.lock)

    def _key(self, requested: Sequence[Requested]) -> dict[str, Any]:
        return {
            "requirements": list(map(str, requested)),
            "python": self.pip.target.markers["python_version"],
            "platform": self.pip.target.platforms[0],
        }

    def _resolve(self, query: Query) -> list[Package]:
        if not self.site.isolated:
            return self.pip.download(query)
        sources, failures = Sources(), list[Fault]()
        for _ in range(MAX_BUILDS):
            try:
                return self.pip.download(query, sources)
            except NotBuilt as needed:
                source = needed.source
            except Fault as fault:
                raise (failures or [fault])[-1] from None
            try:
                built = self._builder.lock(source, query.as_of)
                sources.built[source.sha256] = built, self._builder.wheel(built)
            except Fault as fault:
                if fault.code == "timeout":
                    raise
                # Another version may have a wheel.
                sources.unbuildable.append(source.name)
                failures.append(fault)
        raise Fault("build-failed", f"More than {MAX_BUILDS} source archives need building.")

    def _restored(self, held: list[dict[str, Any]]) -> tuple[Package, ...]:
        packages = tuple(map(Package.model_validate, held))
        try:
            self._fetch([package for package in packages if not is_source(package)], None)
            for source in filter(is_source, packages):
                self._fetch(source.built_with, None)
                self._fetch([source], Sources())
        except Fault as fault:
            raise HarnessError(
                "wheels that were pinned earlier have left both the cache and the index. "
                f"Restore the cache, or use an exported bundle.\n{fault.log}"
            ) from None
        return packages

    def _fetch(self, packages: Sequence[Package], sources: Sources | None) -> None:
        lost = [
            Requested(package.name, (), f"=={package.version}", (package.sha256,))
            for package in packages
            if not self.pip.store.has(package)
        ]
        try:
            self.pip.download(Query(lost, held=True), sources)
        except NotBuilt:
            return  # The archive is back in the store.
