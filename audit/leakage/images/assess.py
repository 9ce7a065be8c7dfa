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
    found: Leakage, compared: ImageComparison, labels: Sequence[str] | None, *, shown: bool
) -> Leakage:
    """The counts of rows, with what their images add. DICOM's patients stand in for subjects."""
    pairs = compared.pairs(labels, shown=shown)
    images = compared.counts(pairs)
    changes: dict[str, object] = {"images": images, "pairs": pairs}
    if not compared.searched and not found.near_duplicates:
        changes["near_duplicates"] = None
    if found.shared_groups is None and compared.patients_known:
        changes["shared_groups"] = images.shared_patients
        changes["test_groups"] = len(compared.identifiers.sides("patient")[1])
    return found.model_copy(update=changes)


def note_images(found: Leakage, compared: ImageComparison, notes: Notes, *, named: bool) -> None:
    """`named` says that a column holds the subjects."""
    assert found.images
    note_uncompared(found.images, "leakage.near_duplicates", notes)
    if found.near_duplicates is None:
        reason = "One side has no image that could be compared."
        notes.skip("leakage.near_duplicates", reason, "Check the files that it names.")
    stand_in = compared.patients_known and not named
    if stand_in and (unknown := int((compared.identifiers.codes["patient"] < 0).sum())):
        reason = f"For {_files(unknown)}, no DICOM identifier tells the patient."
        notes.skip("leakage.shared_groups", reason, "Give a column that names the subject.")
    _note_identifiers(found.images, notes, told=stand_in)
    _note_labels(found.images, found.pairs, notes)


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
    if images.look_alikes:
        notes.skip(
            check,
            f"{_files(images.look_alikes)} resembled several training images alike, as images "
            "with one frame or template do. None was counted as a copy.",
            "Crop away what the images have in common, and compare them again.",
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


def with_scores(
    found: Leakage, rule: Rule, test: Split, runs: Runs, leaked: Collection[int]
) -> Leakage:
    """Adds the score without the leaked images, however few they are."""
    others = sorted(set(range(len(test))) - set(leaked))
    if not (found.images and runs and leaked and others):
        return found
    whole = estimate(test.score(rule, runs))
    rest = estimate(score_rows(rule, test.labels, runs, test.groups, others))
    if whole.value is None or rest.value is None:
        return found
    scores = WithoutLeaked(
        with_leaked=whole.value, value=rest.value, interval=rest.interval, n=len(others)
    )
    images = found.images.model_copy(update={"without_leaked": scores})
    return found.model_copy(update={"images": images})


def _files(count: int) -> str:
    return f"{count:,} image{'' if count == 1 else 's'}"
