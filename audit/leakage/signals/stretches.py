"""Test windows that share a stretch of samples with a training window.

Anchors propose pairs through a k-d tree, and each pair is verified on its samples.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from audit.arrays import Codes, Mask
from audit.leakage.rows import Link
from audit.leakage.signals.agreement import extend, fit
from audit.leakage.signals.anchors import Scale, anchors, distinct, shapes
from audit.leakage.signals.evidence import bits
from audit.leakage.signals.windows import SHORTEST, Stretches, Windows

ENOUGH_BITS = 12.0
# Where a stretch stops short of the windows' ends, it is the luckiest of many.
_PARTIAL = 4
# A coarse signal that was resampled looks rich over a few samples, and recurs by chance.
_SHORT = 64
# Agreement to within some error tells apart only what lies this many times further.
_LOOSE = 4
_LONGEST_NEEDED = 512
_CHANNELS_SEARCHED = 3
_ANCHORS_A_SHIFT = 3
_ANCHORS_A_PAIR = 48
_PAIRS_TRIED = 4
_WEIGHED = 1024


def shared_stretches(train: Windows, test: Windows) -> Stretches:
    """Channels are compared with those at the same position."""
    length = int(min(np.median(train.lengths), np.median(test.lengths)))
    least = max(SHORTEST, min(length // 2, 24))
    sizes = [max(least, min(length // part, _LONGEST_NEEDED)) for part in (3, 8)]
    channels = min(train.channels, test.channels)
    links: dict[int, Link] = {}
    wanted = np.ones(len(test), dtype=bool)
    for scale in map(Scale, dict.fromkeys(sizes)):
        searched = np.zeros(len(test), dtype=int)
        for channel in range(channels):
            asked = wanted & (searched < _CHANNELS_SEARCHED) & ~np.isnan(test.steps[channel])
            searched += asked
            for row, other, start, shift, count, whole in _pairs(
                train, test, channel, scale, asked
            ):
                needed = _needed(count) * (1 if whole else _PARTIAL)
                if wanted[row] and _shared(test, row, train, other, start, shift, count, needed):
                    links[row], wanted[row] = Link(other, count / test.lengths[row]), False
    unjudged = np.array([wanted[row] and not _telling(test, row) for row in range(len(test))])
    return Stretches(dict(sorted(links.items())), unjudged, sizes[-1])


def _pairs(
    train: Windows, test: Windows, channel: int, scale: Scale, asked: Mask
) -> Iterator[list[int]]:
    """The longest stretches along which each window that is `asked` agrees in this channel."""
    if not asked.any():
        return
    x, y = test.channel(channel), train.channel(channel)
    ours, theirs = anchors(test, x, scale), anchors(train, y, scale)
    ours = ours[asked[test.owners(ours)]]
    if not len(ours) or not len(theirs):
        return
    points = shapes(y, theirs, scale)
    kept = distinct(points)
    tree = KDTree(points[kept], balanced_tree=False, compact_nodes=False)
    # A copy is far nearer than anything else, so a rough search finds it.
    theirs = theirs[kept[tree.query(shapes(x, ours, scale), eps=4)[1]]]
    rows, others = test.owners(ours), train.owners(theirs)
    at, other_at = ours - test.edges[rows], theirs - train.edges[others]
    room = np.column_stack(
        [
            np.minimum(at, other_at),
            np.minimum(test.lengths[rows] - at, train.lengths[others] - other_at),
        ]
    )
    once = _likeliest(rows, others, other_at - at)
    reach = np.tile([0, scale.span], (len(once), 1))
    steps = np.column_stack([test.steps[channel, rows], train.steps[channel, others]])
    extend(x, y, np.column_stack([ours, theirs, room])[once], steps[once], reach)
    counts, whole = reach.sum(axis=1), (reach == room[once]).all(axis=1)
    found = np.column_stack(
        [rows[once], others[once], at[once] - reach[:, 0], (other_at - at)[once], counts, whole]
    )
    found = np.unique(found[counts >= np.where(whole, SHORTEST, scale.shortest)], axis=0)
    found = found[np.lexsort((-found[:, 4], -found[:, 5]))]
    # A long record may hold as many stretches as a row of short windows would.
    most = _PAIRS_TRIED * (1 + test.lengths[found[:, 0]] // (8 * _LONGEST_NEEDED))
    yield from found[_few_of_each(most, found[:, 0])].tolist()


def _likeliest(rows: Codes, others: Codes, shifts: Codes) -> Codes:
    """A few anchors for each of a pair's commonest shifts. Two long records have thousands."""
    keys = np.column_stack([rows, others, shifts])
    _, same, votes = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
    kept = _few_of_each(_ANCHORS_A_SHIFT, same)
    kept = kept[np.argsort(-votes[same[kept]], kind="stable")]
    return kept[_few_of_each(_ANCHORS_A_PAIR, rows[kept], others[kept])]


def _few_of_each(most: int | Codes, *keys: Codes) -> Codes:
    """The positions of the first rows among those that are equal in every key."""
    order = np.lexsort(keys)
    starts = np.ones(len(order), dtype=bool)
    starts[1:] = np.any([np.diff(key[order]) != 0 for key in keys], axis=0)
    places = np.arange(len(order))
    rank = np.empty_like(order)
    rank[order] = places - np.maximum.accumulate(places * starts)
    return np.flatnonzero(rank < most)


def _shared(
    test: Windows,
    row: int,
    train: Windows,
    other: int,
    start: int,
    shift: int,
    count: int,
    needed: float,
) -> bool:
    """Most channels must agree, as one that holds a stimulus or a clock does between strangers."""
    ours, theirs = test.window(row), train.window(other)
    agreeing, differing = [], 0
    for channel in range(min(test.channels, train.channels)):
        x = ours[channel, start : start + count].astype(float)
        y = theirs[channel, start + shift : start + shift + count].astype(float)
        own_step, step = test.steps[channel, row], train.steps[channel, other]
        gain, error = fit(x, y, own_step, step)
        if error < math.inf and gain:
            agreeing.append((channel, max(own_step, step * abs(gain), _LOOSE * error)))
        elif math.isfinite(gain) and gain:
            differing += 1
    return len(agreeing) > differing and _enough(test, row, start, start + count, agreeing, needed)


def _needed(count: int) -> float:
    return ENOUGH_BITS * max(_SHORT / count, 1)


def _telling(test: Windows, row: int) -> bool:
    """Whether an overlap of half the window would count, at either end."""
    steps = [(at, step) for at, step in enumerate(test.steps[:, row].tolist()) if step > 0]
    length = int(test.lengths[row])
    half = length // 2
    return half >= SHORTEST and any(
        _enough(test, row, start, start + half, steps, _needed(half))
        for start in (0, length - half)
    )


def _enough(
    test: Windows, row: int, start: int, end: int, steps: list[tuple[int, float]], needed: float
) -> bool:
    """Channels echo each other, as the leads of an ECG do, so only the best few add up."""
    found: list[float] = []
    for channel, step in steps:
        found.append(0.0)
        for first in range(start, end - SHORTEST + 1, _WEIGHED):
            low, last = max(first - _WEIGHED, 0), min(first + _WEIGHED, end)
            near = test.window(row)[channel, low : last + _WEIGHED].astype(float)
            found[-1] = max(found[-1], bits(near, first - low, last - low, step, needed))
            if sum(sorted(found)[-_CHANNELS_SEARCHED:]) >= needed:
                return True
    return False
