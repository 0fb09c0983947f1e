"""Cluster sums of sparse rows, which only moving rows touch."""

from typing import NamedTuple

from keenmeans.arrays import Array, Doubles, Ints
from keenmeans.kernels.rows import scale_of, values_of, weight_of
from keenmeans.kernels.sparse_rows import SparseRows
from keenmeans.kernels.sums import (
    CANCELLATION,
    MEMBERS,
    SQUARE_TRAFFIC,
    SQUARES,
    UNCOUNTED,
    WEIGHT,
    WEIGHT_TRAFFIC,
    add_to_totals,
)
from keenmeans.kernels.survey import square_of
from keenmeans.simd.compiler import inline, kernel
from keenmeans.simd.views import bundle

MIXED = -1
_RESIDUE = 2.0**-40  # what rounding leaves of a value taken out of a sum that held nothing else


@bundle
class SparseSums(NamedTuple):
    """One thread adds rows in order. There are no anchors, which would make the rows dense."""

    labels: Ints
    counted: Ints  # the label under which the sums hold each row
    sums: Doubles  # (clusters, columns), scaled
    totals: Doubles  # (clusters, TOTALS)
    samples: Ints  # a row that equals all that have entered the cluster, or MIXED
    changed: Array  # flags the clusters whose centre is not their mean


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
def _add(rows: SparseRows, sums: SparseSums, cluster: int, row: int, weight: float) -> None:
    scale, square, line = scale_of(rows.frame, row), 0.0, sums.sums[cluster]
    for at in range(rows.starts[row], rows.starts[row + 1]):
        value = rows.values[at] * scale
        added = line[rows.columns[at]] + weight * value
        line[rows.columns[at]] = added if abs(added) > _RESIDUE * abs(weight * value) else 0.0
        square += value * value
    add_to_totals(sums.totals[cluster], weight, square)
    sums.changed[cluster] = 1


@kernel
def count_sparse_moves(rows: SparseRows, sums: SparseSums, start: int, stop: int) -> int:
    """Move rows between sums to match their labels. Returns how many of them have weight."""
    moved = 0
    for row in range(start, stop):
        old, new, weight = sums.counted[row], sums.labels[row], weight_of(rows.frame, row)
        if old != new and weight > 0:
            moved, sums.counted[row] = moved + 1, new
            if sums.totals[new, MEMBERS] == 0:
                sums.samples[new] = row
            elif sums.samples[new] != MIXED and _differ(rows, row, sums.samples[new]):
                sums.samples[new] = MIXED
            _add(rows, sums, new, row, weight)
            if old != UNCOUNTED:
                _add(rows, sums, old, row, -weight)
    return moved


@kernel
def clear_cancelled(sums: SparseSums) -> bool:
    """Empty the sums that rows have left, where what remains is small beside what has passed
    through. Returns whether there are any, to be counted again."""
    cleared = False
    for cluster in range(len(sums.totals)):
        totals, line = sums.totals[cluster], sums.sums[cluster]
        left = totals[WEIGHT_TRAFFIC] != totals[WEIGHT] or totals[SQUARE_TRAFFIC] != totals[SQUARES]
        if sums.changed[cluster] and left:
            stale = totals[MEMBERS] == 0 or totals[WEIGHT_TRAFFIC] > CANCELLATION * totals[WEIGHT]
            error = totals[SQUARES] - square_of(line, 1.0) / totals[WEIGHT]
            if stale or totals[SQUARE_TRAFFIC] > CANCELLATION * error:
                cleared = True
                for j in range(len(line)):
                    line[j] = 0
                for j in range(len(totals)):
                    totals[j] = 0
    for row in range(len(sums.counted) if cleared else 0):
        if sums.totals[sums.labels[row], MEMBERS] == 0:
            sums.counted[row] = UNCOUNTED
    return cleared
