"""What the training and test data share, and what that was worth."""

from typing import Annotated, Literal

from audit.leakage.images.result import ImagePair, Images
from audit.leakage.signals.result import WindowLeaks
from audit.metrics.catalogue import MetricName
from audit.values import Interval, ItemLevel, Value


class Repeat(Value):
    """A test row, and the training row that it repeats."""

    test_id: str
    train_id: str
    kind: Literal["duplicate", "near_duplicate"]
    similarity: float


class LeakEffect(Value):
    """A score with the leak against one without. It depends on the labels."""

    method: Literal["rows", "reference_model", "windows"]
    """`rows` is the submission on leaked rows against the others. `reference_model` is a forest
    that benchvet trains, with and without what each test row shares: not the submission.
    `windows` is the submission on overlapping windows against others, which leak in another way."""
    metric: MetricName
    description: str
    with_leak: float
    without_leak: float
    n_with: int
    n_without: int
    difference: float
    """With the leak, less without."""
    interval: Interval | None


class Leakage(Value):
    """A null count was not checked."""

    train_rows: int
    test_rows: int
    shared_groups: int | None = None
    """Subjects with rows on both sides."""
    test_groups: int | None = None
    shared_sites: int | None = None
    shared_devices: int | None = None
    duplicates: int | None = None
    """Test rows that repeat a training row exactly."""
    chance_duplicates: int | None = None
    """Those of them that are so ordinary that two different cases could coincide. No leak."""
    near_duplicates: int | None = None
    """Other test rows that are closer to a training row than chance explains."""
    later_rows: int | None = None
    """Training rows that follow the earliest test row by more than the clock drift."""
    overlapping_windows: int | None = None
    """Test windows that overlap a training window, by time or by samples, or lie within the gap.
    Null too where the data has no windows."""
    windows: WindowLeaks | None = None
    unavailable: tuple[str, ...] = ()
    """Inputs that models are given, although they would not be known at decision time."""
    guessed: dict[str, str] = {}
    """The column that was taken for the `group` or the `site`, where none was named."""
    leaked_rows: int = 0
    """Test rows with a shared subject or an overlapping window, or repeated beyond chance."""
    leaked_by_fold: tuple[int, ...] = ()
    """The same for each fold of a cross-validation, against its own training rows. Counts of test
    rows are then sums over the folds, and counts of training rows or sites the largest."""
    compared: tuple[str, ...] = ()
    """The columns in which repeats were sought, up to the first hundred."""
    worth: LeakEffect | None = None
    repeats: Annotated[tuple[Repeat, ...], ItemLevel] = ()
    """Up to twenty examples."""
    images: Images | None = None
    pairs: Annotated[tuple[ImagePair, ...], ItemLevel] = ()
    """The best match of every test image that is a copy."""
