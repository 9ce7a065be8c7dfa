"""The array types and decorators that every compiled loop uses."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Hashes = NDArray[np.uint64]
Positions = NDArray[np.int64]
Flags = NDArray[np.bool_]
Weights = NDArray[np.float64]

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy"}
_SOURCES = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.rglob("*.py")))))


def compiled(function: Function) -> Function:
    """Compile once and keep the code on disk. The function cannot allocate.

    That spares the reference counting of every array at every call, which costs more than the work.
    """
    return cast(Function, _cached(njit(**_OPTIONS)(_stamped(function))))


def inlined(function: Function) -> Function:
    """As `compiled`, for small steps of a hot loop, whose tables are costly to pass."""
    return cast(Function, _cached(njit(**_OPTIONS, forceinline=True)(_stamped(function))))


class _Cache(FunctionCache):  # type: ignore[misc]
    """numba's own first imports all that it can compile, SciPy too, which loading never needs."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            rtsys.initialize(context)
            with self._guard_against_spurious_io_errors():
                return self._load_overload(signature, context)
        except (AttributeError, TypeError):
            # These are private to numba. A release that changes them should cost only time.
            return super().load_overload(signature, context)


def _cached(dispatcher: Any) -> Any:
    dispatcher._cache = _Cache(dispatcher.py_func)
    return dispatcher


def _stamped(function: Function) -> Function:
    """numba names its cache after the function, and misses a change in a file that it calls."""
    function.__qualname__ += f"_{_SOURCES:08x}"
    return function
