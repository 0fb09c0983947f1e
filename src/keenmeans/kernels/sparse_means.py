"""Moving sparse rows' centres. A cluster that has changed is summed again, in row order."""

import math
from typing import NamedTuple

from keenmeans.arrays import Array, Doubles, Ints
from keenmeans.kernels.centres import OUT_OF_RANGE
from keenmeans.kernels.rows import DOUBLES, Frame, scale_of, unscale_mean, values_of, weight_of
from keenmeans.kernels.sparse_rows import SparseCentres, SparseRows, add_exactly
from keenmeans.kernels.survey import inverse_length
from keenmeans.simd.compiler import inline, kernel
from keenmeans.simd.memory import append_lanes, load, load_tail
from keenmeans.simd.views import bundle

WEIGHT, SQUARES, DIFFERENT, VARIANCE = range(4)  # a cluster's totals
TOTALS = 4
_SMALLEST_IMAGE = 2.0**-126
_CANCELLED = 1e-9  # a variance this small beside the mean square is given as 0


@bundle
class Members(NamedTuple):
    """The rows that have weight, cluster by cluster."""

    rows: Ints
    starts: Array  # (clusters + 1)
    changed: Array  # flags the clusters whose centre is not their mean
    totals: Doubles  # (clusters, TOTALS)


@bundle
class Labelled(NamedTuple):
    labels: Ints
    counted: Ints  # the labels when members were last listed


@bundle
class Placed(NamedTuple):
    positions: Array
    values: Array


@bundle
class Line(NamedTuple):
    """One thread's room for a centre."""

    sums: Doubles  # for each column; zero between clusters
    columns: Ints  # those where the old centre or the new is not zero
    values: Array  # the new centre in these columns


@kernel
def list_members(frame: Frame, labelled: Labelled, members: Members) -> int:
    """A counting sort. Returns the number of rows that have moved."""
    moved, starts = 0, members.starts
    for cluster in range(len(starts)):
        starts[cluster] = 0
    for row in range(frame.n_rows):
        old, new = labelled.counted[row], labelled.labels[row]
        if weight_of(frame, row) > 0:
            starts[new] += 1
            if old != new:
                moved, labelled.counted[row] = moved + 1, new
                members.changed[new] = members.changed[old if old >= 0 else new] = 1
    for cluster in range(1, len(starts)):
        starts[cluster] += starts[cluster - 1]
    for row in range(frame.n_rows - 1, -1, -1):
        if weight_of(frame, row) > 0:
            starts[labelled.labels[row]] -= 1
            members.rows[starts[labelled.labels[row]]] = row
    return moved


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
def _differ(rows: SparseRows, row: int, other: int) -> bool:
    start, gap = rows.starts[row], rows.starts[other] - rows.starts[row]
    if len(values_of(rows, row)) != len(values_of(rows, other)):
        return True
    for at in range(start, rows.starts[row + 1]):
        if rows.columns[at] != rows.columns[at + gap] or rows.values[at] != rows.values[at + gap]:
            return True
    return False


@inline
def _add(rows: SparseRows, row: int, first: int, sums: Doubles, totals: Doubles) -> None:
    weight, scale, square = weight_of(rows.frame, row), scale_of(rows.frame, row), 0.0
    for at in range(rows.starts[row], rows.starts[row + 1]):
        value = rows.values[at] * scale
        sums[rows.columns[at]] += weight * value
        square += value * value
    totals[WEIGHT] += weight
    totals[SQUARES] += weight * square
    if not totals[DIFFERENT]:
        totals[DIFFERENT] = _differ(rows, row, first)


@inline
def _finish(rows: SparseRows, first: int, old: Array, line: Line, totals: Doubles) -> int:
    """Turn the line's sums into its values, and return their count."""
    frame, weight, square = rows.frame, totals[WEIGHT], 0.0
    if not totals[DIFFERENT]:  # equal rows have their own value as mean, with no rounding
        for at in range(rows.starts[first], rows.starts[first + 1]):
            line.sums[rows.columns[at]], weight = rows.values[at] * scale_of(frame, first), 1.0
    count = _list_columns(line.sums, old, line.columns)
    for i in range(count):
        square += (line.sums[line.columns[i]] / weight) ** 2
    unscale = unscale_mean(frame, square)
    for i in range(count):
        line.values[i] = line.sums[line.columns[i]] / weight * unscale
        line.sums[line.columns[i]] = 0
    variance = totals[SQUARES] / totals[WEIGHT] - square
    totals[VARIANCE] = variance if variance > _CANCELLED * square else 0.0
    return count


@kernel
def move_to_sparse_means(
    rows: SparseRows, centres: SparseCentres, members: Members, line: Line, start: int, stop: int
) -> None:
    """Go through members.rows[start:stop]. The line carries a cluster on to the next call."""
    for cluster in range(len(members.changed)):
        begin, end = members.starts[cluster], members.starts[cluster + 1]
        if not members.changed[cluster] or max(begin, start) >= min(end, stop):
            continue
        first, totals = members.rows[begin], members.totals[cluster]
        if begin >= start:
            totals[WEIGHT] = totals[SQUARES] = totals[DIFFERENT] = 0
        for i in range(max(begin, start), min(end, stop)):
            _add(rows, members.rows[i], first, line.sums, totals)
        if end <= stop:
            count = _finish(rows, first, centres.values[cluster], line, totals)
            _place(rows.frame, centres, cluster, line, count, rows.frame.resolution)
