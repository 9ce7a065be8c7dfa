"""What `benchvet leakage` prints of images."""

from __future__ import annotations

from typing import TYPE_CHECKING

from harness.cli.terminal import say, show_notes, show_table

if TYPE_CHECKING:
    from audit.leakage.images.result import ImagePair, Images, Slice
    from harness.commands.leakage import SplitReport

_LISTED = 10


def show_images(report: SplitReport, images: Images) -> None:
    outcome = "No leak in what was checked"
    if any(one.code == "split-leakage" and one.severity != "info" for one in report.findings):
        outcome = "The splits leak"
    elif images.unreadable or images.look_alikes or report.near_duplicates is None:
        outcome = "Some images could not be compared, and nothing else was found to leak"
    elif report.shared_groups is None:
        outcome = "Subjects were not checked, and no copy was found"
    sizes = f"{report.train_rows:,} training and {report.test_rows:,} test images"
    say(f"{outcome}: {sizes}.", bold=True)
    counts = {
        "Shared subjects": report.shared_groups,
        "Shared studies": images.shared_studies,
        "Shared series": images.shared_series,
        "Shared sites": report.shared_sites,
        "Shared devices": report.shared_devices,
        "Duplicates": report.duplicates,
        "Near-duplicates": report.near_duplicates,
        "Copies under another label": images.label_conflicts,
        "Later training images": report.later_rows,
        "Leaked test images": report.leaked_rows,
        "Unreadable": images.unreadable or None,
        "Too plain to compare": images.featureless or None,
        "Like several training images": images.look_alikes or None,
    }
    show_table(None, [(name, f"{n:,}") for name, n in counts.items() if n is not None])
    if report.pairs:
        say()
        show_table(("Test", "Training", "Similarity", "Notes"), map(_row, report.pairs[:_LISTED]))
        _cut(len(report.pairs), "pairs")
    if images.not_compared:
        say()
        for one in images.not_compared[:_LISTED]:
            say(f"Not compared, in {one.split}: {one.name}: {one.cause}")
        _cut(len(images.not_compared), "images")
    say()
    show_notes(report.findings, report.not_checked)


def _row(pair: ImagePair) -> tuple[str, ...]:
    notes: list[str] = ["same file"] if pair.kind == "duplicate" else [*pair.changes]
    if pair.labels_differ:
        notes.append(f"labelled {pair.test_label} and {pair.train_label}")
    test, train = _place(pair.test, pair.test_slice), _place(pair.train, pair.train_slice)
    return test, train, f"{pair.similarity:.3f}", ", ".join(notes)


def _place(name: str, part: Slice | None) -> str:
    return f"{name} (axis {part.axis}, slice {part.index})" if part else name


def _cut(count: int, things: str) -> None:
    if count > _LISTED:
        say(f"These are {_LISTED} of {count:,} {things}. --json gives them all.")
