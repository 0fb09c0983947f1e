"""`Coverage` for dense rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from keenmeans.arrays import Array
from keenmeans.kernels.centres import Source, place_centres
from keenmeans.kernels.scores import Tiles
from keenmeans.kernels.seeds import Seeds, measure_reaches, try_candidates
from keenmeans.points.coverage import MemoryCoverage
from keenmeans.points.dense.scoring import Scorer
from keenmeans.simd.threads import spread

_ROWS_PER_REACH = 32  # with fewer rows to a seed, measuring reaches costs more than it saves
_CALL = 16  # seeds whose reaches take as long as the call


class DenseCoverage(MemoryCoverage):
    def __init__(
        self,
        take: Callable[[Array], Array],
        precision: np.dtype[Any],
        scorer: Scorer,
        seeds: int,
        candidates: int,
    ) -> None:
        super().__init__(scorer.rows, candidates, scorer.threads, scorer.exact_cost)
        self._take, self._scorer, self._tried = take, scorer, scorer.count
        self._seeds = Seeds(np.empty((seeds, scorer.columns)), np.zeros(seeds))
        self._tiles: dict[int, Tiles] = {}
        self.candidates = scorer.room_for_centres(self.room, precision)

    def _place(self, candidates: Array) -> None:
        place_centres(self.rows, self.candidates, Source(self._take(candidates)), -1.0)

    def _try(self) -> None:
        scorer = self._scorer
        if (self.seeds + _CALL) * _ROWS_PER_REACH <= scorer.count:
            measure_reaches(self._seeds, self.candidates, self.seeds)
        else:
            self._seeds.reaches.fill(0)

        def try_blocks(worker: int, start: int, stop: int) -> None:
            if worker not in self._tiles:
                self._tiles[worker] = scorer.room_for_tiles(self.room)
            tiles = self._tiles[worker]
            try_candidates(self.rows, self.candidates, self.cover, self._seeds, tiles, start, stop)

        cost = 2 * scorer.count + self._tried * (scorer.cost(self.room) + scorer.depth)
        spread(try_blocks, len(self.cover.counts), cost, self.threads)
        self._tried = int(self.cover.counts.sum())

    def _add(self, candidate: int) -> None:
        self._seeds.exact[self.seeds] = self.candidates.exact[candidate]
        super()._add(candidate)
