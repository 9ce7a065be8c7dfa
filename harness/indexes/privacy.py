"""Keeps a private benchmark's text from a server, where the command names only a file or a log."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from filecmp import cmp
from pathlib import Path

from audit.cells import cell_text, words
from audit.contamination.items import ItemSet
from harness.config.benchmark import Benchmark
from harness.config.project import FILE_NAME, Project
from harness.corpora.fields import strings
from harness.errors import InputError
from harness.formats.limits import TABLE_FORMATS, extension
from harness.formats.table import read_table
from harness.indexes.address import Served

FLAG = "--send-private-items"
_FEWEST_WORDS = 8
"""A shorter text may stand in two benchmarks by chance."""


def refuse_private(sets: Sequence[ItemSet], server: Served) -> None:
    """By each `benchmarks.yaml` in or above the working folder and the items' own.

    Each set's name is the path of its file.
    """
    paths = [Path(items.name) for items in sets]
    places = [Path.cwd(), *(form for path in paths for form in (path.absolute(), path.resolve()))]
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
            for secret in _secrets(benchmark):
                texts = _texts(secret)
                for path, items in zip(paths, sets, strict=True):
                    if _same(path, secret) or _quotes(items, texts):
                        raise InputError(
                            path,
                            f"holds private items of {name!r}, by {config}, and {server.host} can "
                            f"log every phrase that it is sent. Use an index in a folder, or add "
                            f"{FLAG}.",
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


def _texts(secret: Path) -> set[str]:
    """Each long cell's words. One that recurs is an instruction or a source, and no item."""
    held: Counter[str] = Counter()
    if extension(secret) in TABLE_FORMATS:
        # A file that is absent or no table is still known by its path and its bytes.
        with suppress(InputError):
            cells = read_table(secret).frame.select_dtypes(exclude="number").to_numpy().flat
            for cell in cells:
                parts = strings(cell) if isinstance(cell, list | dict) else [cell]
                held.update(" ".join(words(cell_text(part))) for part in parts)
    return {text for text, n in held.items() if n == 1 and text.count(" ") >= _FEWEST_WORDS - 1}


def _quotes(items: ItemSet, texts: set[str]) -> bool:
    """A part of the file, another format of it and a log of it are as private."""
    fields = (field for item in items.items for field in item.fields)
    return bool(texts) and any(" ".join(words(field)) in texts for field in fields)
