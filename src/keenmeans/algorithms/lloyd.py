"""Lloyd's algorithm."""

from collections.abc import Callable
from time import perf_counter

import numpy as np

from keenmeans.algorithms.results import Iteration, Observer, StopReason
from keenmeans.algorithms.settings import Settings
from keenmeans.arrays import Array
from keenmeans.kernels.iterations import MOVED, SCORED, SHIFT, STRAIN
from keenmeans.kernels.moves import weigh_moves
from keenmeans.points.protocol import AnyPoints, Partition

_MOMENTUM = 0.9


class Descent:
    """Centres on their way to a local optimum. Between calls, each row has its nearest."""

    def __init__(
        self, points: AnyPoints, centres: Array, settings: Settings, observer: Observer
    ) -> None:
        self._points, self._settings, self._observer = points, settings, observer
        self.history: list[Iteration] = []
        self._clock, self._least_strain = perf_counter(), settings.tol / points.shape[1]
        self.partition = points.partition(centres)
        self.assign()

    def run(self, pause: int | None = None, save: Callable[[], object] | None = None) -> StopReason:
        """A `pause` after that many iterations reads as "max_iter", and a later call goes on.
        `save` is called before each iteration."""
        most = self._settings.max_iter
        while (left := (most if pause is None else min(pause, most)) - len(self.history)) > 0:
            if save:
                save()
            shift, settled = self._hurry(1 if save else left) or self._iterate()
            if not shift:
                return "no_change"
            if not self._refill() and self.moved and settled:
                return "tol"
        return "max_iter" if self.moved else "no_change"

    def move(self) -> tuple[float, bool]:
        """To the means. Returns how far the centres went, and whether that is within `tol`."""
        shift, strain = weigh_moves(self.partition.move_to_means())
        return shift, strain < self._least_strain

    def assign(self) -> None:
        self.moved = self.partition.assign()
        self._refill()

    def _refill(self) -> bool:
        """The centre of a cluster left empty goes to the farthest row. Returns whether any did."""
        refilled = False
        while len(empty := self.partition.empty_clusters()):
            rows = self.partition.farthest_rows(len(empty))
            if not len(rows):
                break
            self.partition.place(empty[: len(rows)], self._points.take(rows))
            self.moved, refilled = self.moved + self.partition.assign(), True
        return refilled

    def _iterate(self) -> tuple[float, bool]:
        shift, settled = self.move()
        self._record(shift, perf_counter())
        if shift:
            self.moved = self.partition.assign()
        return shift, settled

    def _hurry(self, iterations: int) -> tuple[float, bool] | None:
        """Several of `_iterate` at once. They share their time by the scores that they took."""
        now = perf_counter()
        if (found := self.partition.hurry(iterations, self._least_strain)) is None:
            return None
        records, count = found.tolist(), self._points.shape[0]
        pace = (perf_counter() - now) / sum(count + record[SCORED] for record in records)
        for record in records:
            self._record(record[SHIFT], now)
            self.moved = int(record[MOVED]) if record[SHIFT] else self.moved
            now += pace * (count + record[SCORED])
        return record[SHIFT], record[STRAIN] < self._least_strain

    def _record(self, shift: float, now: float) -> None:
        self.history.append(Iteration(self.moved, shift, now - self._clock))
        self._clock = now
        self._observer.iterated(len(self.history), self.history[-1])


def quiet_descent(points: AnyPoints, centres: Array, iterations: int) -> Partition:
    """A few iterations on the way to something else."""
    descent = Descent(points, centres, Settings(len(centres)), Observer())
    descent.run(iterations)
    return descent.partition


def hasty_descent(points: AnyPoints, centres: Array, iterations: int) -> Partition:
    """With Nesterov's momentum: each centre goes on past its mean. Where borders creep, that takes
    a third of the iterations, but the error need not fall at each."""
    descent = Descent(points, centres, Settings(len(centres)), Observer())
    partition, every = descent.partition, np.arange(len(centres))
    for done in range(iterations):
        settled = descent.move()[1] or done == iterations - 1
        before, centres = centres, partition.centres()
        with np.errstate(over="ignore", invalid="ignore"):
            ahead = centres + min(_MOMENTUM, done / (done + 3)) * (centres - before)
        if not settled and np.isfinite(ahead).all():
            partition.place(every, points.as_centres(ahead))
        descent.assign()
        if settled:
            break
    return partition
