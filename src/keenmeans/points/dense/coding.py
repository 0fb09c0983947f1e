"""Getting rows ready for the 8-bit screen."""

import math
from typing import NamedTuple

import numpy as np

from keenmeans.arrays import Floats, Ints
from keenmeans.kernels.bytes import ByteCodes, measure_bytes
from keenmeans.kernels.codes import BATCH, ERROR, LONGEST_ROW, SQUARE, TERMS, Codes, encode_rows
from keenmeans.kernels.rows import Rows
from keenmeans.simd.memory import aligned_zeros
from keenmeans.simd.threads import spread
from keenmeans.simd.tiles import BYTE_OFFSET, LANES, RUN_WORDS, SHORT_SUMS

_INT16 = 32767
_SAMPLE = 64
_CENTRE_ERROR, _FINEST = 1.1, 0.004  # centres are coded a little more coarsely than rows


class Coded(NamedTuple):
    rows: Rows
    codes: Floats
    zeros: Ints
    dropped: int
    longest: float  # that the codes of a centre may be, in one short sum
    coarseness: float


def encode(rows: Rows, threads: int) -> Coded:
    if rows.values.dtype.itemsize == 1:
        return _use_bytes(rows, threads)
    count, columns = rows.values.shape
    width = -(-columns // 4) + TERMS
    words = np.empty((count + -(-LANES // width), width), np.float32)  # `row_wise` reads on

    def encode_span(_: int, start: int, stop: int) -> None:
        images = aligned_zeros((BATCH, len(rows.shift)), np.float32)
        encode_rows(rows, Codes(words, images, np.empty(BATCH, np.float32)), start, stop)

    spread(encode_span, count, count * (60 + columns), threads)
    zeros = np.full(len(rows.shift), BYTE_OFFSET, np.int32)
    coarseness = _CENTRE_ERROR * _usual_error(words[:count, -TERMS:])
    return Coded(rows, words, zeros, 0, _INT16 / LONGEST_ROW, coarseness)


def _usual_error(terms: Floats) -> float:
    sample = terms[:: -(-len(terms) // _SAMPLE)]
    with np.errstate(all="ignore"):
        ratios = np.sort(sample[:, ERROR] / np.sqrt(sample[:, SQUARE]))
    return max(_FINEST, min(1.0, float(ratios[len(ratios) // 2])))


def _use_bytes(rows: Rows, threads: int) -> Coded:
    """The shift is moved to where it falls on a whole code. With cosine there can be none, since
    each row has its own scale."""
    (count, columns), frame = rows.values.shape, rows.frame
    lowest, cosine = np.iinfo(rows.values.dtype).min, len(frame.factors) > 0
    sample = rows.values[:: -(-count // _SAMPLE)].astype(np.float32)
    middle = np.zeros(columns) if cosine else sample.mean(0)
    dropped = (
        _bits_to_drop(np.sqrt(np.square(sample - middle).mean(1)), columns) if SHORT_SUMS else 0
    )
    step = 1 << dropped
    zeros = np.zeros(len(rows.shift), np.int32)
    shift = np.zeros_like(rows.shift)
    zeros[:columns] = (middle - lowest) // step
    if not cosine:
        shift[:columns] = -(zeros[:columns] * step + lowest + (step - 1) / 2) * frame.image_scale
    rows, terms, lengths = rows._replace(shift=shift), np.zeros((count, 4), np.float32), []

    def measure_span(_: int, start: int, stop: int) -> None:
        codes = ByteCodes(terms, zeros, dropped, aligned_zeros(shift.shape, np.float32))
        lengths.append(measure_bytes(rows, codes, start, stop))

    spread(measure_span, count, count * (60 + columns), threads)
    longest = _INT16 / (max(lengths) + 0.01)
    zeros += BYTE_OFFSET - 128
    return Coded(rows, terms, zeros, dropped, longest, _centre_error(longest, columns))


def _centre_error(longest: float, columns: int) -> float:
    """Rounding loses 12^-1/2 of a step, and a centre's values are usually `size` steps."""
    size = min(longest / math.sqrt(min(3.5 * RUN_WORDS, 0.7 * columns)), 28) if SHORT_SUMS else 40
    return 1 / math.sqrt(12) / size


def _bits_to_drop(sizes: Floats, columns: int) -> int:
    """Coarser rows leave more of a short sum's range to the centres. This balances their errors."""
    usual = max(float(np.median(sizes)), 1)
    length = 1.4 * max(float(sizes.max()), 1) * math.sqrt(min(2 * RUN_WORDS, columns / 2))

    def error(bits: int) -> float:
        return math.sqrt((4**bits - 1) / 12) / usual + _centre_error(
            _INT16 * 2**bits / length, columns
        )

    return min(range(4), key=error)
