"""The maintainer's channels: their lists of packages, and the packages themselves."""

import json
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import msgspec
import requests

from audit.report.run import Package
from harness.errors import HarnessError
from harness.hashing import file_digest
from harness.runners.conda.install import micromamba
from harness.runners.packages.store import Store
from harness.runners.supervision import supervise

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Record = dict[str, Any]
"""A package, as a channel's repodata.json describes it."""


class _Repodata(msgspec.Struct):
    # Left undecoded, since a channel lists hundreds of thousands and few are needed.
    packages: dict[str, msgspec.Raw] = {}
    newer: dict[str, msgspec.Raw] = msgspec.field(default_factory=dict, name="packages.conda")


@dataclass(frozen=True)
class Channel:
    name: str
    """Holds no host or credentials, so a report can show it."""
    url: str

    def fetch(self, package: Package, store: Store) -> None:
        file, subdir = store.workspace.folder() / "package", str(package.channel).rpartition("/")[2]
        with self._get(f"{subdir}/{quote(package.file)}") as response, file.open("wb") as copy:
            response.raise_for_status()
            copy.writelines(response.iter_content(2**20))
        if file_digest(file) != package.sha256:
            raise self._failure(f"{package.file} does not have the hash that was locked")
        store.add(package, file)

    def listing(self, subdir: str) -> dict[str, msgspec.Raw]:
        for name, expand in (("repodata.json.zst", zstd.decompress), ("repodata.json", bytes)):
            with self._get(f"{subdir}/{name}") as response:
                if response.status_code in (403, 404):
                    continue
                response.raise_for_status()
                try:
                    listed = msgspec.json.decode(expand(response.content), type=_Repodata)
                except (msgspec.DecodeError, zstd.ZstdError):
                    raise self._failure(f"{subdir}/{name} is damaged") from None
                return listed.packages | listed.newer
        if subdir == "noarch":  # Every channel has this one.
            raise self._failure("it has no list of packages")
        return {}

    @contextmanager
    def _get(self, path: str) -> Iterator[requests.Response]:
        try:
            with requests.get(f"{self.url}/{path}", stream=True, timeout=180) as response:
                yield response
        except requests.RequestException as error:
            status = "" if error.response is None else f" {error.response.status_code}"
            raise self._failure(f"{type(error).__name__}{status} for {path}") from None

    def _failure(self, cause: str) -> HarnessError:
        return HarnessError(
            f"the conda channel {self.name} could not be used ({cause}). Try again, or check "
            "`containers.channels`. This says nothing about the submission."
        )


def channel_name(written: str) -> str:
    """A URL's last part, as conda shows it."""
    return written.rstrip("/").rpartition("/")[2] if "://" in written else written


def locate(allowed: str, folder: Path) -> Channel:
    """A bare name is wherever this machine's conda configuration puts it, such as a mirror."""
    if "://" in allowed:
        return Channel(channel_name(allowed), allowed.rstrip("/"))
    settings = {**os.environ, "CONDA_CHANNELS": allowed, "MAMBA_CHANNELS": allowed}
    ending = supervise([micromamba(), "info", "--json"], 120, folder, settings)
    try:
        url = json.loads(ending.log)["channels"][0].rpartition("/")[0]
    except (ValueError, LookupError):
        url = ""
    if urlsplit(url).scheme not in ("http", "https"):
        raise HarnessError(f"micromamba gives no web address for the channel {allowed}.")
    return Channel(allowed, url)


def reachable(channels: Sequence[Channel], subdir: str, names: Iterable[str]) -> list[Record]:
    """Every build of these packages, and of all that any of them could depend on."""
    by_name = defaultdict(list)
    for number, channel in enumerate(channels):
        for folder in (subdir, "noarch"):
            for file, raw in channel.listing(folder).items():
                by_name[file.rsplit("-", 2)[0]].append((number, folder, file, raw))
    waiting, records = list(names), []
    while waiting:
        needs = set()
        for number, folder, file, raw in by_name.pop(waiting.pop(), ()):
            record = msgspec.json.decode(raw) | {"source": number, "subdir": folder, "fn": file}
            if record.get("sha256") and "/" not in file:
                records.append(record)
                needs.update(record.get("depends", ()))
        waiting += {re.split(r"[^\w.-]", line)[0] for line in needs} & by_name.keys()
    return records
