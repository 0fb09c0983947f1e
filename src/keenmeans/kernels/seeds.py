"""What each candidate for the next seed would gain, on dense rows."""

import math
from typing import NamedTuple

import numpy as np

from keenmeans.arrays import Doubles
from keenmeans.kernels.centres import WIDTH, Centres
from keenmeans.kernels.cover import BLOCK, COARSE, DOUBT, GAIN, Cover, exact_gain
from keenmeans.kernels.rows import Rows, exact_square
from keenmeans.kernels.scores import (
    Tiles,
    cutoff_for,
    load_tile,
    pad_list,
    score_tile,
)
from keenmeans.simd.compiler import inline, kernel
from keenmeans.simd.memory import append_lanes, gather, load, store
from keenmeans.simd.tiles import TILE
from keenmeans.simd.vectors import (
    bits,
    convert,
    fma,
    lane_numbers,
    lowest_bit,
    maximum,
    splat,
    sqrt,
    total,
    where,
)
from keenmeans.simd.views import bundle

_QUARTER = 0.25 * (1 - 1e-9)  # rounded down by more than an exact distance's own error
# A slack is a worst case: errors in d columns usually add up to 1 / sqrt(d) of it.
_DEVIATIONS = 2.0


@bundle
class Seeds(NamedTuple):
    exact: Doubles
    reaches: Doubles  # for each seed: no candidate can take a row with a smaller square


@kernel
def measure_reaches(seeds: Seeds, candidates: Centres, count: int) -> None:
    """By the triangle inequality, a row stays with a seed that is within half the way to all."""
    for seed in range(count):
        least = np.inf
        for candidate in range(len(candidates.exact)):
            least = min(least, exact_square(seeds.exact[seed], 1.0, candidates.exact[candidate]))
        seeds.reaches[seed] = least * _QUARTER


@inline
def _try_tile(
    rows: Rows, candidates: Centres, cover: Cover, tiles: Tiles, block: int, at: int
) -> None:
    listed, gains, count = cover.listed[block], cover.gains[block], cover.counts[block]
    margins = load_tile(rows, candidates, tiles, listed[at:])
    ahead = listed[at + TILE : min(at + 2 * TILE, count)]
    score_tile(rows, candidates, tiles, margins, (0, len(candidates.exact)), ahead)
    chosen, to_image = listed[at:], rows.frame.image_scale / rows.frame.scale
    squares = convert(gather(cover.squares, chosen, TILE) * to_image * to_image, np.float32)
    weights = splat(np.float32(1), TILE)
    if len(rows.frame.weights):
        weights = convert(gather(rows.frame.weights, chosen, TILE), np.float32)
    real = lane_numbers(TILE) < count - at
    weights = where(real, weights, 0)
    cutoff, present = cutoff_for(margins, sqrt(squares)), squares - margins.base
    pad, usual = cutoff - present, _DEVIATIONS / math.sqrt(rows.values.shape[1])
    allowance = where(real, squares * COARSE - pad, np.inf)
    marks, to_exact = splat(np.int32(0), TILE), 1 / to_image / to_image
    for candidate in range(len(candidates.exact)):
        floor = load(tiles.floors[candidate], 0, TILE)
        near = ~bits(floor > cutoff) & bits(real)
        if not near:
            continue
        slack = margins.error * candidates.terms[candidate, WIDTH]
        marks = where(floor > cutoff, marks, marks | (1 << candidate))
        gain = where(slack < allowance, maximum(present - floor - slack, 0), 0)
        gains[GAIN, candidate] += total(gain * weights) * to_exact
        gains[DOUBT, candidate] += (
            total(where(gain > 0, fma(slack, usual, pad), 0) * weights) * to_exact
        )
        coarse = near & ~bits(slack < allowance)
        while coarse:
            row = listed[at + lowest_bit(coarse)]
            coarse &= coarse - 1
            gains[GAIN, candidate] += exact_gain(rows, row, candidates, candidate, cover)
    store(cover.marks[block], at, marks)


@kernel
def try_candidates(
    rows: Rows, candidates: Centres, cover: Cover, seeds: Seeds, tiles: Tiles, start: int, stop: int
) -> None:
    """For blocks start to stop, estimate how far each candidate would lower the potential."""
    for block in range(start, stop):
        count, listed = 0, cover.listed[block]
        for row in range(block * BLOCK, min((block + 1) * BLOCK, rows.frame.n_rows), TILE):
            reaches = gather(seeds.reaches, cover.owners[row:], TILE)
            count = append_lanes(listed, count, row, load(cover.squares, row, TILE) > reaches)
        cover.counts[block] = count
        for candidate in range(len(candidates.exact)):
            cover.gains[block, GAIN, candidate] = cover.gains[block, DOUBT, candidate] = 0
        if count:
            pad_list(listed, count)
        for at in range(0, count, TILE):
            _try_tile(rows, candidates, cover, tiles, block, at)
