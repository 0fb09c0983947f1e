"""Moving vectors to and from views."""

from collections.abc import Iterator
from ctypes import addressof, c_char
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numpy.typing import DTypeLike, NDArray

from keenmeans.simd.compiler import Typed, call, primitive
from keenmeans.simd.vectors import I32, I64, VectorType, broadcast, join, shuffle, suffix
from keenmeans.simd.views import View, address, make_view, shape_of

CACHE_LINE = 64


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """An array that starts on a cache line, so that no whole vector in it straddles two."""
    size = np.dtype(dtype).itemsize
    for length in shape:
        size *= length
    room = np.zeros(size + CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, room, -addressof(c_char.from_buffer(room.data)) % CACHE_LINE)


def read(builder: ir.IRBuilder, pointer: ir.Value, lanes: int) -> ir.Value:
    vector = ir.VectorType(pointer.type.pointee, lanes)
    return builder.load(builder.bitcast(pointer, vector.as_pointer()), align=1)


def write(builder: ir.IRBuilder, pointer: ir.Value, vector: ir.Value) -> None:
    builder.store(vector, builder.bitcast(pointer, vector.type.as_pointer()), align=1)


def _listed(
    context: Any, builder: ir.IRBuilder, listed: ir.Value, lanes: int
) -> Iterator[ir.Value]:
    # Lane by lane: the processors' own gathers are no faster, and on some far slower.
    for lane in range(lanes):
        yield builder.zext(builder.load(address(context, builder, listed, [I64(lane)])), I64)


@primitive
def load(_: Any, view: Any, at: Any, lanes: Any) -> Typed:
    """view[at : at + lanes]"""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    count = lanes.literal_value
    return VectorType(view.dtype, count)(view, types.intp, lanes), lambda c, builder, _, args: read(
        builder, address(c, builder, args[0], args[1:2], count), count
    )


@primitive
def load_tail(_: Any, view: Any, at: Any, lanes: Any) -> Typed:
    """view[at : at + lanes], with zeros for what lies past the view's end."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    result = VectorType(view.dtype, lanes.literal_value)

    def emit(context: Any, builder: ir.IRBuilder, _: Any, args: list[ir.Value]) -> ir.Value:
        vector = context.get_value_type(result)
        left = builder.trunc(builder.sub(builder.extract_value(args[0], [1, 0]), args[1]), I32)
        numbers = ir.VectorType(I32, vector.count)(list(range(vector.count)))
        inside = builder.icmp_signed("<", numbers, broadcast(builder, left, vector.count))
        pointer = address(context, builder, args[0], args[1:2], count=0)
        name = f"llvm.masked.load.{suffix(vector)}.p0"
        return call(builder, name, vector, pointer, I32(1), inside, vector(None))

    return result(view, types.intp, lanes), emit


@primitive
def store(_: Any, view: Any, at: Any, vector: Any) -> Typed:
    """view[at : at + lanes] = vector"""
    if view.dtype != vector.dtype:
        return None
    return types.void(view, types.intp, vector), lambda context, builder, _, args: write(
        builder, address(context, builder, args[0], args[1:2], vector.lanes), args[2]
    )


@primitive
def gather(_: Any, view: Any, listed: Any, lanes: Any) -> Typed:
    """view[listed[:lanes]]"""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    result = VectorType(view.dtype, lanes.literal_value)

    def emit(context: Any, builder: ir.IRBuilder, _: Any, args: list[ir.Value]) -> ir.Value:
        vector = context.get_value_type(result)(None)
        for lane, index in enumerate(_listed(context, builder, args[1], result.lanes)):
            value = builder.load(address(context, builder, args[0], [index]))
            vector = builder.insert_element(vector, value, I32(lane))
        return vector

    return result(view, listed, lanes), emit


@primitive
def scatter(_: Any, view: Any, listed: Any, origin: Any, vector: Any) -> Typed:
    """view[listed[:lanes] - origin] = vector"""
    if view.dtype != vector.dtype:
        return None

    def emit(context: Any, builder: ir.IRBuilder, _: Any, args: list[ir.Value]) -> None:
        for lane, index in enumerate(_listed(context, builder, args[1], vector.lanes)):
            target = address(context, builder, args[0], [builder.sub(index, args[2])])
            builder.store(builder.extract_element(args[3], I32(lane)), target)

    return types.void(view, listed, types.intp, vector), emit


@primitive
def row_views(_: Any, matrix: Any, listed: Any, count: Any) -> Typed:
    """A tuple of the first `count` listed rows."""
    if not isinstance(count, types.IntegerLiteral):
        return None

    def emit(context: Any, builder: ir.IRBuilder, _: Any, args: list[ir.Value]) -> ir.Value:
        rows = [
            make_view(
                builder, address(context, builder, args[0], [row]), shape_of(builder, args[0])[1:]
            )
            for row in _listed(context, builder, args[1], count.literal_value)
        ]
        return cgutils.pack_array(builder, rows)

    return types.UniTuple(View(matrix.dtype, 1), count.literal_value)(matrix, listed, count), emit


def _read_each(
    context: Any, builder: ir.IRBuilder, rows: Any, like: Any, args: list[ir.Value], lanes: int
) -> list[ir.Value]:
    pointer = context.get_value_type(like.dtype).as_pointer()
    reach = lanes * like.dtype.bitwidth // rows.dtype.dtype.bitwidth
    starts = [
        address(context, builder, row, args[1:2], reach)
        for row in cgutils.unpack_tuple(builder, args[0])
    ]
    return [read(builder, builder.bitcast(start, pointer), lanes) for start in starts]


@primitive
def gather_column(_: Any, rows: Any, column: Any, like: Any) -> Typed:
    """From each row, the one value of `like`'s type that starts at `column`."""
    result = VectorType(like.dtype, rows.count)
    return result(rows, types.intp, like), lambda context, builder, _, args: join(
        builder, _read_each(context, builder, rows, like, args, 1)
    )


