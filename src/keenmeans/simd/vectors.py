"""A SIMD vector type for kernels, and its arithmetic.

A vector has any number of lanes; LLVM splits it among the target's registers. The operators and the
functions here work lane by lane, and a scalar operand is converted to the vector's type.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from keenmeans.simd.compiler import Emit, Typed, call, primitive
from keenmeans.simd.halves import HALF, widen_halves

type Vector = Any  # exists only in compiled code
I32, I64 = ir.IntType(32), ir.IntType(64)


class VectorType(types.Type):
    def __init__(self, dtype: types.Type, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"{dtype}x{lanes}")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.lanes))


def is_float(value: ir.Value) -> bool:
    return not isinstance(getattr(value.type, "element", value.type), ir.IntType)


def suffix(kind: ir.Type) -> str:
    """How a type is spelt in the name of one of LLVM's intrinsics."""
    if isinstance(kind, ir.VectorType):
        return f"v{kind.count}{kind.element.intrinsic_name}"
    return str(kind.intrinsic_name)


def shuffle(
    builder: ir.IRBuilder, first: ir.Value, picks: Iterable[int], second: ir.Value | None = None
) -> ir.Value:
    """Pick lanes by number; those of `second` are numbered after those of `first`."""
    lanes = list(picks)
    return builder.shuffle_vector(first, second or first, ir.VectorType(I32, len(lanes))(lanes))


def broadcast(builder: ir.IRBuilder, scalar: ir.Value, lanes: int) -> ir.Value:
    single = builder.insert_element(ir.VectorType(scalar.type, 1)(None), scalar, I32(0))
    return shuffle(builder, single, [0] * lanes)


def join(builder: ir.IRBuilder, parts: list[ir.Value]) -> ir.Value:
    """Concatenate a power of two of like vectors."""
    while len(parts) > 1:
        lanes = range(2 * parts[0].type.count)
        parts = [shuffle(builder, parts[i], lanes, parts[i + 1]) for i in range(0, len(parts), 2)]
    return parts[0]


def _first_vector(*kinds: types.Type) -> VectorType | None:
    return next((kind for kind in kinds if isinstance(kind, VectorType)), None)


def _operands(
    context: Any, builder: ir.IRBuilder, vector: VectorType, kinds: Any, args: Any
) -> list[ir.Value]:
    return [
        arg
        if isinstance(kind, VectorType)
        else broadcast(builder, context.cast(builder, arg, kind, vector.dtype), vector.lanes)
        for kind, arg in zip(kinds, args, strict=True)
    ]


def _define_operator(symbol: Any, emit: Callable[..., ir.Value], compares: bool = False) -> None:
    def typer(left: types.Type, right: types.Type) -> VectorType | None:
        vector = _first_vector(left, right)
        return VectorType(types.boolean, vector.lanes) if vector and compares else vector

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        vector = _first_vector(*signature.args)
        assert vector is not None
        return emit(builder, *_operands(context, builder, vector, signature.args, args))

    type_callable(symbol)(lambda _: typer)
    lower_builtin(symbol, VectorType, VectorType)(lower)
    lower_builtin(symbol, VectorType, types.Any)(lower)
    lower_builtin(symbol, types.Number, VectorType)(lower)


def _arithmetic(name: str) -> Callable[..., ir.Value]:
    return lambda builder, x, y: getattr(builder, f"f{name}" if is_float(x) else name)(x, y)


def _comparison(sign: str) -> Callable[..., ir.Value]:
    return lambda builder, x, y: (builder.fcmp_ordered if is_float(x) else builder.icmp_signed)(
        sign, x, y
    )


for _name in ("add", "sub", "mul", "and_", "or_", "xor"):
    _define_operator(getattr(operator, _name), _arithmetic(_name))
    _define_operator(getattr(operator, f"i{_name.rstrip('_')}"), _arithmetic(_name))
