"""Resolves an environment.yml to an explicit list of packages, and holds it.

micromamba has no cut-off by date, and follows any channel that it is shown. So it solves offline,
against a copy of the allowed channels' lists that ends at the date.
"""

import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import msgspec

from audit.cells import listed
from audit.report.run import Package
from harness.config.rebuild import Containers, Limits
from harness.errors import HarnessError
from harness.runners.conda.channels import Channel, Record, channel_name, locate, reachable
from harness.runners.conda.environment import Environment, Spec
from harness.runners.conda.install import CREATE, micromamba
from harness.runners.interface import Fault
from harness.runners.packages.store import Store
from harness.runners.packages.target import Target
from harness.runners.supervision import supervise

_LATER_DAYS = (0, 30, 91, 182, 365, 730, 1095, 1460, 2190)
"""How far past the date each try may go, for when the packages of the date do not suffice."""


@dataclass(frozen=True)
class Solver:
    store: Store
    policy: Containers
    target: Target
    limits: Limits

    def lock(
        self, wanted: Environment, as_of: date | None, *, pip: bool
    ) -> tuple[tuple[Package, ...], tuple[str, ...]]:
        """The packages in the order of their installation, and the channels that were left out."""
        allowed, skipped = self._channels(wanted)
        specs = [replace(spec, channel="") for spec in wanted.specs]
        if pip and all(spec.name != "pip" for spec in specs):
            specs.append(Spec("pip"))
        asked = {
            "specs": sorted(map(str, specs)),
            "channels": list(map(channel_name, allowed)),
            "platform": self.target.platforms[0],
            "gpus": bool(self.policy.gpus),
            "as_of": as_of and str(as_of),
        }
        workspace = self.store.workspace

        def channels() -> list[Channel]:
            return [locate(one, workspace.folder()) for one in allowed]

        def resolve() -> list[dict[str, Any]]:
            micromamba()
            try:
                found = self._resolve(specs, channels(), as_of, other_builds=bool(skipped))
            except Fault as fault:
                reason = f"{wanted.file}: {fault.reason}"
                if skipped:
                    reason += f" It names {listed(list(skipped))}, which only the maintainer can "
                    reason += "allow, in `containers.channels`."
                raise Fault(fault.code, reason, fault.log) from None
            return [package.model_dump(mode="json") for package in found]

        packages = tuple(map(Package.model_validate, workspace.pinned("conda", asked, resolve)))
        if lost := [package for package in packages if not self.store.has(package)]:
            by_name = {channel.name: channel for channel in channels()}

            def fetch(package: Package) -> None:
                by_name[str(package.channel).rpartition("/")[0]].fetch(package, self.store)

            with ThreadPoolExecutor(4) as pool:
                list(pool.map(fetch, lost))
        return packages, skipped

    def _channels(self, wanted: Environment) -> tuple[list[str], tuple[str, ...]]:
        """The maintainer's, in the order that the file gives them. Its own words are never used."""
        named = list(map(channel_name, wanted.channels))
        allowed = {channel_name(one): one for one in self.policy.channels}
        if not allowed:
            raise Fault("build-failed", f"{wanted.file}: the maintainer allows no conda channel.")
        ordered = dict.fromkeys(allowed[name] for name in (*named, *allowed) if name in allowed)
        return list(ordered), tuple(name[:80] for name in named if name not in allowed)

    def _resolve(
        self, specs: list[Spec], channels: list[Channel], as_of: date | None, other_builds: bool
    ) -> list[Package]:
        records = reachable(channels, self._subdir, ["pip", *(spec.name for spec in specs)])
        names = listed([channel.name for channel in channels])
        if absent := sorted({spec.name for spec in specs} - {one["name"] for one in records}):
            raise Fault("build-failed", f"there is no {listed(absent)} in {names}.")
        if other_builds:  # A build's name means nothing outside the channel that made it.
            specs = [_without_foreign_build(spec, records) for spec in specs]
        by_file = {(one["source"], one["fn"]): one for one in records}
        for kept in _cuts(records, as_of):
            if (solved := self._solve(specs, kept, len(channels))).get("success"):
                linked = solved.get("actions", {}).get("LINK", ())
                found = (by_file[int(one["url"].split("/")[-3]), one["fn"]] for one in linked)
                return [_package(one, channels[one["source"]], bool(as_of)) for one in found]
        told = self._solve(specs, records, len(channels), in_words=True)["log"]
        if solved.get("solver_problems"):
            raise Fault("build-failed", f"its versions conflict, or are not all in {names}.", told)

        # It can also crash as it explains a conflict, so each version is tried alone.
        def answers(spec: Spec) -> bool:
            alone = self._solve([spec], records, len(channels))
            return bool(alone.get("success") or alone.get("solver_problems"))

        for spec in specs:
            if spec != Spec(spec.name) and not answers(spec) and answers(Spec(spec.name)):
                raise Fault("build-failed", f"the version of {spec.name} is not valid.", told)
        raise HarnessError(f"micromamba failed, so nothing was locked.\n{told}")

    def _solve(
        self,
        specs: Sequence[Spec],
        records: Sequence[Record],
        channels: int,
        in_words: bool = False,
    ) -> dict[str, Any]:
        folder = self.store.workspace.folder()
        command = [str(micromamba()), *CREATE, "--dry-run", "--override-channels"]
        command += [] if in_words else ["--json"]
        command += [f"--root-prefix={folder}/root", f"--prefix={folder}/new"]
        command += [f"--platform={self._subdir}"]
        for number in range(channels):
            command.append(f"--channel={(folder / str(number)).as_uri()}")
            for subdir in (self._subdir, "noarch"):
                own = [one for one in records if (one["source"], one["subdir"]) == (number, subdir)]
                _write_repodata(folder / str(number) / subdir, own)
        # The answer is too long for a log.
        redirected = ["/bin/sh", "-c", 'exec "$@" >solved.json', "sh", *command, *map(str, specs)]
        ending = supervise(redirected, self.limits.build_timeout, folder, self._system(folder))
        if ending.status is None:
            raise Fault("timeout", f"it was not solved in {self.limits.build_timeout:g} s.")
        try:
            return {**json.loads((folder / "solved.json").read_bytes()), "log": ending.log}
        except ValueError:
            return {"log": ending.log}
        finally:
            shutil.rmtree(folder)

    def _system(self, home: Path) -> dict[str, str]:
        """What packages may ask of the system: that of the run, whatever this machine has."""
        settings = {"HOME": str(home), "PATH": os.environ.get("PATH", os.defpath)}
        settings["CONDA_OVERRIDE_ARCHSPEC"] = self.target.markers["platform_machine"]
        if glibc := re.search(r"manylinux_(\d+)_(\d+)", " ".join(self.target.platforms)):
            settings["CONDA_OVERRIDE_GLIBC"] = f"{glibc[1]}.{glibc[2]}"
        return settings if self.policy.gpus else settings | {"CONDA_OVERRIDE_CUDA": ""}

    @property
    def _subdir(self) -> str:
        system, machine = (self.target.markers[key] for key in ("sys_platform", "platform_machine"))
        return f"{system.replace('darwin', 'osx')}-{machine.replace('x86_64', '64')}"


