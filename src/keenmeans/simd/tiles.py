"""The inner loops: every pair from a tile of vectors and a panel of six, summed in registers.

Both are stored transposed: `tile[j]` holds element j of TILE vectors, one to a lane, and `panel[j]`
that of its PANEL members. Each operation returns a tuple: for each member, its TILE sums.

The float operations have issue slots to spare. With each element they prefetch a cache line or a
few, from the start of the view `ahead` on, so memory works while they do.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from keenmeans.simd.compiler import Typed, call, primitive
from keenmeans.simd.memory import CACHE_LINE, hint, read, write
from keenmeans.simd.target import TARGET, ByteDot
from keenmeans.simd.vectors import I32, I64, VectorType, broadcast, join, shuffle, suffix
from keenmeans.simd.views import address, set_width, shape_of

LANES = TARGET.lanes
PANEL = 6
_ACROSS = TARGET.registers // 8  # so the sums fill three quarters of the registers
TILE = LANES * _ACROSS
FETCHED = 4 * TILE // CACHE_LINE  # by `dot_products`: a whole float32 tile in one panel

# x86 multiplies unsigned by signed bytes, so there a tile's bytes are stored with this added.
BYTE_OFFSET = 128 if TARGET.byte_dot in (ByteDot.VNNI, ByteDot.PAIRS) else 0
# Without VNNI, x86 is twice as fast if it sums in 16 bits. Bytes 0 and 1 of each word then go to
# one sum, bytes 2 and 3 to another, and both are widened after a run of words. The caller keeps
# each run's true sums within int16, and |a| + |b| within 128 for both pairs in a panel's word.
SHORT_SUMS = TARGET.byte_dot is ByteDot.PAIRS
RUN_WORDS = 16 if SHORT_SUMS else 1 << 16

_WORDS = ir.VectorType(I32, LANES)
_SHORTS = ir.VectorType(ir.IntType(16), 2 * LANES)
_BYTES = ir.VectorType(ir.IntType(8), 4 * LANES)
_X86 = {8: "llvm.x86.avx2.{}", 16: "llvm.x86.avx512.{}.512"}

Step = Callable[[ir.IRBuilder, ir.Value, ir.Value, ir.Value], ir.Value]


def _accumulate(
    context: Any, builder: ir.IRBuilder, args: Any, span: Any, starts: list[ir.Value], step: Step
) -> list[ir.Value]:
    """sum = step(sum, tile element, panel element) for every pair, at each j that `span` yields."""
    lanes = starts[0].type.count
    tile, panel = set_width(builder, args[0], lanes * _ACROSS), set_width(builder, args[1], PANEL)
    slots = [cgutils.alloca_once_value(builder, start) for start in starts for _ in range(_ACROSS)]
    for j in span:
        columns = [
            read(builder, address(context, builder, tile, [j, I64(at * lanes)], lanes), lanes)
            for at in range(_ACROSS)
        ]
        for member in range(PANEL):
            scalar = builder.load(address(context, builder, panel, [j, I64(member)]))
            value = broadcast(builder, scalar, lanes)
            for column, slot in zip(columns, slots[member * _ACROSS :], strict=False):
                builder.store(step(builder, builder.load(slot), column, value), slot)
    return [builder.load(slot) for slot in slots]


def _loop(builder: ir.IRBuilder, first: ir.Value, last: ir.Value) -> Iterator[ir.Value]:
    with cgutils.for_range_slice(builder, first, last, I64(1)) as (j, _):
        yield j


def _by_member(builder: ir.IRBuilder, sums: list[ir.Value]) -> ir.Value:
    lines = [join(builder, sums[at : at + _ACROSS]) for at in range(0, len(sums), _ACROSS)]
    return cgutils.pack_array(builder, lines)


def _prefetch(builder: ir.IRBuilder, ahead: ir.Value, j: ir.Value, _: int, lines: int = 1) -> None:
    first = builder.mul(j, I64(lines * CACHE_LINE))
    for line in range(lines):
        hint(builder, ahead, builder.add(first, I64(line * CACHE_LINE)))


def _take_root(builder: ir.IRBuilder, squares: ir.Value, j: ir.Value, lanes: int) -> None:
    at = builder.mul(j, I64(lanes))
    with builder.if_then(builder.icmp_signed("<", at, shape_of(builder, squares)[0])):
        pointer = builder.gep(builder.extract_value(squares, 0), [at])
        value = read(builder, pointer, lanes)
        write(builder, pointer, call(builder, f"llvm.sqrt.{suffix(value.type)}", value.type, value))


def _float_sums(
    tile: Any, panel: Any, ahead: Any, step: Step, aside: Callable[..., None] = _prefetch
) -> Typed:
    lanes = LANES * 32 // tile.dtype.bitwidth

    def emit(context: Any, builder: ir.IRBuilder, _: Any, args: list[ir.Value]) -> ir.Value:
        zero = ir.VectorType(context.get_value_type(tile.dtype), lanes)(None)

        def span() -> Iterator[ir.Value]:
            for j in _loop(builder, I64(0), shape_of(builder, args[1])[0]):
                aside(builder, args[2], j, lanes)
                yield j

        return _by_member(
            builder, _accumulate(context, builder, args, span(), [zero] * PANEL, step)
        )

    return types.UniTuple(VectorType(tile.dtype, lanes * _ACROSS), PANEL)(tile, panel, ahead), emit


def _add_product(builder: ir.IRBuilder, total: ir.Value, x: ir.Value, y: ir.Value) -> ir.Value:
    return call(builder, f"llvm.fmuladd.{suffix(total.type)}", total.type, x, y, total)


def _add_square(builder: ir.IRBuilder, total: ir.Value, x: ir.Value, y: ir.Value) -> ir.Value:
    difference = builder.fsub(x, y)
    return _add_product(builder, total, difference, difference)


@primitive
def dot_products(_: Any, tile: Any, panel: Any, ahead: Any) -> Typed:
    return _float_sums(tile, panel, ahead, _add_product, partial(_prefetch, lines=FETCHED))


@primitive
def dots_and_roots(_: Any, tile: Any, panel: Any, squares: Any) -> Typed:
    """`dot_products`, which for each element turns one register's worth of `squares` into their
    roots, in place of prefetching. Roots are slow, but have a unit of their own."""
    return _float_sums(tile, panel, squares, _add_product, _take_root)


@primitive
def squared_differences(_: Any, tile: Any, panel: Any, ahead: Any) -> Typed:
    """In float64 a tile is half as wide."""
    return _float_sums(tile, panel, ahead, _add_square)


def _add_bytes(builder: ir.IRBuilder, total: ir.Value, x: ir.Value, y: ir.Value) -> ir.Value:
    x, y = builder.bitcast(x, _BYTES), builder.bitcast(y, _BYTES)
    if TARGET.byte_dot is ByteDot.VNNI:
        return call(builder, f"llvm.x86.avx512.vpdpbusd.{32 * LANES}", _WORDS, total, x, y)
    if TARGET.byte_dot is ByteDot.ARM:
        return call(builder, "llvm.aarch64.neon.sdot.v4i32.v16i8", _WORDS, total, x, y)
    if TARGET.byte_dot is ByteDot.PAIRS:
        name = _X86[LANES].format("pmadd.ub.sw" if LANES == 8 else "pmaddubs.w")
        shorts = builder.add(builder.bitcast(total, _SHORTS), call(builder, name, _SHORTS, x, y))
        return builder.bitcast(shorts, _WORDS)
    wide = ir.VectorType(I32, 4 * LANES)
    products = builder.mul(builder.sext(x, wide), builder.sext(y, wide))
    for byte in range(4):
        total = builder.add(total, shuffle(builder, products, range(byte, 4 * LANES, 4)))
    return total


def _widen(builder: ir.IRBuilder, total: ir.Value) -> ir.Value:
    if not SHORT_SUMS:
        return total
    name = _X86[LANES].format("pmadd.wd" if LANES == 8 else "pmaddw.d")
    return call(builder, name, _WORDS, builder.bitcast(total, _SHORTS), _SHORTS([1] * 2 * LANES))


@primitive
def byte_products(_: Any, tile: Any, panel: Any, starts: Any) -> Typed:
    """Dot products of bytes, four to a 32-bit word, as int32.

    Each run of words is summed from `starts[run, member]`, which cancels BYTE_OFFSET.
    """

    def emit(context: Any, builder: ir.IRBuilder, _: Any, args: list[ir.Value]) -> ir.Value:
        depth, table = shape_of(builder, args[1])[0], set_width(builder, args[2], PANEL)

        def sum_run(run: ir.Value, whole: bool) -> list[ir.Value]:
            pointers = (address(context, builder, table, [run, I64(i)]) for i in range(PANEL))
            starts = [broadcast(builder, builder.load(pointer), LANES) for pointer in pointers]
            first = builder.mul(run, I64(RUN_WORDS))
            last = builder.add(first, I64(RUN_WORDS)) if whole else depth
            span = _loop(builder, first, last)
            return [
                _widen(builder, x)
                for x in _accumulate(context, builder, args, span, starts, _add_bytes)
            ]

        final = builder.sub(shape_of(builder, table)[0], I64(1))
        slots = [cgutils.alloca_once_value(builder, value) for value in sum_run(final, whole=False)]
        for run in _loop(builder, I64(0), final) if SHORT_SUMS else ():
            for slot, value in zip(slots, sum_run(run, whole=True), strict=True):
                builder.store(builder.add(value, builder.load(slot)), slot)
        return _by_member(builder, [builder.load(slot) for slot in slots])

    return types.UniTuple(VectorType(types.int32, TILE), PANEL)(tile, panel, starts), emit


@primitive
def add_byte_products(_: Any, sums: Any, codes: Any, others: Any) -> Typed:
    """To each of the int32 `sums`, add the product of a word of `codes`, as in a tile, and one of
    `others`, as in a panel. These fill one register, and repeat."""

    def emit(_: Any, builder: ir.IRBuilder, __: Any, args: list[ir.Value]) -> ir.Value:
        parts = []
        for at in range(0, sums.lanes, LANES):
            total, x = (shuffle(builder, each, range(at, at + LANES)) for each in args[:2])
            found = _add_bytes(builder, _WORDS(None) if SHORT_SUMS else total, x, args[2])
            parts.append(builder.add(total, _widen(builder, found)) if SHORT_SUMS else found)
        return join(builder, parts)

    return sums(sums, codes, others), emit
