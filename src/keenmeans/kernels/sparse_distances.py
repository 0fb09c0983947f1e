"""The full table of distances from sparse rows to centres."""

import math
from typing import NamedTuple

from keenmeans.arrays import Array, Doubles
from keenmeans.kernels.rows import scale_of, square_to
from keenmeans.kernels.sparse_rows import SparseCentres, SparseRows
from keenmeans.simd.compiler import kernel
from keenmeans.simd.views import bundle

_CANCELLED = 2.0**-6  # a square smaller than this beside the lengths' is computed exactly


@bundle
class SparseTable(NamedTuple):
    exact: Doubles  # (columns, centres), scaled; or empty, and then every distance is an exact one
    dots: Doubles  # room for one row's
    out: Array


@kernel
def fill_sparse_table(
    rows: SparseRows, centres: SparseCentres, table: SparseTable, start: int, stop: int
) -> None:
    dots, unscale = table.dots, 1 / rows.frame.scale
    for row in range(start, stop):
        own, scale = 0.0, scale_of(rows.frame, row)
        for centre in range(len(dots)):
            dots[centre] = 0
        for at in range(rows.starts[row], rows.starts[row + 1] if len(table.exact) else 0):
            value, column = rows.values[at] * scale, table.exact[rows.columns[at]]
            own += value * value
            for centre in range(len(dots)):
                dots[centre] += value * column[centre]
        for centre in range(len(dots)):
            lengths = own + centres.squares[centre, 0]
            square = lengths - 2 * dots[centre]
            if not len(table.exact) or square < _CANCELLED * lengths:
                square = square_to(rows, row, centres, centre)
            table.out[row, centre] = math.sqrt(square) * unscale
