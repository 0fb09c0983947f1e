"""Lloyd's algorithm."""

import math
from time import perf_counter

import numpy as np

from keenmeans.algorithms.results import Iteration, Observer, StopReason
from keenmeans.algorithms.settings import Settings
from keenmeans.arrays import Array
from keenmeans.points.protocol import Partition, Update


class Descent:
    """Centres on their way to a local optimum. Between calls, each row has its nearest."""

    def __init__(
        self, partition: Partition, centres: Array, settings: Settings, observer: Observer
    ) -> None:
        self.partition, self._settings, self._observer = partition, settings, observer
        self.history: list[Iteration] = []
        self._clock = perf_counter()
        self.assign(centres)

    def run(self) -> StopReason:
        while len(self.history) < self._settings.max_iter:
            if not self.moved:
                self._record(0.0)
                break
            update = self.partition.update()
            self._record(math.hypot(*update.shifts.tolist()))
            self.assign(update.means)
            if self.moved and not self._refilled and _settled(update, self._settings.tol):
                return "tol"
        return "max_iter" if self.moved else "no_change"

    def assign(self, centres: Array) -> None:
        """Label the rows. The centre of a cluster left empty goes to the farthest row."""
        self.centres, self._refilled = centres, False
        self.moved = self.partition.assign(centres)
        while len(empty := self.partition.empty_clusters()):
            rows = self.partition.farthest_rows(len(empty))
            if not len(rows):
                break
            self.centres, self._refilled = self.centres.copy(), True
            self.centres[empty[: len(rows)]] = rows
            self.moved += self.partition.assign(self.centres)

    def _record(self, shift: float) -> None:
        now = perf_counter()
        self.history.append(Iteration(self.moved, shift, now - self._clock))
        self._clock = now
        self._observer.iterated(len(self.history), self.history[-1])


def _settled(update: Update, tol: float) -> bool:
    """Each centre's move is measured against its own cluster's variance per column, so that far
    rows in one cluster can't excuse the moves of the others."""
    moving = update.shifts > 0
    if tol == 0 or (update.radii[moving] <= update.shifts[moving] * 1e-100).any():
        return False
    ratios = update.shifts[moving] / update.radii[moving]
    return bool(np.square(ratios).sum() * update.means.shape[1] <= tol)
