"""Sets each predicted mask beside its reference, class by class. No case is ever dropped."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from audit.arrays import Floats, Mask
from audit.cells import Texts
from audit.masks.mask import EMPTY, Segmentation, decode, dense, fault_of, overlap, size
from audit.masks.rule import MaskClass, MaskRule, Surface
from audit.masks.surfaces import compare_surfaces
from audit.metrics.rule import LabelError, Rule

_WHITE = (1, 255)
_MOST_STRAY_VALUES = 32
"""A few values that no reference has are classes that the test set lacks. More are greys."""
_FEWEST_GREYS = 6
_REMEMBERED = 50_000


@dataclass(frozen=True)
class Pair:
    """One class in one case, which both masks have."""

    reference: str
    answer: str
    of: MaskClass
    spacing: tuple[float, ...]
    surface: Surface


@dataclass(frozen=True)
class Measure:
    of: Callable[[Pair], float]
    is_distance: bool = False
    on_surface: bool = False


@dataclass(frozen=True, eq=False)
class Cases:
    """The arrays with two axes are cases by classes."""

    classes: tuple[MaskClass, ...]
    values: Floats
    """NaN where the class is left out of the case's mean."""
    in_reference: Mask
    in_answer: Mask
    failed: Mask
    scores: Floats


@lru_cache(maxsize=_REMEMBERED)
def volumes(pair: Pair) -> tuple[int, int]:
    """The voxels in both, and the sum of the two masks' sizes."""
    truth, given = (reference(text).edges(pair.of.values) for text in (pair.reference, pair.answer))
    return overlap(truth, given), size(truth) + size(given)


@lru_cache(maxsize=_REMEMBERED)
def surfaces(pair: Pair) -> tuple[float, float]:
    masks = map(reference, (pair.reference, pair.answer))
    truth, given = (dense(mask.edges(pair.of.values), mask.shape or ()) for mask in masks)
    return compare_surfaces(truth, given, pair.spacing, pair.surface, pair.of.tolerance)


def reference(text: str) -> Segmentation:
    if (mask := decode(text)) is None:
        raise LabelError("a metric of masks needs masks for labels. Give `label_files`.")
    return mask


def known_values(labels: Iterable[str]) -> tuple[str, ...]:
    """The classes in the references. Files that mark one class by 1 or by 255 are alike."""
    held = {frozenset(reference(text).runs) for text in labels}
    values = sorted(frozenset().union(*held))
    binary = set(values) <= set(_WHITE) and frozenset(_WHITE) not in held
    return ("1",) if binary else tuple(map(str, values))


def doubtful_classes(labels: Iterable[str]) -> str | None:
    """Why the values in the references may not each be a class."""
    areas: Counter[int] = Counter()
    for mask in map(reference, labels):
        areas.update({value: size(mask.edges([value])) for value in mask.runs})
    white = areas.pop(255, 0)
    if not (white and areas):
        return None
    if len(areas) >= _FEWEST_GREYS and white > areas.total():
        return f"mostly 255, with {len(areas)} shades of grey, as masks with smoothed edges do"
    if max(areas) <= len(areas) + _MOST_STRAY_VALUES:
        return "255 beside small numbers, where it usually marks what to ignore"
    return None


def classes_of(rule: Rule, labels: Sequence[str]) -> tuple[MaskClass, ...]:
    terms = rule.masks or MaskRule()
    if terms.classes:
        binary = len(terms.classes) == 1 and (rule.classes or known_values(labels)) == ("1",)
        if binary and set((only := terms.classes[0]).values) <= set(_WHITE):
            return (MaskClass(only.name, _WHITE, only.tolerance),)
        return terms.classes
    if (names := rule.classes or known_values(labels)) == ("1",):
        return (MaskClass("foreground", _WHITE, terms.tolerance),)
    return tuple(MaskClass(name, (int(name),), terms.tolerance) for name in names)


def expected_values(rule: Rule, labels: Sequence[str]) -> set[int]:
    scored = (value for one in classes_of(rule, labels) for value in one.values)
    return {*scored, *map(int, rule.classes or known_values(labels))}


def misfit(truth: Segmentation, answer: str, expected: set[int]) -> tuple[str, str] | None:
    """Why the answer cannot be scored: in words that may be shared, and with its figures."""
    if (given := decode(answer)) is None:
        return (reason := fault_of(answer) or "is no mask"), reason
    if given.shape not in (None, truth.shape):
        ours, theirs = (" × ".join(map(str, mask.shape or ())) for mask in (given, truth))
        swapped = sorted(given.shape or ()) == sorted(truth.shape or ())
        reason = "has its axes in another order" if swapped else "has the wrong shape"
        return reason, f"is {ours}, and should be {theirs}"
    if given.orientation and truth.orientation and given.orientation != truth.orientation:
        detail = f"is oriented {given.orientation}, and should be {truth.orientation}"
        return "has the wrong orientation", detail
    if len(given.runs.keys() - expected) > _MOST_STRAY_VALUES:
        return "holds shades of grey, and not classes", f"holds {len(given.runs)} different values"
    return None


def spacing_of(truth: Segmentation, terms: MaskRule) -> tuple[float, ...]:
    return truth.spacing or terms.spacing or (1.0,) * len(truth.shape or ())


def measure_cases(measure: Measure, rule: Rule, labels: Sequence[str], answers: Texts) -> Cases:
    terms, classes = rule.masks or MaskRule(), classes_of(rule, labels)
    expected, best = expected_values(rule, labels), float(not measure.is_distance)
    values = np.zeros((len(labels), len(classes)))
    there, named = np.zeros((2, *values.shape), dtype=bool)
    failed = np.zeros(len(labels), dtype=bool)
    for row, (label, answer) in enumerate(zip(labels, answers, strict=True)):
        spacing = spacing_of(truth := reference(label), terms)
        diagonal = math.hypot(*np.multiply(truth.shape or (), spacing))
        worst = (terms.max_distance or diagonal) * measure.is_distance
        absent = {"best": best, "worst": worst, "skip": math.nan}[terms.if_absent]
        failed[row] = answer is None or misfit(truth, answer, expected) is not None
        given = reference(text := EMPTY if answer is None or failed[row] else answer)
        for column, one in enumerate(classes):
            at = row, column
            there[at], named[at] = (
                not m.runs.keys().isdisjoint(one.values) for m in (truth, given)
            )
            if there[at] != named[at] or (failed[row] and terms.if_missing == "worst"):
                values[at] = worst
            elif not there[at]:
                values[at] = absent
            else:
                found = measure.of(Pair(label, text, one, spacing, terms.surface))
                # Or it would pay to leave out a class that is hard to place.
                values[at] = min(found, worst) if measure.is_distance else found
    counted = (~np.isnan(values)).sum(axis=1)
    scores = np.where(counted, np.nansum(values, axis=1) / np.maximum(counted, 1), best)
    return Cases(classes, values, there, named, failed, scores)