def _cuts(records: list[Record], as_of: date | None) -> Iterator[list[Record]]:
    """The channels as they stood at the date, then at later and later ones, and then today."""
    if as_of:
        ages = [((_released(one) or as_of) - as_of).days for one in records]
        for days in _LATER_DAYS:
            kept = [one for one, age in zip(records, ages, strict=True) if age <= days]
            if kept and len(kept) < len(records):
                yield kept
    yield records


def _released(record: Record) -> date | None:
    stamp = record.get("timestamp")  # In milliseconds, but in seconds for the oldest.
    if not stamp:
        return None
    return datetime.fromtimestamp(stamp / (1000 if stamp > 1e11 else 1), UTC).date()


def _without_foreign_build(spec: Spec, records: Sequence[Record]) -> Spec:
    version = spec.version.lstrip("=") or "*"
    own = (one for one in records if one["name"] == spec.name and fnmatch(one["version"], version))
    known = not spec.build or any(fnmatch(one["build"], spec.build) for one in own)
    return spec if known else replace(spec, build="")


def _write_repodata(folder: Path, records: Sequence[Record]) -> None:
    content: dict[str, Any] = {
        "info": {"subdir": folder.name},
        "packages": {},
        "packages.conda": {},
    }
    for one in records:
        content["packages.conda" if one["fn"].endswith(".conda") else "packages"][one["fn"]] = one
    folder.mkdir(parents=True)
    (folder / "repodata.json").write_bytes(msgspec.json.encode(content))


def _package(record: Record, channel: Channel, dated: bool) -> Package:
    if not re.fullmatch(r"[0-9a-f]{64}", record["sha256"]):
        raise HarnessError(f"the conda channel {channel.name} gives no hash for {record['fn']}.")
    return Package(
        name=record["name"],
        version=record["version"],
        file=record["fn"],
        sha256=record["sha256"],
        channel=f"{channel.name}/{record['subdir']}",
        released=_released(record) if dated else None,
    )
