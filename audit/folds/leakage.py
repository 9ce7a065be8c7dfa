"""Judges leakage fold by fold, and gives one account of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, TypeVar

from audit.cells import canonical
from audit.data import Runs, Split
from audit.findings import Checked, Notes
from audit.leakage.assess import note_leakage, note_unavailable, reference_worth, worth_by_rows
from audit.leakage.images.assess import with_scores
from audit.leakage.images.folds import AcrossFolds
from audit.leakage.overlap import Overlap
from audit.leakage.result import Leakage
from audit.leakage.subjects import note_ungrouped
from audit.metrics.rule import Rule
from audit.values import Value

V = TypeVar("V", bound=Value)

# These count things that recur from fold to fold. Any other count is of test rows, and adds up.
_LARGEST = {"train_rows", "shared_sites", "shared_devices", "later_rows", "shortest_stretch"}
_EXAMPLES = 20


@dataclass(frozen=True)
class Sides:
    """One fold."""

    train: Split
    test: Split
    overlap: Overlap


@dataclass(frozen=True)
class FoldLeaks:
    found: Checked[Leakage]
    leaked: frozenset[str]
    """The ids of the test rows that leak in their own fold."""
    worst: Sides

    def assess(
        self,
        rule: Rule,
        test: Split,
        runs: Runs,
        unavailable: Sequence[str],
        ungrouped: Sequence[str],
        *,
        regrouped: bool,
    ) -> Checked[Leakage | None]:
        """`regrouped` says that the code itself was run without the subjects' leak."""
        notes, worst, worth = Notes(), self.worst, None
        note_unavailable("Models are given", unavailable, notes)
        note_ungrouped(test.table, ungrouped, notes)
        leakage = notes.take(self.found)
        rows = [row for row, item in enumerate(test.ids) if item in self.leaked]
        leakage = with_scores(leakage, rule, test, runs, rows)
        note_leakage(leakage, worst.overlap, notes, "the benchmark's `{}`".format, places="info")
        if not regrouped:
            labels = (*worst.train.labels, *worst.test.labels)
            worth = worth_by_rows(rule, test, runs, rows)
            worth = worth or reference_worth(worst.overlap, rule, labels, notes)
        facts = {"unavailable": tuple(unavailable), "worth": worth}
        return notes.checked(leakage.model_copy(update=facts))


def compare_folds(folds: Iterable[Sides]) -> FoldLeaks:
    """They are taken one at a time, and only the one with most leaks is kept."""
    notes, parts, leaked, worst = Notes(), list[Leakage](), set[str](), None
    tested, shared = set[str](), set[str]()
    images = AcrossFolds()
    for fold in folds:
        train, test, overlap = fold.train, fold.test, fold.overlap
        parts.append(overlap.summary((*train.ids, *test.ids), notes, (*train.labels, *test.labels)))
        if overlap.images:
            images.add(parts[-1], overlap.images, named_subjects=overlap.subjects is not None)
        leaked.update(test.ids[row] for row in overlap.leaked)
        if worst is None or len(overlap.leaked) > len(worst.overlap.leaked):
            worst = fold
        known, asked = (_subjects(side, overlap.guessed.get("group")) for side in (train, test))
        tested |= asked
        shared |= asked & known
    assert worst
    facts: dict[str, object] = {"leaked_by_fold": tuple(part.leaked_rows for part in parts)}
    if tested and worst.overlap.subjects is not None:
        facts |= {"shared_groups": len(shared), "test_groups": len(tested)}
    found = images.corrected(_together(parts).model_copy(update=facts))
    return FoldLeaks(notes.checked(found), frozenset(leaked), worst)


def _subjects(side: Split, guessed: str | None) -> set[str]:
    return set(map(canonical, side.table.text(guessed) if guessed else side.groups or ())) - {""}


def _together(parts: Sequence[V]) -> V:
    fields = type(parts[0]).model_fields
    return parts[0].model_copy(
        update={name: _joined(name, [getattr(part, name) for part in parts]) for name in fields}
    )


def _joined(name: str, values: list[Any]) -> Any:
    if not (known := [value for value in values if value is not None]):
        return None
    if isinstance(known[0], Value):
        return _together(known)
    if isinstance(known[0], tuple):
        most = max(_EXAMPLES, *map(len, known))
        return tuple(dict.fromkeys(chain.from_iterable(known)))[:most]
    if type(known[0]) is int:
        return max(known) if name in _LARGEST else sum(known)
    return known[0]
