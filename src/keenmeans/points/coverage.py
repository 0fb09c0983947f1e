"""`Coverage` for rows in memory."""

import numpy as np

from keenmeans.arrays import Array, Doubles
from keenmeans.kernels.centres import Source, place_centres
from keenmeans.kernels.scores import Tiles
from keenmeans.kernels.seeds import (
    BLOCK,
    Cover,
    Draws,
    add_seed,
    draw_rows,
    measure_reaches,
    try_candidates,
)
from keenmeans.points.frame import round_up
from keenmeans.points.scoring import Scorer
from keenmeans.simd.threads import spread
from keenmeans.simd.tiles import TILE

_ROWS_PER_REACH = 32  # with fewer rows to a seed, measuring reaches costs more than it saves


class DenseCoverage:
    def __init__(self, scorer: Scorer, first: int, seeds: int, candidates: int) -> None:
        self._scorer, self._rows, self._seeds = scorer, scorer.rows, 0
        count, padded = scorer.count, round_up(scorer.count, TILE)
        starts, width = np.arange(0, count, BLOCK, dtype=np.int32), min(BLOCK, padded) + TILE
        squares = np.zeros(padded)
        np.copyto(squares[:count], np.inf)
        if len(self._rows.weights):
            squares[self._rows.weights == 0] = 0
        # Every row starts out listed, and marked for candidate 0.
        self._cover = Cover(
            seeds=np.empty((seeds, scorer.columns)),
            owners=np.zeros(padded, np.int32),
            squares=squares,
            potentials=np.zeros(len(starts)),
            reaches=np.zeros(seeds),
            listed=np.add.outer(starts, np.arange(width), dtype=np.int32),
            marks=np.ones((len(starts), width), np.int32),
            counts=np.minimum(count - starts, BLOCK),
            gains=np.empty((len(starts), candidates)),
        )
        self._candidates = scorer.room_for_centres(candidates)
        self._tiles: dict[int, Tiles] = {}
        self._tried = count
        self._add(first, 0)

    def draw(self, shares: Doubles) -> Array:
        rows = np.empty(len(shares), np.int64)
        draw_rows(self._rows, self._cover, Draws(shares, rows))
        return rows[rows >= 0]

    def farthest(self) -> Array:
        row = np.array([self._cover.squares.argmax()])
        return row if self._cover.squares[row[0]] > 0 else row[:0]

    def add_best(self, candidates: Array) -> int:
        scorer, cover = self._scorer, self._cover
        values = self._rows.values[candidates].astype(self._rows.shift.dtype, copy=False)
        place_centres(self._rows, self._candidates, Source(values), True)
        if self._seeds * _ROWS_PER_REACH <= scorer.count:
            measure_reaches(cover, self._candidates, self._seeds)
        else:
            cover.reaches.fill(0)

        def try_blocks(worker: int, start: int, stop: int) -> None:
            if worker not in self._tiles:
                self._tiles[worker] = scorer.room_for_tiles(len(candidates))
            try_candidates(self._rows, self._candidates, cover, self._tiles[worker], start, stop)

        cost = 2 * scorer.count + self._tried * (scorer.cost(len(candidates)) + scorer.depth)
        spread(try_blocks, len(cover.counts), cost, scorer.threads)
        self._tried = int(cover.counts.sum())
        best = int(cover.gains.sum(0).argmax())
        self._add(int(candidates[best]), best)
        return int(candidates[best])

    def _add(self, row: int, candidate: int) -> None:
        scorer, cover, seed = self._scorer, self._cover, self._seeds
        np.multiply(self._rows.values[row], self._rows.scale, cover.seeds[seed], dtype=np.float64)
        self._seeds += 1

        def add_to_blocks(_: int, start: int, stop: int) -> None:
            add_seed(self._rows, cover, seed, candidate, start, stop)

        cost = scorer.count * (1 + 4 * scorer.exact_cost / self._seeds)
        spread(add_to_blocks, len(cover.counts), cost, scorer.threads)
