"""Compares answers with labels. An unusable answer stays in the denominator, as a failure."""

from dataclasses import dataclass, replace

import numpy as np

from audit.arrays import Codes, Floats, Mask
from audit.cells import (
    LARGEST,
    Texts,
    canonical,
    decimal,
    each_distinct,
    is_blank,
    numbers,
    same_number,
    token_f1,
)
from audit.metrics.labels import NO_CLASS, Labels
from audit.metrics.rule import LabelError


@dataclass(frozen=True, eq=False)
class Graded:
    """What was true and what was answered, as numbers."""

    truth: Floats
    answer: Floats
    """A class, a probability, a quantity or the item's own score. Failures hold the worst."""
    failed: Mask


def grade_classes(labels: Labels, answers: Texts) -> Graded:
    one_sided = labels.rule.metric in ("sensitivity", "specificity")
    truth, given = labels.codes, labels.encode(answers, closed=labels.closed or one_sided)
    failed = given == NO_CLASS
    if one_sided:
        truth, given = (
            np.equal(codes, labels.positive).astype(np.intp) for codes in (truth, given)
        )
    # Naming a wrong class, and not just none, keeps silence from sparing a false alarm.
    wrong = (truth + 1) % (2 if one_sided else max(len(labels.classes), 2))
    return Graded(truth.astype(float), np.where(failed, wrong, given).astype(float), failed)


def grade_probabilities(labels: Labels, answers: Texts, probabilities: Texts | None) -> Graded:
    given = numbers(probabilities or answers)
    # Answers that all name a class are certainties, whatever numbers the classes are called by.
    if not probabilities and len(np.unique(given)) <= len(labels.classes) + 1:
        codes = labels.encode(answers)
        named = codes != NO_CLASS
        if (named | np.isnan(given)).all():
            given = np.where(named, codes == labels.positive, np.nan)
    truth = labels.is_positive.astype(float)
    if labels.rule.metric == "brier":
        failed = ~((given >= 0) & (given <= 1))
        return Graded(truth, np.where(failed, 1 - truth, given), failed)
    failed = np.isnan(given)
    return Graded(truth, np.where(failed, np.where(truth, -np.inf, np.inf), given), failed)


def grade_quantities(labels: Labels, answers: Texts) -> Graded:
    truth, given = labels.quantities, numbers(answers)
    failed = np.isnan(given)
    far = np.maximum(truth - truth.min(), truth.max() - truth)
    if not far.any():
        far = np.maximum(np.abs(truth), 1)
    worst = np.maximum(far, np.abs(given - truth)[~failed].max(initial=0))
    return Graded(truth, np.where(failed, truth + worst, given), failed)


def grade_texts(labels: Labels, answers: Texts) -> Graded:
    if labels.rule.metric == "numeric_match":
        values = each_distinct(decimal, answers, None)
        scores = np.array(list(map(same_number, values, labels.decimals)), dtype=float)
        failed = np.array([value is None for value in values])
    else:
        spelt = each_distinct(canonical, answers, "")
        match = token_f1 if labels.rule.metric == "token_f1" else str.__eq__
        scores = np.array(
            [
                text != "" and max(match(text, label) for label in accepted)
                for text, accepted in zip(spelt, labels.accepted, strict=True)
            ],
            dtype=float,
        )
        failed = np.array(each_distinct(is_blank, answers, True)) & (scores == 0)
    return Graded(np.zeros(len(scores)), scores, failed)


def grade_scores(scores: Floats) -> Graded:
    failed = ~(np.abs(scores) <= LARGEST)
    worst = scores[~failed].min(initial=0)
    return Graded(np.zeros(len(scores)), np.where(failed, worst, scores), failed)


def at_threshold(graded: Graded, threshold: float) -> Graded:
    return replace(graded, answer=(graded.answer >= threshold).astype(float))


def pooled(graded: Graded, groups: Codes, *, one_label: bool, vote: bool) -> Graded:
    """One answer for each group: the class with most votes, or else the mean."""
    sizes = np.bincount(groups)
    truth, answer = (
        np.bincount(groups, column) / sizes for column in (graded.truth, graded.answer)
    )
    if one_label and (mixed := truth[groups] != graded.truth).any():
        raise LabelError(
            f"`score_by: group` needs one label for each group, and the group of label "
            f"{mixed.argmax() + 1} has several. Score by row, or give each episode its own group."
        )
    if vote:
        width = int(graded.answer.max()) + 1
        cells, votes = np.unique(groups * width + graded.answer.astype(int), return_counts=True)
        voters, classes = np.divmod(cells, width)
        # A group's last entry wins. The true class sorts first, so it loses a tie.
        order = np.lexsort((classes != truth[voters], votes, voters))
        answer = classes[order][np.cumsum(np.bincount(voters)) - 1].astype(float)
    elif one_label:
        # Equal means must tie, however many rows were summed to make them.
        digits, exponents = np.frexp(answer)
        answer = np.ldexp(digits.round(12), exponents)
    return Graded(truth, answer, np.bincount(groups, graded.failed) > 0)
