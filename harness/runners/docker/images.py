"""Holds image names to digests, and obtains the images that those digests mean."""

import os
import re
from dataclasses import dataclass

from docker.errors import DockerException
from docker.utils import parse_repository_tag

from audit.report.run import BaseImage
from harness.errors import HarnessError
from harness.runners.docker.store import Image, ImageStore
from harness.runners.interface import Fault

DEFAULT_BASE = "python:3.12-slim"

_NO_SUCH_IMAGE = re.compile(r"not found|manifest unknown|denied|invalid reference|does not exist")
_NO_SUCH_PLATFORM = re.compile(r"no matching manifest|no match for platform|no image found in")


def base_reference(configured: str | None) -> str:
    return os.environ.get("BENCHVET_BASE_IMAGE") or configured or DEFAULT_BASE


@dataclass(frozen=True)
class Images(ImageStore):
    def pin(self, reference: str) -> BaseImage:
        """What the name meant at its first use. A name that means nothing is a Fault."""
        held = self.workspace.pinned("image", reference, lambda: self._resolve(reference))
        return BaseImage(reference=reference, digest=held)

    def obtain(self, base: BaseImage) -> str:
        """This engine's id for a pinned image, which is pulled if it is not here."""
        key = [base.digest, self.engine.platform]
        image = self._locate(base, self.workspace.held("config", key))
        runnable = self.runnable(image, base.reference)
        # With this, the image is still known once it has been carried to another engine.
        self.workspace.pinned("config", key, lambda: self.config_digest(image))
        return runnable

    def runnable(self, image: Image, name: str) -> str:
        """The image's id, provided that it is for this engine's platform."""
        if (built_for := f"{image['Os']}/{image['Architecture']}") != self.engine.platform:
            raise self._other_platform(name, built_for.strip("/"))
        return str(image["Id"])

    def _locate(self, base: BaseImage, known_config: str | None) -> Image:
        repository, _ = parse_repository_tag(base.reference)
        by_digest, config = f"{repository}@{base.digest}", known_config or base.digest
        image = self.find(base.digest) or self.find(by_digest)
        if image := image or self.find_by_config(config, among=[base.reference]):
            return image
        missing = HarnessError(
            f"{base.reference} is held to {base.digest}, which neither the engine nor its "
            "registry has. Load it, or use an exported bundle."
        )
        if repository != "sha256" and known_config != base.digest:
            try:
                return self._pull(by_digest)
            except Fault:
                pass
            except HarnessError as error:
                missing = error
        if image := self.find_by_config(config):
            return image
        raise missing

    def _resolve(self, reference: str) -> str:
        if not re.fullmatch(r"[a-z0-9][\w.-]*(?:[:/@]\w[\w.-]*)*", reference):
            raise _no_such_image(reference)
        repository, version = parse_repository_tag(reference)
        image = self.find(reference)
        if repository == "sha256":
            if not (image := image or self.find_by_config(reference)):
                raise _no_such_image(reference)
            return self.config_digest(image)
        image = image or self._pull(reference)
        self.runnable(image, reference)
        if "@" in reference:
            return str(version)
        # A registry's digest can be pulled again on another machine, which a config's cannot.
        return self.registry_digest(image, repository) or self.config_digest(image)

    def _pull(self, reference: str) -> Image:
        try:
            events = self.engine.api.pull(reference, stream=True, decode=True)
            problem = " ".join(event["error"] for event in events if "error" in event)
        except DockerException as error:
            problem = str(getattr(error, "explanation", error))
        if not problem:
            return dict(self.engine.api.inspect_image(reference))
        if _NO_SUCH_PLATFORM.search(problem):
            raise self._other_platform(reference)
        if _NO_SUCH_IMAGE.search(problem):
            raise _no_such_image(reference, problem)
        raise HarnessError(
            f"the image {reference} could not be pulled ({problem}). Check the engine's network, "
            "or name an image that it has in BENCHVET_BASE_IMAGE."
        )

    def _other_platform(self, name: str, built_for: str = "") -> HarnessError:
        return HarnessError(
            f"the image {name} is for {built_for or 'another platform'}, and this engine runs "
            f"{self.engine.platform}. Use an engine or an image of the other kind."
        )


def _no_such_image(reference: str, log: str = "") -> Fault:
    return Fault("build-failed", f"There is no image {reference[:200]}.", log)
