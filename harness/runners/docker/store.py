"""Finds, saves and loads images alike on an engine with either image store.

An image's id is the digest of its config on Docker's classic store, and of its manifest on the
containerd store. Only the config's digest stays the same when an image is saved and loaded.
"""

import json
import re
import tarfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any, cast

from docker.auth import resolve_repository_name
from docker.errors import APIError, NotFound

from harness.errors import HarnessError
from harness.hashing import digest
from harness.runners.docker.engine import Engine
from harness.runners.workspace import Workspace, read_record, write_record

Image = dict[str, Any]
"""As the engine describes it."""

_SOURCE_LABEL = "containerd.io/distribution.source."
_configs: dict[str, str] = {}
"""By id on the containerd store. Both are digests of content, so none goes stale."""


@dataclass(frozen=True)
class ImageStore:
    engine: Engine
    workspace: Workspace

    def find(self, reference: str) -> Image | None:
        try:
            return dict(self.engine.api.inspect_image(reference))
        except NotFound:
            return None

    def find_by_config(self, config: str, among: Iterable[str] | None = None) -> Image | None:
        """Searching all images may read each of them once, so the cheapest come first."""
        if not self.engine.has_containerd_store:
            return self.find(config)
        if among is None:
            sizes = {image["Id"]: image["Size"] for image in self.engine.api.images()}
            among = sorted(sizes, key=lambda one: (not self._record(one).exists(), sizes[one]))
        for image in filter(None, map(self.find, among)):
            with suppress(APIError):  # An image that is incomplete cannot be saved.
                if self.config_digest(image) == config:
                    return image
        return None

    def config_digest(self, image: Image) -> str:
        image_id: str = image["Id"]
        if not self.engine.has_containerd_store:
            return image_id
        if (record := self._record(image_id)).exists():
            return str(read_record(record)["config"])
        if image_id not in _configs:
            self._read_saved_copy(image_id)
        write_record(record, {"config": _configs[image_id]})
        return _configs[image_id]

    def registry_digest(self, image: Image, repository: str) -> str | None:
        """The digest by which the repository serves the image, if that is where it came from."""
        host, path = _full_name(repository)
        # The containerd store lists a digest under every name, even one that no registry has.
        if self.engine.has_containerd_store:
            labels = self._read_saved_copy(image["Id"])
            sources = labels.get(_SOURCE_LABEL + re.sub(r":\d+$", "", host))
            return str(image["Id"]) if sources and path in sources.split(",") else None
        listed = (named.split("@") for named in image.get("RepoDigests") or ())
        return next((held for name, held in listed if _full_name(name) == (host, path)), None)

    def save(self, image: str, path: Path) -> None:
        with path.open("wb") as saved:
            saved.writelines(self.engine.api.get_image(image))

    def load(self, path: Path) -> Image:
        """The image in a saved file, under the id that this engine gives it."""
        try:
            with path.open("rb") as saved:
                events = list(self.engine.api.load_image(saved, quiet=True))
        except APIError as error:
            events = [{"error": error.explanation}]
        problem = " ".join(event["error"] for event in events if "error" in event)
        reply = "".join(event.get("stream", "") for event in events)
        loaded = re.search(r"Loaded image(?: ID|\(s\))?: (\S+)", reply)
        if problem or not loaded:
            raise HarnessError(
                f"the engine could not load the bundle's {path.name} ({problem or 'no image'})."
            )
        return dict(self.engine.api.inspect_image(loaded[1]))

    def _record(self, image_id: str) -> Path:
        return self.workspace.cache / "images" / f"{digest(image_id)}.json"

    def _read_saved_copy(self, image_id: str) -> dict[str, str]:
        """Note the image's config and return its labels, which the engine tells nowhere else."""
        listings = dict(_listings(self.engine.api.get_image(image_id)))
        # The list is empty when the image has nothing for this platform.
        configs = [Path(one["Config"]).name for one in listings.get("manifest.json") or ()]
        _configs[image_id] = f"sha256:{configs[0]}" if configs else image_id
        return dict(listings["index.json"]["manifests"][0].get("annotations", {}))


def _full_name(repository: str) -> tuple[str, str]:
    """`python`, `library/python` and `docker.io/library/python` are one repository."""
    host, path = resolve_repository_name(repository)
    return host, f"library/{path}" if host == "docker.io" and "/" not in path else path


def _listings(chunks: Iterator[bytes]) -> Iterator[tuple[str, Any]]:
    stream = cast(IO[bytes], SimpleNamespace(read=lambda _: next(chunks, b"")))
    with tarfile.open(fileobj=stream, mode="r|", bufsize=1024**2) as tar:
        for member in tar:
            if member.name in ("index.json", "manifest.json") and (file := tar.extractfile(member)):
                yield member.name, json.load(file)
