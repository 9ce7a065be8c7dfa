"""The images that a submission was trained on, compared with a benchmark's test images."""

from collections.abc import Sequence

from audit.contamination.images import ComparedImages
from harness.case import Case
from harness.corpora.named import NamedCorpus
from harness.items.images.comparing import ImageFile, compare_images, digests
from harness.items.images.drawing import draw
from harness.items.kinds.image import Image


def compare_training_images(case: Case, corpora: Sequence[NamedCorpus]) -> ComparedImages | None:
    """None if it names no images."""
    held, test = [named for named in corpora if named.images], case.data.test
    if not held:
        return None
    column, kind = next((n, kind) for n, kind in test.kinds.items() if isinstance(kind, Image))
    names = {path: f"{named.name}/{name}" for named in held for name, path in named.images}
    case.progress.step("Hashing the training images")
    theirs = list(map(ImageFile, names.values(), names, digests(list(names))))

    def show(row: int, part: tuple[int, int] | None) -> str | None:
        if row < len(theirs):
            return draw(theirs[row].path, part)
        return kind.show(test.table, column, row - len(theirs), part)

    whole = any((n.corpus.stage, n.corpus.covers) == ("pretraining", "all") for n in held)
    return ComparedImages(
        compare_images(theirs, kind.files(test.table, column), show, case.progress),
        corpora=tuple(named.name for named in held),
        whole=whole,
        public=case.benchmark.visibility == "public",
    )
