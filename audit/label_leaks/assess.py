"""Raises `label-leak` when the answers were within a model's reach."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from audit.data import Cells, Split
from audit.findings import Notes
from audit.label_leaks.answer_key import AnswerKey, tokens
from audit.label_leaks.giveaways import giveaways

FILE_MIB = 16
TOTAL_MIB = 64
_FILES_NAMED = 10


@dataclass(frozen=True)
class Contents:
    """What was read of one of a submission's files."""

    name: str
    text: str
    table: Cells | None
    cut_short: bool


def note_giveaways(
    data: Split, visible: Collection[str], pattern: str | None, notes: Notes
) -> None:
    for column, how in giveaways(data, visible, pattern):
        notes.flag("label-leak", f"The input column {column!r} {how}.", variant="column")


def note_labels_given(notes: Notes) -> None:
    """Another copy, such as the authors' list of mistakes, adds nothing to what the run has."""
    reason = "The code was given the test labels, so nothing shows that it predicts without them."
    notes.skip("run.label_leak", reason, "Give `writes` in place of `prints`.")


def note_leaked_files(files: Iterable[Contents], keys: Sequence[AnswerKey], notes: Notes) -> None:
    leaks = unread = 0
    for file in files:
        unread += file.cut_short
        words = tokens(file.text)
        found = ((key.data, item) for key in keys for item in key.leaked_ids(words, file.table))
        ids = [item for _, item in dict.fromkeys(found)]
        if ids and (leaks := leaks + 1) <= _FILES_NAMED:
            seen = f"{file.name} holds {len(ids):,} held-out items with their answers."
            notes.flag("label-leak", seen, detail=f"The first are: {', '.join(ids[:10])}.")
    if unread:
        notes.skip(
            "run.label_leak",
            f"{unread} of the submission's files were not searched in full for answers: "
            f"the limits are {FILE_MIB} MiB a file and {TOTAL_MIB} MiB in all.",
            "Scan them with `benchvet scan`.",
        )
