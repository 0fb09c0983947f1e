"""Rounding images to 8 bits, with a record of what the rounding lost."""

import math
from typing import NamedTuple

import numpy as np

from keenmeans.arrays import Floats
from keenmeans.kernels.rows import Rows, to_image
from keenmeans.simd.compiler import inline, kernel
from keenmeans.simd.memory import load, load_tail, store
from keenmeans.simd.tiles import BYTE_OFFSET, RUN_WORDS, SHORT_SUMS
from keenmeans.simd.vectors import (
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

CHUNK = 16  # columns coded at a time
_RUN = 4 * RUN_WORDS
# By Cauchy-Schwarz, two vectors no longer than 181 have a product within int16. Rounding the
# _RUN / 2 values of one short sum adds up to sqrt(_RUN / 2) / 2 to their length.
_LONGEST = 181 - math.sqrt(_RUN / 2) / 2
_SMALLEST_STEP = 2.0**-60
_UNDERFLOW = 2.0**-50  # covers errors whose squares vanish
_ROUNDER = 1.5 * 2**23  # adding this leaves the nearest integer in a float32's low bits


@bundle
class Codes(NamedTuple):
    words: Floats  # a line for each row; empty where rows are not coded
    image: Floats  # room for one row's image, padded with zeros to whole chunks


@inline
def _step_for(image: Floats, pairs: bool) -> np.float32:
    """The finest step whose codes the processor's 8-bit product can sum without overflow."""
    peak, longest = splat(np.float32(0), CHUNK), np.float32(0)
    for run in range(0, len(image), _RUN):
        squares = splat(np.float32(0), CHUNK)
        for j in range(run, min(run + _RUN, len(image)), CHUNK):
            sizes = absolute(load(image, j, CHUNK))
            squares = fma(sizes, sizes, squares)
            peak = maximum(sizes + swap_neighbours(sizes) if pairs else sizes, peak)
        if SHORT_SUMS:
            first = total(where((lane_numbers(CHUNK) & 2) == 0, squares, 0))
            longest = max(longest, max(first, total(squares) - first))
    step = max(largest(peak) * np.float32(1 / 127), math.sqrt(longest) * np.float32(1 / _LONGEST))
    return np.float32(max(step, np.float32(_SMALLEST_STEP)))


@inline
def encode(image: Floats, offset: int, words: Floats) -> None:
    """Write an image's codes, each with `offset` added, and its terms."""
    step = _step_for(image, SHORT_SUMS and offset == 0)
    inverse = np.float32(1) / step
    squares = errors = splat(np.float32(0), CHUNK)
    for j in range(0, len(image), CHUNK):
        values = load(image, j, CHUNK)
        rounded = fma(values, inverse, _ROUNDER + offset)
        lost = fma(rounded - (_ROUNDER + offset), -step, values)
        squares, errors = fma(values, values, squares), fma(lost, lost, errors)
        codes = convert(reinterpret(rounded, np.int32), np.int8)
        store(words, j >> 2, reinterpret(codes, np.float32))
    terms = words[len(words) - TERMS :]
    terms[SQUARE], terms[STEP] = total(squares), step
    terms[ERROR] = math.sqrt(total(errors)) + np.float32(_UNDERFLOW)


@kernel
def encode_rows(rows: Rows, codes: Codes, start: int, stop: int) -> None:
    whole = rows.values.shape[1] & -CHUNK
    for row in range(start, stop):
        values = rows.values[row]
        for j in range(0, len(codes.image), CHUNK):
            chunk = load(values, j, CHUNK) if j < whole else load_tail(values, j, CHUNK)
            store(codes.image, j, to_image(rows, chunk, load(rows.shift, j, CHUNK)))
        encode(codes.image, BYTE_OFFSET, codes.words[row])
