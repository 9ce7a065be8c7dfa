"""Reads NumPy's files: windows of signal, with any columns that are saved beside them."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from audit.cells import listed
from audit.leakage.signals.windows import SHORTEST, Array
from harness.errors import InputError
from harness.formats.limits import MAX_BYTES, MAX_COLUMNS, check_size, require_file

ARRAYS = (".npy", ".npz")
_SPLIT = re.compile(r"(?i)^(train|test|val)_|_(train|test|val)$")
_LABELS = re.compile(r"(?i)y|labels?|targets?")


def read_arrays(path: Path) -> dict[str, Array]:
    """By name, less any `_train` or `_test`. Pickled objects are refused."""
    require_file(path)
    with _readable(path):
        if not zipfile.is_zipfile(path):
            array = np.lib.format.open_memmap(path, mode="r")
            check_size(path, array.nbytes, MAX_BYTES)
            return {"samples": np.asarray(array)}
        with zipfile.ZipFile(path) as archive:
            size, names = sum(one.file_size for one in archive.infolist()), archive.namelist()
            check_size(path, size, MAX_BYTES)
            arrays = {
                _SPLIT.sub("", name.removesuffix(".npy")): np.lib.format.read_array(
                    archive.open(name)
                )
                for name in names
            }
    if len(arrays) < len(names):
        problem = f"holds more than one split: {listed([name[:-4] for name in names])}."
        raise InputError(path, f"{problem} Save each split in a file of its own.")
    return arrays


def signals_in(path: Path, arrays: dict[str, Array]) -> dict[str, Array]:
    """The arrays of numbers that have the most dimensions, and of those the longest."""
    found = {
        name: array
        for name, array in arrays.items()
        if array.dtype.kind in "biuf" and array.ndim and array.size and not _LABELS.fullmatch(name)
    }
    if not found:
        raise InputError(path, "holds no array of real numbers.")

    def rank(array: Array) -> tuple[bool, int]:
        longest = max(array.shape[1:], default=0)
        return (True, longest) if longest >= SHORTEST else (False, array.size)

    best = max(map(rank, found.values()))
    return {name: found[name] for name in sorted(found) if rank(found[name]) == best}


def as_recording(path: Path, array: Array) -> Array:
    """Channels by samples. The longer axis is time."""
    array = np.atleast_2d(array.squeeze())
    if array.ndim > 2:
        raise InputError(path, f"has the shape {array.shape}. One recording has at most two axes.")
    return array.T if len(array) > array.shape[1] else array


def holds_windows(path: Path) -> bool:
    """Whether it has a row for each window. A few long channels are one recording."""
    array = next(iter(signals_in(path, read_arrays(path)).values()))
    return SHORTEST <= max(array.shape[1:], default=0) <= MAX_COLUMNS


def read_wide(path: Path) -> pd.DataFrame:
    """A wide table: a column for each sample of each channel, and one for each other array."""
    arrays = read_arrays(path)
    signals = signals_in(path, arrays)
    blocks = [_block(path, array) for array in signals.values()]
    if len({len(block) for block in blocks}) > 1:
        raise InputError(path, f"{listed(list(signals))} differ in their number of windows.")
    block = np.concatenate(blocks, axis=1, dtype=np.result_type(np.float32, *blocks))
    count, channels, length = block.shape
    names = [f"channel{channel}_{at}" for channel in range(channels) for at in range(length)]
    beside = {
        name: array.ravel().astype(str if array.dtype.kind == "S" else array.dtype)
        for name, array in arrays.items()
        if name not in signals and array.shape in ((count,), (count, 1))
    }
    samples = pd.DataFrame(block.reshape(count, -1), columns=names, copy=False)
    return pd.concat([pd.DataFrame(beside, index=samples.index), samples], axis=1)


def _block(path: Path, array: Array) -> Array:
    """Windows by channels by samples. Of the last two axes, the longer is time."""
    sizes = [size for size in array.shape[1:] if size > 1]
    if not 1 <= len(sizes) <= 2 or max(sizes) < SHORTEST:
        raise InputError(
            path,
            f"has the shape {array.shape}. Give a row for each window of {SHORTEST} samples or "
            "more, with any channels on a third axis.",
        )
    if sizes[0] * sizes[-1] ** (len(sizes) - 1) > 10 * MAX_COLUMNS:
        raise InputError(path, f"has more than the limit of {10 * MAX_COLUMNS:,} samples a window.")
    block = array.reshape(len(array), -1, sizes[-1])
    return block.transpose(0, 2, 1) if block.shape[1] > block.shape[2] else block


@contextmanager
def _readable(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # The header is parsed as Python, and fails in as many ways.
        cause = f"is not a NumPy array, or is cut short ({error}). Save it again."
        if re.search("Python objects|allow_pickle", str(error)):
            cause = "holds pickled objects, which are not loaded. Save arrays of numbers or text, "
            cause += "and windows of unequal length as one file each in a folder."
        raise InputError(path, cause) from None
