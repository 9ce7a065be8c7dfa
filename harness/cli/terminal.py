"""What every command shares: options, printing and progress."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from audit.report.text import printable
from harness.progress import Progress

if TYPE_CHECKING:
    import rich.progress

    from audit.findings import Finding
    from audit.values import NotChecked


HfToken = Annotated[
    bool,
    typer.Option(
        "--hf-token", help="Fetch a gated or private `model` with your Hugging Face login."
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]
ConfigFile = Annotated[
    Path | None,
    typer.Option(
        "--config", metavar="F", help="The benchmarks file.", show_default="benchmarks.yaml"
    ),
]

_COLOURS = {"error": "red", "warning": "yellow", "info": "blue"}


def say(
    text: str = "", *, colour: str | None = None, bold: bool = False, err: bool = False
) -> None:
    typer.secho(printable(text), fg=colour, bold=bold or None, err=err)


def show_json(result: object) -> None:
    from pydantic_core import to_json

    sys.stdout.buffer.write(to_json(result, indent=2) + b"\n")
    sys.stdout.flush()


def show_table(headers: Sequence[str] | None, rows: Iterable[Sequence[str]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    cells = [[Text(printable(cell)) for cell in row] for row in rows]
    names = headers or [""] * len(cells[0] if cells else [])
    columns = [Column(Text(printable(name)), overflow="fold") for name in names]
    table = Table(*columns, box=None, show_header=headers is not None, pad_edge=False)
    for row in cells:
        table.add_row(*row)
    console = Console(width=None if sys.stdout.isatty() else 120)
    with console.capture() as drawn:
        console.print(table)
    print("\n".join(line.rstrip() for line in drawn.get().splitlines()), flush=True)


def show_notes(findings: Iterable[Finding], not_checked: Iterable[NotChecked]) -> None:
    for finding in findings:
        level = "waived" if finding.waived else finding.severity
        say(f"{level}: {finding.code}: {finding.seen}", colour=_COLOURS.get(level))
    for skipped in not_checked:
        say(f"not checked: {skipped.check}: {skipped.reason} {skipped.supply}")


class _Bar(Progress):
    def __init__(self, display: rich.progress.Progress) -> None:
        self._display = display
        self._task = display.add_task("Starting", total=None)

    def step(self, doing: str, total: float | None = None) -> None:
        self._display.remove_task(self._task)
        self._task = self._display.add_task(printable(doing), total=total)

    def advance(self, units: float) -> None:
        self._display.advance(self._task, units)

    def tell(self, message: str) -> None:
        self._display.console.print(printable(message), markup=False, emoji=False, soft_wrap=True)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Draw progress on standard error, when that is a terminal."""
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True, highlight=False),
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    ) as display:
        yield _Bar(display)
