"""Vectors of four float64 lanes, and prefetching, for compiled code.

Writing the vectors out, instead of letting the compiler reorder sums, fixes the order of every addition.
A score then has the same bits however rows are blocked, batched or shared between threads.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 4
LINE_BYTES = 64

_INT32 = ir.IntType(32)
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Vector")


_vector = _VectorType()
register_model(_VectorType)(lambda manager, numba_type: models.PrimitiveModel(manager, numba_type, _VECTOR))


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


def _shuffle(builder: Any, a: Any, b: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_INT32, LANES), lanes))


def _repeat(builder: Any, scalar: Any) -> Any:
    single = builder.insert_element(ir.VectorType(scalar.type, LANES)(ir.Undefined), scalar, _INT32(0))
    return _shuffle(builder, single, single, [0] * LANES)


def _address(context: Any, builder: Any, signature: Any, args: Any, count: Any = None) -> Any:
    """The address of `array[index]`. With bounds checking on, `count` items from there must exist."""
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, args[0])
    index = context.cast(builder, args[1], index_type, types.intp)
    if count is not None and context.enable_boundscheck:
        with builder.if_then(builder.icmp_signed(">", count, count.type(0))):
            for end in (index, builder.add(index, builder.sub(count, count.type(1)))):
                cgutils.do_boundscheck(context, builder, end, array.nitems)
    return builder.gep(array.data, [index])


def _widen(builder: Any, vector: Any) -> Any:
    if isinstance(vector.type.element, ir.IntType):
        return builder.uitofp(vector, _VECTOR)
    return vector if vector.type == _VECTOR else builder.fpext(vector, _VECTOR)


# The functions below index a contiguous array by its flat position, and take float64, float32 or uint8 items.


@intrinsic
def load(typing_context: Any, array: Any, index: Any) -> Any:
    """The four items from `index` on."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature, args, cgutils.intp_t(LANES))
        vector_type = ir.VectorType(context.get_data_type(array.dtype), LANES)
        return _widen(builder, builder.load(builder.bitcast(address, vector_type.as_pointer()), align=1))

    return _vector(array, index), generate


@intrinsic
def load_first(typing_context: Any, array: Any, index: Any, count: Any) -> Any:
    """Up to `count` items from `index` on. The other lanes are zero.

    Their memory need not exist, but if it does the processor may wait for it, so prefetch the whole vector.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = cgutils.intp_t(LANES)
        wanted = builder.select(builder.icmp_signed("<", args[2], lanes), args[2], lanes)
        address = _address(context, builder, signature, args, wanted)
        vector_type = ir.VectorType(context.get_data_type(array.dtype), LANES)
        positions = ir.Constant(ir.VectorType(cgutils.intp_t, LANES), list(range(LANES)))
        mask = builder.icmp_signed("<", positions, _repeat(builder, args[2]))
        name = f"llvm.masked.load.v{LANES}{vector_type.element.intrinsic_name}.p0"
        address = builder.bitcast(address, vector_type.as_pointer())
        return _widen(builder, _call(builder, name, vector_type, address, _INT32(1), mask, vector_type(None)))

    return _vector(array, index, types.intp), generate


@intrinsic
def store(typing_context: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write four float64 items from `index` on."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args, cgutils.intp_t(LANES))
        builder.store(args[2], builder.bitcast(address, _VECTOR.as_pointer()), align=1)

    return (types.void(array, index, vector), generate) if array.dtype == types.float64 else None


@intrinsic
def item(typing_context: Any, array: Any, index: Any) -> Any:
    """One item, without the test for a negative index that `array[index]` makes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, cgutils.intp_t(1)), align=1)

    return array.dtype(array, index), generate


@intrinsic
def shared_item(typing_context: Any, array: Any, index: Any) -> Any:
    """One int64 that another thread writes, read anew each time."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(_address(context, builder, signature, args, cgutils.intp_t(1)), "monotonic", 8)

    return types.int64(array, index), generate


@intrinsic
def put(typing_context: Any, array: Any, index: Any, value: Any) -> Any:
    """Write one item, without the test for a negative index."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args, cgutils.intp_t(1)))

    return types.void(array, index, array.dtype), generate


@intrinsic
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Start loading an item's cache line. Any index is safe, since a prefetch never faults."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, args), cgutils.voidptr_t)
        read, keep_close, data = _INT32(0), _INT32(3), _INT32(1)
        call = _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, read, keep_close, data)
        # This keeps the compiler from unrolling the loop around it, which for short rows costs more than it saves.
        call.attributes.add("convergent")

    return types.void(array, index), generate


@intrinsic
def items_per_line(typing_context: Any, array: Any) -> Any:
    """How many items fill a cache line, as a constant."""
    count = 8 * LINE_BYTES // array.dtype.bitwidth
    return types.intp(array), lambda context, builder, signature, args: cgutils.intp_t(count)


@intrinsic
def splat(typing_context: Any, scalar: Any) -> Any:
    """One number in every lane."""
    return _vector(types.float64), lambda context, builder, signature, args: _repeat(builder, args[0])


@intrinsic
def vector_of(typing_context: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Four numbers, one to a lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = _VECTOR(ir.Undefined)
        for lane, number in enumerate(args):
            vector = builder.insert_element(vector, number, _INT32(lane))
        return vector

    return _vector(*[types.float64] * LANES), generate


@intrinsic
def add(typing_context: Any, a: Any, b: Any) -> Any:
    return _vector(a, b), lambda context, builder, signature, args: builder.fadd(*args)


@intrinsic
def fma(typing_context: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, for three vectors or three numbers."""
    kind, name = (_vector, f"v{LANES}f64") if a == _vector else (types.float64, "f64")

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, f"llvm.fmuladd.{name}", args[0].type, *args)

    return kind(kind, kind, kind), generate


@intrinsic
def outside(typing_context: Any, vector: Any, low: Any, high: Any) -> Any:
    """A bit for each lane that is not strictly between two numbers, which includes NaN."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        below = builder.fcmp_unordered("<=", args[0], _repeat(builder, args[1]))
        above = builder.fcmp_unordered(">=", args[0], _repeat(builder, args[2]))
        return builder.zext(builder.bitcast(builder.or_(below, above), ir.IntType(LANES)), cgutils.intp_t)

    return types.intp(vector, types.float64, types.float64), generate


@intrinsic
def lowest_bit(typing_context: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""
    return types.intp(types.intp), lambda context, builder, signature, args: builder.cttz(args[0], cgutils.true_bit)


@intrinsic
def total(typing_context: Any, vector: Any) -> Any:
    """The sum of the lanes, as (0 + 1) + (2 + 3)."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        a, b, c, d = (builder.extract_element(args[0], _INT32(lane)) for lane in range(LANES))
        return builder.fadd(builder.fadd(a, b), builder.fadd(c, d))

    return types.float64(vector), generate


@intrinsic
def totals(typing_context: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """The `total` of four vectors, one to a lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def sum_lanes(u: Any, v: Any, left: list[int], right: list[int]) -> Any:
            return builder.fadd(_shuffle(builder, u, v, left), _shuffle(builder, u, v, right))

        ab = sum_lanes(args[0], args[1], [0, 4, 2, 6], [1, 5, 3, 7])
        cd = sum_lanes(args[2], args[3], [0, 4, 2, 6], [1, 5, 3, 7])
        return sum_lanes(ab, cd, [0, 1, 4, 5], [2, 3, 6, 7])

    return _vector(a, b, c, d), generate
