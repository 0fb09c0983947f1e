"""Each sparse row's nearest centre."""

import numpy as np

from keenmeans.kernels.sparse_scores import Labels, assign_sparse
from keenmeans.points.sparse.centres import CentreStore
from keenmeans.simd.threads import spread


class SparseNearest:
    """The `Labeller` for sparse rows. It scores every row each time: distances between sparse rows
    differ too little for bounds to skip many."""

    def __init__(self, store: CentreStore) -> None:
        self._store, self.rows, self.centres = store, store.rows, store.centres
        self.threads, self.exact_cost = store.threads, store.exact_cost
        self.upper = np.full(store.rows.frame.n_rows, np.inf, np.float32)
        self.labels = np.zeros(len(self.upper), np.int32)
        self.ranks = np.arange(len(store.centres.values), dtype=np.int32)

    def assign(self) -> None:
        count, labels = self.rows.frame.n_rows, Labels(self.labels, self.ranks)

        def assign_span(_: int, start: int, stop: int) -> None:
            assign_sparse(
                self.rows, self.centres, labels, self._store.room_for_scores(), start, stop
            )

        spread(assign_span, count, count * self._store.score_cost, self.threads)
