"""Settling a row among the centres that its scores could not rule out."""

import math
from typing import Any

import numpy as np

from keenmeans.arrays import Floats, Ints
from keenmeans.kernels.bounds import Bounds
from keenmeans.kernels.centres import OUT_OF_RANGE, ROUND_DOWN, ROUND_UP, Centres
from keenmeans.kernels.codes import CHUNK
from keenmeans.kernels.rows import Rows, image_distance, image_scale_of, square_to, to_image
from keenmeans.simd.compiler import inline
from keenmeans.simd.memory import load, load_tail
from keenmeans.simd.vectors import Vector, fma, splat, total

NOT_FINITE = -1  # the label of a row with no finite distance


@inline
def _add_gaps(image: Vector, one: Floats, other: Floats, sums: Any) -> tuple[Vector, Vector]:
    gaps, other_gaps = image - load(one, 0, CHUNK), image - load(other, 0, CHUNK)
    return fma(gaps, gaps, sums[0]), fma(other_gaps, other_gaps, sums[1])


@inline
def _quick_distances(rows: Rows, row: int, one: Floats, other: Floats) -> tuple[float, float]:
    """To two images, by float32 direct differences."""
    values, scale = rows.values[row], image_scale_of(rows.frame, row)
    whole, zero = len(values) & -CHUNK, splat(np.float32(0), CHUNK)
    sums = zero, zero
    for j in range(0, whole, CHUNK):
        image = to_image(load(values, j, CHUNK), scale, load(rows.shift, j, CHUNK))
        sums = _add_gaps(image, one[j:], other[j:], sums)
    if whole < len(values):
        image = to_image(load_tail(values, whole, CHUNK), scale, load(rows.shift, whole, CHUNK))
        sums = _add_gaps(image, one[whole:], other[whole:], sums)
    return math.sqrt(total(sums[0])), math.sqrt(total(sums[1]))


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
    stretch, upper = (
        np.float32(1 + centres.scoring.lane_rounding),
        np.float32(math.sqrt(OUT_OF_RANGE)),
    )
    shrink = np.float32(1) / stretch
    for i in range(0, len(marked), 2):
        second = min(i + 1, len(marked) - 1)
        one, other = centres.images[marked[i]], centres.images[marked[second]]
        floors[i], floors[second] = _quick_distances(rows, row, one, other)
    for i in range(len(marked)):
        distance, blur = floors[i], centres.blurs[marked[i]]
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
