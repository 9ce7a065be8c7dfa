"""A segmentation's score, by class and by case."""

from typing import Annotated, Literal

from audit.masks.rule import IfAbsent, IfMissing, Surface
from audit.values import Interval, ItemLevel, Value


class ClassFigure(Value):
    metric: str
    value: float | None
    """The mean over cases and seeds. None if `if_absent: skip` leaves no case."""
    interval: Interval | None = None


class ClassScore(Value):
    name: str
    values: tuple[int, ...]
    """The voxel values that make up the class."""
    tolerance: float | None = None
    """Of surface Dice, where that is scored."""
    figures: tuple[ClassFigure, ...]
    """The benchmark's metric, then those under `also`."""
    present: int
    """Cases whose reference has the class."""
    missed: int
    """Those of them whose prediction lacks it, with the first seed."""
    spurious: int
    """Other cases whose prediction has it, with the first seed."""


class CaseScore(Value):
    id: str
    score: float
    classes: dict[str, dict[str, float | None]]
    """By class and metric. None where the class is left out of the case's mean."""


class MaskScores(Value):
    n: int
    """Cases."""
    unit: Literal["mm", "voxels", "mixed"] | None = None
    """Of distances and tolerances, where a metric has them."""
    surface: Surface | None = None
    if_absent: IfAbsent
    if_missing: IfMissing
    max_distance: float | None = None
    """None for the image's diagonal."""
    has_distance: bool = False
    classes: tuple[ClassScore, ...]
    cases: Annotated[tuple[CaseScore, ...], ItemLevel] = ()
    """Worst first."""
