"""A CSR matrix in the form that `SparseRows` describes."""

from collections.abc import Sequence

import numpy as np

from keenmeans.arrays import Array, Doubles
from keenmeans.kernels.rows import Frame
from keenmeans.kernels.sparse_distances import SparseTable, fill_sparse_table
from keenmeans.kernels.sparse_rows import SparseRows
from keenmeans.points.frame import peak_of
from keenmeans.points.memory import SAMPLE, MemoryPoints
from keenmeans.points.sparse.centres import CentreStore
from keenmeans.points.sparse.coverage import SparseCoverage
from keenmeans.points.sparse.nearest import SparseNearest
from keenmeans.points.sparse.partition import SparsePartition
from keenmeans.simd.threads import spread

_COLUMNS_PER_ENTRY = 20  # with fewer entries, rows don't repay storing the centres by column
_FEW_ROWS = 32  # are copied sooner than SciPy starts on them


class SparsePoints(MemoryPoints):
    def coverage(self, first: int, seeds: int, candidates: int) -> SparseCoverage:
        rows = self._bundle(self.frame)
        coverage = SparseCoverage(rows, self.shape[1], self.precision, candidates, self.threads)
        coverage.start_from(first)
        return coverage

    def partition(self, centres: Array) -> SparsePartition:
        return SparsePartition(self._store(self.frame, centres, images=True))

    def distances(self, centres: Array) -> Array:
        store, k = self._store(self._frame_beside(centres), centres, images=False), len(centres)
        exact = np.empty((self.shape[1] if self._many_entries() else 0, k))
        np.multiply(centres.T[: len(exact)], store.centres.scales, out=exact)
        out = np.empty((self.shape[0], k), np.result_type(self.precision, centres))

        def fill(_: int, start: int, stop: int) -> None:
            table = SparseTable(exact, np.empty(k), out)
            fill_sparse_table(store.rows, store.centres, table, start, stop)

        cost = out.size * (5 + store.entries)
        spread(fill, len(out), cost, self.threads, worst=out.size * store.exact_cost)
        return out

    def _store(self, frame: Frame, centres: Array, images: bool) -> CentreStore:
        shape = len(centres), self.shape[1]
        store = CentreStore(self._bundle(frame), shape, centres.dtype, self.threads, images)
        store.place(np.arange(len(centres)), centres)
        return store

    def _many_entries(self) -> bool:
        return bool(self.matrix.nnz * _COLUMNS_PER_ENTRY >= self.shape[1])

    def _labelled(self, centres: Array, handicaps: Doubles | None) -> SparseNearest:
        if handicaps is not None:
            raise ValueError("A model with size limits takes dense rows, not a sparse matrix.")
        store = self._store(self._frame_beside(centres), centres, self._many_entries())
        nearest = SparseNearest(store)
        nearest.assign()
        return nearest

    def _bundle(self, frame: Frame) -> SparseRows:
        return SparseRows(frame, self.matrix.data, self.matrix.indices, self.matrix.indptr)

    def _peak(self) -> float:
        def locate(place: int) -> tuple[int, int]:
            return self.matrix.indptr.searchsorted(place, "right") - 1, self.matrix.indices[place]

        return peak_of(self.matrix.data, "X", self.threads, locate)

    def _dense(self, rows: Sequence[int] | Array) -> Array:
        matrix = self.matrix
        if len(rows) > _FEW_ROWS:
            return np.asarray(matrix[np.asarray(rows, np.int64)].toarray())
        dense = np.zeros((len(rows), matrix.shape[1]), matrix.dtype)
        for line, row in zip(dense, rows, strict=True):
            entries = slice(matrix.indptr[row], matrix.indptr[row + 1])
            line[matrix.indices[entries]] = matrix.data[entries]
        return dense

    def _sample_sizes(self) -> Array:
        return np.asarray(np.abs(self.matrix.data[:: -(-self.matrix.nnz // SAMPLE)]))
