"""From the thumbnails of files to the best match of each test file."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from audit.leakage.images.alignment import Aligned, align, promise
from audit.leakage.images.candidates import MOST_CANDIDATES, SKETCH, Candidate, Index, sketch
from audit.leakage.images.thumbnails import SIDE, Thumbnail, thumbnails
from audit.leakage.images.verify import Verified, has_structure, shares_only_a_template, similarity

Views = NDArray[Any]
"""A record for each thumbnail of one file, with its sketch."""
_VIEW = np.dtype(
    [
        ("sketch", np.int8, (SKETCH, SKETCH)),
        ("pixels", np.uint8, (SIDE, SIDE)),
        *((name, "<i4") for name in ("height", "width", "axis", "slice")),
    ]
)
_SAMPLED_SLICES = 16
_MOST_VERIFIED = 96
_PATIENCE = 2
_CERTAIN = 0.995


@dataclass(frozen=True)
class Proposal:
    train: int
    """The training file, of whose thumbnails the candidate names one."""
    candidate: Candidate
    view: int
    """The thumbnail of the test file."""


@dataclass(frozen=True)
class Match:
    train: int
    verified: Verified | None = None
    """None where the files have the same bytes."""
    train_slice: tuple[int, int] | None = None
    test_slice: tuple[int, int] | None = None
    """In a volume: the axis, and the place along it."""
    look_alike: bool = False
    """No copy: other pictures have what the two have in common."""

    @property
    def similarity(self) -> float:
        return self.verified.similarity if self.verified else 1


def views_of(pixels: NDArray[Any], slice_axis: int) -> Views:
    """Empty for an image that shows too little to compare."""
    kept = filter(has_structure, thumbnails(pixels, slice_axis))
    return np.array(
        [(sketch(t), t.pixels, t.height, t.width, t.axis, t.slice) for t in kept], _VIEW
    )


class Search:
    def __init__(self, count: int, train: Callable[[int], Views]) -> None:
        """`train` gives the views of each of `count` training files. One at least has some."""
        sketches, self._any_flat = [], False
        for views in map(train, range(count)):
            sketches.append(np.array(views["sketch"]))
            self._any_flat |= bool(len(views) and views[0]["axis"] < 0)
        self._starts = np.cumsum([0, *map(len, sketches)])
        self._index = Index(np.concatenate(sketches))

    def propose(self, test: Views) -> list[Proposal]:
        """The closest first."""
        asked: Sequence[int] = range(len(test))
        if not self._any_flat and len(test) > _SAMPLED_SLICES:
            # Every slice of every training volume is indexed, so a few of this one will do.
            asked = np.linspace(0, len(test), _SAMPLED_SLICES + 2, dtype=int)[1:-1].tolist()
        each = MOST_CANDIDATES if len(asked) <= 2 else 3
        proposals = []
        for view in asked:
            for candidate in islice(self._index.candidates(test[view]["sketch"]), each):
                file = int(np.searchsorted(self._starts, candidate.thumbnail, side="right")) - 1
                within = replace(candidate, thumbnail=candidate.thumbnail - int(self._starts[file]))
                proposals.append(Proposal(file, within, view))
        return sorted(proposals, key=lambda one: -one.candidate.closeness)[:_MOST_VERIFIED]


def best_match(
    test: Views, proposals: Sequence[Proposal], train: Callable[[int], Views]
) -> Match | None:
    """The most promising are verified first, until a few in a row have failed."""
    train = cache(train)

    def rank(one: Proposal) -> float:
        theirs = train(one.train)["sketch"][one.candidate.thumbnail]
        return -promise(theirs, test["sketch"][one.view], one.candidate)

    @cache
    def pictures(one: Proposal) -> tuple[Thumbnail, Thumbnail]:
        return _thumbnail(train(one.train), one.candidate.thumbnail), _thumbnail(test, one.view)

    @cache
    def aligned(one: Proposal) -> Aligned | None:
        return align(*pictures(one), one.candidate)

    ordered, failures = sorted(proposals, key=rank), 0
    best: Match | None = None
    look_alike = None
    for one in ordered:
        if failures >= max(_PATIENCE, len(ordered) // 4):
            break
        score = (pair := aligned(one)) and similarity(pair)
        if not (pair and score) or (best and score <= best.similarity):
            failures += 1
            continue
        if shares_only_a_template(pair, filter(None, map(aligned, _others(one, ordered)))):
            look_alike = Match(one.train, look_alike=True)
            continue
        verified = Verified(score, one.candidate.turn, one.candidate.inverted)
        theirs, ours = map(_place, pictures(one))
        best, failures = Match(one.train, verified, theirs, ours), 0
        if score >= _CERTAIN:
            break
    return best or look_alike


def _others(one: Proposal, ordered: Sequence[Proposal]) -> Iterable[Proposal]:
    """The first proposal of every other training file, for the same test thumbnail."""
    first: dict[int, Proposal] = {}
    for other in ordered:
        if other.view == one.view and other.train != one.train:
            first.setdefault(other.train, other)
    return first.values()


def _thumbnail(views: Views, position: int) -> Thumbnail:
    _, pixels, *numbers = views[position].item()
    return Thumbnail(np.array(pixels), *numbers)


def _place(thumbnail: Thumbnail) -> tuple[int, int] | None:
    return None if thumbnail.axis < 0 else (thumbnail.axis, thumbnail.slice)
