"""DICOM's identifiers: they group images, and no report may hold one."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from audit.arrays import Codes

LEVELS = ("patient", "study", "series")
_PLACEHOLDER = re.compile(
    r"[\W_0x]*|(anon(ymous|ymi[sz]ed)?|de-?identified|unknown|none|null|n/?a|removed|redacted"
    r"|empty|dummy|default|test|patient|(no|patient)?[ _]?id)[\W_0]*",
    re.IGNORECASE,
)
_UID = re.compile(r"(?<!\d)[12](?:[._]\d+){6,}")
# Beyond this many names or patients, one identifier was written by a program for them all.
_MOST_OWNERS = 3
_TELLING = 4
"""The length from which an identifier is looked for in the names of other files too."""


class Identifiers:
    """Those of each image: the training images, and then the test images."""

    def __init__(self, rows: Sequence[Mapping[str, str]], split: int) -> None:
        self._split = split
        self._rows = [
            {role: value for role, value in row.items() if not _PLACEHOLDER.fullmatch(value)}
            for row in rows
        ]

    @cached_property
    def codes(self) -> dict[str, Codes]:
        """For each level that both sides record: equal for one patient, study or series."""
        found = {}
        for level in LEVELS:
            stand_ins = self._stand_ins(level)
            values = [None if (v := row.get(level)) in stand_ins else v for row in self._rows]
            if any(values[: self._split]) and any(values[self._split :]):
                found[level] = pd.factorize(np.array(values, dtype=object))[0]
        return found

    def sides(self, level: str) -> tuple[set[str], set[str]]:
        """The values in training and in testing, to be counted and never shown."""
        known = np.flatnonzero(self.codes[level] >= 0).tolist()
        train = {self._rows[row][level] for row in known if row < self._split}
        return train, {self._rows[row][level] for row in known if row >= self._split}

    def _stand_ins(self, level: str) -> set[str]:
        """The values that stand for many people, as an anonymiser leaves them."""
        owners = defaultdict(set)
        for row in self._rows:
            if level in row:
                owners[row[level]].add(row.get("name" if level == "patient" else "patient"))
        if level == "patient" and len(owners) == 1:
            studies = {row.get("study") for row in self._rows}
            return set(owners) if len(studies) > _MOST_OWNERS else set()
        return {value for value, names in owners.items() if len(names) > _MOST_OWNERS}

    def appear_in(self, text: str, row: int) -> bool:
        """Whether a file's name, or a row's id, was built from an identifier."""
        parts = _parts(text)
        runs = {parts[a:b] for a in range(len(parts)) for b in range(a + 1, len(parts) + 1)}
        own = [*self._rows[row].values(), *self._rows[row].get("name", "").split("^")]
        own = [value for value in own if not _PLACEHOLDER.fullmatch(value)]
        return bool(
            _UID.search(text)
            or not self._telling.isdisjoint(runs)
            or any(_parts(value) in runs for value in own)
            or any(value.casefold() in text.casefold() for value in _long(own))
        )

    def among(self, cells: Sequence[str]) -> dict[str, int]:
        """The values of a column that tell an identifier in all their rows, with one such row."""
        rows = defaultdict(list)
        for row, cell in enumerate(cells):
            rows[cell].append(row)
        return {
            cell: rows[cell][0]
            for cell in _long(rows)
            if all(self.appear_in(cell, row) for row in rows[cell])
        }

    @cached_property
    def _telling(self) -> set[tuple[str, ...]]:
        """A PNG that was made from one of the DICOM files often has its identifier for a name."""
        return set(map(_parts, _long({value for row in self._rows for value in row.values()})))


def pseudonym(digest: str) -> str:
    """From the hash of a file, by which whoever holds the data can find it."""
    return f"sha256:{digest[:12]}"


def _long(values: Iterable[str]) -> Iterable[str]:
    return (value for value in values if len(value) >= _TELLING)


def _parts(text: str) -> tuple[str, ...]:
    """Without the case, the separators and the leading zeros, which file names change."""
    return tuple(part.lstrip("0") for part in re.findall(r"\d+|[^\W\d_]+", text.casefold()))
