"""How our kernels are compiled, and the one piece of explicit vector code under them."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from ...core.kernels import compiled

# Enough freedom to vectorise, but no reordering of sums and no approximate division.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"contract", "nnan", "ninf", "nsz"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function once, to run without the interpreter's lock."""
    return compiled(**_OPTIONS)(function)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a scalar function into the loops that call it, so that they vectorise."""
    return compiled(forceinline=True, **_OPTIONS)(function)


def tile_product(height: int, vectors: int, lanes: int) -> Any:
    """Return a function, for use in kernels, that computes one tile of a matrix product in registers.

    `tile(left, right, out, row, column, first, stop)` fills `height` rows and `vectors * lanes` columns of
    `out`, from (row, column) on, with those of `left[:, first:stop] @ right[first:stop]`. All three are
    C-ordered float32. The tile may overhang the last row, but not the last column.

    Numba's vectoriser will not keep a tile in registers, and BLAS neither skips the zeros of a band matrix
    nor pays off at our sizes. LLVM turns these vectors into whatever the processor has.
    """
    vector, int32 = ir.VectorType(ir.FloatType(), lanes), ir.IntType(32)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        left, right, out = (
            context.make_array(signature.args[i])(context, builder, arguments[i]) for i in range(3)
        )
        row, column, first, stop = arguments[3:]
        index = row.type

        def cell(matrix: Any, y: Any, x: Any) -> Any:
            return builder.gep(
                matrix.data, [builder.add(builder.mul(y, builder.extract_value(matrix.shape, 1)), x)]
            )

        def vectors_in(matrix: Any, y: Any) -> list[Any]:
            starts = [builder.gep(cell(matrix, y, column), [index(lanes * step)]) for step in range(vectors)]
            return [builder.bitcast(start, vector.as_pointer()) for start in starts]

        def spread(value: Any) -> Any:
            single = builder.insert_element(vector(None), value, int32(0))
            return builder.shuffle_vector(single, single, ir.VectorType(int32, lanes)(None))

        last_row = builder.sub(builder.extract_value(left.shape, 0), index(1))
        rows = [builder.add(row, index(offset)) for offset in range(height)]
        rows = [builder.select(builder.icmp_signed("<", y, last_row), y, last_row) for y in rows]
        sums = [[cgutils.alloca_once_value(builder, vector(None)) for _ in range(vectors)] for _ in rows]
        with cgutils.for_range(builder, stop, start=first) as loop:
            values = [builder.load(pointer, align=4) for pointer in vectors_in(right, loop.index)]
            for y, totals in zip(rows, sums, strict=True):
                weight = spread(builder.load(cell(left, y, loop.index)))
                for value, total in zip(values, totals, strict=True):
                    term = builder.fmul(weight, value, flags=["contract"])
                    builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        for y, totals in zip(rows, sums, strict=True):
            for pointer, total in zip(vectors_in(out, y), totals, strict=True):
                builder.store(builder.load(total), pointer, align=4)

    def tile(_: Any, left: Any, right: Any, out: Any, row: Any, column: Any, first: Any, stop: Any) -> Any:
        return types.void(left, right, out, *[types.intp] * 4), generate

    return intrinsic(tile)