_define_operator(operator.truediv, _arithmetic("div"))  # of floats only
_define_operator(operator.lshift, _arithmetic("shl"))
_define_operator(operator.rshift, _arithmetic("lshr"))  # fills with zeros
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define_operator(getattr(operator, _name), _comparison(_sign), compares=True)


def _lanewise(kinds: tuple[types.Type, ...], compute: Callable[..., ir.Value]) -> Typed:
    vector = _first_vector(*kinds)
    if vector is None:
        return None
    return vector(*kinds), lambda context, builder, _, args: compute(
        builder, *_operands(context, builder, vector, kinds, args)
    )


def _llvm(name: str) -> Callable[..., ir.Value]:
    return lambda builder, x, *more: call(
        builder, f"llvm.{name}.{suffix(x.type)}", x.type, x, *more
    )


def _choose(sign: str) -> Callable[..., ir.Value]:
    return lambda builder, x, y: builder.select(_comparison(sign)(builder, x, y), x, y)


@primitive
def fma(_: Any, x: Any, y: Any, z: Any) -> Typed:
    """x * y + z, fused where the processor can."""
    return _lanewise((x, y, z), _llvm("fmuladd"))


@primitive
def minimum(_: Any, x: Any, y: Any) -> Typed:
    """The smaller; y where either is NaN."""
    return _lanewise((x, y), _choose("<"))


@primitive
def maximum(_: Any, x: Any, y: Any) -> Typed:
    """The larger; y where either is NaN."""
    return _lanewise((x, y), _choose(">"))


@primitive
def sqrt(_: Any, x: Any) -> Typed:
    return _lanewise((x,), _llvm("sqrt"))


@primitive
def absolute(_: Any, x: Any) -> Typed:
    return _lanewise((x,), _llvm("fabs"))


@primitive
def where(_: Any, mask: Any, yes: Any, no: Any) -> Typed:
    vector = _first_vector(yes, no)
    if vector is None:
        return None
    return vector(mask, yes, no), lambda context, builder, _, args: builder.select(
        args[0], *_operands(context, builder, vector, (yes, no), args[1:])
    )


@primitive
def splat(_: Any, value: Any, lanes: Any) -> Typed:
    """A vector with `value` in every lane."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    vector = VectorType(types.unliteral(value), lanes.literal_value)
    return vector(value, lanes), lambda _, builder, __, args: broadcast(
        builder, args[0], vector.lanes
    )


@primitive
def lane_numbers(_: Any, lanes: Any) -> Typed:
    """0, 1, 2 and so on, as int32."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    count = lanes.literal_value
    numbers = ir.VectorType(I32, count)(list(range(count)))
    return VectorType(types.int32, count)(lanes), lambda *_: numbers


def _conversion(x: VectorType, dtype: types.Type) -> Emit:
    def emit(context: Any, builder: ir.IRBuilder, _: Any, args: list[ir.Value]) -> ir.Value:
        value, source = args[0], x.dtype
        if source == HALF:
            value, source = widen_halves(builder, value), types.float32
        if source == dtype:
            return value
        narrows = dtype.bitwidth < source.bitwidth
        if isinstance(source, types.Float) and isinstance(dtype, types.Integer):
            step = builder.fptosi
        elif isinstance(source, types.Float):
            step = builder.fptrunc if narrows else builder.fpext
        elif isinstance(dtype, types.Float):
            step = builder.sitofp if source.signed else builder.uitofp
        else:
            step = builder.trunc if narrows else builder.sext if source.signed else builder.zext
        return step(value, context.get_value_type(VectorType(dtype, x.lanes)))

    return emit


@primitive
def convert(_: Any, x: Any, like: Any) -> Typed:
    """Each lane as the type of `like`, a NumPy scalar class or a view."""
    return VectorType(like.dtype, x.lanes)(x, like), _conversion(x, like.dtype)


