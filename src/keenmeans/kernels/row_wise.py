"""Dot products with the columns across the lanes. For a few centres, transposing wide rows would
take longer than their products."""

from typing import Any

import numpy as np

from keenmeans.arrays import Floats, Ints
from keenmeans.kernels.centres import Centres
from keenmeans.kernels.codes import CHUNK
from keenmeans.kernels.rows import STREAM_LEAD, Rows, image_scale_of, to_image
from keenmeans.simd.compiler import inline, kernel
from keenmeans.simd.memory import load, load_tail, per_line, prefetch_line, store
from keenmeans.simd.tiles import PANEL, TILE
from keenmeans.simd.vectors import Vector, fma, splat, total
from keenmeans.simd.views import flat

AT_ONCE = PANEL // 2  # centres


@inline
def _add_products(rows: Rows, values: Vector, scale: float, three: Any, j: int, sums: Any) -> Any:
    image = to_image(values, scale, load(rows.shift, j, CHUNK))
    return (
        fma(image, image, sums[0]),
        fma(image, load(three[0], j, CHUNK), sums[1]),
        fma(image, load(three[1], j, CHUNK), sums[2]),
        fma(image, load(three[2], j, CHUNK), sums[3]),
    )


@kernel
def multiply_rows(
    rows: Rows, centres: Centres, listed: Ints, squares: Floats, dots: Floats
) -> None:
    """For TILE listed rows, their images' squares, and a line of `dots` for each padded centre."""
    images, columns, every = centres.images, rows.values.shape[1], flat(rows.values)
    last, lead = len(images) - 1, 1 + STREAM_LEAD // columns
    whole, zero = columns & -CHUNK, splat(np.float32(0), CHUNK)
    for lane in range(TILE):
        if lane and listed[lane] == listed[lane - 1]:  # padding
            squares[lane] = squares[lane - 1]
            for centre in range(len(images)):
                dots[centre, lane] = dots[centre, lane - 1]
            continue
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
    for centre in range(len(images), len(centres.terms)):
        store(dots[centre], 0, load(dots[last], 0, TILE))
