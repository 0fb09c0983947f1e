"""Moving sparse rows' centres, at a cost set mostly by the values that aren't zero."""

import math
from typing import NamedTuple

from keenmeans.arrays import Array, Doubles, Ints
from keenmeans.kernels.centres import OUT_OF_RANGE
from keenmeans.kernels.rows import DOUBLES, Frame, scale_of, unscale_mean
from keenmeans.kernels.sparse_rows import SparseCentres, SparseRows, add_exactly
from keenmeans.kernels.sparse_sums import MIXED
from keenmeans.kernels.survey import inverse_length
from keenmeans.simd.compiler import inline, kernel
from keenmeans.simd.memory import append_lanes, load, load_tail
from keenmeans.simd.views import bundle

_SMALLEST_IMAGE = 2.0**-126


@bundle
class Placed(NamedTuple):
    positions: Array
    values: Array


@bundle
class Averaged(NamedTuple):
    """Clusters whose centres are to be their means. All but `positions` is indexed by position."""

    positions: Array
    samples: Ints  # as in `SparseSums`; only MIXED clusters need sums and weights
    sums: Doubles
    weights: Doubles
    squares: Doubles  # receives each mean's squared length


@bundle
class Line(NamedTuple):
    """One thread's room for a centre."""

    spare: Doubles  # for each column; zero between uses
    columns: Ints  # those where the old centre or the new is not zero
    means: Doubles  # in these columns
    values: Array  # the new centre in these columns


@inline
def _list_columns(new: Array, old: Array, columns: Ints) -> int:
    count, whole = 0, len(old) & -DOUBLES
    for j in range(0, whole, DOUBLES):
        used = (load(new, j, DOUBLES) != 0) | (load(old, j, DOUBLES) != 0)
        count = append_lanes(columns, count, j, used)
    used = (load_tail(new, whole, DOUBLES) != 0) | (load_tail(old, whole, DOUBLES) != 0)
    return int(append_lanes(columns, count, whole, used))


@inline
def _place(
    frame: Frame, centres: SparseCentres, centre: int, line: Line, count: int, least: float
) -> None:
    """Move a centre to the line's values, unless that is a squared distance below `least`."""
    old, new = centres.values[centre], line.values[:count]
    scale, shift = inverse_length(new) if len(frame.factors) else frame.scale, 0.0
    for i in range(count):
        shift += (new[i] * scale - old[line.columns[i]] * centres.scales[centre]) ** 2
    if shift < least or scale == 0:
        return
    high, low, size, to_image = 0.0, 0.0, 0, frame.image_scale / frame.scale
    for i in range(count):
        j, coordinate = line.columns[i], new[i] * scale
        high, low = add_exactly(high, low, coordinate * coordinate)
        old[j], size = new[i], size + (new[i] != 0)
        if len(centres.images):
            image = max(abs(coordinate * to_image), _SMALLEST_IMAGE if new[i] else 0.0)
            centres.images[j, centre] = math.copysign(image, coordinate)
    centres.squares[centre, 0], centres.squares[centre, 1] = high, low
    centres.scales[centre], centres.sizes[centre] = scale, size
    bias = high * to_image * to_image
    centres.biases[centre] = bias if bias < OUT_OF_RANGE else math.nan
    centres.shifts[centre] = math.sqrt(shift) / frame.scale


@kernel
def place_sparse_centres(
    frame: Frame, centres: SparseCentres, placed: Placed, line: Line, start: int, stop: int
) -> None:
    for number in range(start, stop):
        centre, new = placed.positions[number], placed.values[number]
        count = _list_columns(new, centres.values[centre], line.columns)
        for i in range(count):
            line.values[i] = new[line.columns[i]]
        _place(frame, centres, centre, line, count, 0.0)


@inline
def _average(rows: SparseRows, averaged: Averaged, cluster: int, old: Array, line: Line) -> int:
    """Put a cluster's mean in the line, and return the count of its columns."""
    sample, sums, weight = averaged.samples[cluster], line.spare, 1.0
    if sample == MIXED:
        sums, weight = averaged.sums[cluster], averaged.weights[cluster]
    else:  # equal rows have their own value as mean, with no rounding
        for at in range(rows.starts[sample], rows.starts[sample + 1]):
            sums[rows.columns[at]] = rows.values[at] * scale_of(rows.frame, sample)
    count, square = _list_columns(sums, old, line.columns), 0.0
    for i in range(count):
        line.means[i] = sums[line.columns[i]] / weight
        square += line.means[i] * line.means[i]
    averaged.squares[cluster], unscale = square, unscale_mean(rows.frame, square)
    for i in range(count):
        line.values[i] = line.means[i] * unscale
    for i in range(0 if sample == MIXED else count):
        line.spare[line.columns[i]] = 0
    return count


@kernel
def move_to_sparse_means(
    rows: SparseRows, centres: SparseCentres, averaged: Averaged, line: Line, start: int, stop: int
) -> None:
    for number in range(start, stop):
        cluster = averaged.positions[number]
        count = _average(rows, averaged, cluster, centres.values[cluster], line)
        _place(rows.frame, centres, cluster, line, count, rows.frame.resolution)
