"""What each candidate for the next seed would gain, and the distances once one is chosen."""

from typing import NamedTuple

import numpy as np

from keenmeans.arrays import Array, Doubles, Ints
from keenmeans.kernels.centres import WIDTH, Centres
from keenmeans.kernels.rows import Rows, exact_square, fetch_ahead, weight_of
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

BLOCK = 1024
MOST_CANDIDATES = 31  # a row's marks are one int32
_QUARTER = 0.25 * (1 - 1e-9)  # rounded down by more than an exact distance's own error
_COARSE = 0.25  # a score whose bounds span this share of the row's square is not used for gains


@bundle
class Cover(NamedTuple):
    """Each row's nearest seed. Rows are in blocks of BLOCK, and sums are by block."""

    seeds: Doubles  # scaled
    owners: Ints
    squares: Doubles  # exact; 0 for padding and for rows of no weight
    potentials: Doubles  # for each block: the sum of weight * square
    reaches: Doubles  # for each seed: no candidate can take a row with a smaller square
    listed: Ints  # (blocks, BLOCK + TILE): the rows tried in this step
    marks: Ints  # for each of those, a bit for each candidate that may take it
    counts: Ints  # for each block
    gains: Doubles  # (blocks, candidates)


@kernel
def measure_reaches(cover: Cover, candidates: Centres, seeds: int) -> None:
    """By the triangle inequality, a row stays with a seed that is within half the way to all."""
    for seed in range(seeds):
        least = np.inf
        for candidate in range(len(candidates.exact)):
            least = min(least, exact_square(cover.seeds[seed], 1.0, candidates.exact[candidate]))
        cover.reaches[seed] = least * _QUARTER


@inline
def _try_tile(
    rows: Rows, candidates: Centres, cover: Cover, tiles: Tiles, block: int, at: int
) -> None:
    listed, gains, count = cover.listed[block], cover.gains[block], cover.counts[block]
    margins = load_tile(rows, candidates, tiles, listed[at:])
    ahead = listed[at + TILE : min(at + 2 * TILE, count)]
    score_tile(rows, candidates, tiles, margins, (0, len(candidates.exact)), ahead)
    chosen, to_image = listed[at:], rows.image_scale / rows.scale
    squares = convert(gather(cover.squares, chosen, TILE) * to_image * to_image, np.float32)
    weights = splat(np.float32(1), TILE)
    if len(rows.weights):
        weights = convert(gather(rows.weights, chosen, TILE), np.float32)
    real = lane_numbers(TILE) < count - at
    weights = where(real, weights, 0)
    cutoff, present = cutoff_for(margins, sqrt(squares)), squares - margins.base
    allowance = where(real, squares * _COARSE - (cutoff - present), np.inf)
    marks, to_exact = splat(np.int32(0), TILE), 1 / to_image / to_image
    for candidate in range(len(candidates.exact)):
        floor = load(tiles.floors[candidate], 0, TILE)
        slack = margins.error * candidates.terms[candidate, WIDTH]
        marks = where(floor > cutoff, marks, marks | (1 << candidate))
        gain = where(slack < allowance, maximum(present - floor - slack, 0), 0)
        gains[candidate] += total(gain * weights) * to_exact
        coarse = ~(bits(floor > cutoff) | bits(slack < allowance)) & bits(real)
        while coarse:
            row = listed[at + lowest_bit(coarse)]
            coarse &= coarse - 1
            square = exact_square(rows.values[row], rows.scale, candidates.exact[candidate])
            gains[candidate] += weight_of(rows, row) * max(cover.squares[row] - square, 0.0)
    store(cover.marks[block], at, marks)


@kernel
def try_candidates(
    rows: Rows, candidates: Centres, cover: Cover, tiles: Tiles, start: int, stop: int
) -> None:
    """For blocks start to stop, estimate how far each candidate would lower the potential."""
    for block in range(start, stop):
        count, listed = 0, cover.listed[block]
        for row in range(block * BLOCK, min((block + 1) * BLOCK, len(rows.values)), TILE):
            reaches = gather(cover.reaches, cover.owners[row:], TILE)
            count = append_lanes(listed, count, row, load(cover.squares, row, TILE) > reaches)
        cover.counts[block] = count
        for candidate in range(len(candidates.exact)):
            cover.gains[block, candidate] = 0
        if count:
            pad_list(listed, count)
        for at in range(0, count, TILE):
            _try_tile(rows, candidates, cover, tiles, block, at)


@inline
def _potential(rows: Rows, cover: Cover, block: int) -> float:
    sums = splat(0.0, TILE)
    for row in range(block * BLOCK, min((block + 1) * BLOCK, len(rows.values)), TILE):
        weights = load(rows.weights, row, TILE) if len(rows.weights) else splat(1.0, TILE)
        sums = fma(load(cover.squares, row, TILE), weights, sums)
    return float(total(sums))


@kernel
def add_seed(rows: Rows, cover: Cover, seed: int, candidate: int, start: int, stop: int) -> None:
    """Let the seed, which was tried as `candidate`, take the rows that it is nearest to."""
    for block in range(start, stop):
        listed, places, count = cover.listed[block], cover.marks[block], 0
        for at in range(0, cover.counts[block], TILE):
            marked = (load(places, at, TILE) & (1 << candidate)) != 0
            real = lane_numbers(TILE) < cover.counts[block] - at
            count = append_lanes(places, count, at, marked & real)  # overwrites only marks read
        for i in range(count):
            listed[i] = listed[places[i]]
        for i in range(count):
            fetch_ahead(rows, listed, count, i)
            row = listed[i]
            square = exact_square(rows.values[row], rows.scale, cover.seeds[seed])
            cover.owners[row] = seed if square < cover.squares[row] else cover.owners[row]
            cover.squares[row] = min(square, cover.squares[row])
        if count:
            cover.potentials[block] = _potential(rows, cover, block)


@bundle
class Draws(NamedTuple):
    shares: Doubles  # each in [0, 1)
    rows: Array


@kernel
def draw_rows(rows: Rows, cover: Cover, draws: Draws) -> None:
    """For each share, the row at which that share of the potential has accumulated."""
    potential = 0.0
    for block in range(len(cover.potentials)):
        potential += cover.potentials[block]
    for i in range(len(draws.shares)):
        # Rounding may carry a search past the end, so each keeps the last place with any mass.
        left, found = draws.shares[i] * potential, 0
        for block in range(len(cover.potentials)):
            found = block if cover.potentials[block] > 0 else found
            if left < cover.potentials[block]:
                break
            left -= cover.potentials[block]
        draws.rows[i] = -1
        for row in range(found * BLOCK, min((found + 1) * BLOCK, len(rows.values))):
            mass = cover.squares[row] * weight_of(rows, row)
            draws.rows[i] = row if mass > 0 else draws.rows[i]
            left -= mass
            if left < 0:
                break
