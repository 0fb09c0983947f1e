"""Settling a row among the centres that its scores could not rule out."""

import math

import numpy as np

from keenmeans.arrays import Floats, Ints
from keenmeans.kernels.bounds import Bounds
from keenmeans.kernels.centres import OUT_OF_RANGE, ROUND_DOWN, ROUND_UP, Centres
from keenmeans.kernels.codes import CHUNK, chunk_of
from keenmeans.kernels.rows import Rows, image_distance, image_scale_of, square_to, to_image
from keenmeans.simd.compiler import inline
from keenmeans.simd.memory import load
from keenmeans.simd.vectors import fma, splat, total

NOT_FINITE = -1  # the label of a row with no finite distance


@inline
def _quick_distance(rows: Rows, row: int, image: Floats) -> np.float32:
    """By float32 direct differences between images."""
    values, scale = rows.values[row], image_scale_of(rows.frame, row)
    squares = others = splat(np.float32(0), CHUNK)
    for j in range(0, len(values), CHUNK):
        gaps = to_image(chunk_of(values, j), scale, load(rows.shift, j, CHUNK)) - load(
            image, j, CHUNK
        )
        # Two sums take turns, so that neither waits for its own last addition.
        squares, others = others, fma(gaps, gaps, squares)
    return np.float32(math.sqrt(total(squares + others)))


@inline
def _keep_away(bounds: Bounds, row: int, centre: int, distance: float | np.float32) -> None:
    """Record that a centre which lost is at least this far from the row."""
    lower = bounds.lower[np.uint32(centre) // np.uint32(bounds.group_size)]
    lower[row] = distance if distance < lower[row] else lower[row]


@inline
def _narrow_down(
    rows: Rows, centres: Centres, bounds: Bounds, row: int, marked: Ints, floors: Floats
) -> int:
    """Drop the centres that float32 distances rule out, and count those left."""
    stretch, upper = np.float32(1 + centres.scoring.rounding), np.float32(math.sqrt(OUT_OF_RANGE))
    shrink = np.float32(1) / stretch
    for i in range(len(marked)):
        distance = _quick_distance(rows, row, centres.images[marked[i]])
        blur = centres.blurs[marked[i]]
        floors[i] = distance * shrink - blur if distance < math.sqrt(OUT_OF_RANGE) else 0
        upper = (distance + blur) * stretch if (distance + blur) * stretch < upper else upper
    left = 0
    for i in range(len(marked)):
        centre, beaten = marked[i], floors[i] > upper
        _keep_away(bounds, row, centre, floors[i] if beaten else np.float32(np.inf))
        marked[left] = centre
        left += not beaten
    bounds.labels[row], bounds.upper[row] = marked[0], upper
    return left


@inline
def _settle_exactly(rows: Rows, centres: Centres, bounds: Bounds, row: int, marked: Ints) -> None:
    best, least = NOT_FINITE, np.inf
    for i in range(len(marked)):
        centre = marked[i]
        square = square_to(rows, row, centres, centre)
        if square < least or (
            square == least < np.inf and bounds.ranks[centre] < bounds.ranks[best]
        ):
            centre, square, best, least = best, least, centre, square
        if centre != NOT_FINITE:
            _keep_away(bounds, row, centre, image_distance(rows.frame, square) * ROUND_DOWN)
    bounds.labels[row], bounds.upper[row] = best, image_distance(rows.frame, least) * ROUND_UP


@inline
def recheck(
    rows: Rows, centres: Centres, bounds: Bounds, row: int, marked: Ints, floors: Floats
) -> None:
    left = _narrow_down(rows, centres, bounds, row, marked, floors)
    if left > 1:
        _settle_exactly(rows, centres, bounds, row, marked[:left])
