"""Rows of 8-bit integers, which serve as their own codes, so that only their terms are stored.

A byte's code is its value counted from the type's lowest, less its `dropped` low bits. Short sums
need some dropped; other 8-bit products need none, and then the codes lose nothing.
"""

from typing import NamedTuple

import numpy as np

from keenmeans.arrays import Array, Floats, Ints
from keenmeans.kernels.codes import CHUNK, chunk_of, longest_in_a_sum, write_terms
from keenmeans.kernels.rows import Rows, image_scale_of, to_image
from keenmeans.simd.compiler import inline, kernel
from keenmeans.simd.memory import gather_column, gather_quads, load, row_views, store, store_quads
from keenmeans.simd.tiles import BYTE_OFFSET, LANES, SHORT_SUMS
from keenmeans.simd.vectors import Vector, convert, fma, lane_numbers, reinterpret, splat, where
from keenmeans.simd.views import bundle, holds

_EACH_BYTE = 0x01010101


@bundle
class ByteCodes(NamedTuple):
    terms: Floats  # a line for each row
    zeros: Ints  # for each column, padded to whole chunks: the code that stands for 0 in the image
    dropped: int
    centred: Floats  # room for one row's codes less `zeros`


@inline
def own_codes(values: Array) -> bool:
    return bool(holds(values, np.uint8) or holds(values, np.int8))


@inline
def _codes(values: Array, words: Vector, dropped: int) -> Vector:
    counted = words ^ (128 * _EACH_BYTE if holds(values, np.int8) else 0)
    return (counted >> dropped) & ((255 >> dropped) * _EACH_BYTE)


@kernel
def measure_bytes(rows: Rows, codes: ByteCodes, start: int, stop: int) -> float:
    """Write the rows' terms. Returns the greatest length of the codes in any one short sum."""
    longest, columns = 1.0, rows.values.shape[1]
    for row in range(start, stop):
        values, scale = rows.values[row], image_scale_of(rows.frame, row)
        step = np.float32(scale * (1 << codes.dropped))
        squares = errors = splat(np.float32(0), CHUNK)
        for j in range(0, columns, CHUNK):
            chunk = chunk_of(values, j)
            image = to_image(chunk, scale, load(rows.shift, j, CHUNK))
            coded = reinterpret(
                _codes(values, reinterpret(chunk, np.int32), codes.dropped), np.uint8
            )
            centred = convert(convert(coded, np.int32) - load(codes.zeros, j, CHUNK), np.float32)
            centred = where(lane_numbers(CHUNK) < columns - j, centred, 0)
            lost = fma(centred, -step, image)
            squares, errors = fma(image, image, squares), fma(lost, lost, errors)
            store(codes.centred, j, centred)
        write_terms(codes.terms[row], squares, step, errors)
        if SHORT_SUMS:
            longest = max(longest, longest_in_a_sum(codes.centred))
    return longest


@inline
def _for_tile(values: Array, words: Vector, dropped: int) -> Vector:
    return reinterpret(
        _codes(values, words, dropped) ^ (128 - BYTE_OFFSET) * _EACH_BYTE, np.float32
    )


@inline
def transpose_bytes(values: Array, dropped: int, listed: Ints, tile: Floats, at: int) -> None:
    """There are four columns or more. A last word that isn't whole is read from further back."""
    chosen, columns = row_views(values, listed, LANES), values.shape[1]
    for j in range(0, columns - 15, 16):
        store_quads(tile, j >> 2, at, _for_tile(values, gather_quads(chosen, j, np.int32), dropped))
    for j in range(columns & -16, columns, 4):
        back = max(j + 4 - columns, 0)
        words = gather_column(chosen, j - back, np.int32) >> 8 * back
        store(tile[j >> 2], at, _for_tile(values, words, dropped))
