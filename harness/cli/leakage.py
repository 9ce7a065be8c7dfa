"""`benchvet leakage`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from harness.cli.image_summary import show_images
from harness.cli.terminal import (
    AsJson,
    progress_bar,
    say,
    show_json,
    show_notes,
    show_table,
)

if TYPE_CHECKING:
    from harness.commands.leakage import SplitReport

commands = typer.Typer()


def _column(about: str) -> Any:
    return typer.Option(metavar="C", help=about)


Group = Annotated[str | None, _column("The column that names the subject.")]
Site = Annotated[str | None, _column("The column that names the site.")]
Device = Annotated[str | None, _column("The column that names the device.")]
Time = Annotated[str | None, _column("The column of dates, times or numbers.")]
Label = Annotated[str | None, _column("The label, to measure what a leak is worth.")]
Ignored = Annotated[
    list[str] | None, _column("A column that a copy need not share, such as an id.")
]
Unavailable = Annotated[list[str] | None, _column("An input that is unknown at decision time.")]


@commands.command()
def leakage(
    train: Annotated[
        Path, typer.Argument(metavar="TRAIN", help="A table, an array, a record or a folder.")
    ],
    test: Annotated[Path, typer.Argument(metavar="TEST", help="The same, for the test set.")],
    group: Group = None,
    group_pattern: Annotated[
        str | None,
        typer.Option(metavar="REGEX", help="Picks the subject out of the --group column."),
    ] = None,
    site: Site = None,
    device: Device = None,
    time: Time = None,
    clock_drift: Annotated[
        float,
        typer.Option(min=0, metavar="S", help="Seconds by which training may follow testing."),
    ] = 0,
    item_field: Annotated[
        list[str] | None,
        typer.Option(metavar="F", help="Compare only these fields, as text."),
    ] = None,
    files: Annotated[
        str | None, _column("The column that names each row's image or signal.")
    ] = None,
    folder: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where those names start.", show_default="the table's"),
    ] = None,
    start: Annotated[str | None, _column("The column that says when a window starts.")] = None,
    end: Annotated[str | None, _column("The column of ends, which are exclusive.")] = None,
    window: Annotated[
        float | None, typer.Option(metavar="S", help="The length of every window, for --end.")
    ] = None,
    gap: Annotated[
        float | None, typer.Option(metavar="S", help="Windows nearer than this count too.")
    ] = None,
    recording: Annotated[str | None, _column("The recording, if times restart in each.")] = None,
    samples: Annotated[
        list[str] | None,
        typer.Option(metavar="GLOB", help="The columns of samples.", show_default="numbered ones"),
    ] = None,
    label: Label = None,
    ignore: Ignored = None,
    unavailable: Unavailable = None,
    as_json: AsJson = False,
) -> None:
    """Find subjects, rows, texts, images and signals that a training set shares with a test set."""
    from dataclasses import replace

    from harness.commands import signal_splits
    from harness.commands.image_splits import holds_images, read_images
    from harness.commands.leakage import compare_splits
    from harness.items.kinds.text import Text
    from harness.items.overlap import Roles

    roles = Roles(
        inputs=(),
        kinds=dict.fromkeys(item_field or (), Text()),
        ids=ignore or (),
        group=group,
        group_pattern=group_pattern,
        site=site,
        device=device,
        time=time,
        clock_drift=clock_drift,
        window=signal_splits.window_options(
            start=start or (time if window or end else None),
            end=end,
            length=window,
            gap=gap,
            recording=recording,
            samples=samples,
        ),
    )
    if any(signal_splits.holds_recordings(path, files) for path in (train, test)):
        first, second, roles = signal_splits.read_recordings((train, test), files, folder, roles)
    elif files or folder or holds_images(train) or holds_images(test):
        first, second, roles, label = read_images((train, test), files, folder, roles, label)
    else:
        first, second = map(signal_splits.read_side, (train, test))
        roles = signal_splits.with_samples(first, second, roles, label)
    with progress_bar() as progress:
        roles = replace(roles, progress=progress)
        report = compare_splits(first, second, roles, label, unavailable or [])
    if as_json:
        show_json(report)
    elif report.images:
        show_images(report, report.images)
    else:
        _show(report)


def _show(report: SplitReport) -> None:
    outcome = "No leak in what was checked"
    if any(one.code == "split-leakage" and one.severity != "info" for one in report.findings):
        outcome = "The splits leak"
    elif report.windows and report.overlapping_windows is None:
        outcome = "The windows could not be compared, and nothing else was found to leak"
    elif report.shared_groups is None:
        outcome = "Subjects were not checked, and nothing else was found to leak"
    say(f"{outcome}: {report.train_rows:,} training and {report.test_rows:,} test rows.", bold=True)
    counts = {
        "Shared subjects": report.shared_groups,
        "Shared sites": report.shared_sites,
        "Shared devices": report.shared_devices,
        "Duplicates": report.duplicates,
        "  explained by chance": report.chance_duplicates or None,
        "Near-duplicates": report.near_duplicates,
        "Overlapping windows": report.overlapping_windows,
        "  only within the gap": (report.windows and report.windows.within_gap) or None,
        "Later training rows": report.later_rows,
        "Leaked test rows": report.leaked_rows,
    }
    show_table(None, [(name, f"{n:,}") for name, n in counts.items() if n is not None])
    if report.windows and report.windows.pairs:
        pairs = ", ".join(f"{one.test_id} and {one.train_id}" for one in report.windows.pairs[:5])
        say(f"Test and training windows that overlap, by file or row from 0, include: {pairs}.")
    elif report.repeats:
        pairs = ", ".join(f"{pair.test_id} and {pair.train_id}" for pair in report.repeats[:5])
        say(f"Test and training rows that match, counted from 0, include: {pairs}.")
    if worth := report.worth:
        span = ", 95% interval {:+.3f} to {:+.3f}".format(*worth.interval) if worth.interval else ""
        say(
            f"Worth: {worth.metric} {worth.with_leak:.3f} with the leak and "
            f"{worth.without_leak:.3f} without ({worth.difference:+.3f}{span})."
        )
        say(worth.description)
    say()
    show_notes(report.findings, report.not_checked)
