"""Writes benchmarks again with only the items that a scan looked for and did not find."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from xopen import xopen

from audit.contamination.items import ItemSet
from audit.contamination.result import Scan
from harness.corpora.cleaning.writers import write_without
from harness.corpora.shards import Shard, list_shards
from harness.errors import InputError
from harness.formats.limits import COMPRESSED, TABLE_FORMATS, extension
from harness.formats.logs import is_log
from harness.formats.saving import Style, format_of, save_table
from harness.formats.table import Table, read_table
from harness.writing import write_together

_SEPARATORS = {".tsv": "\t", ".tab": "\t", ".psv": "|"}


class CleanItems:
    """Made before the scan, so that a bad name does not waste one."""

    def __init__(
        self,
        benchmarks: Sequence[ItemSet],
        corpora: Sequence[str],
        items: Path | None,
        ids: Path | None,
    ) -> None:
        """With several benchmarks, `items` and `ids` are folders."""
        self._benchmarks = benchmarks
        self._items, self._ids = self._paths(items, None), self._paths(ids, ".txt")
        local = (pattern for pattern in corpora if "://" not in pattern)
        inputs = {Path(s.location).resolve() for p in local for s in list_shards(p).shards}
        inputs |= {Path(benchmark.name).resolve() for benchmark in benchmarks}
        targets = [path.resolve() for path in (*self._items, *self._ids)]
        for path, real in zip((*self._items, *self._ids), targets, strict=True):
            if real in inputs:
                raise InputError(
                    path, "is an input, which is never written over. Name another file."
                )
            if real.is_dir() or targets.count(real) > 1:
                raise InputError(path, "is a folder, or would be written twice. Name another file.")
        for path, benchmark in zip(self._items, benchmarks, strict=False):
            if (
                extension(path) not in TABLE_FORMATS
                and path.suffixes != Path(benchmark.name).suffixes
            ):
                raise InputError(path, "should end as a table does, such as .jsonl or .csv.")
        for path in self._ids:
            if path.suffix.lower() != ".txt":
                raise InputError(path, "--clean-ids writes an id a line, so it should end in .txt.")

    def _paths(self, given: Path | None, ending: str | None) -> list[Path]:
        if given is None or len(self._benchmarks) == 1:
            return [given] if given else []
        if given.is_file() or extension(given) in (*TABLE_FORMATS, ".txt"):
            raise InputError(given, "there are several benchmarks, so name a folder for them.")
        paths = []
        for source in (Path(benchmark.name) for benchmark in self._benchmarks):
            bare = source.with_suffix("") if source.suffix in COMPRESSED else source
            new = ending or (".jsonl" if is_log(source) else None)
            paths.append(given / (bare.stem + new if new else source.name))
        return paths

    def write(self, scan: Scan) -> Iterator[str]:
        """Says what was written. An item that could not be told is left out, like one found."""
        if not scan.complete:
            yield "No clean items were written, since the text that was not read may hold them."
            return
        verdicts = (item.verdict for item in scan.items)
        for place, benchmark in enumerate(self._benchmarks):
            own = list(islice(verdicts, size := len(benchmark.items)))
            rows = [row for row, verdict in enumerate(own) if verdict == "not_found"]
            files = [(p, _saved(benchmark, rows, p.name)) for p in self._items[place : place + 1]]
            ids = "".join(f"{benchmark.items[row].id}\n" for row in rows).encode(errors="replace")
            files += [(path, ids) for path in self._ids[place : place + 1]]
            write_together(files)
            found = scan.benchmarks[place].counts.found
            yield (
                f"Wrote {' and '.join(str(path) for path, _ in files)}: {len(rows):,} of {size:,} "
                f"items. Left out: {found:,} found, and {size - found - len(rows):,} that could "
                "not be told."
            )


def _saved(benchmark: ItemSet, rows: Sequence[int], name: str) -> bytes:
    """In the source's own format, each row is copied as it was saved."""
    source = Path(benchmark.name)
    with TemporaryDirectory() as scratch:
        draft = Path(scratch, name)
        if records := _records(source, draft, len(benchmark.items)):
            dropped = set(records).difference(records[row] for row in rows)
            with draft.open("wb") as out:
                write_without(Shard(str(source), source.name, 1), ("*",), dropped, [out])
        else:
            table = _as_table(benchmark) if is_log(source) else read_table(source)
            style = Style(tuple(table.frame), _SEPARATORS.get(extension(draft), ","))
            save_table(table.take(rows), draft, style)
        return draft.read_bytes()


def _records(source: Path, draft: Path, size: int) -> Sequence[int] | None:
    """Each row's number as a corpus counts them, if the file can be copied record by record."""
    alike = (extension(source), source.suffix.lower()) == (extension(draft), draft.suffix.lower())
    if not alike or extension(source) not in TABLE_FORMATS or is_log(source):
        return None
    if format_of(source) not in ("json", "jsonl"):
        return range(size)
    with xopen(source, "rb", threads=0) as file:
        lines = [(at, line.strip()) for at, line in enumerate(file) if not line.isspace()]
    is_lines = len(lines) == size > 1 and all(line.endswith(b"}") for _, line in lines)
    return [at for at, _ in lines] if is_lines else None


def _as_table(benchmark: ItemSet) -> Table:
    """A log's items, with the fields that `scan` reads them from again."""
    rows = [asdict(item) | {"fields": "\n".join(item.fields)} for item in benchmark.items]
    frame = pd.DataFrame(rows, dtype=object).rename(columns={"fields": "text"})
    frame["choices"] = frame["choices"].map(list)
    return Table(Path("log.jsonl"), frame, is_json=True)
