"""Arrays as kernels see them: a pointer and a shape.

A view takes NumPy's `a[i]`, `a[i, j]`, `a[i:]`, `len(a)` and `a.shape`. Unlike Numba's own array
it counts no references, has no negative indices, and is one type whether or not the array is
writable. Under NUMBA_BOUNDSCHECK=1 every access is checked, vector loads and stores included.
"""

import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils, config
from numba.core.typing.typeof import typeof_impl
from numba.extending import (
    NativeValue,
    lower_builtin,
    make_attribute_wrapper,
    models,
    register_model,
    type_callable,
    unbox,
)
from numba.np.arrayobj import make_array

from keenmeans.simd.compiler import Typed, primitive
from keenmeans.simd.halves import CARRIER, HALF

INDEX = ir.IntType(64)


class View(types.Type):
    def __init__(self, dtype: types.Type, ndim: int) -> None:
        self.dtype, self.ndim = dtype, ndim
        super().__init__(f"view({dtype}, {ndim})")


@register_model(View)
class _ViewModel(models.StructModel):
    def __init__(self, manager: Any, view: View) -> None:
        shape = types.UniTuple(types.intp, view.ndim)
        super().__init__(manager, view, [("data", types.CPointer(view.dtype)), ("shape", shape)])


make_attribute_wrapper(View, "shape", "shape")


def bundle[Bundle: type](cls: Bundle) -> Bundle:
    """Make the arrays in a named tuple class reach kernels as views."""

    def type_of(value: Any, context: Any) -> types.Type:
        if not isinstance(value, np.ndarray):
            return typeof_impl(value, context)
        if not value.flags.c_contiguous:
            raise TypeError(f"{cls.__name__} takes C-ordered arrays only")
        return View(HALF if value.dtype == CARRIER else from_dtype(value.dtype), value.ndim)

    @typeof_impl.register(cls)
    def _(fields: Any, context: Any) -> types.Type:
        return types.BaseTuple.from_types([type_of(field, context) for field in fields], cls)

    return cls


@unbox(View)
def _unbox(view: View, array: ir.Value, c: Any) -> NativeValue:
    native = make_array(types.Array(view.dtype, view.ndim, "C"))(c.context, c.builder)
    pointer = c.builder.bitcast(native._getpointer(), cgutils.voidptr_t)
    status = c.pyapi.numba_array_adaptor(array, pointer)
    value = cgutils.make_anonymous_struct(c.builder, [native.data, native.shape])
    return NativeValue(value, is_error=cgutils.is_not_null(c.builder, status))


def shape_of(builder: ir.IRBuilder, view: ir.Value) -> list[ir.Value]:
    return list(cgutils.unpack_tuple(builder, builder.extract_value(view, 1)))


def address(
    context: Any, builder: ir.IRBuilder, view: ir.Value, index: Sequence[ir.Value], count: int = 1
) -> ir.Value:
    """The pointer to `view[*index]`, from which `count` steps on the last given axis are used."""
    offset = INDEX(0)
    for axis, size in enumerate(shape_of(builder, view)):
        position = index[axis] if axis < len(index) else INDEX(0)
        if config.BOUNDSCHECK and axis < len(index):
            end = builder.add(position, INDEX(count if axis == len(index) - 1 else 1))
            below = builder.icmp_signed("<", position, INDEX(0))
            with builder.if_then(builder.or_(below, builder.icmp_signed(">", end, size))):
                context.call_conv.return_user_exc(builder, IndexError, ("outside the view",))
        offset = builder.add(builder.mul(offset, size), position)
    return builder.gep(builder.extract_value(view, 0), [offset], inbounds=True)


def _indices(context: Any, builder: ir.IRBuilder, kind: types.Type, key: ir.Value) -> list[Any]:
    if isinstance(kind, types.Integer):
        return [context.cast(builder, key, kind, types.intp)]
    parts = zip(cgutils.unpack_tuple(builder, key), kind, strict=True)
    return [context.cast(builder, part, part_kind, types.intp) for part, part_kind in parts]


def _item_type(view: types.Type, key: types.Type) -> types.Type | None:
    if not isinstance(view, View):
        return None
    if isinstance(key, types.SliceType):
        return None if key.has_step else view
    left = view.ndim - (len(key) if isinstance(key, types.BaseTuple) else 1)
    return View(view.dtype, left) if left else view.dtype


def make_view(builder: ir.IRBuilder, data: ir.Value, shape: list[ir.Value]) -> ir.Value:
    return cgutils.make_anonymous_struct(builder, [data, cgutils.pack_array(builder, shape)])


def set_width(builder: ir.IRBuilder, matrix: ir.Value, width: int) -> ir.Value:
    return builder.insert_value(matrix, INDEX(width), [1, 1])


@primitive
def of_width(_: Any, matrix: Any, width: Any) -> Typed:
    """The matrix, with its width known to LLVM, which turns its addresses into constant offsets."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    return matrix(matrix, width), lambda _, builder, __, args: set_width(
        builder, args[0], width.literal_value
    )


@primitive
def flat(_: Any, view: Any) -> Typed:
    """All of a view's elements in one line."""

    def emit(_: Any, builder: ir.IRBuilder, __: Any, args: list[ir.Value]) -> ir.Value:
        size = reduce(builder.mul, shape_of(builder, args[0]))
        return make_view(builder, builder.extract_value(args[0], 0), [size])

    return View(view.dtype, 1)(view), emit


@primitive
def holds(_: Any, view: Any, like: Any) -> Typed:
    """Whether a view's elements are of a NumPy scalar class. The other branch is compiled away."""
    return types.boolean(view, like), lambda *_: ir.IntType(1)(view.dtype == like.dtype)


@type_callable(operator.getitem)
def _type_getitem(_: Any) -> Callable[..., Any]:
    return _item_type


@lower_builtin(operator.getitem, View, types.Integer)
@lower_builtin(operator.getitem, View, types.BaseTuple)
def _getitem(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
    index = _indices(context, builder, signature.args[1], args[1])
    data = address(context, builder, args[0], index)
    if isinstance(signature.return_type, View):
        return make_view(builder, data, shape_of(builder, args[0])[len(index) :])
    return builder.load(data)


@lower_builtin(operator.getitem, View, types.SliceType)
def _getslice(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
    length, *inner = shape_of(builder, args[0])
    span = context.make_helper(builder, signature.args[1], args[1])
    stop = builder.select(builder.icmp_signed("<", span.stop, length), span.stop, length)
    data = address(context, builder, args[0], [span.start], count=0)
    return make_view(builder, data, [builder.sub(stop, span.start), *inner])


@type_callable(operator.setitem)
def _type_setitem(_: Any) -> Callable[..., Any]:
    return lambda view, key, value: (
        types.none if isinstance(_item_type(view, key), types.Number) else None
    )


@lower_builtin(operator.setitem, View, types.Any, types.Any)
def _setitem(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
    view, key, value = signature.args
    target = address(context, builder, args[0], _indices(context, builder, key, args[1]))
    builder.store(context.cast(builder, args[2], value, view.dtype), target)


@type_callable(len)
def _type_len(_: Any) -> Callable[..., Any]:
    return lambda view: types.intp if isinstance(view, View) else None


@lower_builtin(len, View)
def _len(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
    return shape_of(builder, args[0])[0]
