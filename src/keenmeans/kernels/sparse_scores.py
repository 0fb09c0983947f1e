"""Scoring a sparse row against all centres at once, for labels, seeds and distances."""

from typing import NamedTuple

import numpy as np

from keenmeans.arrays import Floats, Ints
from keenmeans.kernels.centres import UNDERFLOW
from keenmeans.kernels.cover import BLOCK, COARSE, DOUBT, GAIN, Cover, exact_gain
from keenmeans.kernels.rows import image_scale_of, scale_of, square_to, weight_of
from keenmeans.kernels.sparse_rows import FEW_COLUMNS, SparseCentres, SparseRows
from keenmeans.simd.compiler import inline, kernel
from keenmeans.simd.memory import load, prefetch_line, store
from keenmeans.simd.vectors import (
    absolute,
    bits,
    count_bits,
    fma,
    largest,
    lowest_bit,
    minimum,
    splat,
)
from keenmeans.simd.views import bundle

WIDTH = 16  # centres are padded to a multiple of this
HELD = 32  # and to at least this many, whose scores stay in registers
_LEAD = 16  # entries whose centres' images are on their way from memory


@bundle
class Scores(NamedTuple):
    """One thread's room for a row."""

    scores: Floats
    overlaps: Floats  # not zero for the centres that share a column with the row


@bundle
class Labels(NamedTuple):
    labels: Ints
    ranks: Ints


@inline
def _score(
    rows: SparseRows, row: int, centres: SparseCentres, scores: Floats
) -> tuple[float, float]:
    """scores = |c|^2 - 2 x.c in float32. Returns |x|^2, and the share of it and of the squared
    distance by which their sum may be out, given that |c|^2 <= 2 |x|^2 + 2 |x - c|^2."""
    start, stop = rows.starts[row], rows.starts[row + 1]
    square, scale = 0.0, image_scale_of(rows.frame, row)
    held, last = load(centres.biases, 0, HELD), len(rows.columns) - 1
    for c in range(HELD, len(scores), WIDTH):
        store(scores, c, load(centres.biases, c, WIDTH))
    for at in range(start, stop):
        value, images = rows.values[at] * scale, centres.images[rows.columns[at]]
        ahead, factor = centres.images[rows.columns[min(at + _LEAD, last)]], np.float32(-2 * value)
        square, held = square + value * value, fma(load(images, 0, HELD), factor, held)
        prefetch_line(ahead, 0)
        prefetch_line(ahead, WIDTH)
        for c in range(HELD, len(scores), WIDTH):
            prefetch_line(ahead, c)
            store(scores, c, fma(load(images, c, WIDTH), factor, load(scores, c, WIDTH)))
    store(scores, 0, held)
    return square, (stop - start + 4) * 2.0**-21


@inline
def _cutoff(square: float, share: float, reach: float) -> float:
    """A centre with a higher score is farther than the squared distance `reach`."""
    return reach - square + share * (square + reach) + UNDERFLOW


@inline
def _screen(
    rows: SparseRows, row: int, centres: SparseCentres, scores: Floats
) -> tuple[int, float]:
    """Returns the nearest centre, or -1 if it is in doubt; and the cutoff for those that may be."""
    square, share = _score(rows, row, centres, scores)
    least = splat(np.float32(np.inf), WIDTH)
    for c in range(0, len(scores), WIDTH):
        least = minimum(load(scores, c, WIDTH), least)
    reach = (square - largest(0 - least) + share * square + UNDERFLOW) * (1 + 2 * share)
    cutoff, count, best = _cutoff(square, share, reach) if share < 0.5 else np.inf, 0, 0
    for c in range(0, len(scores), WIDTH):
        marks = ~bits(load(scores, c, WIDTH) > cutoff) & (1 << WIDTH) - 1
        count, best = count + count_bits(marks), c + lowest_bit(marks) if marks else best
    return best if count == 1 else -1, cutoff


@inline
def _settle(
    rows: SparseRows, row: int, centres: SparseCentres, ranks: Ints, room: Scores, cutoff: float
) -> int:
    """By exact distances. From a start on rows, most centres tie for sharing no column with the
    row, so those are found together."""
    shortcut = cutoff < np.inf and centres.values.shape[1] > FEW_COLUMNS
    own, scale = 0.0, scale_of(rows.frame, row)
    if shortcut:
        for c in range(0, len(room.overlaps), WIDTH):
            overlaps = splat(np.float32(0), WIDTH)
            for at in range(rows.starts[row], rows.starts[row + 1]):
                overlaps += absolute(load(centres.images[rows.columns[at]], c, WIDTH))
            store(room.overlaps, c, overlaps)
        for at in range(rows.starts[row], rows.starts[row + 1]):
            own += (rows.values[at] * scale) ** 2
    best, least = 0, np.inf
    for centre in range(len(ranks)):
        if room.scores[centre] > np.float32(cutoff):
            continue
        if shortcut and room.overlaps[centre] == 0:
            square = own + (centres.squares[centre, 0] + centres.squares[centre, 1])
        else:
            square = square_to(rows, row, centres, centre)
        if square < least or (square == least and ranks[centre] < ranks[best]):
            best, least = centre, square
    return best


@kernel
def assign_sparse(
    rows: SparseRows, centres: SparseCentres, labels: Labels, room: Scores, start: int, stop: int
) -> None:
    for row in range(start, stop):
        if scale_of(rows.frame, row):  # with cosine, a zero row keeps label 0
            best, cutoff = -1, np.inf
            if len(centres.images):
                best, cutoff = _screen(rows, row, centres, room.scores)
            if best < 0:
                best = _settle(rows, row, centres, labels.ranks, room, cutoff)
            labels.labels[row] = best


@kernel
def try_sparse_candidates(
    rows: SparseRows, candidates: SparseCentres, cover: Cover, room: Scores, start: int, stop: int
) -> None:
    """For blocks start to stop, estimate how far each candidate would lower the potential."""
    frame, every = rows.frame, (1 << len(candidates.values)) - 1
    to_image = frame.image_scale / frame.scale
    to_exact = 1 / to_image / to_image
    for block in range(start, stop):
        count, gains = 0, cover.gains[block]
        for candidate in range(len(candidates.values)):
            gains[GAIN, candidate] = gains[DOUBT, candidate] = 0
        for row in range(block * BLOCK, min((block + 1) * BLOCK, frame.n_rows)):
            if cover.squares[row] == 0:
                continue
            square, share = _score(rows, row, candidates, room.scores)
            present = cover.squares[row] * to_image * to_image
            cutoff = _cutoff(square, share, present)
            marks = every & ~bits(load(room.scores, 0, HELD) > cutoff)
            cover.listed[block, count], cover.marks[block, count] = row, marks
            count += marks != 0
            pad, weight = cutoff - (present - square), weight_of(frame, row) * to_exact
            while marks:
                candidate = lowest_bit(marks)
                marks &= marks - 1
                if pad < COARSE * present:
                    gain = max(present - square - room.scores[candidate], 0.0)
                    gains[GAIN, candidate] += weight * gain
                    gains[DOUBT, candidate] += weight * pad if gain > 0 else 0.0
                else:
                    gains[GAIN, candidate] += exact_gain(rows, row, candidates, candidate, cover)
        cover.counts[block] = count
