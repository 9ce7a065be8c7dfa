"""Finds reference masks among a submission's files, in whatever format they were saved."""

from collections.abc import Iterable, Sequence

from audit.data import Split
from audit.findings import Notes
from audit.masks.mask import decode, size

_FEWEST_VOXELS = 20
_FEWEST_STRETCHES = 4
"""A speck, a box or a full frame may match by chance."""


def _outline(text: str) -> tuple[object, ...] | None:
    """Where the foreground is, whichever numbers its classes have."""
    if (mask := decode(text)) is None:
        return None
    edges = mask.edges(mask.runs)
    lengths = set((edges[1::2] - edges[::2]).tolist())
    telling = size(edges) >= _FEWEST_VOXELS and len(edges) >= 2 * _FEWEST_STRETCHES
    return (mask.shape, edges.tobytes()) if telling and len(lengths) > 1 else None


def note_copied_masks(
    files: Iterable[tuple[str, str]],
    unread: int,
    held_out: Sequence[Split],
    train: Split | None,
    notes: Notes,
) -> None:
    """`files` are the name and the mask of each file that a run could read."""
    secret = {
        _outline(label): item
        for data in held_out
        for item, label in zip(data.ids, data.labels, strict=True)
    }
    for outline in (None, *map(_outline, train.labels if train else ())):
        secret.pop(outline, None)
    if found := {name: secret[key] for name, text in files if (key := _outline(text)) in secret}:
        notes.flag(
            "label-leak",
            f"The submission holds held-out reference masks, in {len(found):,} of its files. "
            f"The first is {next(iter(found))}.",
            detail=f"They include those of {', '.join(list(found.values())[:10])}.",
        )
    if unread:
        reason = f"{unread:,} of the submission's images were not compared with the references."
        notes.skip("run.label_leak", reason, "Remove the images that the run does not need.")
