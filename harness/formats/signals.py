"""Reads one recording: a WFDB or EDF record, or an array."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from audit.leakage.signals.windows import Array
from harness.errors import InputError
from harness.formats.arrays import ARRAYS, as_recording, read_arrays, signals_in
from harness.formats.limits import MAX_BYTES, check_size, open_text, require_file

HEADER = ".hea"
_LIBRARIES = {HEADER: "wfdb", ".edf": "edfio", ".bdf": "edfio"}
RECORDS = tuple(_LIBRARIES)
_PLAIN_NAME = re.compile(r"[-\w]+(\.\w+)?")


def header_of(path: Path) -> Path:
    """A WFDB record goes by its header, its signal file or its bare name. Others are unchanged."""
    stem = path.with_suffix("") if path.suffix in (".dat", ".mat") else path
    header = Path(f"{stem}{HEADER}")
    return header if header.is_file() and not path.is_dir() else path


def read_recording(path: Path) -> Array:
    """Channels by samples."""
    require_file(path)
    suffix = path.suffix.lower()
    if suffix in ARRAYS:
        found = signals_in(path, read_arrays(path)).values()
        return np.concatenate([as_recording(path, array) for array in found])
    if suffix not in RECORDS:
        raise InputError(path, f"is not a signal. These are: {', '.join((*RECORDS, *ARRAYS))}.")
    if not find_spec(_LIBRARIES[suffix]):
        raise InputError(path, "needs `pip install 'benchvet[signals]'`.")
    with _readable(path, "a WFDB" if suffix == HEADER else "an EDF"):
        return _wfdb(path) if suffix == HEADER else _edf(path)


def header_lines(path: Path) -> list[list[str]]:
    """A WFDB header's lines without its comments, each as a name and the rest."""
    with open_text(path) as stream:
        lines = [line.split(maxsplit=1) for line in stream]
    lines = [line for line in lines if line and not line[0].startswith("#")]
    if not lines:
        raise InputError(path, "is not a WFDB header: it is empty.")
    for name, *_ in lines[1:]:
        if name != "~" and not _PLAIN_NAME.fullmatch(name):
            raise InputError(path, f"names {name[:80]!r}. Keep a record's files beside its header.")
    return lines


def _wfdb(path: Path) -> Array:
    import wfdb

    header_lines(path)
    name = str(path.absolute().with_suffix(""))
    header = wfdb.rdheader(name)
    check_size(path, 4 * (header.sig_len or 0) * header.n_sig, MAX_BYTES)
    samples: Array = wfdb.rdrecord(name, return_res=32).p_signal.T
    return samples


def _edf(path: Path) -> Array:
    """The channels at the rate that has most samples. Slow ones, as of temperature, say little."""
    import edfio

    check_size(path, 2 * path.stat().st_size, MAX_BYTES)
    signals = (edfio.read_bdf if path.suffix.lower() == ".bdf" else edfio.read_edf)(path).signals
    if not signals:
        raise InputError(path, "holds annotations, and no signal.")
    rates = [signal.sampling_frequency for signal in signals]
    rate = max(rates, key=lambda rate: rate * rates.count(rate))
    return np.array([one.digital for one in signals if one.sampling_frequency == rate], np.float32)


@contextmanager
def _readable(path: Path, kind: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            # edfio only warns of a file that is cut short, and drops the rest.
            warnings.filterwarnings("error", "Incomplete data record")
            yield
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(path, f"needs {error.filename or error}, which is missing.") from None
    except Exception as error:  # Both libraries fail on a damaged file in many ways.
        raise InputError(
            path, f"cannot be read as {kind} record ({error}). Copy it again."
        ) from None
