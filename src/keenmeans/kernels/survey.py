"""How large the values are, and how long the rows."""

import math
from typing import Any, NamedTuple

import numpy as np

from keenmeans.arrays import Array
from keenmeans.kernels.rows import values_of
from keenmeans.simd.compiler import inline, kernel
from keenmeans.simd.memory import load, load_tail
from keenmeans.simd.vectors import absolute, as_float, convert, fma, largest, maximum, total
from keenmeans.simd.views import bundle

_SURVEYED, _SQUARED = 32, 16
_RESCALE = 2.0**600  # brings any finite square that overflows or vanishes into range


@bundle
class Flat(NamedTuple):
    values: Array


@kernel
def largest_magnitude(flat: Flat, start: int, stop: int) -> float:
    """max(abs(values[start:stop])), or NaN if any of them is not finite."""
    values = flat.values[start:stop]
    whole = len(values) & -_SURVEYED
    peak = absolute(as_float(load_tail(values, whole, _SURVEYED)))
    poison = peak * 0  # zero until it meets NaN or infinity
    for j in range(0, whole, _SURVEYED):
        sizes = absolute(as_float(load(values, j, _SURVEYED)))
        peak, poison = maximum(sizes, peak), fma(sizes, 0, poison)
    return float(largest(peak) + total(poison))


@inline
def square_of(values: Array, scale: float) -> float:
    whole = len(values) & -_SQUARED
    scaled = convert(load_tail(values, whole, _SQUARED), np.float64) * scale
    squares = scaled * scaled
    for j in range(0, whole, _SQUARED):
        scaled = convert(load(values, j, _SQUARED), np.float64) * scale
        squares = fma(scaled, scaled, squares)
    return float(total(squares))


@inline
def inverse_length(values: Array) -> float:
    """0 for a zero row, or one too short for float64 to invert; NaN for one that isn't finite."""
    scale, square = 1.0, square_of(values, 1.0)
    if not 1 / _RESCALE < square < _RESCALE:
        scale = _RESCALE if square < 1 else 1 / _RESCALE
        square = square_of(values, scale)
    inverse = scale / math.sqrt(square)
    return 0.0 if inverse == math.inf else inverse if square < math.inf else math.nan


@kernel
def find_factors(rows: Any, start: int, stop: int) -> None:
    for row in range(start, stop):
        rows.frame.factors[row] = inverse_length(values_of(rows, row))
