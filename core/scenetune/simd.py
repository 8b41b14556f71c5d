"""Eight floats at a time, for kernels.

Whether a plain loop vectorises changes with small edits and compiler versions, and no plain loop keeps a tile of sums
in registers. These are LLVM's own vector operations, which it lowers to whatever the processor has, even scalar code.
Indices count elements of a C-contiguous array as if it were flat, and are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

LANES = 8

Lanes = Any  # the type exists only in compiled code

intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
FLOATS, INTS = ir.VectorType(_FLOAT, LANES), ir.VectorType(_INT, LANES)


def padded(count: int, multiple: int = LANES) -> int:
    return -(-count // multiple) * multiple


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Lanes")


lanes_type = LanesType()
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, FLOATS))


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == lanes_type:
        return value
    first = builder.insert_element(FLOATS(ir.Undefined), context.cast(builder, value, kind, types.float32), _INT(0))
    return builder.shuffle_vector(first, first, INTS(None))


def _lane_wise(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap `emit(builder, *vectors)` so that it also takes numbers, which fill every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *(_as_lanes(context, builder, *pair) for pair in zip(values, signature.args, strict=True)))

    return generate


def _typed(emit: Callable[..., Any], *kinds: Any) -> Any:
    return lanes_type(*kinds), _lane_wise(emit)


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *vectors: Any) -> Any:
        kind = ir.FunctionType(FLOATS, [FLOATS] * len(vectors))
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32"), vectors)

    return emit


def _choose(builder: Any, left: Any, right: Any, if_less: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), if_less, otherwise)


def address_of(context: Any, builder: Any, kind: Any, array: Any, index: Any, pointee: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), pointee.as_pointer())


def _define_operator(function: Callable[..., Any], instruction: str) -> None:
    type_callable(function)(lambda context: lambda left, right: lanes_type if lanes_type in (left, right) else None)
    for kinds in ((LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType)):
        lower_builtin(function, *kinds)(_lane_wise(lambda builder, a, b: getattr(builder, instruction)(a, b)))


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


@intrinsic
def splat(_: Any, number: Any) -> Any:
    return _typed(lambda builder, vector: vector, number)


@intrinsic
def fma(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """left * right + addend"""
    return _typed(_llvm("fmuladd"), left, right, addend)


@intrinsic
def sqrt(_: Any, value: Any) -> Any:
    return _typed(_llvm("sqrt"), value)


@intrinsic
def absolute(_: Any, value: Any) -> Any:
    return _typed(_llvm("fabs"), value)


@intrinsic
def floor(_: Any, value: Any) -> Any:
    return _typed(_llvm("floor"), value)


@intrinsic
def where_less(_: Any, left: Any, right: Any, if_less: Any, otherwise: Any) -> Any:
    return _typed(_choose, left, right, if_less, otherwise)


@intrinsic
def minimum(_: Any, left: Any, right: Any) -> Any:
    return _typed(lambda builder, a, b: _choose(builder, a, b, a, b), left, right)


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    return _typed(lambda builder, a, b: _choose(builder, b, a, a, b), left, right)


@intrinsic
def power_of_two(_: Any, exponent: Any) -> Any:
    """For whole exponents from -126 to 127; -127 gives 0."""

    def emit(builder: Any, vector: Any) -> Any:
        biased = builder.add(builder.fptosi(vector, INTS), INTS([127] * LANES))
        return builder.bitcast(builder.shl(biased, INTS([23] * LANES)), FLOATS)

    return _typed(emit, exponent)


def _across(combine: Callable[..., Any]) -> Any:
    def emit(builder: Any, vector: Any) -> Any:
        for distance in (4, 2, 1):
            partners = builder.shuffle_vector(vector, vector, INTS([lane ^ distance for lane in range(LANES)]))
            vector = combine(builder, vector, partners)
        return builder.extract_element(vector, _INT(0))

    return types.float32(lanes_type), _lane_wise(emit)


@intrinsic
def total(_: Any, value: Any) -> Any:
    return _across(lambda builder, a, b: builder.fadd(a, b))


@intrinsic
def least(_: Any, value: Any) -> Any:
    return _across(lambda builder, a, b: _choose(builder, a, b, a, b))


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """From a float32 or uint8 array."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        stored = FLOATS if array.dtype == types.float32 else ir.VectorType(ir.IntType(8), LANES)
        vector = builder.load(address_of(context, builder, array, values[0], values[1], stored), align=1)
        return vector if stored is FLOATS else builder.uitofp(vector, FLOATS)

    return (lanes_type(array, types.intp), generate) if array.dtype in (types.float32, types.uint8) else None


