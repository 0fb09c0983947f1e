"""Exact distances from rows to their own centres, dense or sparse. A trimmed row has the
complement of its label, which is negative."""

import math
from typing import Any, NamedTuple

from keenmeans.arrays import Array, Doubles, Floats, Ints
from keenmeans.kernels.centres import ROUND_UP, UNDERFLOW
from keenmeans.kernels.rows import image_distance, square_for_sums, square_to, weight_of
from keenmeans.simd.compiler import kernel
from keenmeans.simd.views import bundle


@bundle
class Errors(NamedTuple):
    labels: Ints
    weights: Doubles  # for each cluster
    squares: Doubles


@kernel
def add_errors(rows: Any, centres: Any, errors: Errors, start: int, stop: int) -> None:
    """Add up each cluster's weight and weighted sum of squares."""
    for row in range(start, stop):
        label, weight = errors.labels[row], weight_of(rows.frame, row)
        if label >= 0:
            errors.weights[label] += weight
            errors.squares[label] += weight * square_for_sums(rows, row, centres, label)


@bundle
class Distances(NamedTuple):
    labels: Ints
    distances: Doubles  # for each row, in the rows' own units


@kernel
def own_distances(rows: Any, centres: Any, out: Distances, start: int, stop: int) -> None:
    for row in range(start, stop):
        square = square_to(rows, row, centres, max(out.labels[row], ~out.labels[row]))
        out.distances[row] = math.sqrt(square) / rows.frame.scale


@bundle
class FarRows(NamedTuple):
    labels: Ints
    upper: Floats  # on each row's distance, in the image
    beyond: float  # in the rows' own units
    rows: Ints
    distances: Doubles


@kernel
def list_far_rows(rows: Any, centres: Any, far: FarRows, start: int, stop: int) -> int:
    """The list begins at place `start`. Returns where it ends."""
    end, reach = start, far.beyond * rows.frame.image_scale / ROUND_UP - UNDERFLOW
    for row in range(start, stop):
        if not far.upper[row] < reach:
            square = square_to(rows, row, centres, far.labels[row])
            far.upper[row] = image_distance(rows.frame, square) * ROUND_UP + UNDERFLOW
            far.rows[end], far.distances[end] = row, math.sqrt(square) / rows.frame.scale
            end += far.distances[end] >= far.beyond
    return end


@bundle
class Farthest(NamedTuple):
    labels: Ints
    upper: Floats  # on each row's distance, in the image
    rows: Array  # the farthest so far, in order
    squares: Doubles  # their squared distances; the frame's resolution for a place not yet filled


@kernel
def keep_farthest(rows: Any, centres: Any, farthest: Farthest, start: int, stop: int) -> None:
    """Update the list. It takes one row for each distance, so it holds no two equal rows."""
    squares, end = farthest.squares, len(farthest.squares) - 1
    for row in range(start, stop):
        if (
            farthest.upper[row] < image_distance(rows.frame, squares[end])
            or weight_of(rows.frame, row) == 0
            or farthest.labels[row] < 0
        ):
            continue
        square = square_to(rows, row, centres, farthest.labels[row])
        place = end + 1
        while place and squares[place - 1] < square:
            place -= 1
        if place > end or (place and squares[place - 1] == square):
            continue
        for i in range(end, place, -1):
            squares[i], farthest.rows[i] = squares[i - 1], farthest.rows[i - 1]
        squares[place], farthest.rows[place] = square, row
