"""Products of bytes for kernels: sixteen pairs at a time, which is four times the work of a vector of floats.

A pair is one uint16. The vectors travel as `Lanes`, whose 256 bits then hold sixteen pairs or sixteen 16-bit sums.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from scenetune.simd import FLOATS, INTS, LANES, address_of, intrinsic, lanes_type

PAIRS = 2 * LANES

_SHORT = ir.IntType(16)
_SHORTS, _BYTES = ir.VectorType(_SHORT, PAIRS), ir.VectorType(ir.IntType(8), 2 * PAIRS)


@intrinsic
def store_pairs(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Eight pairs, each given as first + 256 * second. A fraction is dropped."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        eight = ir.VectorType(_SHORT, LANES)
        pairs = builder.trunc(builder.fptosi(values[2], INTS), eight)
        builder.store(pairs, address_of(context, builder, array, values[0], values[1], eight), align=2)
        return context.get_dummy_value()

    return (types.void(array, types.intp, lanes_type), generate) if array.dtype == types.uint16 else None


@intrinsic
def load_pairs(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(address_of(context, builder, array, values[0], values[1], FLOATS), align=2)

    return (lanes_type(array, types.intp), generate) if array.dtype == types.uint16 else None


@intrinsic
def add_pair_products(_: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    """To each sum, add the two products of its pair of unsigned bytes with its pair of signed ones."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        total, left, right = (builder.bitcast(value, _SHORTS) for value in values)
        if "+avx2" in context.codegen().magic_tuple()[2].split(","):
            kind = ir.FunctionType(_SHORTS, [_BYTES, _BYTES])
            function = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx2.pmadd.ub.sw")
            products = builder.call(function, [builder.bitcast(each, _BYTES) for each in (left, right)])
        else:
            byte = _SHORTS([8] * PAIRS)
            first = builder.mul(
                builder.lshr(builder.shl(left, byte), byte), builder.ashr(builder.shl(right, byte), byte)
            )
            products = builder.add(first, builder.mul(builder.lshr(left, byte), builder.ashr(right, byte)))
        return builder.bitcast(builder.add(total, products), FLOATS)

    return lanes_type(lanes_type, lanes_type, lanes_type), generate


@intrinsic
def sums_as_floats(_: Any, sums: Any) -> Any:
    """The first eight and the last eight."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        whole = builder.bitcast(values[0], _SHORTS)
        halves = (builder.shuffle_vector(whole, whole, INTS(list(range(at, at + LANES)))) for at in (0, LANES))
        return context.make_tuple(builder, signature.return_type, [builder.sitofp(half, FLOATS) for half in halves])

    return types.UniTuple(lanes_type, 2)(lanes_type), generate
