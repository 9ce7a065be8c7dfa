"""What a private benchmark's report leaves out of a cross-validation."""

from collections.abc import Sequence
from typing import Any, TypeVar

from audit.folds.result import CrossValidation, FoldScore, Regrouped

Holder = TypeVar("Holder", CrossValidation, Regrouped)


def without_small_parts(
    folds: Sequence[FoldScore],
    summary: CrossValidation | None,
    regrouped: Regrouped | None,
    smallest: int,
) -> tuple[dict[str, Any], list[str]]:
    """The report's fields to change, and the keys to name as withheld.

    One small fold's score follows from the others' by subtraction, so all of them go.
    """
    changes: dict[str, Any] = {}
    withheld = []
    if any((fold.groups or fold.n) < smallest for fold in folds):
        changes["folds"] = unscored(folds)
        withheld.append("folds.score")
    if summary and summary.subjects:
        changes["cross_validation"] = _without_small_worst(summary, smallest)
        withheld.append("cross_validation.subjects")
    if regrouped and regrouped.subjects:
        changes["regrouped"] = _without_small_worst(regrouped, smallest)
    return changes, withheld


def unscored(folds: Sequence[FoldScore]) -> tuple[FoldScore, ...]:
    """Numbered too, since a fold may bear its one subject's name."""
    return tuple(
        fold.model_copy(update={"name": str(number), "score": None})
        for number, fold in enumerate(folds, 1)
    )


def label_free(summary: CrossValidation | None) -> CrossValidation | None:
    kept = {"kind", "column", "untested_rows", "variance_inflation"}
    return CrossValidation(**summary.model_dump(include=kept)) if summary else None


def _without_small_worst(holder: Holder, smallest: int) -> Holder:
    subjects = holder.subjects
    if subjects and subjects.worst and subjects.worst.n < smallest:
        return holder.model_copy(update={"subjects": subjects.model_copy(update={"worst": None})})
    return holder
