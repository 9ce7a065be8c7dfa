"""Machine operations that the compiled loops need and numba lacks.

They are written as portable LLVM vector code, which becomes AVX, SSE or NEON as the processor
allows. None checks bounds: every batch ends in two blocks that belong to no document.
"""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, type_callable

BLOCK, HALVES = 64, 32
"""The bytes, and the 16-bit numbers, that are taken at once."""

_BYTE, _HALF, _INT, _WORD = map(ir.IntType, (8, 16, 32, 64))
_VECTOR, _HALF_VECTOR = ir.VectorType(_BYTE, BLOCK), ir.VectorType(_HALF, HALVES)


def _intrinsic(result: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Callers leave out the builder. An array arrives as its address, and a number as a word."""

    def register(emit: Callable[..., Any]) -> Callable[..., Any]:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            given = [
                context.make_array(kind)(context, builder, value).data
                if isinstance(kind, types.Array)
                else context.cast(builder, value, kind, types.int64)
                for kind, value in zip(signature.args, values, strict=True)
            ]
            return emit(builder, *given) or context.get_dummy_value()

        typer: Any = lambda *given: result  # noqa: E731
        typer.__signature__ = inspect.signature(partial(emit, None))
        type_callable(emit)(lambda _: typer)
        lower_builtin(emit, types.VarArg(types.Any))(lower)
        return emit

    return register


def _address(builder: Any, array: Any, at: Any, of: Any) -> Any:
    return builder.bitcast(builder.gep(array, [at]), of.as_pointer())


def _spread(builder: Any, vector: Any, number: Any) -> Any:
    first = builder.insert_element(vector(None), builder.trunc(number, vector.element), _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, vector.count)(None))


@_intrinsic(types.uint64)
def load_word(builder: Any, text: Any, at: Any) -> Any:
    """The eight bytes from `at`, the first lowest."""
    return builder.load(_address(builder, text, at, _WORD), align=1)


@_intrinsic(types.uint64)
def bytes_within(builder: Any, text: Any, at: Any, low: Any, high: Any) -> Any:
    """One bit for each of the `BLOCK` bytes from `at`: whether it lies from `low` to `high`."""
    spread = partial(_spread, builder, _VECTOR)
    above = builder.sub(builder.load(_address(builder, text, at, _VECTOR), align=1), spread(low))
    inside = builder.icmp_unsigned("<=", above, spread(builder.sub(high, low)))
    return builder.bitcast(inside, _WORD)


@_intrinsic(types.uint64)
def halves_equal(builder: Any, array: Any, at: Any, mask: Any, value: Any) -> Any:
    """One bit for each of the `HALVES` from `at`: whether it is `value` in the bits of `mask`."""
    block = builder.load(_address(builder, array, at, _HALF_VECTOR), align=2)
    masked = builder.and_(block, _spread(builder, _HALF_VECTOR, mask))
    wanted = _spread(builder, _HALF_VECTOR, builder.and_(value, mask))
    return builder.zext(builder.bitcast(builder.icmp_unsigned("==", masked, wanted), _INT), _WORD)


@_intrinsic(types.void)
def copy_block(builder: Any, source: Any, start: Any, target: Any, at: Any) -> None:
    block = builder.load(_address(builder, source, start, _VECTOR), align=1)
    builder.store(block, _address(builder, target, at, _VECTOR), align=1)


@_intrinsic(types.void)
def prefetch(builder: Any, array: Any, at: Any) -> None:
    """Start bringing `array[at]` into the cache, without waiting for it."""
    address, reading_data = _address(builder, array, at, _BYTE), map(_INT, (0, 3, 1))
    kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
    function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
    builder.call(function, [address, *reading_data])


@_intrinsic(types.int64)
def lowest_bit(builder: Any, bits: Any) -> Any:
    """The position of the lowest set bit, and 64 if there is none."""
    return builder.cttz(bits, ir.IntType(1)(0))


@_intrinsic(types.int64)
def count_bits(builder: Any, bits: Any) -> Any:
    return builder.ctpop(bits)


@_intrinsic(types.uint64)
def leading_zeros(builder: Any, bits: Any) -> Any:
    return builder.ctlz(bits, ir.IntType(1)(0))