@primitive
def as_float(_: Any, x: Any) -> Typed:
    """As float32 if that holds every value of x's type, and otherwise as float64."""
    dtype = types.float32 if x.dtype.bitwidth <= 16 or x.dtype == types.float32 else types.float64
    return VectorType(dtype, x.lanes)(x), _conversion(x, dtype)


@primitive
def reinterpret(_: Any, x: Any, like: Any) -> Typed:
    """The same bits as lanes of another type."""
    result = VectorType(like.dtype, x.lanes * x.dtype.bitwidth // like.dtype.bitwidth)
    return result(x, like), lambda context, builder, _, args: builder.bitcast(
        args[0], context.get_value_type(result)
    )


@primitive
def swap_neighbours(_: Any, x: Any) -> Typed:
    """Exchange lanes 0 and 1, 2 and 3, and so on."""
    return _lanewise((x,), lambda builder, v: shuffle(builder, v, (i ^ 1 for i in range(x.lanes))))


@primitive
def repeat(_: Any, x: Any, times: Any) -> Typed:
    """The whole vector several times over."""
    if not isinstance(times, types.IntegerLiteral):
        return None
    picks = list(range(x.lanes)) * times.literal_value
    return VectorType(x.dtype, len(picks))(x, times), lambda _, builder, __, args: shuffle(
        builder, args[0], picks
    )


def _reduction(x: VectorType, combine: Callable[..., ir.Value], neighbours: bool = False) -> Typed:
    def emit(_: Any, builder: ir.IRBuilder, __: Any, args: list[ir.Value]) -> ir.Value:
        value = args[0]
        while (count := value.type.count) > 1:
            halves = (
                (range(0, count, 2), range(1, count, 2))
                if neighbours
                else (range(count // 2), range(count // 2, count))
            )
            value = combine(builder, *(shuffle(builder, value, half) for half in halves))
        return builder.extract_element(value, I32(0))

    return x.dtype(x), emit


@primitive
def total(_: Any, x: Any) -> Typed:
    return _reduction(x, _arithmetic("add"))


@primitive
def pairwise_total(_: Any, x: Any) -> Typed:
    """Slower than `total`, but in the order of NumPy's `sum`: neighbours first."""
    return _reduction(x, _arithmetic("add"), neighbours=True)


@primitive
def quartet(_: Any, a: Any, b: Any, c: Any, d: Any) -> Typed:
    """Four like vectors, end to end."""
    return VectorType(a.dtype, 4 * a.lanes)(a, b, c, d), lambda _, builder, __, args: join(
        builder, list(args)
    )


@primitive
def quartet_totals(_: Any, x: Any) -> Typed:
    """The total of each quarter."""

    def emit(_: Any, builder: ir.IRBuilder, __: Any, args: list[ir.Value]) -> ir.Value:
        value = args[0]
        while (count := value.type.count) > 4:
            halves = (shuffle(builder, value, range(odd, count, 2)) for odd in (0, 1))
            value = _arithmetic("add")(builder, *halves)
        return value

    return VectorType(x.dtype, 4)(x), emit


@primitive
def largest(_: Any, x: Any) -> Typed:
    return _reduction(x, _choose(">"))


@primitive
def bits(_: Any, mask: Any) -> Typed:
    """A comparison's result as an integer, with lane 0 in the lowest bit."""
    return types.int64(mask), lambda _, builder, __, args: builder.zext(
        builder.bitcast(args[0], ir.IntType(mask.lanes)), I64
    )


@primitive
def count_bits(_: Any, x: Any) -> Typed:
    """The number of set bits in an integer, or in each lane."""
    return types.unliteral(x)(x), lambda _, builder, __, args: _llvm("ctpop")(builder, args[0])


@primitive
def lowest_bit(_: Any, x: Any) -> Typed:
    """The position of the lowest set bit in an integer, or in each lane."""
    return types.unliteral(x)(x), lambda _, builder, __, args: _llvm("cttz")(
        builder, args[0], ir.IntType(1)(0)
    )
