"""Scoring a sparse row against all centres at once, for labels, seeds and distances."""

import math
from typing import NamedTuple

import numpy as np

from keenmeans.arrays import Array, Floats, Ints
from keenmeans.kernels.centres import ROUND_UP, UNDERFLOW
from keenmeans.kernels.cover import BLOCK, COARSE, DOUBT, GAIN, Cover, exact_gain
from keenmeans.kernels.rows import image_scale_of, square_to, weight_of
from keenmeans.kernels.sparse_rows import SparseCentres, SparseRows
from keenmeans.simd.compiler import inline, kernel
from keenmeans.simd.memory import append_lanes, load, prefetch, store
from keenmeans.simd.vectors import bits, fma, largest, lowest_bit, minimum, splat
from keenmeans.simd.views import bundle

WIDTH = 16  # centres are padded to a multiple of this
_LEAD = 12  # entries whose centres' images are on their way from memory


@bundle
class Scores(NamedTuple):
    """One thread's room for a row."""

    scores: Floats
    marked: Ints


@bundle
class Labels(NamedTuple):
    labels: Ints
    upper: Floats  # on the distance to the row's centre, in the image; below 0 to keep the label
    ranks: Ints


@inline
def _score(
    rows: SparseRows, row: int, centres: SparseCentres, scores: Floats
) -> tuple[float, float]:
    """scores = |c|^2 - 2 x.c in float32. Returns |x|^2, and the share of it and of the squared
    distance by which their sum may be out, given that |c|^2 <= 2 |x|^2 + 2 |x - c|^2."""
    start, stop = rows.starts[row], rows.starts[row + 1]
    square, scale = 0.0, image_scale_of(rows.frame, row)
    for c in range(0, len(scores), WIDTH):
        store(scores, c, load(centres.biases, c, WIDTH))
    for at in range(start, stop):
        prefetch(centres.images[rows.columns[min(at + _LEAD, len(rows.columns) - 1)]])
        value, images = rows.values[at] * scale, centres.images[rows.columns[at]]
        square += value * value
        for c in range(0, len(scores), WIDTH):
            store(scores, c, fma(load(images, c, WIDTH), -2 * value, load(scores, c, WIDTH)))
    return square, (stop - start + 4) * 2.0**-21


@inline
def _cutoff(square: float, share: float, reach: float) -> float:
    """A centre with a higher score is farther than the squared distance `reach`."""
    return reach - square + share * (square + reach) + UNDERFLOW


@inline
def _mark(rows: SparseRows, row: int, centres: SparseCentres, room: Scores) -> tuple[int, float]:
    """List the centres that may be nearest. Returns their count, and a bound on its square."""
    square, share = _score(rows, row, centres, room.scores)
    least = splat(np.float32(np.inf), WIDTH)
    for c in range(0, len(room.scores), WIDTH):
        least = minimum(load(room.scores, c, WIDTH), least)
    reach = (square - largest(0 - least) + share * square + UNDERFLOW) / max(1 - share, 0.0)
    cutoff, count = _cutoff(square, share, reach), 0
    for c in range(0, len(room.scores), WIDTH):
        count = append_lanes(room.marked, count, c, (load(room.scores, c, WIDTH) > cutoff) == 0)
    return count, reach


@kernel
def assign_sparse(
    rows: SparseRows, centres: SparseCentres, labels: Labels, room: Scores, start: int, stop: int
) -> None:
    k = len(centres.values)
    for row in range(start, stop):
        if labels.upper[row] < 0:
            continue
        count, reach = _mark(rows, row, centres, room) if len(centres.images) else (k, np.inf)
        best, least = room.marked[0], np.inf
        for i in range(min(count, k) if count > 1 else 0):  # padding is marked only if all are
            centre = room.marked[i]
            square = square_to(rows, row, centres, centre)
            if square < least or (square == least and labels.ranks[centre] < labels.ranks[best]):
                best, least = centre, square
        labels.labels[row], labels.upper[row] = best, math.sqrt(reach) * ROUND_UP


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
            cutoff, marks = _cutoff(square, share, present), every
            for c in range(0, len(room.scores), WIDTH):
                marks &= ~(bits(load(room.scores, c, WIDTH) > cutoff) << c)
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


@bundle
class Out(NamedTuple):
    distances: Array


@kernel
def fill_sparse_table(
    rows: SparseRows, centres: SparseCentres, out: Out, start: int, stop: int
) -> None:
    for row in range(start, stop):
        for centre in range(len(centres.values)):
            square = square_to(rows, row, centres, centre)
            out.distances[row, centre] = math.sqrt(square) / rows.frame.scale
