"""The decorator of the loops that run for every pair of windows."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """numba's cache misses a change in another file, so these call only their own file's."""
    return cast(Function, njit(cache=True, nogil=True, error_model="numpy")(function))
