"""Answers set beside their labels. An unusable answer stays in the denominator, as a failure."""

from dataclasses import dataclass, replace

import numpy as np

from audit.arrays import Codes, Floats, Mask
from audit.metrics.rule import LabelError


@dataclass(frozen=True, eq=False)
class Graded:
    """What was true and what was answered, as numbers."""

    truth: Floats
    answer: Floats
    """A class, a probability, a quantity or the item's own score. Failures hold the worst."""
    failed: Mask


def at_threshold(graded: Graded, threshold: float) -> Graded:
    return replace(graded, answer=(graded.answer >= threshold).astype(float))


def pooled(graded: Graded, groups: Codes, *, one_label: bool, vote: bool) -> Graded:
    """One answer for each group: the class with most votes, or else the mean."""
    sizes = np.bincount(groups)
    truth, answer = (
        np.bincount(groups, column) / sizes for column in (graded.truth, graded.answer)
    )
    if one_label and (mixed := ~np.isclose(truth[groups], graded.truth, 1e-12, 0)).any():
        raise LabelError(
            f"`score_by: group` needs one label for each group, and the group of label "
            f"{mixed.argmax() + 1} has several. Score by row, or give each episode its own group."
        )
    if vote:
        names, cast = np.unique(graded.answer, return_inverse=True)
        cells, votes = np.unique(groups * len(names) + cast, return_counts=True)
        voters, classes = cells // len(names), names[cells % len(names)]
        # A group's last entry wins. The true class sorts first, so it loses a tie.
        order = np.lexsort((classes != truth[voters], votes, voters))
        answer = classes[order][np.cumsum(np.bincount(voters)) - 1].astype(float)
    elif one_label:
        # Equal means must tie, however many rows were summed to make them.
        digits, exponents = np.frexp(answer)
        answer = np.ldexp(digits.round(12), exponents)
    return Graded(truth, answer, np.bincount(groups, graded.failed) > 0)
