"""Machine operations that the compiled loops need and numba lacks.

They are written as portable LLVM vector code, which becomes AVX, SSE or NEON as the processor
allows. None checks bounds: every text ends in `PADDING` bytes that belong to no document.
"""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic
from numpy.typing import NDArray

BLOCK = 64
PADDING = 2 * BLOCK

Bytes = NDArray[np.uint8]
Hashes = NDArray[np.uint64]
Positions = NDArray[np.int64]
Flags = NDArray[np.bool_]
Weights = NDArray[np.float64]

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"cache": True, "nogil": True, "_nrt": False, "error_model": "numpy"}
_SOURCES = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))
_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(ir.IntType(8), BLOCK)


def compiled(function: Function) -> Function:
    """Compile once and keep the code on disk. The function cannot allocate.

    That spares the reference counting of every array at every call, which costs more than the work.
    """
    return cast(Function, njit(**_OPTIONS)(_stamped(function)))


def inlined(function: Function) -> Function:
    """As `compiled`, for small steps of a hot loop, whose tables are costly to pass."""
    return cast(Function, njit(**_OPTIONS, forceinline=True)(_stamped(function)))


def _stamped(function: Function) -> Function:
    """numba names its cache after the function, and misses a change in a file that it calls."""
    function.__qualname__ += f"_{_SOURCES:08x}"
    return function


def _operation(define: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(define))


def _address(context: Any, builder: Any, array_type: Any, array: Any, at: Any, to: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), to.as_pointer())


@_operation
def load_word(typing: Any, text: Any, at: Any) -> Any:
    """The eight bytes from `at`, the first lowest."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, text, values[0], values[1], _WORD), align=1)

    return types.uint64(text, types.int64), emit


@_operation
def bytes_within(typing: Any, text: Any, at: Any, low: Any, high: Any) -> Any:
    """One bit for each of the `BLOCK` bytes from `at`: whether it lies from `low` to `high`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def spread(byte: Any) -> Any:
            first = builder.insert_element(_VECTOR(None), byte, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), BLOCK)(None))

        source = _address(context, builder, text, values[0], values[1], _VECTOR)
        above = builder.sub(builder.load(source, align=1), spread(values[2]))
        inside = builder.icmp_unsigned("<=", above, spread(builder.sub(values[3], values[2])))
        return builder.bitcast(inside, _WORD)

    return types.uint64(text, types.int64, types.uint8, types.uint8), emit


@_operation
def copy_block(typing: Any, source: Any, start: Any, target: Any, at: Any) -> Any:
    """Copy `BLOCK` bytes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        origin = _address(context, builder, source, values[0], values[1], _VECTOR)
        destination = _address(context, builder, target, values[2], values[3], _VECTOR)
        builder.store(builder.load(origin, align=1), destination, align=1)
        return context.get_dummy_value()

    return types.void(source, types.int64, target, types.int64), emit


@_operation
def prefetch(typing: Any, array: Any, at: Any) -> Any:
    """Start bringing `array[at]` into the cache, without waiting for it."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, array, values[0], values[1], ir.IntType(8))
        reading_data = [ir.IntType(32)(setting) for setting in (0, 3, 1)]
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[ir.IntType(32)] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, *reading_data])
        return context.get_dummy_value()

    return types.void(array, types.int64), emit


@_operation
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The position of the lowest set bit, and 64 if there is none."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(0))

    return types.int64(types.uint64), emit
