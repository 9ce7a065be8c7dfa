"""A data set's labels, read once as the metric needs them."""

import json
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache

import numpy as np

from audit.arrays import Codes, Floats, Mask
from audit.cells import Texts, canonical, decimal, each_distinct, extract, is_blank, numbers
from audit.metrics.rule import LabelError, Rule

NO_CLASS = -1
_POSITIVE_LAST = (("0", "1"), ("-1", "1"), ("no", "yes"))


@dataclass(frozen=True)
class Labels:
    rule: Rule
    texts: tuple[str, ...]
    """Extracted, and in one spelling."""

    @cached_property
    def classes(self) -> tuple[str, ...]:
        named = {*self.texts, *map(canonical, self.rule.classes)}
        spelt = set(map(_loose, named))
        named |= {name for name in map(canonical, self.rule.positives) if _loose(name) not in spelt}
        return ("0", "1") if named <= {"0", "1"} else tuple(sorted(named))

    @property
    def closed(self) -> bool:
        """Whether an answer that names no known class is invalid."""
        return bool(self.rule.classes) or self.classes == ("0", "1")

    @property
    def commonest(self) -> list[str]:
        return [name for name, _ in Counter(self.texts).most_common(3)]

    @cached_property
    def codes(self) -> Codes:
        return self.encode(self.texts)

    @cached_property
    def positive(self) -> int:
        """The code of the positive class, or of the first of them."""
        if self.rule.positives:
            return int(self.encode(self.rule.positives)[0])
        spelt = [name.casefold() for name in self.classes]
        for pair in _POSITIVE_LAST:
            if set(spelt) <= set(pair) and len(set(spelt)) == len(spelt):
                return spelt.index(pair[1]) if pair[1] in spelt else len(spelt)
        needs = self.rule.metric if self.rule.threshold is None else "a threshold"
        shown = ", ".join(repr(name[:40]) for name in self.classes[:5])
        raise LabelError(
            f"{needs} needs to know the positive class, and the labels are not 0 and 1 "
            f"(they include {shown}). Name it with `positive`."
        )

    @cached_property
    def is_positive(self) -> Mask:
        return self.are_positive(self.codes)

    def are_positive(self, codes: Codes) -> Mask:
        return np.isin(codes, [self.positive, *self.encode(self.rule.positives)])

    @cached_property
    def quantities(self) -> Floats:
        values = numbers(self.texts)
        if np.isnan(values).any():
            raise self._not_a_number(int(np.isnan(values).argmax()))
        return values

    @cached_property
    def decimals(self) -> list[Decimal]:
        values = each_distinct(decimal, self.texts, None)
        if None in values:
            raise self._not_a_number(values.index(None))
        return [value for value in values if value is not None]

    @cached_property
    def accepted(self) -> list[tuple[str, ...]]:
        """Each item's right answers. There are several where every label is a list of texts."""
        try:
            listed = [json.loads(text) if text.startswith('["') else None for text in self.texts]
        except (ValueError, RecursionError):
            listed = [None]
        if not all(answers and all(isinstance(a, str) for a in answers) for answers in listed):
            return [(text,) for text in self.texts]
        pairs = zip(self.texts, listed, strict=True)
        return [(text, *map(canonical, answers or ())) for text, answers in pairs]

    def encode(self, answers: Texts, *, closed: bool = True) -> Codes:
        """Each answer's class. Unless `closed`, unknown answers become classes of their own."""
        exact = {name: code for code, name in enumerate(self.classes)}

        def code(answer: str) -> int:
            name = canonical(answer)
            if name in exact:
                return exact[name]
            if (loose := self._loosely.get(_loose(name), NO_CLASS)) != NO_CLASS:
                return loose
            return NO_CLASS if closed or is_blank(name) else exact.setdefault(name, len(exact))

        return np.array(each_distinct(code, answers, NO_CLASS), dtype=np.intp)

    @cached_property
    def _loosely(self) -> dict[str | Decimal, int]:
        """Classes by value or in any case, where that leaves no doubt."""
        codes: dict[str | Decimal, int] = {}
        for code, name in enumerate(map(_loose, self.classes)):
            codes[name] = NO_CLASS if name in codes else code
        return codes

    def _not_a_number(self, row: int) -> LabelError:
        return LabelError(
            f"{self.rule.metric} needs numbers, and label {row + 1} is {self.texts[row][:60]!r}. "
            "Correct it, or pick the number out with `extract.label`."
        )


@lru_cache(maxsize=16)
def read_labels(rule: Rule, labels: tuple[str, ...]) -> Labels:
    """Cached, because a whole leaderboard is scored against the same labels."""
    found = extract(rule.label_pattern, labels)
    if None in found:
        raise LabelError(
            f"`extract.label` does not match label {found.index(None) + 1}. Correct the pattern."
        )
    return Labels(rule, tuple(each_distinct(canonical, found, "")))


@lru_cache(maxsize=4)
def known_classes(pattern: str | None, *label_sets: tuple[str, ...]) -> tuple[str, ...]:
    """Every class in the labels, or nothing where they look like an open-ended set."""
    counts: Counter[str] = Counter()
    for labels in label_sets:
        for text, times in Counter(extract(pattern, labels)).items():
            if text is not None:
                counts[canonical(text)] += times
    # Classes seen only once suggest others that were not seen at all (Good and Turing).
    complete = len(counts) == 2 or min(counts.values(), default=0) > 1
    return tuple(sorted(counts)) if complete and len(counts) > 1 else ()


def _loose(name: str) -> str | Decimal:
    # Leading zeros mark a code, not a number.
    value = None if (name[:1] == "0" and name[1:2].isdigit()) or "%" in name else decimal(name)
    return name.casefold() if value is None else value
