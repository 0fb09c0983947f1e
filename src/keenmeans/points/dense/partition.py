"""`Partition` for dense rows."""

from keenmeans.arrays import Array, Doubles
from keenmeans.points.dense.nearest import Nearest
from keenmeans.points.dense.tally import Tally
from keenmeans.points.partition import MemoryPartition


class DensePartition(MemoryPartition):
    _holds_rows = True

    def __init__(self, nearest: Nearest) -> None:
        self._nearest = nearest
        self._tally = Tally(nearest.rows, nearest.centres, nearest.labels, nearest.threads)
        super().__init__(nearest)

    def _relabel(self) -> None:
        self._nearest.assign()

    def _follow_labels(self) -> int:
        return self._tally.follow_labels()

    def _place(self, positions: Array, centres: Array) -> None:
        every = self._nearest.centres.values.copy()
        every[positions] = centres
        self._nearest.place(every)
        if self._holds_rows and not self._members()[positions].any():
            self._nearest.forget_jumps(positions)

    def _move_to_means(self) -> Array:
        means = self._tally.means
        for empty in (self._members() == 0).nonzero()[0]:
            means.values[empty] = self._nearest.centres.values[empty]
        self._nearest.place(means.values, self._frame.resolution)
        return means.variances

    def _totals(self) -> Doubles:
        return self._tally.means.totals
