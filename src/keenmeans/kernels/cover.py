"""Each row's distance to the seeds chosen so far, dense or sparse."""

from typing import Any, NamedTuple

from keenmeans.arrays import Array, Doubles, Ints
from keenmeans.kernels.rows import Frame, fetch_ahead, square_to, weight_of
from keenmeans.simd.compiler import inline, kernel
from keenmeans.simd.memory import append_lanes, load
from keenmeans.simd.tiles import TILE
from keenmeans.simd.vectors import fma, lane_numbers, splat, total
from keenmeans.simd.views import bundle

BLOCK = 1024
MOST_CANDIDATES = 31  # a row's marks are one int32
GAIN, DOUBT = range(2)
COARSE = 0.25  # a score whose bounds span this share of the row's square is not used for gains


@bundle
class Cover(NamedTuple):
    """Each row's nearest seed. Rows are in blocks of BLOCK, and sums are by block."""

    owners: Ints
    squares: Doubles  # exact; 0 for padding and for rows of no weight
    potentials: Doubles  # for each block: the sum of weight * square
    listed: Ints  # (blocks, BLOCK + TILE): the rows tried in this step
    marks: Ints  # for each of those, a bit for each candidate that may take it
    counts: Ints  # for each block
    gains: Doubles  # (blocks, 2, candidates): an estimate of each gain, and of its error


@inline
def exact_gain(rows: Any, row: int, candidates: Any, candidate: int, cover: Cover) -> float:
    gain = cover.squares[row] - square_to(rows, row, candidates, candidate)
    return weight_of(rows.frame, row) * max(float(gain), 0.0)


@kernel
def measure_gain(
    rows: Any, candidates: Any, cover: Cover, candidate: int, start: int, stop: int
) -> None:
    """Replace a candidate's estimated gains with exact ones."""
    for block in range(start, stop):
        gain = 0.0
        for i in range(cover.counts[block]):
            if cover.marks[block, i] >> candidate & 1:
                gain += exact_gain(rows, cover.listed[block, i], candidates, candidate, cover)
        cover.gains[block, GAIN, candidate] = gain


@inline
def _potential(frame: Frame, cover: Cover, block: int) -> float:
    sums = splat(0.0, TILE)
    for row in range(block * BLOCK, min((block + 1) * BLOCK, frame.n_rows), TILE):
        weights = load(frame.weights, row, TILE) if len(frame.weights) else splat(1.0, TILE)
        sums = fma(load(cover.squares, row, TILE), weights, sums)
    return float(total(sums))


@kernel
def add_seed(
    rows: Any, candidates: Any, cover: Cover, seed: int, candidate: int, start: int, stop: int
) -> None:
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
            square = square_to(rows, row, candidates, candidate)
            square = square if square > rows.frame.resolution else 0.0
            cover.owners[row] = seed if square < cover.squares[row] else cover.owners[row]
            cover.squares[row] = min(square, cover.squares[row])
        if count:
            cover.potentials[block] = _potential(rows.frame, cover, block)


@bundle
class Draws(NamedTuple):
    shares: Doubles  # each in [0, 1)
    rows: Array


@kernel
def draw_rows(frame: Frame, cover: Cover, draws: Draws) -> None:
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
        for row in range(found * BLOCK, min((found + 1) * BLOCK, frame.n_rows)):
            mass = cover.squares[row] * weight_of(frame, row)
            draws.rows[i] = row if mass > 0 else draws.rows[i]
            left -= mass
            if left < 0:
                break
