"""`Coverage` for sparse rows."""

from typing import Any

import numpy as np

from keenmeans.arrays import Array
from keenmeans.kernels.cover import MOST_CANDIDATES
from keenmeans.kernels.sparse_means import Averaged
from keenmeans.kernels.sparse_rows import SparseRows
from keenmeans.kernels.sparse_scores import try_sparse_candidates
from keenmeans.points.coverage import MemoryCoverage
from keenmeans.points.sparse.centres import CentreStore
from keenmeans.simd.threads import spread


class SparseCoverage(MemoryCoverage):
    def __init__(
        self,
        rows: SparseRows,
        columns: int,
        precision: np.dtype[Any],
        candidates: int,
        threads: int,
    ) -> None:
        shape = min(candidates, MOST_CANDIDATES), columns
        self._store = CentreStore(rows, shape, precision, threads)
        self.candidates = self._store.centres
        super().__init__(rows, candidates, threads, self._store.exact_cost)

    def _place(self, candidates: Array) -> None:
        """Each is the mean of a cluster of one row, which saves making the row dense."""
        unused, samples = np.empty(self.room), candidates.astype(np.int32)
        averaged = Averaged(np.arange(self.room), samples, np.empty((0, 0)), unused, unused)
        self._store.move_to_means(averaged)

    def _try(self) -> None:
        def try_blocks(_: int, start: int, stop: int) -> None:
            room = self._store.room_for_scores()
            try_sparse_candidates(self.rows, self.candidates, self.cover, room, start, stop)

        cost = self.rows.frame.n_rows * self._store.score_cost
        spread(try_blocks, len(self.cover.counts), cost, self.threads)
