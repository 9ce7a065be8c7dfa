"""Keeps wheels, source archives and conda packages by their hash."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from audit.report.run import Package
from harness.errors import HarnessError
from harness.hashing import file_digest
from harness.runners.workspace import Workspace


def package_hashes(packages: Iterable[Package]) -> list[str]:
    """What identifies them. A built wheel's own bytes differ from one build to the next."""
    return [one.sha256 for package in packages for one in (package, *package.built_with)]


@dataclass(frozen=True)
class Store:
    workspace: Workspace

    def path(self, package: Package) -> Path:
        return self.workspace.cache / "wheels" / package.sha256

    def has(self, package: Package) -> bool:
        return self.path(package).exists()

    def add(self, package: Package, file: Path) -> Package:
        self.path(package).parent.mkdir(exist_ok=True)
        file.chmod(0o644)
        file.replace(self.path(package))
        return package

    def link(self, package: Package, folder: Path) -> Path:
        stored = self.path(package)
        if file_digest(stored) != package.sha256:
            stored.unlink()
            raise HarnessError(f"the cached {package.file} was damaged. Run again to fetch it.")
        (folder / package.file).hardlink_to(stored)
        return folder / package.file
