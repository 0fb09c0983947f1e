"""The rows as kernels receive them, and the exact distance that every result answers to."""

from typing import NamedTuple

import numpy as np

from keenmeans.arrays import Array, Doubles, Ints
from keenmeans.simd.compiler import inline, kernel
from keenmeans.simd.memory import load, load_tail, prefetch
from keenmeans.simd.vectors import (
    Vector,
    absolute,
    convert,
    fma,
    largest,
    maximum,
    pairwise_total,
    splat,
    total,
)
from keenmeans.simd.views import bundle

# NumPy sums in eight lanes too, so up to 128 columns `exact_square` equals ((x - c) ** 2).sum()
# to the bit, on every processor.
DOUBLES = 8
_SURVEYED = 32
_LEAD = 512  # about this many values are on their way from memory


@bundle
class Rows(NamedTuple):
    """Rows, and the two systems of coordinates in which kernels work on them.

    Exact arithmetic is float64, on `values * scale`. Fast arithmetic is float32 or coarser, on the
    *image* `values * image_scale + shift`. Both scales are powers of two, so they round nothing.
    """

    values: Array
    weights: Doubles  # at most 1; empty when all are 1
    scale: float
    image_scale: float
    shift: Array  # in the precision that the image is computed in, and padded with zeros


@inline
def weight_of(rows: Rows, row: int) -> float:
    return float(rows.weights[row]) if len(rows.weights) else 1.0


@inline
def fetch_ahead(rows: Rows, listed: Ints, count: int, at: int) -> None:
    """Call at each step along a list of rows, and memory has the next ones ready in time."""
    lead = _LEAD // (rows.values.shape[1] + 24) + 1
    for i in range(at + lead if at else 0, min(at + lead + 1, count)):
        prefetch(rows.values[listed[i]])


@inline
def to_image(rows: Rows, values: Vector, shift: Vector) -> Vector:
    return convert(fma(convert(values, rows.shift), rows.image_scale, shift), np.float32)


@inline
def image_distance(rows: Rows, square: float) -> float:
    """An exact squared distance, as a length in the image."""
    return float(square**0.5 * (rows.image_scale / rows.scale))


@inline
def exact_square(values: Array, scale: float, centre: Doubles) -> float:
    """|values * scale - centre|^2, by float64 direct differences."""
    whole = len(values) & -DOUBLES
    square = 0.0
    if whole:
        squares = splat(0.0, DOUBLES)
        for j in range(0, whole, DOUBLES):
            gaps = fma(
                convert(load(values, j, DOUBLES), np.float64), -scale, load(centre, j, DOUBLES)
            )
            squares += gaps * gaps
        square = pairwise_total(squares)
    for j in range(whole, len(values)):
        gap = np.float64(values[j]) * scale - centre[j]
        square += gap * gap
    return square


@bundle
class Flat(NamedTuple):
    values: Array


@kernel
def largest_magnitude(flat: Flat, start: int, stop: int) -> float:
    """max(abs(values[start:stop])), or NaN if any of them is not finite."""
    values = flat.values[start:stop]
    whole = len(values) & -_SURVEYED
    peak = absolute(load_tail(values, whole, _SURVEYED))
    poison = peak * 0  # zero until it meets NaN or infinity
    for j in range(0, whole, _SURVEYED):
        sizes = absolute(load(values, j, _SURVEYED))
        peak, poison = maximum(sizes, peak), fma(sizes, 0, poison)
    return float(largest(peak) + total(poison))
