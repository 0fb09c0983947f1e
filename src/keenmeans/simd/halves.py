"""float16, which Numba lacks on processors: enough of it to load values and widen them."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from keenmeans.arrays import Array
from keenmeans.simd.target import TARGET

CARRIER = np.dtype([("half", np.uint16)])  # a dtype that Numba's dispatcher knows quickly


class _Half(types.Type):
    bitwidth = 16


@register_model(_Half)
class _HalfModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Half) -> None:
        super().__init__(manager, kind, ir.IntType(16))


HALF = _Half("half")


def for_kernels(values: Array) -> Array:
    return values.view(CARRIER) if values.dtype == np.float16 else values


def widen_halves(builder: ir.IRBuilder, halves: ir.Value) -> ir.Value:
    lanes = halves.type.count
    floats, words = ir.VectorType(ir.FloatType(), lanes), ir.VectorType(ir.IntType(32), lanes)
    if TARGET.widens_halves:
        return builder.fpext(builder.bitcast(halves, ir.VectorType(ir.HalfType(), lanes)), floats)
    # LLVM would call a library that isn't there. Move the bits into place, and rebias the exponent.
    moved = builder.shl(builder.sext(halves, words), words([13] * lanes))
    moved = builder.and_(moved, words([0x8FFFE000 - 2**32] * lanes))
    finite = builder.fmul(builder.bitcast(moved, floats), floats([2.0**112] * lanes))
    top = words([0x0F800000] * lanes)
    special = builder.bitcast(builder.or_(moved, words([0x70000000] * lanes)), floats)
    return builder.select(builder.icmp_signed("==", builder.and_(moved, top), top), special, finite)
