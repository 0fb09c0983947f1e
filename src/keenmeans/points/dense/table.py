"""The distance from every dense row to every centre."""

from typing import Any

import numpy as np

from keenmeans.arrays import Array
from keenmeans.kernels.centres import UNDERFLOW
from keenmeans.kernels.distances import Table, fill_table
from keenmeans.kernels.rows import Rows
from keenmeans.points.frame import round_up, unit_rows
from keenmeans.simd.memory import aligned_zeros
from keenmeans.simd.threads import spread
from keenmeans.simd.tiles import LANES, PANEL, TILE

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
    tiles = across_lanes((exact * (scale / frame.scale)).astype(precision, copy=False))
    width, out = tiles.shape[2], np.empty((frame.n_rows, k), precision)

    def fill(_: int, start: int, stop: int) -> None:
        panel, squares = np.zeros((columns, PANEL), precision), np.empty((PANEL, width), precision)
        fill_table(rows, Table(exact, scale, tiny, tiles, panel, squares, out), start, stop)

    spread(
        fill,
        frame.n_rows,
        frame.n_rows * (len(tiles) * width + 16) * (columns + 8) / LANES,
        threads,
    )
    return out
