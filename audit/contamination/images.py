"""What a comparison with its training images says about a submission."""

from collections import Counter
from dataclasses import dataclass, replace

from audit.contamination.result import FOUND, Contamination, Counts, TrainingImages, Verdict
from audit.contamination.training_data import (
    CONTAMINATED,
    Disclosed,
    Others,
    Scanned,
    assess_scan,
    effect_on_score,
)
from audit.data import Runs, Split
from audit.findings import Checked, Notes, Severity
from audit.leakage.images.assess import note_uncompared
from audit.leakage.images.comparison import ImageComparison
from audit.metrics.rule import Rule
from audit.stored import Cache


@dataclass(frozen=True)
class ComparedImages:
    comparison: ImageComparison
    corpora: tuple[str, ...]
    whole: bool
    """They are declared to be all of its pretraining data."""
    public: bool


def assess_images(
    images: ComparedImages,
    text: Scanned | None,
    disclosed: Disclosed,
    rule: Rule,
    test: Split,
    own: Runs,
    others: Others,
    cache: Cache,
) -> Checked[Contamination]:
    """An item with `text` too is found if either its text or its image is."""
    notes, scanned = Notes(), _scanned(images)
    assert scanned.result.images
    note_uncompared(scanned.result.images.counts, "contamination.images", notes)
    if text:
        both = _joined(text, scanned)
        return notes.checked(
            notes.take(assess_scan(both, disclosed, rule, test, own, others, cache))
        )
    result, effect = scanned.result, None
    if result.found is None:
        reason = "One side has no image that could be compared."
        notes.skip("contamination.found", reason, "Check the files under `trained_on`.")
    else:
        effect = effect_on_score(scanned, rule, test, own, others, cache, notes)
    if not (known := images.whole and result.complete):
        unknown = "are not declared to be all that the model saw"
        unknown = "could not all be read" if images.whole else unknown
        notes.flag("unknown-provenance", f"The training images {unknown}.", variant="images")
    if result.found and result.found >= CONTAMINATED * result.n_items:
        said = (
            f"{result.found:,} of {result.n_items:,} test images "
            f"({result.found / result.n_items:.1%}) are in its training data: "
            f"{', '.join(images.corpora)}."
        )
        if result.counts.partial:
            said += f" For {result.counts.partial:,} of them it is another image of the patient."
        severity: Severity | None = "error" if effect and effect.shown else None
        notes.flag("contaminated", said, severity=severity, variant="images")
    return notes.checked(result.model_copy(update={"provenance_known": known, "effect": effect}))


def _scanned(images: ComparedImages) -> Scanned:
    compared = images.comparison
    checked = set(compared.compared) - set(compared.look_alikes) if compared.searched else set()

    def verdict(row: int) -> Verdict:
        if match := compared.matches.get(row):
            return "edited" if match.verified else "verbatim"
        if row in compared.related:
            return "partial"
        return "not_found" if row in checked else "undecidable"

    verdicts = list(map(verdict, range(compared.split, len(compared.files))))
    found = [row for row, one in enumerate(verdicts) if one in FOUND]
    pairs = compared.pairs(None, shown=images.public)
    result = Contamination(
        complete=not compared.unreadable,
        documents=0,
        bytes=0,
        n_items=len(verdicts),
        counts=Counts.model_validate(Counter(verdicts)),
        found=len(found) if found or compared.searched else None,
        exposed=None,
        provenance_known=False,
        corpora=(),
        images=TrainingImages(
            corpora=images.corpora, found=len(found), counts=compared.counts(pairs), pairs=pairs
        ),
    )
    return Scanned(result, found, [r for r, one in enumerate(verdicts) if one == "not_found"], 0)


def _joined(text: Scanned, images: Scanned) -> Scanned:
    found = {*text.found, *images.found}
    facts = {
        "images": images.result.images,
        "found": None if text.result.found is images.result.found is None else len(found),
        "complete": text.result.complete and images.result.complete,
    }
    decided = {*text.not_found, *images.not_found} - found - set(text.unchecked)
    return replace(
        text,
        result=text.result.model_copy(update=facts),
        found=sorted(found),
        not_found=sorted(decided),
        unchecked=sorted(set(text.unchecked) - found),
    )
