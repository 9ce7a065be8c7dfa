"""One account of the images that several folds share."""

from collections import defaultdict

from audit.leakage.images.comparison import MOST_SHOWN, ImageComparison
from audit.leakage.images.identifiers import LEVELS
from audit.leakage.result import Leakage


class AcrossFolds:
    """An image or a patient recurs from fold to fold, and is counted once."""

    def __init__(self) -> None:
        self._tested: dict[str, set[str]] = defaultdict(set)
        self._shared: dict[str, set[str]] = defaultdict(set)
        self._parts: list[Leakage] = []
        self._named_subjects = False

    def add(self, part: Leakage, compared: ImageComparison, *, named_subjects: bool) -> None:
        self._parts.append(part)
        self._named_subjects |= named_subjects
        for level in compared.identifiers.codes:
            train, test = compared.identifiers.sides(level)
            self._tested[level] |= test
            self._shared[level] |= train & test

    def corrected(self, summed: Leakage) -> Leakage:
        if summed.images is None:
            return summed
        each = [part.images for part in self._parts if part.images]
        shared = [len(self._shared[level]) if level in self._shared else None for level in LEVELS]
        left_out = {image.name: image for one in each for image in one.not_compared}
        facts: dict[str, object] = {
            **dict(
                zip(("shared_patients", "shared_studies", "shared_series"), shared, strict=True)
            ),
            **{
                name: max(getattr(one, name) for one in each)
                for name in ("train_compared", "unreadable", "featureless")
            },
            "not_compared": tuple(left_out.values()),
        }
        pairs = sorted(
            (pair for part in self._parts for pair in part.pairs),
            key=lambda pair: (not pair.labels_differ, pair.similarity),
        )
        unseen = {"train_picture": None, "test_picture": None}
        pairs[MOST_SHOWN:] = (pair.model_copy(update=unseen) for pair in pairs[MOST_SHOWN:])
        whole = {"images": summed.images.model_copy(update=facts), "pairs": tuple(pairs)}
        if shared[0] is not None and not self._named_subjects:
            whole |= {"shared_groups": shared[0], "test_groups": len(self._tested["patient"])}
        return summed.model_copy(update=whole)
