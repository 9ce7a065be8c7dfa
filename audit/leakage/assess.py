"""Looks for leakage between the training and test data, and measures what it was worth."""

from collections.abc import Callable, Sequence

import numpy as np

from audit.data import Runs, Split
from audit.findings import Checked, Notes, Severity
from audit.leakage.images.assess import note_images, with_scores
from audit.leakage.overlap import Overlap
from audit.leakage.reference import families, reference_scores
from audit.leakage.result import Leakage, LeakEffect
from audit.leakage.subjects import STEM, has_stems, note_ungrouped
from audit.metrics.rule import LabelError, Rule
from audit.metrics.scored import Scored
from audit.score.subgroups import score_rows
from audit.statistics.intervals import difference, estimate

# A score on fewer rows says little, and would tell of single labels.
_FEWEST_ROWS = 10
_NEGLIGIBLE = 0.01
_BY_ROWS = (
    "The submission's score on the leaked test rows, against the others. "
    "The two sets of rows may also differ in difficulty."
)
_BY_WINDOWS = (
    "The submission's score on test windows that overlap a training window, against the others. "
    "Those leak too, as by their subject, so on new subjects the score may be lower than either."
)
_BY_REFERENCE = (
    "Not the submission: a reference model (extra trees) that benchvet trained on this split, "
    "against the same model kept from each test row's subject and repeats."
)


def assess_splits(
    overlap: Overlap | None,
    rule: Rule,
    train: Split | None,
    test: Split,
    runs: Runs,
    unavailable: Sequence[str],
    ungrouped: Sequence[str],
) -> Checked[Leakage | None]:
    """`ungrouped` holds the columns that might be the group, if the benchmark is silent on it."""
    notes, given = Notes(), tuple(unavailable)
    note_unavailable("Models are given", given, notes)
    note_ungrouped(test.table, ungrouped, notes)
    if overlap is None or train is None:
        reason = "The benchmark has no training set to compare with the test set."
        notes.skip(
            "leakage.duplicates" if given else "leakage",
            reason,
            "If it has one, name the file under `train` in `benchmarks.yaml`.",
        )
        alone = Leakage(train_rows=0, test_rows=len(test), unavailable=given)
        return notes.checked(alone if given else None)
    leakage = overlap.summary((*train.ids, *test.ids), notes, (*train.labels, *test.labels))
    leakage = with_scores(leakage, rule, test, runs, overlap.leaked)
    # Many benchmarks come from one site, and claim nothing about others.
    note_leakage(leakage, overlap, notes, "the benchmark's `{}`".format, places="info")
    worth = worth_by_rows(rule, test, runs, overlap.leaked)
    worth = worth or _worth_by_windows(rule, test, runs, overlap)
    worth = worth or reference_worth(overlap, rule, (*train.labels, *test.labels), notes)
    return notes.checked(leakage.model_copy(update={"unavailable": given, "worth": worth}))


def note_unavailable(holder: str, columns: Sequence[str], notes: Notes) -> None:
    if columns:
        seen = f"{holder} {', '.join(columns)}, which would be unknown at decision time."
        notes.flag("split-leakage", seen, variant="unavailable")


def note_leakage(
    found: Leakage,
    overlap: Overlap,
    notes: Notes,
    option: Callable[[str], str],
    places: Severity | None = None,
) -> None:
    """Raise the findings, and explain the nulls. `option` says how the user names a column."""

    def guess(role: str) -> str:
        column = found.guessed.get(role)
        return f" The column {column!r} was taken for {option(role)}." if column else ""

    seen = []
    if found.shared_groups:
        seen.append(
            f"Subjects in the test set that are also in the training set: "
            f"{found.shared_groups:,} of {found.test_groups:,}.{guess('group')}"
        )
    exact, near = (found.duplicates or 0) - (found.chance_duplicates or 0), found.near_duplicates
    if exact or near:
        unit = "image" if found.images else "row"
        seen.append(
            f"Of {found.test_rows:,} test {unit}s, {exact:,} repeat a training {unit} exactly "
            f"and {near or 0:,} are near copies."
        )
    seen += overlap.windows.note(found, notes, option) if overlap.windows else []
    if found.later_rows:
        seen.append(
            f"Training rows later than the earliest test row: {found.later_rows:,} "
            f"of {found.train_rows:,}."
        )
    if seen:
        pairs = ", ".join(f"{pair.test_id} repeats {pair.train_id}" for pair in found.repeats)
        pairs = ", ".join(f"{one.test} repeats {one.train}" for one in found.pairs[:5]) or pairs
        only_repeats = len(seen) == 1 and bool(exact or near)
        if only_repeats and _too_few_to_matter(found):
            notes.flag(
                "split-leakage", seen[0], detail=pairs or None, severity="info", variant="few"
            )
        else:
            variant = "subjects" if len(seen) == 1 and found.shared_groups else None
            notes.flag("split-leakage", " ".join(seen), detail=pairs or None, variant=variant)
    if overlap.images:
        note_images(found, overlap.images, notes, named=overlap.subjects is not None)
    for role, count in (("site", found.shared_sites), ("device", found.shared_devices)):
        if count:
            shared = f"{role.capitalize()}s in both splits: {count:,}."
            shared += " The score says little about new ones."
            severity = "info" if guess(role) else places
            notes.flag("split-leakage", shared + guess(role), severity=severity, variant="place")
    if overlap.row_names:
        column, names = overlap.row_names
        reason = f"Every row has its own value of {column!r}, so it cannot show a shared subject."
        supply = f"If the subject is part of it, pick that out with {option('group_pattern')}."
        notes.skip("leakage.shared_groups", reason, supply)
        if has_stems(names):
            notes.flag(
                "undeclared-group",
                f"{reason} Its values come in families, which `{STEM}` picks out.",
            )
    for key, role, holds, read in (
        ("shared_groups", "group", "subject", overlap.subjects),
        ("shared_sites", "site", "site", overlap.sites),
        ("shared_devices", "device", "device", overlap.devices),
        ("later_rows", "time", "time", overlap.times),
    ):
        if (
            read is None
            and getattr(found, key) is None
            and not (role == "group" and overlap.row_names)
        ):
            reason = f"No column is named as the {holds} of each item."
            notes.skip(f"leakage.{key}", reason, f"Name it with {option(role)}.")
    for reason, supply in overlap.blind_spots:
        notes.skip("leakage.near_duplicates", reason, supply)
    timed_only = found.windows is not None and not overlap.inputs
    if found.duplicates is None and not timed_only:
        notes.skip(
            "leakage.duplicates", "The splits have no input in common.", "Match the headers."
        )
    if near is None and not found.images and not timed_only:
        reason = "There is no text, and there are too few inputs to tell a near copy from chance."
        notes.skip("leakage.near_duplicates", reason, "Include the inputs that the model sees.")


