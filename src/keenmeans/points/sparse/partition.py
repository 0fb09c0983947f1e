"""`Partition` for sparse rows."""

import numpy as np

from keenmeans.arrays import Array, Doubles
from keenmeans.kernels.sparse_means import Averaged
from keenmeans.kernels.sparse_sums import SparseSums, clear_cancelled, count_sparse_moves
from keenmeans.kernels.sums import (
    CANCELLATION,
    SQUARES,
    TOTALS,
    UNCOUNTED,
    WEIGHT,
)
from keenmeans.points.partition import MemoryPartition
from keenmeans.points.sparse.centres import CentreStore
from keenmeans.points.sparse.nearest import SparseNearest
from keenmeans.simd.threads import split


class SparsePartition(MemoryPartition):
    def __init__(self, store: CentreStore) -> None:
        self._store, self._nearest = store, SparseNearest(store)
        k, columns = store.centres.values.shape
        self._sums = SparseSums(
            labels=self._nearest.labels,
            counted=np.full(store.rows.frame.n_rows, UNCOUNTED, np.int32),
            sums=np.zeros((k, columns)),
            totals=np.zeros((k, TOTALS)),
            samples=np.zeros(k, np.int32),
            changed=np.zeros(k, np.uint8),
        )
        self._squares = np.zeros(k)
        super().__init__(self._nearest)

    def _relabel(self) -> None:
        self._nearest.assign()

    def _follow_labels(self) -> int:
        count = self._frame.n_rows
        spans = split(count, count * self._store.exact_cost, threads=1)
        return sum(count_sparse_moves(self._store.rows, self._sums, *span) for span in spans)

    def _place(self, positions: Array, centres: Array) -> None:
        self._store.place(positions, centres)
        self._sums.changed[positions] = 1

    def _move_to_means(self) -> Array:
        sums, totals = self._sums, self._sums.totals
        if clear_cancelled(sums):
            self._follow_labels()
        positions = np.flatnonzero(sums.changed & (self._members() > 0))
        sums.changed.fill(0)
        self._store.centres.shifts.fill(0)
        weights = np.where(self._members() > 0, totals[:, WEIGHT], 1)
        self._store.move_to_means(
            Averaged(positions, sums.samples, sums.sums, weights, self._squares)
        )
        variances = totals[:, SQUARES] / weights - self._squares
        # Far from the origin nothing is left of a variance, and 0 never ends a fit early.
        return np.asarray(np.where(variances * CANCELLATION > self._squares, variances, 0))

    def _totals(self) -> Doubles:
        return self._sums.totals
