"""The full table of distances from rows to centres."""

import math
from typing import NamedTuple

from keenmeans.arrays import Array, Doubles
from keenmeans.kernels.rows import Rows, exact_square, scale_of, square_to, value_at
from keenmeans.simd.compiler import kernel
from keenmeans.simd.memory import load, store
from keenmeans.simd.tiles import LANES, PANEL, squared_differences
from keenmeans.simd.vectors import bits, lowest_bit, sqrt
from keenmeans.simd.views import bundle


@bundle
class Table(NamedTuple):
    """Here centres lie across the lanes and rows form the panel, which is the result's order."""

    exact: Doubles  # the centres, scaled
    scale: float
    tiny: float  # a smaller square may have lost digits, and is computed exactly
    tiles: Array  # (tiles, columns, width): the centres times `scale`
    panel: Array  # (columns, PANEL)
    squares: Array  # (PANEL, width)
    out: Array


@kernel
def fill_table(rows: Rows, table: Table, start: int, stop: int) -> None:
    columns, width, k = rows.values.shape[1], table.tiles.shape[2], len(table.exact)
    unscale = 1 / table.scale
    for first in range(start, stop, PANEL):
        count = min(PANEL, stop - first)
        for i in range(count):
            scale = scale_of(rows.frame, first + i) * (table.scale / rows.frame.scale)
            for j in range(columns):
                table.panel[j, i] = value_at(rows.values[first + i], j) * scale
        for tile in range(len(table.tiles)):
            sums = squared_differences(table.tiles[tile], table.panel, rows.values[first + count :])
            for i in range(PANEL):
                store(table.squares[i], 0, sums[i])
            for i in range(count):
                out, squares = table.out[first + i], table.squares[i]
                for at in range(0, min(width, k - tile * width), LANES):
                    centre, some = tile * width + at, load(squares, at, LANES)
                    if centre + LANES <= k:
                        store(out, centre, sqrt(some) * unscale)
                    else:
                        store(squares, at, sqrt(some) * unscale)
                        for lane in range(k - centre):
                            out[centre + lane] = squares[at + lane]
                    tiny = bits(some < table.tiny)
                    while tiny and centre + lowest_bit(tiny) < k:
                        near = centre + lowest_bit(tiny)
                        tiny &= tiny - 1
                        square = square_to(rows, first + i, table, near)
                        out[near] = math.sqrt(square) / rows.frame.scale


@bundle
class Query(NamedTuple):
    centres: Array
    row: Doubles  # scaled
    scale: float


@kernel
def nearest_centre(query: Query) -> int:
    """For a single row, quicker than laying the centres out in panels."""
    best, least = 0, math.inf
    for centre in range(len(query.centres)):
        square = exact_square(query.centres[centre], query.scale, query.row)
        if square < least:
            best, least = centre, square
    return best
