"""Fast scores for a tile of rows against centres, and what they prove about true distances.

For images x and c, every method gives a score and a slack with

    | |x - c|^2 - base - score |  <=  slack + margin,

where `base` and `margin` depend on the row alone. A *floor* is score - slack.
"""

from typing import Any, NamedTuple

import numpy as np

from keenmeans.arrays import Array, Floats, Ints
from keenmeans.kernels.bytes import own_codes, transpose_bytes
from keenmeans.kernels.centres import (
    BIAS,
    CENTRE_TERMS,
    FACTOR,
    FLOAT_TILE,
    IMAGE_ROUNDING,
    NARROW,
    OUT_OF_RANGE,
    SCREEN,
    UNDERFLOW,
    WIDTH,
    Centres,
)
from keenmeans.kernels.codes import ERROR, SQUARE, STEP, TERMS
from keenmeans.kernels.row_wise import multiply_rows
from keenmeans.kernels.rows import Rows, image_scale_of, to_image
from keenmeans.simd.compiler import inline, unrolled
from keenmeans.simd.linking import linked
from keenmeans.simd.memory import (
    by_quads,
    gather_column,
    gather_quads,
    load,
    per_line,
    prefetch,
    row_views,
    store,
    store_quads,
)
from keenmeans.simd.tiles import (
    FETCHED,
    LANES,
    PANEL,
    TILE,
    byte_products,
    dot_products,
    squared_differences,
)
from keenmeans.simd.vectors import (
    Vector,
    convert,
    fma,
    lane_numbers,
    maximum,
    minimum,
    repeat,
    splat,
    sqrt,
    where,
)
from keenmeans.simd.views import bundle, of_width

_CLOSE = 32  # values from one listed row to the next, below which it's quicker to fetch all
_multiply_rows = linked(multiply_rows)


@bundle
class Tiles(NamedTuple):
    """What scoring needs besides rows and centres. Each thread has its own."""

    codes: Floats  # every row's, for SCREEN; for rows of bytes, only their terms
    tile: Floats  # (depth + 4, TILE): images or codes, and then terms; or see `multiply_rows`
    floors: Floats  # (padded centres, TILE)


class Margins(NamedTuple):
    """For each row of a tile, how its scores relate to true distances."""

    base: Vector
    margin: Vector
    blur: Vector  # how far rounding to an image may shift a distance ...
    stretch: np.float32  # ... and by what factor it and float32 sums may scale one
    step: Vector
    error: Vector  # times a centre's WIDTH, this is the slack


@inline
def pad_list(listed: Ints, count: int) -> None:
    """Fill a list's last tile by repeating a row, which changes no result."""
    store(listed, count, splat(listed[count - 1], TILE))


@inline
def _fetch(matrix: Array, listed: Ints) -> None:
    first, last = listed[0], listed[len(listed) - 1]
    if (last - first) * matrix.shape[1] < _CLOSE * len(listed):
        prefetch(matrix[first : last + 1])
    else:
        for i in range(len(listed)):
            prefetch(matrix[listed[i]])


@inline
def _transpose_codes(codes: Floats, listed: Ints, tile: Floats, at: int) -> None:
    chosen = row_views(codes, listed, LANES)
    for word in range(0, codes.shape[1], 4):
        j = min(word, codes.shape[1] - 4)
        store_quads(tile, j, at, gather_quads(chosen, j, codes))


@inline
def _transpose_images(rows: Rows, listed: Ints, tile: Floats, at: int) -> None:
    chosen, columns = row_views(rows.values, listed, LANES), rows.values.shape[1]
    scales = convert(splat(rows.frame.image_scale, LANES), rows.shift)
    if len(rows.frame.factors):
        for lane in range(LANES):
            scales = where(
                lane_numbers(LANES) == lane, image_scale_of(rows.frame, listed[lane]), scales
            )
    if columns < 4:
        for j in range(columns):
            values = gather_column(chosen, j, rows.values)
            store(tile[j], at, to_image(values, scales, splat(rows.shift[j], LANES)))
    else:
        for column in range(0, columns, 4):
            j = min(column, columns - 4)
            values = gather_quads(chosen, j, rows.values)
            shift = repeat(load(rows.shift, j, 4), LANES)
            store_quads(tile, j, at, to_image(values, by_quads(scales), shift))


@inline
def load_tile(rows: Rows, centres: Centres, tiles: Tiles, listed: Ints) -> Margins:
    """Bring the first TILE listed rows into `tiles.tile`."""
    tile, depth = of_width(tiles.tile, TILE), centres.panels.shape[1]
    if centres.row_wise:
        _multiply_rows(rows, centres, tiles.codes, listed, tile)
        depth = 0
    for at in range(0, 0 if centres.row_wise else TILE, LANES):
        if centres.scoring.method != SCREEN:
            _transpose_images(rows, listed[at:], tile, at)
        elif own_codes(rows.values):
            transpose_bytes(rows.values, centres.scoring.dropped, listed[at:], tile, at)
            _transpose_codes(tiles.codes, listed[at:], tile[depth:], at)
        else:
            _transpose_codes(tiles.codes, listed[at:], tile, at)
    square = step = error = zero = splat(np.float32(0), TILE)
    if centres.scoring.method == SCREEN:
        square = load(tile[depth + SQUARE], 0, TILE)
        step, error = load(tile[depth + STEP], 0, TILE), load(tile[depth + ERROR], 0, TILE)
    elif centres.row_wise:
        square = load(tile[SQUARE], 0, TILE)
    else:
        others = zero  # two sums take turns, so that neither waits for its own last addition
        for j in range(depth):
            square, others = others, fma(load(tile[j], 0, TILE), load(tile[j], 0, TILE), square)
        square += others
    length = sqrt(where(square < OUT_OF_RANGE, square, np.nan))
    base = zero if centres.scoring.method == NARROW else square
    margin = fma(base, 3 * centres.scoring.rounding, UNDERFLOW)
    stretch = np.float32(1 + centres.scoring.rounding)
    # With x = x' + e and c = c' + f for the coded x' and c', x.c - x'.c' = e.c + x'.f. By
    # Cauchy-Schwarz that is within |e||c| + |x'||f|, and so (|e| + r|x'|) max(|c|, |f| / r).
    error = fma(length + error, centres.scoring.coarseness, error)
    return Margins(
        base, margin, fma(length, IMAGE_ROUNDING, centres.scoring.blur), stretch, step, error
    )


