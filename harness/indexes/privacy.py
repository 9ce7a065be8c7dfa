"""Keeps a private benchmark's text from a server, where the command names only a file."""

from collections.abc import Iterator, Sequence
from filecmp import cmp
from pathlib import Path

from harness.config.benchmark import Benchmark
from harness.config.project import FILE_NAME, Project
from harness.errors import InputError
from harness.indexes.address import Served

FLAG = "--send-private-items"


def refuse_private(items: Sequence[Path], server: Served) -> None:
    """By each `benchmarks.yaml` in or above the working folder and the items' own."""
    places = [Path.cwd(), *(form for path in items for form in (path.absolute(), path.resolve()))]
    folders = dict.fromkeys(folder for place in places for folder in (place, *place.parents))
    for config in filter(Path.is_file, (folder / FILE_NAME for folder in folders)):
        try:
            benchmarks = Project.open(config).config.benchmarks
        except InputError as error:
            problem = (
                f"{error.problem} Until it is mended, it cannot show that the items may be sent."
            )
            raise InputError(error.source, problem) from None
        for name, benchmark in benchmarks.items():
            for path in items:
                if any(_same(path, secret) for secret in _secrets(benchmark)):
                    raise InputError(
                        path,
                        f"holds private items of {name!r}, by {config}, and {server.host} can log "
                        f"every phrase that it is sent. Use an index in a folder, or add {FLAG}.",
                    )


def _secrets(benchmark: Benchmark) -> Iterator[Path]:
    if benchmark.visibility == "private" or benchmark.reserve:
        yield benchmark.test.path
    if benchmark.visibility == "private":
        yield from (further.data.path for further in benchmark.further.values())


def _same(path: Path, secret: Path) -> bool:
    """A copy is as private as the file."""
    if path.resolve() == secret.resolve():
        return True
    return path.is_file() and secret.is_file() and cmp(path, secret, shallow=False)
