"""A benchmark's reference masks: read once, and kept from every run."""

import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from audit.cells import listed
from audit.data import Split
from audit.masks.cases import doubtful_classes, known_values, reference
from harness.config.benchmark import Benchmark
from harness.errors import InputError
from harness.formats.images import require_libraries
from harness.formats.masks import file_id, read_reference, suffix_of
from harness.formats.table import Table
from harness.runners.staging import copy_plain

FOLDER = "masks"
"""Among a run's inputs, for the training masks."""
_MOST_CLASSES = 150


def mask_paths(benchmark: Benchmark, table: Table, column: str) -> list[Path | None]:
    """Each row's file. None for an empty cell."""
    assert benchmark.label_files
    cells = (cell.strip() for cell in table.text(column))
    return [benchmark.label_files / cell if cell else None for cell in cells]


def read_masks(benchmark: Benchmark, table: Table, column: str) -> tuple[str, ...]:
    """Each row's mask. Empty for an empty cell."""
    require_libraries("label_files")
    paths = mask_paths(benchmark, table, column)
    for path in filter(None, paths):
        if not path.is_file():
            problem = f"label_files: column {column!r} names {path}, which is not a file."
            raise InputError(table.path, f"{problem} Names are relative to `label_files`.")
    _refuse_as_inputs(benchmark, table, filter(None, paths))
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        return tuple(pool.map(lambda path: _checked(benchmark, path) if path else "", paths))


def stage_masks(
    benchmark: Benchmark, table: Table, folder: Path, rename: Callable[[str], str]
) -> list[str]:
    """Put the training masks in `folder`, and give the cells that name them."""
    (folder / FOLDER).mkdir(exist_ok=True)
    (folder / FOLDER).chmod(0o755)
    cells, paths = [], mask_paths(benchmark, table, benchmark.label_name)
    for path in filter(None, paths):
        name = rename(os.path.relpath(path, benchmark.label_files))
        cells.append(f"{FOLDER}/{name}{suffix_of(path)}")
        copy_plain(path, folder / cells[-1])
    return cells


def mask_values(
    benchmark: Benchmark, held_out: Mapping[str, Split], train: Split | None
) -> tuple[str, ...]:
    """The values in the references. Other data never adds a class to the test set's score."""
    labels = [label for data in held_out.values() for label in data.labels]
    if classes := benchmark.masks.classes:
        labels += train.labels if train else ()
        known = known_values(labels)
        spelt = {*known, "255"} if known == ("1",) and len(classes) == 1 else set(known)
        for name, values in classes.items():
            if spelt.isdisjoint(map(str, values)):
                problem = f"no reference mask has {name!r}. Their values are {listed(list(known))}."
                raise InputError("masks.classes", problem)
        return known
    tested = (data for name, data in held_out.items() if name not in benchmark.further)
    known = known_values(own := [label for data in tested for label in data.labels])
    if "255" in known and (doubt := doubtful_classes(own)):
        raise InputError(
            "masks.classes",
            f"the reference masks hold {doubt}. List the classes to score, such as "
            "{lesion: 255} or {liver: 1}. Other values then count as background.",
        )
    if known != known_values(labels):
        problem = "the masks of further data have a class that the test set's lack."
        raise InputError("masks.classes", f"{problem} List the classes to score.")
    return known


def _checked(benchmark: Benchmark, path: Path) -> str:
    mask, spacing = reference(text := read_reference(path)), benchmark.masks.spacing
    if len(mask.runs) > _MOST_CLASSES and not benchmark.masks.classes:
        problem = f"holds {len(mask.runs)} values, as an image or a mask with smoothed edges does."
        raise InputError(path, f"{problem} Save one number a class, or list `masks.classes`.")
    if spacing and not mask.spacing and len(spacing) != len(mask.shape or ()):
        problem = f"has {len(mask.shape or ())} axes, and `masks.spacing` has {len(spacing)}."
        raise InputError(path, f"{problem} Give one number for each axis.")
    return text


def _refuse_as_inputs(benchmark: Benchmark, table: Table, masks: Iterable[Path]) -> None:
    if (files := benchmark.files) is None:
        return
    secret = set(map(file_id, masks))
    for cell in filter(None, map(str.strip, table.text(files.column))):
        if (path := files.folder / cell).is_file() and file_id(path) in secret:
            problem = f"files: {path} is a reference mask, and every run would be given it."
            raise InputError(table.path, f"{problem} Check `files` and `label_files`.")
