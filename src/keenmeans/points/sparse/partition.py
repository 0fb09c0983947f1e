"""`Partition` for sparse rows."""

import numpy as np

from keenmeans.arrays import Array
from keenmeans.kernels.sparse_means import TOTALS, VARIANCE, Labelled, Members, list_members
from keenmeans.points.partition import MemoryPartition
from keenmeans.points.sparse.centres import CentreStore
from keenmeans.points.sparse.nearest import SparseNearest


class SparsePartition(MemoryPartition):
    def __init__(self, store: CentreStore) -> None:
        self._store, self._nearest = store, SparseNearest(store)
        count, k = store.rows.frame.n_rows, len(store.centres.values)
        self._labelled = Labelled(self._nearest.labels, np.full(count, -1, np.int32))
        self._listed = Members(
            rows=np.empty(count, np.int32),
            starts=np.zeros(k + 1, np.int64),
            changed=np.zeros(k, np.uint8),
            totals=np.zeros((k, TOTALS)),
        )
        super().__init__(self._nearest)

    def assign(self) -> int:
        self._nearest.assign()
        return list_members(self._frame, self._labelled, self._listed)

    def _place(self, positions: Array, centres: Array) -> None:
        self._store.place(positions, centres)
        self._listed.changed[positions] = 1

    def _move_to_means(self) -> Array:
        self._store.move_to_means(self._listed)
        self._listed.changed.fill(0)
        return self._listed.totals[:, VARIANCE]

    def _members(self) -> Array:
        return np.diff(self._listed.starts)