@unrolled(PANEL)
def _keep_squares(i: int, ceiling: Vector, squares: Any, floors: Floats) -> Vector:
    store(floors[i], 0, squares[i])
    return minimum(squares[i], ceiling)


@unrolled(PANEL)
def _keep_dots(i: int, ceiling: Vector, dots: Any, floors: Floats, terms: Floats) -> Vector:
    score = fma(dots[i], -2, terms[i, BIAS])
    store(floors[i], 0, score)
    return minimum(score, ceiling)


@unrolled(PANEL)
def _keep_screened(
    i: int, ceiling: Vector, dots: Any, floors: Floats, terms: Floats, margins: Margins
) -> Vector:
    score = fma(convert(dots[i], np.float32) * terms[i, FACTOR], margins.step, terms[i, BIAS])
    store(floors[i], 0, fma(margins.error, -terms[i, WIDTH], score))
    return minimum(fma(margins.error, terms[i, WIDTH], score), ceiling)


@inline
def score_tile(
    rows: Rows, centres: Centres, tiles: Tiles, margins: Margins, span: tuple[int, int], ahead: Ints
) -> Vector:
    """Write the floors of a span of centres, from line 0, and return the least score + slack.

    Meanwhile the rows listed in `ahead` are fetched, a few with each panel.
    """
    ceiling, number = splat(np.float32(np.inf), TILE), span[0] // PANEL
    if centres.row_wise:
        for centre in range(span[0], -(-span[1] // PANEL) * PANEL):
            dots, terms = load(tiles.tile[TERMS + centre], 0, TILE), centres.terms[centre]
            score, slack = fma(dots, -2, terms[BIAS]), margins.error * terms[WIDTH]
            if centres.scoring.method == SCREEN:
                score = fma(dots * terms[FACTOR], margins.step, terms[BIAS])
            store(tiles.floors[centre - span[0]], 0, score - slack)
            ceiling = minimum(score + slack, ceiling)
        return ceiling
    share = 1 + (TILE * PANEL - 1) // (span[1] - span[0])
    share = TILE if centres.panels.shape[1] < _CLOSE // 2 else share
    screened, stream = centres.scoring.method == SCREEN, rows.values[:0]
    if not screened and len(ahead) == TILE and ahead[TILE - 1] - ahead[0] < 2 * TILE:
        stream, ahead = rows.values[ahead[0] : ahead[TILE - 1] + 1], ahead[:0]
    fetched = per_line(stream) * (1 if centres.scoring.method == NARROW else FETCHED)  # rows
    for centre in range(span[0], span[1], PANEL):
        if len(ahead) > 0:
            if screened:
                _fetch(tiles.codes, ahead[:share])
            if not screened or own_codes(rows.values):
                _fetch(rows.values, ahead[:share])
            ahead = ahead[min(share, len(ahead)) :]
        panel, floors = centres.panels[number], of_width(tiles.floors, TILE)[centre - span[0] :]
        terms = of_width(centres.terms, CENTRE_TERMS)[centre:]
        if centres.scoring.method == NARROW:
            ceiling = _keep_squares(ceiling, squared_differences(tiles.tile, panel, stream), floors)
        elif centres.scoring.method == FLOAT_TILE:
            ceiling = _keep_dots(ceiling, dot_products(tiles.tile, panel, stream), floors, terms)
        else:
            dots = byte_products(tiles.tile, panel, centres.starts[number])
            ceiling = _keep_screened(ceiling, dots, floors, terms, margins)
        number, stream = number + 1, stream[min(fetched, len(stream)) :]
    return ceiling


@inline
def at_most(margins: Margins, ceiling: Vector) -> Vector:
    """A true distance is no more than this, if its score + slack is `ceiling`."""
    return (sqrt(ceiling + margins.base + margins.margin) + margins.blur) * margins.stretch


@inline
def at_least(margins: Margins, floor: Vector) -> Vector:
    """A true distance is no less than this, if its floor is `floor`."""
    square = maximum(floor + margins.base - margins.margin, 0)
    return sqrt(square) * (np.float32(1) / margins.stretch) - margins.blur


@inline
def cutoff_for(margins: Margins, distance: Vector) -> Vector:
    """A centre whose floor is above this is farther than `distance`. NaN rules nothing out."""
    reach = (distance + margins.blur) * margins.stretch
    return reach * reach - margins.base + margins.margin
