"""The findings that a comparison of images raises."""

from collections.abc import Collection, Sequence

from audit.data import Runs, Split
from audit.findings import Notes
from audit.leakage.images.comparison import ImageComparison
from audit.leakage.images.result import ImagePair, Images, WithoutLeaked
from audit.leakage.result import Leakage
from audit.metrics.rule import Rule
from audit.score.subgroups import score_rows
from audit.statistics.intervals import estimate

_NAMED = 20


def with_images(
    found: Leakage,
    compared: ImageComparison,
    labels: Sequence[str] | None,
    notes: Notes,
    rest: WithoutLeaked | None = None,
    *,
    shown: bool = False,
) -> Leakage:
    """The counts of rows with what their images add, and the findings."""
    counted = count_images(found, compared, labels, notes, rest, shown=shown)
    note_images(counted, notes, told=found.shared_groups is None and compared.patients_known)
    return counted


def note_images(found: Leakage, notes: Notes, *, told: bool) -> None:
    assert found.images
    note_uncompared(found.images, "leakage.near_duplicates", notes)
    _note_identifiers(found.images, notes, told=told)
    _note_labels(found.images, found.pairs, notes)


def count_images(
    found: Leakage,
    compared: ImageComparison,
    labels: Sequence[str] | None,
    notes: Notes,
    rest: WithoutLeaked | None = None,
    *,
    shown: bool = False,
) -> Leakage:
    """DICOM's patients stand in for subjects."""
    pairs = compared.pairs(labels, shown=shown)
    images = compared.counts(pairs).model_copy(update={"without_leaked": rest})
    changes: dict[str, object] = {"images": images, "pairs": pairs}
    if not compared.searched and not found.near_duplicates:
        changes["near_duplicates"] = None
        reason = "One side has no image that could be compared."
        notes.skip("leakage.near_duplicates", reason, "Check the files that it names.")
    stand_in = found.shared_groups is None and compared.patients_known
    if stand_in:
        patients = compared.identifiers.codes["patient"]
        changes["shared_groups"] = images.shared_patients
        changes["test_groups"] = len(set(patients[compared.split :].tolist()) - {-1})
        if unknown := int((patients < 0).sum()):
            reason = f"For {_files(unknown)}, no DICOM identifier tells the patient."
            notes.skip("leakage.shared_groups", reason, "Give a column that names the subject.")
    return found.model_copy(update=changes)


def note_uncompared(images: Images, check: str, notes: Notes) -> None:
    """`check` is the count that these images may be missing from."""
    if images.unreadable:
        named = [f"{one.name}: {one.cause}" for one in images.not_compared if one.unreadable]
        cut = [f"These are {_NAMED} of {len(named):,}."] if len(named) > _NAMED else []
        notes.flag(
            "unreadable-images",
            f"Images that could not be read: {images.unreadable:,}.",
            detail="\n".join([*named[:_NAMED], *cut]),
        )
        notes.skip(
            check,
            f"{_files(images.unreadable)} could not be read, so an edited copy would be missed.",
            "Mend or remove what is named.",
        )
    if images.featureless:
        notes.skip(
            check,
            f"{_files(images.featureless)} showed too little to tell an edited copy from chance.",
            "Nothing is needed if they are blank or masks.",
        )


def _note_identifiers(images: Images, notes: Notes, *, told: bool) -> None:
    """Where the patients are `told` as the subjects, their studies and series add nothing."""
    if told and images.shared_patients:
        return
    levels = {
        "patients": images.shared_patients,
        "studies": images.shared_studies,
        "series": images.shared_series,
    }
    if shared := ", ".join(f"{level} {count:,}" for level, count in levels.items() if count):
        notes.flag("split-leakage", f"On both sides, by their DICOM identifiers: {shared}.")


def _note_labels(images: Images, pairs: Sequence[ImagePair], notes: Notes) -> None:
    if images.label_conflicts:
        notes.flag(
            "label-conflict",
            f"Test images that repeat a training image under another label: "
            f"{images.label_conflicts:,} of {images.copies:,}.",
            detail="\n".join(
                f"{pair.test} is {pair.test_label}, and {pair.train} is {pair.train_label}."
                for pair in pairs[:_NAMED]
                if pair.labels_differ
            ),
        )


def without_leaked(
    rule: Rule, test: Split, runs: Runs, leaked: Collection[int]
) -> WithoutLeaked | None:
    others = sorted(set(range(len(test))) - set(leaked))
    if not (runs and leaked and others):
        return None
    whole, rest = (
        estimate(score_rows(rule, test.labels, runs, test.groups, rows))
        for rows in (range(len(test)), others)
    )
    if whole.value is None or rest.value is None:
        return None
    return WithoutLeaked(
        with_leaked=whole.value, value=rest.value, interval=rest.interval, n=len(others)
    )


def _files(count: int) -> str:
    return f"{count:,} image{'' if count == 1 else 's'}"