@intrinsic
def load_one(_: Any, array: Any, index: Any) -> Any:
    """One element in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        number = builder.load(address_of(context, builder, array, values[0], values[1], _FLOAT))
        return _as_lanes(context, builder, number, types.float32)

    return (lanes_type(array, types.intp), generate) if array.dtype == types.float32 else None


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], address_of(context, builder, array, values[0], values[1], FLOATS), align=4)
        return context.get_dummy_value()

    return (types.void(array, types.intp, lanes_type), generate) if array.dtype == types.float32 else None


@intrinsic
def gather_neighbours(_: Any, values: Any, positions: Any, index: Any) -> Any:
    """`values[p]` and `values[p + 1]` of a uint16 array, for the eight uint32 `positions` from `index` on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        both = INTS(ir.Undefined)
        for lane in range(LANES):
            at = builder.add(arguments[2], arguments[2].type(lane))
            position = builder.zext(
                builder.load(address_of(context, builder, positions, arguments[1], at, _INT)), at.type
            )
            pair = builder.load(address_of(context, builder, values, arguments[0], position, _INT), align=2)
            both = builder.insert_element(both, pair, _INT(lane))
        halves = builder.and_(both, INTS([0xFFFF] * LANES)), builder.lshr(both, INTS([16] * LANES))
        return context.make_tuple(builder, signature.return_type, [builder.sitofp(half, FLOATS) for half in halves])

    if (values.dtype, positions.dtype) != (types.uint16, types.uint32):
        return None
    return types.UniTuple(lanes_type, 2)(values, positions, types.intp), generate


@intrinsic
def lanes_below(_: Any, value: Any, limit: Any) -> Any:
    """Bit i is set where lane i is less than the limit."""

    def emit(builder: Any, left: Any, right: Any) -> Any:
        return builder.zext(builder.bitcast(builder.fcmp_ordered("<", left, right), ir.IntType(LANES)), ir.IntType(64))

    return types.int64(value, limit), _lane_wise(emit)


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, values: builder.cttz(values[0], cgutils.false_bit)


@intrinsic
def bit_count(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, values: builder.ctpop(values[0])


@intrinsic
def store_whole(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Into a uint32 array, for lanes that hold small whole numbers."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = address_of(context, builder, array, values[0], values[1], INTS)
        builder.store(builder.fptosi(values[2], INTS), address, align=4)
        return context.get_dummy_value()

    return (types.void(array, types.intp, lanes_type), generate) if array.dtype == types.uint32 else None


@intrinsic
def add_four(_: Any, array: Any, index: Any, left: Any, right: Any) -> Any:
    """Add the first four lanes of left * right to four elements of a float32 array."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        four = ir.VectorType(_FLOAT, 4)
        halves = [builder.shuffle_vector(each, each, ir.VectorType(_INT, 4)([0, 1, 2, 3])) for each in values[2:]]
        address = address_of(context, builder, array, values[0], values[1], four)
        function = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(four, [four] * 3), "llvm.fmuladd.v4f32"
        )
        builder.store(builder.call(function, [*halves, builder.load(address, align=4)]), address, align=4)
        return context.get_dummy_value()

    return (types.void(array, types.intp, lanes_type, lanes_type), generate) if array.dtype == types.float32 else None


# Each stage pairs the vectors that lie a distance apart, and gives the lanes of the two that replace them.
_TRANSPOSITION = (
    (1, [0, 8, 1, 9, 4, 12, 5, 13], [2, 10, 3, 11, 6, 14, 7, 15]),
    (2, [0, 1, 8, 9, 4, 5, 12, 13], [2, 3, 10, 11, 6, 7, 14, 15]),
    (4, [0, 1, 2, 3, 8, 9, 10, 11], [4, 5, 6, 7, 12, 13, 14, 15]),
)


@intrinsic
def transpose_tile(_: Any, source: Any, start: Any, step: Any, target: Any, target_start: Any, target_step: Any) -> Any:
    """Copy eight vectors, `step` apart, so that lane j of vector i becomes lane i of vector j."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def address(kind: Any, number: int, array: Any, first: Any, distance: Any) -> Any:
            index = builder.add(first, builder.mul(distance, distance.type(number)))
            return address_of(context, builder, kind, array, index, FLOATS)

        rows = [builder.load(address(source, number, *values[:3]), align=4) for number in range(LANES)]
        for distance, low, high in _TRANSPOSITION:
            for first in (number for number in range(LANES) if not number & distance):
                pair = rows[first], rows[first + distance]
                rows[first], rows[first + distance] = (builder.shuffle_vector(*pair, INTS(at)) for at in (low, high))
        for number, row in zip((0, 2, 1, 3, 4, 6, 5, 7), rows, strict=True):
            builder.store(row, address(target, number, *values[3:]), align=4)
        return context.get_dummy_value()

    if (source.dtype, target.dtype) != (types.float32, types.float32):
        return None
    return types.void(source, types.intp, types.intp, target, types.intp, types.intp), generate
