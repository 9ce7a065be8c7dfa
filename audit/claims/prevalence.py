"""Whether further data holds the classes in other proportions."""

import math
from collections import Counter
from collections.abc import Sequence

from audit.claims.result import Shift
from audit.metrics.catalogue import METRICS
from audit.metrics.labels import read_labels
from audit.metrics.rule import LabelError, Rule
from audit.metrics.tasks import tasks_of

_LEAST_Z = 3
_LEAST_SHARE = 0.05


def prevalence_shifts(
    rule: Rule, column: str, before: tuple[str, ...], after: tuple[str, ...]
) -> list[Shift]:
    """For each label column, the largest first."""
    found = [] if rule.labels else [prevalence_shift(rule, column, before, after)]
    if rule.labels:
        for old, new in zip(tasks_of(rule, before), tasks_of(rule, after), strict=True):
            if old.rows and new.rows:
                found.append(prevalence_shift(old.rule, old.name, old.labels, new.labels))
    return sorted(filter(None, found), key=lambda shift: -abs(shift.size))


def prevalence_shift(
    rule: Rule, column: str, before: Sequence[str], after: Sequence[str]
) -> Shift | None:
    """The share of the positive class, or else of the class that moved most, which is not named."""
    if METRICS[rule.metric].reads not in ("class", "probability"):
        return None
    old, new = read_labels(rule, tuple(before)), read_labels(rule, tuple(after))
    try:
        shares = float(old.is_positive.mean()), float(new.is_positive.mean())
    except LabelError:
        counts = Counter(old.texts), Counter(new.texts)
        shares = max(
            ((counts[0][name] / len(before), counts[1][name] / len(after)) for name in old.classes),
            key=lambda pair: abs(pair[1] - pair[0]),
        )
    gap = shares[1] - shares[0]
    error = math.sqrt(
        sum(p * (1 - p) / len(n) for p, n in zip(shares, (before, after), strict=True))
    )
    if abs(gap) <= max(_LEAST_Z * error, _LEAST_SHARE):
        return None
    return Shift(column=column, kind="prevalence", before=shares[0], after=shares[1], size=gap)
