"""The full table of distances from rows to centres."""

import math
from typing import NamedTuple

import numpy as np

from keenmeans.arrays import Array, Doubles
from keenmeans.kernels.codes import CHUNK, chunk_of
from keenmeans.kernels.rows import STREAM_LEAD, Rows, exact_square, scale_of, square_to, value_at
from keenmeans.simd.compiler import kernel
from keenmeans.simd.memory import load, prefetch_line, store
from keenmeans.simd.tiles import LANES, PANEL, squared_differences
from keenmeans.simd.vectors import bits, convert, fma, lowest_bit, splat, sqrt, total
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
class SlimTable(NamedTuple):
    """For a few centres and many columns, which then lie across the lanes."""

    exact: Doubles
    scale: float
    tiny: float
    lines: Array  # the centres times `scale`, padded with zeros to whole chunks and pairs
    line: Array  # room for a row
    out: Array


@kernel
def fill_slim_table(rows: Rows, table: SlimTable, start: int, stop: int) -> None:
    k, line = len(table.exact), table.line
    for row in range(start, stop):
        values = rows.values[row]
        scale = scale_of(rows.frame, row) * (table.scale / rows.frame.scale)
        for j in range(0, len(line), CHUNK):
            prefetch_line(values, j + STREAM_LEAD)
            store(line, j, convert(convert(chunk_of(values, j), np.float64) * scale, line))
        for first in range(0, k, 2):
            ones = others = convert(splat(0.0, CHUNK), line)
            for j in range(0, len(line), CHUNK):
                gaps = load(line, j, CHUNK) - load(table.lines[first], j, CHUNK)
                next_gaps = load(line, j, CHUNK) - load(table.lines[first + 1], j, CHUNK)
                ones, others = fma(gaps, gaps, ones), fma(next_gaps, next_gaps, others)
            squares = total(ones), total(others)
            for centre in range(first, min(first + 2, k)):
                table.out[row, centre] = math.sqrt(squares[centre - first]) * (1 / table.scale)
                if squares[centre - first] < table.tiny:
                    square = square_to(rows, row, table, centre)
                    table.out[row, centre] = math.sqrt(square) / rows.frame.scale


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
