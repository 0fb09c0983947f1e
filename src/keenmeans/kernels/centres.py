"""Centres laid out for the tile kernels."""

import math
from typing import NamedTuple

import numpy as np

from keenmeans.arrays import Array, Doubles, Floats, Ints
from keenmeans.kernels.codes import CHUNK, ERROR, STEP, TERMS, encode, step_for
from keenmeans.kernels.rows import Rows, exact_square, image_distance
from keenmeans.kernels.survey import inverse_length
from keenmeans.simd.compiler import inline, kernel
from keenmeans.simd.memory import load
from keenmeans.simd.tiles import PANEL, RUN_WORDS, SHORT_SUMS
from keenmeans.simd.vectors import convert, fma, lane_numbers, reinterpret, splat, total, where
from keenmeans.simd.views import bundle

# The three ways to score a row against a centre.
NARROW = 0  # float32 direct differences
FLOAT_TILE = 1  # float32 dot products
SCREEN = 2  # 8-bit dot products

# A centre's terms, which turn a dot product into a score and its slack.
BIAS, FACTOR, WIDTH = range(3)
CENTRE_TERMS = 3

OUT_OF_RANGE = 2.0**120  # a squared length that float32 can't safely compute with
ROUND_UP, ROUND_DOWN = 1 + 2.0**-22, 1 - 2.0**-22  # keep a bound true through float32 rounding
UNDERFLOW = 2.0**-100  # covers what vanishes in float32
IMAGE_ROUNDING = 2.0**-22  # twice float32's error: for the row's image, and for the centre's


@bundle
class Scoring(NamedTuple):
    method: int
    rounding: float  # float32's error in a score, relative to |row|^2 + |centre|^2
    lane_rounding: float  # the same, where the columns are summed across CHUNK lanes
    blur: float  # with cosine: how far rounding a row's factor may move its image
    coarseness: float  # a coded centre's usual error, relative to its length; any value is safe
    longest: float  # the most that the codes of a centre may have in one short sum
    zeros: Ints  # for each column, the byte in a tile that stands for 0
    dropped: int  # for rows of bytes


@bundle
class Centres(NamedTuple):
    scoring: Scoring
    values: Array  # (centres, columns), as users get them
    shifts: Doubles  # exact: how far the last placing moved each centre
    exact: Doubles  # (centres, columns), scaled
    panels: Floats  # (panels, depth, PANEL) images or codes; the last centre repeats as padding
    starts: Ints  # (panels, runs, PANEL), see `byte_products`
    terms: Floats  # (padded centres, CENTRE_TERMS)
    drifts: Floats  # how far each has moved since the bounds last heard, in the image, rounded up
    images: Floats  # (centres, columns), padded with zeros to whole chunks
    blurs: Floats  # how far rounding to images may shift a distance from each centre
    row_wise: bool  # see `kernels.row_wise`
    lines: Floats  # for that, with SCREEN: the codes, padded with zeros to whole registers
    cancels: Ints  # and the sum of each one's `starts`
    words: Floats  # room for one centre's codes


@bundle
class Source(NamedTuple):
    values: Array


@inline
def _cancel_zeros(words: Floats, zeros: Ints, starts: Ints, member: int) -> int:
    """Start each sum as far below zero as a row of zeros would take it above. Returns their sum."""
    depth, whole = len(words) - TERMS, 0
    for run in range(len(starts)):
        sums = splat(np.int32(0), 4)
        for j in range(run * RUN_WORDS, min((run + 1) * RUN_WORDS, depth)):
            sums -= convert(reinterpret(load(words, j, 1), np.int8), np.int32) * load(
                zeros, 4 * j, 4
            )
        both, low = total(sums), total(where(lane_numbers(4) < 2, sums, 0))
        starts[run, member] = (low & 0xFFFF) | (both - low) << 16 if SHORT_SUMS else both
        whole += both
    return whole


@inline
def _lay_out(rows: Rows, centres: Centres, centre: int, position: int) -> None:
    exact, image, terms = centres.exact[centre], centres.images[centre], centres.terms[position]
    scoring, to_image = centres.scoring, rows.frame.image_scale / rows.frame.scale
    for j in range(len(exact)):
        image[j] = exact[j] * to_image + rows.shift[j]
    squares = splat(np.float32(0), CHUNK)
    for j in range(0, len(image), CHUNK):
        squares = fma(load(image, j, CHUNK), load(image, j, CHUNK), squares)
    # NaN rules nothing out, which leaves such a centre to exact arithmetic.
    square = total(squares) if total(squares) < OUT_OF_RANGE else np.nan
    centres.blurs[centre] = math.sqrt(square) * IMAGE_ROUNDING + math.sqrt(UNDERFLOW) + scoring.blur
    terms[BIAS] = square
    number, member = position // PANEL, position % PANEL
    panel, line = centres.panels[number], image
    if scoring.method == SCREEN:
        line = centres.words
        encode(image, step_for(image, SHORT_SUMS, scoring.longest), 0, line)
        centres.cancels[centre] = _cancel_zeros(line, scoring.zeros, centres.starts[number], member)
        for j in range(len(panel) if centres.row_wise else 0):
            centres.lines[centre, j] = line[j]
        coded = line[len(panel) :]
        terms[FACTOR] = -2 * coded[STEP]
        terms[WIDTH] = 2 * max(math.sqrt(square), coded[ERROR] / scoring.coarseness)
    for j in range(len(panel)):
        panel[j, member] = line[j]


@kernel
def place_centres(rows: Rows, centres: Centres, source: Source, least: float) -> None:
    """Move the centres to `source`, but for those that would go a squared distance below `least`.

    One that stands still keeps its layout, unless `least` is negative.
    """
    count, frame = len(centres.exact), rows.frame
    for centre in range(count):
        values, exact = source.values[centre], centres.exact[centre]
        scale = inverse_length(values) if len(frame.factors) else frame.scale
        square, moved = exact_square(values, scale, exact), least < 0
        centres.shifts[centre] = 0
        if square < least or scale == 0:
            continue
        for j in range(len(exact)):
            moved |= exact[j] != values[j] * scale
            exact[j], centres.values[centre, j] = values[j] * scale, values[j]
        if moved:
            centres.shifts[centre] = math.sqrt(square) / frame.scale
            drift = centres.drifts[centre] + image_distance(frame, square)
            centres.drifts[centre] = drift * ROUND_UP
            for position in range(centre, centre + 1 if centre < count - 1 else len(centres.terms)):
                _lay_out(rows, centres, centre, position)
