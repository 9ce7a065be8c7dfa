"""The cells of a benchmark's tables that were built from DICOM identifiers."""

from audit.leakage.images.identifiers import Identifiers, pseudonym
from harness.config.benchmark import Benchmark
from harness.formats.images import read_identifiers
from harness.items.datasets import Dataset, Splits
from harness.items.kinds.image import Image


def pseudonyms(benchmark: Benchmark, data: Splits) -> dict[str, str]:
    """Each id, subject or group of rows that names a patient, and what a report calls it."""
    names: dict[str, str] = {}
    for dataset in filter(None, (data.train, *data.held_out.values())):
        for column, kind in dataset.kinds.items():
            if isinstance(kind, Image):
                names |= _of_dataset(benchmark, dataset, column, kind)
    return names


def _of_dataset(benchmark: Benchmark, dataset: Dataset, column: str, kind: Image) -> dict[str, str]:
    table = dataset.table
    headers = [read_identifiers(path) if path else {} for path in kind.paths(table, column)]
    if not any(headers):
        return {}
    identifiers, digests = Identifiers(headers, len(headers)), dataset.identify(column)
    folds = (benchmark.folds.by, benchmark.folds.column) if benchmark.folds else ()
    shown = (
        column,
        benchmark.group,
        benchmark.site,
        benchmark.device,
        *benchmark.subgroups,
        *folds,
    )
    columns = [table.text(name) for name in shown if name and table.find(name)]
    return {
        cell: pseudonym(digests[row])
        for cells in (() if dataset.by_position else dataset.ids, dataset.groups or (), *columns)
        for cell, row in identifiers.among([cell.strip() for cell in cells]).items()
    }
