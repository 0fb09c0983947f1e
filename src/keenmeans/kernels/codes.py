"""Rounding images to 8 bits, with a record of what the rounding lost."""

import math
from typing import NamedTuple

import numpy as np

from keenmeans.arrays import Array, Floats
from keenmeans.kernels.rows import STREAM_LEAD, Rows, image_scale_of, to_image
from keenmeans.simd.compiler import inline, kernel
from keenmeans.simd.memory import load, load_tail, prefetch_line, store
from keenmeans.simd.tiles import BYTE_OFFSET, RUN_WORDS, SHORT_SUMS
from keenmeans.simd.vectors import (
    Vector,
    absolute,
    convert,
    fma,
    lane_numbers,
    largest,
    maximum,
    reinterpret,
    splat,
    swap_neighbours,
    total,
    where,
)
from keenmeans.simd.views import bundle

# A coded row is its bytes, four to a word, and then these three float32 terms.
SQUARE, STEP, ERROR = range(3)  # |image|^2; what a code of 1 stands for; |image - step * codes|
TERMS = 3

BATCH = 4
CHUNK = 16  # columns coded at a time
_RUN = 4 * RUN_WORDS
# By Cauchy-Schwarz, a short sum stays within int16 if the lengths of the codes that meet in it
# have a product within int16.
LONGEST_ROW = 181.0
_ROUNDING_ADDS = math.sqrt(_RUN / 2) / 2  # to the length of the codes in one short sum
_SMALLEST_STEP = 2.0**-60
_UNDERFLOW = 2.0**-50  # covers errors whose squares vanish
_ROUNDER = 1.5 * 2**23  # adding this leaves the nearest integer in a float32's low bits


@bundle
class Codes(NamedTuple):
    words: Floats  # a line for each row
    images: Floats  # room for BATCH images, padded with zeros to whole chunks
    steps: Floats


@inline
def longest_in_a_sum(values: Floats) -> float:
    """The greatest length among the sets of values that meet in one short sum."""
    longest = np.float32(0)
    for run in range(0, len(values), _RUN):
        squares = splat(np.float32(0), CHUNK)
        for j in range(run, min(run + _RUN, len(values)), CHUNK):
            squares = fma(load(values, j, CHUNK), load(values, j, CHUNK), squares)
        first = total(where((lane_numbers(CHUNK) & 2) == 0, squares, 0))
        longest = max(longest, max(first, total(squares) - first))
    return math.sqrt(longest)


@inline
def step_for(image: Floats, pairs: bool, longest: float) -> np.float32:
    """The finest step whose codes the processor's 8-bit product can sum without overflow."""
    peak = splat(np.float32(0), CHUNK)
    for j in range(0, len(image), CHUNK):
        sizes = absolute(load(image, j, CHUNK))
        peak = maximum(sizes + swap_neighbours(sizes) if pairs else sizes, peak)
    step = max(largest(peak) * np.float32(1 / 127), np.float32(_SMALLEST_STEP))
    if SHORT_SUMS:
        step = max(step, longest_in_a_sum(image) * np.float32(1 / (longest - _ROUNDING_ADDS)))
    return np.float32(step)


@inline
def write_terms(terms: Floats, squares: Vector, step: float | np.float32, errors: Vector) -> None:
    terms[SQUARE], terms[STEP] = total(squares), step
    terms[ERROR] = math.sqrt(total(errors)) + np.float32(_UNDERFLOW)


@inline
def encode(image: Floats, step: np.float32, offset: int, words: Floats) -> None:
    """Write an image's codes, each with `offset` added, and its terms."""
    inverse = np.float32(1) / step
    squares = errors = splat(np.float32(0), CHUNK)
    for j in range(0, len(image), CHUNK):
        values = load(image, j, CHUNK)
        rounded = fma(values, inverse, _ROUNDER + offset)
        lost = fma(rounded - (_ROUNDER + offset), -step, values)
        squares, errors = fma(values, values, squares), fma(lost, lost, errors)
        codes = convert(reinterpret(rounded, np.int32), np.int8)
        store(words, j >> 2, reinterpret(codes, np.float32))
    write_terms(words[len(words) - TERMS :], squares, step, errors)


@inline
def chunk_of(values: Array, j: int) -> Vector:
    return load(values, j, CHUNK) if j + CHUNK <= len(values) else load_tail(values, j, CHUNK)


@kernel
def encode_rows(rows: Rows, codes: Codes, start: int, stop: int) -> None:
    # In stages over a few rows, so that one row's sums and roots don't hold up the next.
    for first in range(start, stop, BATCH):
        count = min(BATCH, stop - first)
        for i in range(count):
            values, scale = rows.values[first + i], image_scale_of(rows.frame, first + i)
            for j in range(0, len(rows.shift), CHUNK):
                prefetch_line(values, j + STREAM_LEAD)
                image = to_image(chunk_of(values, j), scale, load(rows.shift, j, CHUNK))
                store(codes.images[i], j, image)
            codes.steps[i] = step_for(codes.images[i], False, LONGEST_ROW)
        for i in range(count):
            encode(codes.images[i], codes.steps[i], BYTE_OFFSET, codes.words[first + i])