def _too_few_to_matter(found: Leakage) -> bool:
    """By their share alone, which bounds what they can add to a mean and tells of no label."""
    share = found.leaked_rows / found.test_rows
    return share < (2 * _NEGLIGIBLE if found.leaked_rows == 1 else _NEGLIGIBLE)


def reference_worth(
    overlap: Overlap, rule: Rule, labels: Sequence[str], notes: Notes
) -> LeakEffect | None:
    if not overlap.leaked:
        reason, supply = "No test row shares a subject or repeats a row.", "Nothing is needed."
        if overlap.subjects is None and not (overlap.images and overlap.images.patients_known):
            reason = "No test row was found to repeat a row. Subjects were not checked."
            supply = "Name the subjects, if rows share them."
        notes.skip("leakage.worth", reason, supply)
        return None
    if overlap.images:
        reason = "Comparing scores needs a model's answers on 10 leaked images and 10 others."
        notes.skip("leakage.worth", reason, "Audit a model on a benchmark that has as many.")
        return None
    links = overlap.repeats.leaks if overlap.repeats else {}
    joined = [np.full(len(labels), -1) if overlap.subjects is None else overlap.subjects]
    inputs = list(overlap.inputs.values())
    if windows := overlap.windows:
        if (recordings := windows.recordings(overlap.subjects)) is None:
            reason = "A model can be kept from overlapping windows only by subject or recording."
            notes.skip("leakage.worth", reason, "Name the subjects.")
            return None
        joined, inputs = [*joined, recordings], [*inputs, *windows.features()]
        links = links | {overlap.train_rows + row: link for row, link in windows.links.items()}
    if overlap.repeats:
        codes = overlap.repeats.row_codes
        copied = codes[[link.train for link in overlap.repeats.leaks.values()]]
        joined.append(np.where(np.isin(codes, copied), codes, -1))
    try:
        scores = reference_scores(
            rule,
            inputs,
            labels,
            families(links, *joined),
            overlap.train_rows,
        )
    except LabelError:
        reason = f"The training labels do not suit {rule.metric}."
        notes.skip("leakage.worth", reason, "Write them as the test labels are written.")
        return None
    if scores and (worth := _worth([scores[0]], [scores[1]], paired=True)):
        return worth
    notes.skip(
        "leakage.worth",
        "Too few rows can be compared, and no reference model suits this data.",
        "Score the model on a split without the leak.",
    )
    return None


def worth_by_rows(rule: Rule, test: Split, runs: Runs, leaked: Sequence[int]) -> LeakEffect | None:
    others = sorted(set(range(len(test))) - set(leaked))
    if not runs or min(len(leaked), len(others)) < _FEWEST_ROWS:
        return None
    sides = (score_rows(rule, test.labels, runs, test.groups, rows) for rows in (leaked, others))
    worth = _worth(next(sides), next(sides), paired=False)
    return worth if worth and worth.interval else None


def _worth_by_windows(rule: Rule, test: Split, runs: Runs, overlap: Overlap) -> LeakEffect | None:
    worth = worth_by_rows(rule, test, runs, list(overlap.windows.links if overlap.windows else ()))
    return worth and worth.model_copy(update={"method": "windows", "description": _BY_WINDOWS})


def _worth(leaky: Sequence[Scored], clean: Sequence[Scored], *, paired: bool) -> LeakEffect | None:
    gap, values = difference(leaky, clean, paired), (estimate(leaky).value, estimate(clean).value)
    if gap.difference is None or values[0] is None or values[1] is None:
        return None
    return LeakEffect(
        method="reference_model" if paired else "rows",
        metric=leaky[0].metric,
        description=_BY_REFERENCE if paired else _BY_ROWS,
        with_leak=values[0],
        without_leak=values[1],
        n_with=leaky[0].n,
        n_without=clean[0].n,
        difference=gap.difference,
        interval=gap.interval,
    )
