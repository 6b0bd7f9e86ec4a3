"""How our kernels are compiled, and the one piece of explicit vector code under them."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

TILE = 8

_OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "fastmath": True, "error_model": "numpy"}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function once per installation, to run without the interpreter's lock."""
    return numba.njit(**_OPTIONS)(function)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a scalar function into the loops that call it, so that they vectorise."""
    return numba.njit(forceinline=True, **_OPTIONS)(function)


def _tile_product(
    _: Any, left: Any, right: Any, out: Any, row: Any, column: Any, first: Any, stop: Any
) -> Any:
    """Set the TILE x TILE block of `out` at (row, column) to that of left[:, first:stop] @ right[first:stop].

    All are C-ordered float32 matrices, and the rows of `right` are padded to whole tiles. The block may
    overhang `out`. Numba's vectoriser will not keep a block in registers, and BLAS neither skips the zeros of a
    band matrix nor pays off at our sizes; LLVM turns these vectors into whatever the processor has.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        left, right, out = (
            context.make_array(signature.args[i])(context, builder, arguments[i]) for i in range(3)
        )
        row, column, first, stop = arguments[3:]
        lanes, index, lane_index = ir.VectorType(ir.FloatType(), TILE), row.type, ir.IntType(32)

        def at(matrix: Any, y: Any, x: Any) -> Any:
            return builder.gep(
                matrix.data, [builder.add(builder.mul(y, builder.extract_value(matrix.shape, 1)), x)]
            )

        def spread(value: Any) -> Any:
            vector = builder.insert_element(ir.VectorType(value.type, TILE)(None), value, lane_index(0))
            return builder.shuffle_vector(vector, vector, ir.VectorType(lane_index, TILE)(None))

        last_row = builder.sub(builder.extract_value(left.shape, 0), index(1))
        rows = [builder.add(row, index(offset)) for offset in range(TILE)]
        rows = [builder.select(builder.icmp_signed("<", y, last_row), y, last_row) for y in rows]
        sums = [cgutils.alloca_once_value(builder, lanes(None)) for _ in rows]
        with cgutils.for_range(builder, stop, start=first) as loop:
            values = builder.load(builder.bitcast(at(right, loop.index, column), lanes.as_pointer()), align=4)
            for y, total in zip(rows, sums, strict=True):
                term = builder.fmul(spread(builder.load(at(left, y, loop.index))), values, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)

        room = builder.sub(builder.extract_value(out.shape, 1), column)
        with builder.if_else(builder.icmp_signed(">=", room, index(TILE)), likely=True) as (
            whole,
            overhanging,
        ):
            with whole:
                for y, total in zip(rows, sums, strict=True):
                    builder.store(
                        builder.load(total), builder.bitcast(at(out, y, column), lanes.as_pointer()), align=4
                    )
            with overhanging, cgutils.for_range(builder, room) as lane:
                for y, total in zip(rows, sums, strict=True):
                    value = builder.extract_element(builder.load(total), lane.index)
                    builder.store(value, at(out, y, builder.add(column, lane.index)))

    return types.void(left, right, out, *[types.intp] * 4), generate


tile_product: Any = intrinsic(_tile_product)
