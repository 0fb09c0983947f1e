"""The rows as kernels receive them, and the exact distance that every result answers to."""

from typing import Any, NamedTuple

import numpy as np

from keenmeans.arrays import Array, Doubles, Ints
from keenmeans.simd.compiler import inline
from keenmeans.simd.memory import load, load_tail, prefetch, prefetch_line
from keenmeans.simd.vectors import (
    Vector,
    as_float,
    convert,
    fma,
    lane_numbers,
    pairwise_total,
    splat,
    total,
    where,
)
from keenmeans.simd.views import bundle, flat

# NumPy sums in eight lanes too, so up to 128 columns `exact_square` equals ((x - c) ** 2).sum()
# to the bit, on every processor.
DOUBLES = 8
_LEAD = 512  # about this many values are on their way from memory
STREAM_LEAD = 1024  # and so many, where rows are read in order
_SAFE_FACTOR = 2.0**100
_ONLY_ROUNDING = 1e-24  # what may be left of the squared mean of unit rows that cancel


@bundle
class Frame(NamedTuple):
    """The two systems of coordinates in which kernels work on rows, dense or sparse.

    Exact arithmetic is float64, on `values * scale`. Fast arithmetic is float32 or coarser, on the
    *image* `values * image_scale + shift`. Both scales are powers of two, so they round nothing.
    With cosine both are 1, and each row has a factor of its own.
    """

    n_rows: int
    weights: Doubles  # at most 1, and padded to whole tiles; empty when all are 1
    weight_scale: float  # the power of two that they were multiplied by
    factors: Doubles  # with cosine, 1 / length, or 0 for a zero row; otherwise empty
    scale: float
    image_scale: float
    resolution: float  # a row within this squared distance of a centre lies on it


@bundle
class Rows(NamedTuple):
    frame: Frame
    values: Array
    shift: Array  # in the precision that the image is computed in, and padded with zeros


@inline
def values_of(rows: Any, row: int) -> Any:
    return rows.values[row]


@inline
def weight_of(frame: Frame, row: int) -> float:
    return float(frame.weights[row]) if len(frame.weights) else 1.0


@inline
def scale_of(frame: Frame, row: int) -> float:
    return float(frame.factors[row]) if len(frame.factors) else frame.scale


@inline
def image_scale_of(frame: Frame, row: int) -> float:
    """NaN where float32 can't hold it, which leaves the row to exact arithmetic."""
    if not len(frame.factors):
        return frame.image_scale
    factor = float(frame.factors[row])
    return factor if 1 / _SAFE_FACTOR < factor < _SAFE_FACTOR else np.nan


@inline
def unscale_mean(frame: Frame, square: float) -> float:
    """What turns a scaled mean of this squared length into a centre; 0 if it has no direction."""
    if not len(frame.factors):
        return 1 / frame.scale
    return float(1 / square**0.5) if square > _ONLY_ROUNDING else 0.0


@inline
def value_at(values: Array, j: int) -> float:
    return float(total(convert(load(values, j, 1), np.float64)))


@inline
def fetch_ahead(rows: Any, listed: Ints, count: int, at: int) -> None:
    """Call at each step along a list of rows, and memory has the next ones ready in time."""
    lead = _LEAD // (len(values_of(rows, 0)) + 24) + 1
    for i in range(at + lead if at else 0, min(at + lead + 1, count)):
        prefetch(values_of(rows, listed[i]))


@inline
def to_image(values: Vector, scale: Any, shift: Vector) -> Vector:
    return convert(fma(as_float(values), scale, shift), np.float32)


@inline
def image_distance(frame: Frame, square: float) -> float:
    """An exact squared distance, as a length in the image."""
    return float(square**0.5 * (frame.image_scale / frame.scale))


@inline
def exact_square(values: Array, scale: float, centre: Doubles) -> float:
    """|values * scale - centre|^2, by float64 direct differences."""
    whole = len(values) & -DOUBLES
    square = 0.0
    if whole:
        squares = splat(0.0, DOUBLES)
        for j in range(0, whole, DOUBLES):
            widened = convert(load(values, j, DOUBLES), np.float64)
            gaps = fma(widened, -scale, load(centre, j, DOUBLES))
            squares += gaps * gaps
        square = pairwise_total(squares)
    for j in range(whole, len(values)):
        gap = value_at(values, j) * scale - centre[j]
        square += gap * gap
    return square


@inline
def square_to(rows: Any, row: int, centres: Any, centre: int) -> float:
    """The exact squared distance from a row to a centre."""
    return exact_square(rows.values[row], scale_of(rows.frame, row), centres.exact[centre])


@inline
def row_end(matrix: Array, row: int) -> Vector:
    """What follows the row's whole vectors, as float64, and then zeros. Reading on into the next
    row is quicker than a masked load, which some processors lack."""
    columns, values = matrix.shape[1], flat(matrix)
    at = row * columns + (columns & -DOUBLES)
    read = (
        load(values, at, DOUBLES) if at + DOUBLES <= len(values) else load_tail(values, at, DOUBLES)
    )
    return where(lane_numbers(DOUBLES) < columns % DOUBLES, convert(read, np.float64), 0)


@inline
def square_for_sums(rows: Any, row: int, centres: Any, centre: int) -> float:
    """`square_to` in a quicker order, for rows taken in turn. Its last bits may differ."""
    values, exact, scale = rows.values[row], centres.exact[centre], scale_of(rows.frame, row)
    if len(values) < DOUBLES:
        return float(exact_square(values, scale, exact))
    squares = others = splat(0.0, DOUBLES)
    for j in range(0, len(values) & -DOUBLES, DOUBLES):
        prefetch_line(values, j + STREAM_LEAD)
        gaps = fma(convert(load(values, j, DOUBLES), np.float64), -scale, load(exact, j, DOUBLES))
        # Two sums take turns, so that neither waits for its own last addition.
        squares, others = others, fma(gaps, gaps, squares)
    if len(values) % DOUBLES:
        gaps = fma(row_end(rows.values, row), -scale, row_end(centres.exact, centre))
        squares = fma(gaps, gaps, squares)
    return float(total(squares + others))
