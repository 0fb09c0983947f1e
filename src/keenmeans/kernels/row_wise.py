"""Dot products with the columns across the lanes. For a few centres, transposing wide rows would
take longer than their products."""

from typing import Any

import numpy as np

from keenmeans.arrays import Floats, Ints
from keenmeans.kernels.centres import SCREEN, Centres
from keenmeans.kernels.codes import CHUNK, SQUARE, TERMS
from keenmeans.kernels.rows import STREAM_LEAD, Rows, image_scale_of, to_image
from keenmeans.simd.compiler import inline, kernel
from keenmeans.simd.memory import load, load_tail, per_line, prefetch_line, store
from keenmeans.simd.tiles import LANES, PANEL, TILE, add_byte_products
from keenmeans.simd.vectors import (
    Vector,
    convert,
    fma,
    lane_numbers,
    quartet,
    quartet_totals,
    splat,
    total,
    where,
)
from keenmeans.simd.views import flat

AT_ONCE = PANEL // 2  # centres
_FOUR = 4 * LANES


@inline
def _add_products(rows: Rows, values: Vector, scale: float, three: Any, j: int, sums: Any) -> Any:
    image = to_image(values, scale, load(rows.shift, j, CHUNK))
    return (
        fma(image, image, sums[0]),
        fma(image, load(three[0], j, CHUNK), sums[1]),
        fma(image, load(three[1], j, CHUNK), sums[2]),
        fma(image, load(three[2], j, CHUNK), sums[3]),
    )


@inline
def _multiply_images(
    rows: Rows, centres: Centres, listed: Ints, count: int, squares: Floats, dots: Floats
) -> None:
    images, columns, every = centres.images, rows.values.shape[1], flat(rows.values)
    last, lead = len(images) - 1, 1 + STREAM_LEAD // columns
    whole, zero = columns & -CHUNK, splat(np.float32(0), CHUNK)
    for lane in range(count):
        values, scale = rows.values[listed[lane]], image_scale_of(rows.frame, listed[lane])
        ahead = listed[min(lane + lead, len(listed) - 1)] * columns
        for first in range(0, len(images), AT_ONCE):
            three = images[first], images[min(first + 1, last)], images[min(first + 2, last)]
            sums = zero, zero, zero, zero
            for j in range(0, whole, CHUNK):
                prefetch_line(every, ahead + j)
                if per_line(every) < CHUNK:
                    prefetch_line(every, ahead + j + CHUNK // 2)
                sums = _add_products(rows, load(values, j, CHUNK), scale, three, j, sums)
            if whole < columns:
                prefetch_line(every, ahead + whole)
                sums = _add_products(
                    rows, load_tail(values, whole, CHUNK), scale, three, whole, sums
                )
            squares[lane], dots[first, lane] = total(sums[0]), total(sums[1])
            dots[first + 1, lane], dots[first + 2, lane] = total(sums[2]), total(sums[3])


@inline
def _places(listed: Ints, at: int, width: int) -> tuple[int, int, int, int]:
    return (
        listed[at] * width,
        listed[at + 1] * width,
        listed[at + 2] * width,
        listed[at + 3] * width,
    )


@inline
def _multiply_codes(
    codes: Floats, centres: Centres, listed: Ints, count: int, tile: Floats
) -> None:
    """Four rows at a time. Their words are read on into the next row, against zeros."""
    lines, width, every = centres.lines, codes.shape[1], flat(codes)
    last, lead, turns = len(lines) - 1, 4 + STREAM_LEAD // width, -(-len(lines) // AT_ONCE)
    for lane in range(0, count, 4):
        a, b, c, d = _places(listed, lane, width)
        ahead = _places(listed, min(lane + lead, len(listed) - 4), width)
        for turn in range(turns):
            first = turn * AT_ONCE
            one, two, three = lines[first], lines[min(first + 1, last)], lines[min(first + 2, last)]
            ones = twos = threes = splat(np.int32(0), _FOUR)
            for j in range(0, len(one), LANES):
                # Each turn fetches its share of the rows ahead.
                prefetch_line(every, (ahead[0] if turn == 0 else a) + j)
                prefetch_line(every, (ahead[1] if turn == turns // 4 else a) + j)
                prefetch_line(every, (ahead[2] if turn == turns // 2 else a) + j)
                prefetch_line(every, (ahead[3] if turn == 3 * turns // 4 else a) + j)
                words = quartet(
                    load(every, a + j, LANES),
                    load(every, b + j, LANES),
                    load(every, c + j, LANES),
                    load(every, d + j, LANES),
                )
                ones = add_byte_products(ones, words, load(one, j, LANES))
                twos = add_byte_products(twos, words, load(two, j, LANES))
                threes = add_byte_products(threes, words, load(three, j, LANES))
            found = quartet_totals(ones), quartet_totals(twos), quartet_totals(threes)
            for centre in range(first, min(first + AT_ONCE, len(lines))):
                dots = found[centre - first] + centres.cancels[centre]
                store(tile[TERMS + centre], lane, convert(dots, np.float32))
    for lane in range(count):
        for term in range(TERMS):
            tile[term, lane] = codes[listed[lane], width - TERMS + term]


@kernel
def multiply_rows(rows: Rows, centres: Centres, codes: Floats, listed: Ints, tile: Floats) -> None:
    """For TILE listed rows, fill `tile` with their terms, and then a line of dot products for each
    padded centre. Without codes, the only term is the square."""
    count, k = TILE, len(centres.exact)
    while count > 1 and listed[count - 1] == listed[count - 2]:  # padding
        count -= 1
    if centres.scoring.method == SCREEN:
        _multiply_codes(codes, centres, listed, count, tile)
    else:
        _multiply_images(rows, centres, listed, count, tile[SQUARE], tile[TERMS:])
    for line in range(TERMS + len(centres.terms)):
        source = tile[min(line, TERMS + k - 1)]
        real = lane_numbers(TILE) < count
        store(tile[line], 0, where(real, load(source, 0, TILE), source[count - 1]))
