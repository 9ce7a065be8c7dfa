"""Keys that offer evidence for replication or generalization."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from audit.claims.result import Change, Kind
from harness.config.field import FieldStudy
from harness.config.fields import Data, FilePath, Many, Name, Number, Section


class Further(Section):
    """More labelled data, in the columns of the test set."""

    data: Data
    kind: Kind
    """`replication` asks the same question of new data; `generalization` is another setting."""
    changed: Many[Change] = ("data",)
    synthetic: bool = False
    """Generated data checks an implementation, and says nothing about a real population."""
    final_only: bool = False
    """Scored only by `benchvet audit --final`."""


class Reimplementation(Section):
    """The same method, written independently, which benchvet scores on the same test set."""

    kind: Literal["reimplementation"]
    name: Name
    submission: FilePath
    """A submission folder, a predictions file or a log."""
    changed: Many[Change] = ("implementation",)


class Study(Section):
    """A result obtained elsewhere. It is shown as declared, and alone supports nothing."""

    kind: Kind
    name: Name
    source: str | None = None
    changed: Many[Change] = ("data", "investigators")
    score: Number | None = None
    n: PositiveInt | None = None
    interval: tuple[Number, Number] | None = None
    synthetic: bool = False


Offered = Annotated[Reimplementation | Study | FieldStudy, Field(discriminator="kind")]
