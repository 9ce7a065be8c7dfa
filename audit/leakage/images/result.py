"""What two sets of images share."""

from typing import Annotated, Literal

from pydantic import Field

from audit.values import Interval, ItemLevel, Value

Picture = Annotated[str, Field(pattern=r"^[A-Za-z0-9+/=]+$")]
"""A small JPEG, in base 64."""


class Slice(Value):
    """A place in a volume, by the axes of the file's own array. Both count from 0."""

    axis: int
    index: int


class ImagePair(Value):
    """A test image, and the training image that it matches best.

    A name that holds a DICOM identifier is given as `sha256:` and the start of the file's hash.
    """

    train: str
    test: str
    kind: Literal["duplicate", "near_duplicate"]
    similarity: float
    """The correlation of fine structure that 70% of the tiles reach. 1 for the same bytes."""
    changes: tuple[Literal["flipped", "rotated", "inverted"], ...] = ()
    train_slice: Slice | None = None
    test_slice: Slice | None = None
    train_label: str | None = None
    test_label: str | None = None
    labels_differ: bool | None = None
    train_picture: Picture | None = None
    test_picture: Picture | None = None
    """For up to a dozen pairs of a public benchmark."""


class UncomparedImage(Value):
    """A file whose edited copies would be missed."""

    split: Literal["train", "test"]
    name: str
    unreadable: bool
    """Otherwise it was read, and shows too little of its own to compare."""
    cause: str


class WithoutLeaked(Value):
    """The submission's score on all test items, and without the leaked ones."""

    with_leaked: float
    value: float
    interval: Interval | None
    n: int


class Images(Value):
    """How many images were compared. A null count was not checked."""

    train_compared: int
    test_compared: int
    unreadable: int
    featureless: int
    """Images that are blank, tiny or no more than a shape, such as a mask."""
    look_alikes: int = 0
    """Test images that resemble several training images alike, as those from one template do."""
    copies: int
    """Test images that are a training image, edited or not."""
    shared_patients: int | None = None
    shared_studies: int | None = None
    shared_series: int | None = None
    """By DICOM's identifiers, where both sides have them."""
    label_conflicts: int | None = None
    """Copies whose label differs from that of the training image. It depends on the labels."""
    without_leaked: WithoutLeaked | None = None
    """It depends on the labels."""
    not_compared: Annotated[tuple[UncomparedImage, ...], ItemLevel] = ()
