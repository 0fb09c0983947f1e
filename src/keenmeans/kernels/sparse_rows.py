"""Sparse rows, their centres, and the exact distance between them."""

from typing import Any, NamedTuple

import numpy as np

from keenmeans.arrays import Array, Doubles, Floats, Ints
from keenmeans.kernels.rows import DOUBLES, Frame, scale_of, square_for_sums, square_to, values_of
from keenmeans.simd.compiler import inline, specialises
from keenmeans.simd.memory import load
from keenmeans.simd.vectors import convert, lane_numbers, pairwise_total, splat, where
from keenmeans.simd.views import bundle

FEW_COLUMNS = 128  # so few that every distance may as well have the bits of the dense one
_CANCELLED = 2.0**-52  # a square this small beside the centre's needs every column


@bundle
class SparseRows(NamedTuple):
    """CSR, with ordered columns and no zero or repeated entry. Images have no shift."""

    frame: Frame
    values: Array
    columns: Array
    starts: Array


@bundle
class SparseCentres(NamedTuple):
    values: Array  # (centres, columns), as users get them
    shifts: Doubles  # how far the last placing moved each centre
    scales: Doubles  # what makes each centre's values exact coordinates
    squares: Doubles  # (centres, 2): the exact squared length, as a sum of two floats
    sizes: Ints  # the number of values that are not zero
    images: Floats  # (columns, padded centres), zero only where values are; or empty
    biases: Floats  # each image's squared length; infinite for padding


@specialises(values_of, SparseRows)
def _values_of(rows: SparseRows, row: int) -> Any:
    return rows.values[rows.starts[row] : rows.starts[row + 1]]


@inline
def add_exactly(high: float, low: float, value: float) -> tuple[float, float]:
    """Add to a sum that is kept with its rounding error (Knuth's two-sum)."""
    rounded = high + value
    added = rounded - high
    return rounded, low + ((high - (rounded - added)) + (value - added))


@inline
def _by_every_column(rows: SparseRows, row: int, centre: Array, centre_scale: float) -> float:
    """`exact_square` of the row as if it were dense."""
    at, end, scale = np.int64(rows.starts[row]), rows.starts[row + 1], scale_of(rows.frame, row)
    whole, squares = len(centre) & -DOUBLES, splat(0.0, DOUBLES)
    for j in range(0, whole, DOUBLES):
        gaps = convert(load(centre, j, DOUBLES), np.float64) * centre_scale
        while at < end and rows.columns[at] < j + DOUBLES:
            here = lane_numbers(DOUBLES) == rows.columns[at] - j
            gaps, at = where(here, gaps - rows.values[at] * scale, gaps), at + 1
        squares += gaps * gaps
    square = pairwise_total(squares)
    for j in range(whole, len(centre)):
        gap = centre[j] * centre_scale
        if at < end and rows.columns[at] == j:
            gap, at = gap - rows.values[at] * scale, at + 1
        square += gap * gap
    return float(square)


@specialises(square_to, SparseRows)
@specialises(square_for_sums, SparseRows)
def _square_to(rows: SparseRows, row: int, centres: SparseCentres, centre: int) -> float:
    """Direct differences in the row's columns. The others hold the rest of the centre's squared
    length, which is found with twice float64's digits, since it may nearly cancel."""
    values, centre_scale = centres.values[centre], centres.scales[centre]
    if len(values) > FEW_COLUMNS:
        high, low = centres.squares[centre, 0], centres.squares[centre, 1]
        square, met, scale = 0.0, 0, scale_of(rows.frame, row)
        for at in range(rows.starts[row], rows.starts[row + 1]):
            j, gap = rows.columns[at], rows.values[at] * scale
            if len(centres.images) == 0 or centres.images[j, centre]:  # the images are in cache
                coordinate = values[j] * centre_scale
                high, low = add_exactly(high, low, -(coordinate * coordinate))
                gap, met = gap - coordinate, met + (values[j] != 0)
            square += gap * gap
        if met == centres.sizes[centre]:
            return square
        if square + (high + low) > _CANCELLED * centres.squares[centre, 0]:
            return float(square + (high + low))
    return _by_every_column(rows, row, values, centre_scale)
