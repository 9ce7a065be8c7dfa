"""A script: pip, resolving for another Python and a past date, and unable to start a program.

Usage: guarded_pip.py SETTINGS.json PIP_ARGUMENT...

pip would build a source archive to learn what it depends on. Here it is shown the wheel that a
container built, or else stops and names the archive in `outcome.json`.
"""

import hashlib
import json
import runpy
import shutil
import sys
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, date
from importlib import import_module
from pathlib import Path
from typing import Any

markers, versions, names = (
    import_module(f"pip._vendor.packaging.{name}") for name in ("markers", "version", "utils")
)


@dataclass
class Release:
    day: date | None = None
    """Of its first file. Wheels for a new Python are often added years later."""
    has_wheels: bool = False


class Guard:
    """Takes the place of three of pip's methods."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings
        self.as_of = date.fromisoformat(settings["as_of"] or str(date.max))
        self.days: dict[str, date] = {}
        self.releases: dict[str, dict[Any, Release]] = defaultdict(dict)
        self.listed: dict[str, tuple[str, Any]] = {}
        self.wanted: dict[str, str] | None = None
        self.finder = import_module("pip._internal.index.package_finder")
        self.prepare = import_module("pip._internal.operations.prepare")
        self._replace(self.finder.LinkEvaluator, "evaluate_link")
        self._replace(self.finder.CandidateEvaluator, "get_applicable_candidates")
        self._replace(self.prepare.RequirementPreparer, "prepare_linked_requirement")

    def _replace(self, owner: type, name: str) -> None:
        original, own = getattr(owner, name), getattr(self, name)
        setattr(owner, name, lambda *given, **named: own(original, *given, **named))

    def evaluate_link(self, original: Any, evaluator: Any, link: Any) -> Any:
        """Note the release of every file, also of those for other platforms."""
        name = evaluator._canonical_name
        if self.settings["sources"] and name not in self.settings["unbuildable"]:
            evaluator._formats = {"binary", "source"}
        stem = link.splitext()[0]
        try:
            fragment = self.finder._extract_version_from_fragment
            version = versions.Version(
                stem.split("-")[1] if link.is_wheel else fragment(stem, name)
            )
        except (ValueError, TypeError, IndexError):
            return self.finder.LinkType.format_invalid, "no valid version"
        self.listed[link.url_without_fragment] = name, version
        python = evaluator._target_python.py_version_info
        if not link.is_yanked and self.finder._check_link_requires_python(link, python):
            release = self._release(name, version)
            release.has_wheels |= link.is_wheel
            if link.upload_time:
                day = link.upload_time.astimezone(UTC).date()
                release.day = min(release.day or day, day)
        return original(evaluator, link)

    def get_applicable_candidates(self, original: Any, evaluator: Any, candidates: Any) -> Any:
        """Worst first. The best is the version of the date, or else the first later one."""
        name, applicable = names.canonicalize_name(evaluator._project_name), []
        as_of, releases = self.days.get(name, self.as_of), self.releases[name]
        known = [v for v, one in releases.items() if (one.day or date.max) <= as_of]
        stood = max(evaluator._specifier.filter(known or releases), default=None)
        offered = original(evaluator, candidates)
        for one in offered:
            source_only = one.version == stood and not releases[stood].has_wheels
            if one.link.is_wheel or source_only:
                applicable.append(one)
        # Any other source archive is slow to build and likely to fail, so it is the last resort.
        applicable = applicable or offered
        places = {v: n for n, v in enumerate(sorted({one.version for one in applicable}))}
        usable = any(one.version.public == str(stood) for one in applicable)

        def preference(one: Any) -> tuple[bool, bool, int, int]:
            day, place = self._release(name, one.version).day, places[one.version]
            if self.as_of == date.max or day is None:
                rank = 0, place
            elif day <= as_of:
                rank = 3 if usable else 1, place
            else:
                rank = 2, -place
            installed = one.link.filename in self.settings["installed"]
            return installed, one.link.is_hash_allowed(evaluator._hashes), *rank

        return sorted(applicable, key=preference)

    def prepare_linked_requirement(
        self, original: Any, preparer: Any, requirement: Any, **options: Any
    ) -> Any:
        link = requirement.link
        if requirement.original_link or link.url_without_fragment not in self.listed:
            raise self.prepare.InstallationError("benchvet fetches no dependency from a URL")
        name, version = self.listed[link.url_without_fragment]
        if link.is_wheel:
            distribution = original(preparer, requirement, **options)
        else:
            distribution = self._built(preparer, requirement, name, version)
        # A package that has to be later than the date gets the dependencies of its own day.
        day = max(self.days.get(name, self.as_of), self._release(name, version).day or date.min)
        for needed in distribution.iter_dependencies():
            if (inner := names.canonicalize_name(needed.name)) not in self.settings["named"]:
                self.days[inner] = max(self.days.get(inner, day), day)
        return distribution

    def _built(self, preparer: Any, requirement: Any, name: str, version: Any) -> Any:
        link, hashes = requirement.link, preparer._get_linked_req_hashes(requirement)
        if link.is_file:
            archive = self.prepare.get_file_url(link, hashes=hashes).path
        else:
            archive = self.prepare.get_http_url(link, preparer._download, hashes=hashes).path
        with Path(archive).open("rb") as file:
            wheel = self.settings["built"].get(hashlib.file_digest(file, "sha256").hexdigest())
        if wheel is None:
            self.wanted = {"name": name, "version": str(version), "file": link.filename}
            shutil.copyfile(archive, "wanted")
            raise self.prepare.InstallationError(f"{link.filename} is not built yet")
        requirement.local_file_path = archive
        metadata = import_module("pip._internal.metadata")
        return metadata.get_wheel_distribution(metadata.FilesystemWheel(wheel), name)

    def _release(self, name: str, version: Any) -> Release:
        # A build such as 2.1+cpu, from an index with no dates, is as old as 2.1.
        return self.releases[name].setdefault(versions.Version(version.public), Release())

    def outcome(self) -> dict[str, Any]:
        days = {
            name: {str(version): str(one.day) for version, one in releases.items() if one.day}
            for name, releases in self.releases.items()
        }
        return {"wanted": self.wanted, "released": days}


def _refuse_programs(event: str, _: object) -> None:
    if event == "subprocess.Popen":
        raise PermissionError("benchvet builds no source code on the host")


def main() -> None:
    settings = json.loads(Path(sys.argv.pop(1)).read_bytes())
    # pip's --platform and --python-version choose wheels, but leave markers to the host's values.
    vars(markers)["default_environment"] = settings["markers"].copy
    sys.addaudithook(_refuse_programs)
    guard = Guard(settings)
    try:
        runpy.run_module("pip", run_name="__main__", alter_sys=True)
    finally:
        Path("outcome.json").write_text(json.dumps(guard.outcome()))


if __name__ == "__main__":
    main()
