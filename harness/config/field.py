"""Keys that describe evidence from deployment."""

from typing import Literal

from harness.config.fields import FilePath, Section


class Rollout(Section):
    """The stopping rules of a staged rollout, as a plan registers them."""


class FieldStudy(Section):
    """A deployment log offered as evidence."""

    kind: Literal["field"]
    log: FilePath
