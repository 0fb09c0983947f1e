"""The distance from every dense row to every centre."""

from typing import Any

import numpy as np

from keenmeans.arrays import Array
from keenmeans.kernels.centres import UNDERFLOW
from keenmeans.kernels.codes import CHUNK
from keenmeans.kernels.distances import SlimTable, Table, fill_slim_table, fill_table
from keenmeans.kernels.rows import Rows
from keenmeans.points.frame import round_up, unit_rows
from keenmeans.simd.memory import aligned_zeros
from keenmeans.simd.threads import spread
from keenmeans.simd.tiles import LANES, PANEL, TILE

_SUMMING = 100  # columns that take as long as adding up the lanes
_CLOSE_DIRECTIONS = 1e-4  # below this square, rounding unit rows to float32 would show


def across_lanes(centres: Array) -> Array:
    """As tiles, of shape (tiles, columns, width), padded with zeros."""
    (k, columns), width = centres.shape, TILE * 4 // centres.itemsize
    padded = np.zeros((round_up(k, width), columns), centres.dtype)
    padded[:k] = centres
    tiles = aligned_zeros((len(padded) // width, columns, width), centres.dtype)
    tiles[:] = padded.reshape(-1, width, columns).transpose(0, 2, 1)
    return tiles


def distance_table(rows: Rows, centres: Array, precision: np.dtype[Any], threads: int) -> Array:
    """Direct differences, so accurate to their precision wherever the rows lie."""
    (k, columns), frame = centres.shape, rows.frame
    cosine, single = len(frame.factors) > 0, precision == np.float32
    exact = unit_rows(centres) if cosine else np.multiply(centres, frame.scale, dtype=np.float64)
    scale = frame.image_scale if single else frame.scale
    tiny = 0.0 if not single else _CLOSE_DIRECTIONS if cosine else UNDERFLOW
    scaled = (exact * (scale / frame.scale)).astype(precision, copy=False)
    out, width = np.empty((frame.n_rows, k), precision), TILE * 4 // precision.itemsize
    # Vector operations for a row: with the centres across the lanes, or else the columns.
    wide = (round_up(k, width) + 16) * (columns + 8) / LANES
    slim = (round_up(k, 2) + 3) * (columns + _SUMMING) / LANES
    if slim < wide and 2 * columns > CHUNK:
        lines = aligned_zeros((round_up(k, 2), round_up(columns, CHUNK)), precision)
        lines[:k, :columns] = scaled

        def fill(_: int, start: int, stop: int) -> None:
            line = aligned_zeros(lines.shape[1:], precision)
            fill_slim_table(rows, SlimTable(exact, scale, tiny, lines, line, out), start, stop)
    else:
        tiles = across_lanes(scaled)

        def fill(_: int, start: int, stop: int) -> None:
            room = np.zeros((columns, PANEL), precision), np.empty((PANEL, width), precision)
            fill_table(rows, Table(exact, scale, tiny, tiles, *room, out), start, stop)

    spread(fill, frame.n_rows, frame.n_rows * min(wide, slim), threads)
    return out
