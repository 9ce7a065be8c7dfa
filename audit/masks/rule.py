"""The conventions by which masks are scored."""

from dataclasses import dataclass
from typing import Literal

IfAbsent = Literal["best", "worst", "skip"]
IfMissing = Literal["worst", "empty"]
Surface = Literal["voxels", "pooled", "area"]
TOLERANCE = 1.0


@dataclass(frozen=True)
class MaskClass:
    name: str
    values: tuple[int, ...]
    tolerance: float = TOLERANCE


@dataclass(frozen=True)
class MaskRule:
    classes: tuple[MaskClass, ...] = ()
    """Left empty, each value in the references is a class."""
    tolerance: float = TOLERANCE
    spacing: tuple[float, ...] = ()
    """For references whose files give none."""
    surface: Surface = "voxels"
    if_absent: IfAbsent = "best"
    """For a class that neither the reference nor the prediction has."""
    if_missing: IfMissing = "worst"
    max_distance: float | None = None
    """The distance of a class that only one of them has. The default is the image's diagonal."""
