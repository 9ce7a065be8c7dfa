"""Compares two sets of answers to the same items."""

import math
import re

from audit.cells import number
from audit.masks.mask import decode
from audit.metrics.parts import joined, parted
from audit.metrics.predictions import Predictions


def count_differences(first: Predictions, second: Predictions, *, as_written: bool = False) -> int:
    """Items answered differently. With `as_written`, `first` may have been rounded."""
    if first.samples or second.samples:
        return sum(
            len(ours) != len(theirs)
            or not all(_same_answer(a, b, as_written) for a, b in zip(ours, theirs, strict=True))
            for ours, theirs in zip(first.tries, second.tries, strict=True)
        )
    columns = [(first.values, second.values)]
    if first.probabilities and second.probabilities:
        columns.append((first.probabilities, second.probabilities))
    return len(
        {
            row
            for ours, theirs in columns
            for row, (a, b) in enumerate(zip(ours, theirs, strict=True))
            if a != b and not _same_answer(a, b, as_written)
        }
    )


def _same_answer(a: str | None, b: str | None, as_written: bool) -> bool:
    if a is None or b is None:
        return False
    ours, theirs = parted(a), parted(b)
    if (joined(ours), joined(theirs)) == (a, b) and ours.keys() == theirs.keys():
        return all(_same_answer(ours[name], theirs[name], as_written) for name in ours)
    if (one := decode(a)) and (other := decode(b)):
        # A mask in a format with no header is the same answer as one that has it.
        turned = len({one.orientation, other.orientation} - {None}) > 1
        return one.voxels == other.voxels and not turned
    rounded = as_written and re.fullmatch(r"-?\d*\.(\d{2,})", a.strip())
    slack = 0.5 * 10.0 ** -len(rounded[1]) if rounded else 0
    # Threads may add the same numbers in another order, which changes only the last bits.
    return a.strip() == b.strip() or math.isclose(
        number(a), number(b), rel_tol=1e-12, abs_tol=slack + 1e-15
    )
