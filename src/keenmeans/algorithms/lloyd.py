"""Lloyd's algorithm."""

import math
from collections.abc import Callable
from time import perf_counter

import numpy as np

from keenmeans.algorithms.results import Iteration, Observer, StopReason
from keenmeans.algorithms.settings import Settings
from keenmeans.arrays import Array
from keenmeans.points.protocol import AnyPoints, Moves, Partition

_MOMENTUM = 0.9


class Descent:
    """Centres on their way to a local optimum. Between calls, each row has its nearest."""

    def __init__(
        self, points: AnyPoints, centres: Array, settings: Settings, observer: Observer
    ) -> None:
        self._points, self._settings, self._observer = points, settings, observer
        self.history: list[Iteration] = []
        self._clock = perf_counter()
        self.partition = points.partition(centres)
        self.assign()

    def run(self, pause: int | None = None, save: Callable[[], object] | None = None) -> StopReason:
        """A `pause` after that many iterations reads as "max_iter", and a later call goes on.
        `save` is called before each iteration."""
        most = self._settings.max_iter
        while len(self.history) < (most if pause is None else min(pause, most)):
            if save:
                save()
            moves = self.partition.move_to_means()
            shift = math.hypot(*moves.shifts.tolist())
            self._record(shift)
            if not shift:
                return "no_change"
            self.assign()
            if self.moved and not self._refilled and self.settled(moves):
                return "tol"
        return "max_iter" if self.moved else "no_change"

    def assign(self) -> None:
        """Label the rows. The centre of a cluster left empty goes to the farthest row."""
        self.moved, self._refilled = self.partition.assign(), False
        while len(empty := self.partition.empty_clusters()):
            rows = self.partition.farthest_rows(len(empty))
            if not len(rows):
                break
            self.partition.place(empty[: len(rows)], self._points.take(rows))
            self.moved, self._refilled = self.moved + self.partition.assign(), True

    def settled(self, moves: Moves) -> bool:
        """Each centre's move is measured against its own cluster's variance per column, so that
        far rows in one cluster can't excuse the moves of the others."""
        room = self._settings.tol / self._points.shape[1]
        for shift, radius in zip(moves.shifts.tolist(), moves.radii.tolist(), strict=True):
            if shift:
                room -= (shift / radius) * (shift / radius) if radius else math.inf
                if room <= 0:
                    return False
        return True

    def _record(self, shift: float) -> None:
        now = perf_counter()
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
        settled = descent.settled(partition.move_to_means()) or done == iterations - 1
        before, centres = centres, partition.centres()
        with np.errstate(over="ignore", invalid="ignore"):
            ahead = centres + min(_MOMENTUM, done / (done + 3)) * (centres - before)
        if not settled and np.isfinite(ahead).all():
            partition.place(every, points.as_centres(ahead))
        descent.assign()
        if settled:
            break
    return partition