@primitive
def gather_quads(_: Any, rows: Any, column: Any, like: Any) -> Typed:
    """From each row, four values of `like`'s type, in the order that `store_quads` needs."""

    def emit(context: Any, builder: ir.IRBuilder, _: Any, args: list[ir.Value]) -> ir.Value:
        quads = _read_each(context, builder, rows, like, args, 4)
        return join(builder, [quad for first in range(4) for quad in quads[first::4]])

    return VectorType(like.dtype, 4 * rows.count)(rows, types.intp, like), emit


@primitive
def by_quads(_: Any, x: Any) -> Typed:
    """From a value for each row, a value for each lane of what `gather_quads` returns."""
    picks = [row for first in range(4) for row in range(first, x.lanes, 4) for _ in range(4)]
    return VectorType(x.dtype, len(picks))(x), lambda _, builder, __, args: shuffle(
        builder, args[0], picks
    )


@primitive
def store_quads(_: Any, matrix: Any, line: Any, at: Any, quads: Any) -> Typed:
    """Write what `gather_quads` read, transposed, to matrix[line : line + 4, at:]."""
    lanes = quads.lanes // 4

    def emit(context: Any, builder: ir.IRBuilder, _: Any, args: list[ir.Value]) -> None:
        def mix(x: ir.Value, y: ir.Value, *pattern: int) -> ir.Value:
            # No value leaves its 128 bits, so this is one cheap instruction on every target.
            return shuffle(builder, x, (q + p for q in range(0, lanes, 4) for p in pattern), y)

        a, b, c, d = (
            shuffle(builder, args[3], range(i * lanes, (i + 1) * lanes)) for i in range(4)
        )
        for low in (0, 2):
            pairs = [
                mix(x, y, low, lanes + low, low + 1, lanes + low + 1) for x, y in ((a, b), (c, d))
            ]
            for odd in (0, 1):
                line = builder.add(args[1], I64(low + odd))
                values = mix(*pairs, *(2 * odd + p for p in (0, 1, lanes, lanes + 1)))
                write(builder, address(context, builder, args[0], [line, args[2]], lanes), values)

    return types.void(matrix, types.intp, types.intp, quads), emit


@primitive
def append_lanes(_: Any, listed: Any, count: Any, first: Any, mask: Any) -> Typed:
    """Append first + lane to listed[:count] for each true lane, and return the new count.

    Up to `mask.lanes` entries after `count` are overwritten, whatever the mask.
    """
    set_bits = [[bit for bit in range(8) if byte >> bit & 1] for byte in range(256)]
    table = bytearray(bit for found in set_bits for bit in (found + [0] * 8)[:8])

    def emit(context: Any, builder: ir.IRBuilder, _: Any, args: list[ir.Value]) -> ir.Value:
        lookup = context.insert_unique_const(
            builder.module, "set_bits", cgutils.make_bytearray(table)
        )
        flags, count = builder.zext(builder.bitcast(args[3], ir.IntType(mask.lanes)), I64), args[1]
        for lane in range(0, mask.lanes, 8):
            byte = builder.and_(builder.lshr(flags, I64(lane)), I64(255))
            found = read(builder, builder.gep(lookup, [I64(0), builder.mul(byte, I64(8))]), 8)
            base = broadcast(builder, builder.add(args[2], I32(lane)), 8)
            entries = builder.add(builder.zext(found, base.type), base)
            write(builder, address(context, builder, args[0], [count], 8), entries)
            count = builder.add(count, builder.ctpop(byte))
        return count

    return types.intp(listed, types.intp, types.int32, mask), emit


@primitive
def per_line(_: Any, view: Any) -> Typed:
    """How many of the view's elements fill a cache line."""
    return types.intp(view), lambda *_: I64(8 * CACHE_LINE // view.dtype.bitwidth)


def hint(builder: ir.IRBuilder, view: ir.Value, offset: ir.Value) -> None:
    """Prefetch the cache line `offset` bytes into a view. No address can make this fault."""
    start = builder.bitcast(builder.extract_value(view, 0), cgutils.voidptr_t)
    options = I32(0), I32(3), I32(1)  # for reading, into every level, as data
    call(builder, "llvm.prefetch.p0", ir.VoidType(), builder.gep(start, [offset]), *options)


@primitive
def prefetch_line(_: Any, view: Any, at: Any) -> Typed:
    """Start loading view[at] into the cache, or whatever lies there beyond the view's end."""
    return types.void(view, types.intp), lambda _, builder, __, args: hint(
        builder, args[0], builder.mul(args[1], I64(view.dtype.bitwidth // 8))
    )


@primitive
def prefetch(_: Any, view: Any) -> Typed:
    """Start loading a view into the cache."""

    def emit(context: Any, builder: ir.IRBuilder, _: Any, args: list[ir.Value]) -> None:
        size = reduce(builder.mul, shape_of(builder, args[0]), I64(view.dtype.bitwidth // 8))
        with cgutils.for_range_slice(builder, I64(0), size, I64(CACHE_LINE)) as (offset, _):
            hint(builder, args[0], offset)
        hint(builder, args[0], builder.sub(size, I64(1)))

    return types.void(view), emit
