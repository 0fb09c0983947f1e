"""Exact distances from rows to their own centres."""

from typing import NamedTuple

from keenmeans.arrays import Array, Doubles, Floats, Ints
from keenmeans.kernels.rows import Rows, exact_square, image_distance, weight_of
from keenmeans.simd.compiler import kernel
from keenmeans.simd.views import bundle


@bundle
class Errors(NamedTuple):
    labels: Ints
    centres: Doubles  # scaled
    weights: Doubles  # for each cluster
    squares: Doubles


@kernel
def add_errors(rows: Rows, errors: Errors, start: int, stop: int) -> None:
    """Add up each cluster's weight and weighted sum of squares."""
    for row in range(start, stop):
        label, weight = errors.labels[row], weight_of(rows, row)
        square = exact_square(rows.values[row], rows.scale, errors.centres[label])
        errors.weights[label] += weight
        errors.squares[label] += weight * square


@bundle
class Farthest(NamedTuple):
    labels: Ints
    upper: Floats
    centres: Doubles
    rows: Array  # the farthest so far, in order
    squares: Doubles  # their squared distances; 0 for a place not yet filled


@kernel
def keep_farthest(rows: Rows, farthest: Farthest, start: int, stop: int) -> None:
    """Update the list. It takes one row for each distance, so it holds no two equal rows."""
    squares, end = farthest.squares, len(farthest.squares) - 1
    for row in range(start, stop):
        if farthest.upper[row] < image_distance(rows, squares[end]) or weight_of(rows, row) == 0:
            continue
        square = exact_square(rows.values[row], rows.scale, farthest.centres[farthest.labels[row]])
        place = end + 1
        while place and squares[place - 1] < square:
            place -= 1
        if place > end or (place and squares[place - 1] == square):
            continue
        for i in range(end, place, -1):
            squares[i], farthest.rows[i] = squares[i - 1], farthest.rows[i - 1]
        squares[place], farthest.rows[place] = square, row
