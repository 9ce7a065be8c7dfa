"""Notices columns that hold subjects or sites, where nobody named them."""

import re
from collections.abc import Collection, Iterable, Sequence

from audit.cells import extract
from audit.data import Cells
from audit.findings import Notes

_ID = r"[\W_]*(id|uid|no|nr|num|number|code|name|key)?\W*"
_PERSON = re.compile(rf"(patient|participant|volunteer|speaker|donor|mrn|usubj){_ID}")
# A `subject` may be a school subject, and a `user` a turn of a conversation.
_PERHAPS_PERSON = re.compile(rf"(subj(ect)?|person|individual|user|animal|pt|pid|pat){_ID}")
_SITE = re.compile(rf"((study|clinical)[\W_]*)?(site|hospital|cent(er|re)|clinic|institution){_ID}")
_RECORDING = re.compile(rf"(name|file|path|image|record(ing)?|sample|scan){_ID}")
_FEWEST_SUBJECTS = 3
_LONGEST_ID = 64

STEM = r"^(.*\d.*)[_-][^_-]+$"
"""What is left of `S01_3.wav` without its last part."""


def subject_column(table: Cells, among: Iterable[str]) -> str | None:
    for name in among:
        header = name.strip().casefold()
        if not (_PERSON.fullmatch(header) or _PERHAPS_PERSON.fullmatch(header)):
            continue
        values = [value for value in table.codes(name)[1] if value.strip()]
        ids = [v for v in values if len(v) <= _LONGEST_ID and re.fullmatch(r"\S*\d\S*|\w+ \d+", v)]
        named = _PERSON.fullmatch(header) and max(map(len, values), default=0) <= _LONGEST_ID
        if len(values) >= _FEWEST_SUBJECTS and (named or len(ids) >= 0.9 * len(values)):
            return name
    return None


def names_a_site(header: str) -> bool:
    return bool(_SITE.fullmatch(header.strip().casefold()))


def site_column(table: Cells, among: Iterable[str]) -> str | None:
    named = (name for name in among if names_a_site(name))
    return next(
        (name for name in named if 0 < len(set(table.text(name)) - {""}) <= len(table) / 2), None
    )


def has_stems(names: Sequence[str]) -> bool:
    """Whether names that all differ fall into families, as the recordings of subjects do."""
    stems = set(extract(STEM, names))
    unique = len(set(names)) == len(names)
    return unique and None not in stems and _FEWEST_SUBJECTS <= len(stems) <= len(names) / 2


def recording_column(table: Cells, among: Iterable[str]) -> str | None:
    named = (name for name in among if _RECORDING.fullmatch(name.strip().casefold()))
    return next((name for name in named if has_stems(table.text(name))), None)


def names_only_rows(column: str, names: Sequence[str]) -> bool:
    """Whether a column given as the subject cannot show a shared one, since no value repeats."""
    header = column.strip().casefold()
    of_people = _PERSON.fullmatch(header) or _PERHAPS_PERSON.fullmatch(header)
    return len(set(names)) == len(names) and (not of_people or has_stems(names))


def note_ungrouped(table: Cells, among: Collection[str], notes: Notes) -> None:
    """Rows are resampled as if independent, unless a group is named."""
    if name := subject_column(table, among):
        if (subjects := len(set(cells := table.text(name)) - {""})) < len(cells) - cells.count(""):
            seen = f"The column {name!r} looks like a subject: {subjects:,} values"
            notes.flag("undeclared-group", f"{seen} in {len(table):,} rows.")
    elif name := recording_column(table, among):
        seen = f"The values of {name!r} come in families, as the recordings of subjects do."
        notes.flag("undeclared-group", f"{seen} The pattern `{STEM}` picks those out.")
