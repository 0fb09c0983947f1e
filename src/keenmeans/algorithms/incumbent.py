"""The best result so far."""

import math

from keenmeans.algorithms.lloyd import Descent, quiet_descent
from keenmeans.algorithms.numbering import order_like, renumber
from keenmeans.algorithms.results import Observer, Result
from keenmeans.algorithms.settings import Settings
from keenmeans.arrays import Array
from keenmeans.points.protocol import Measures, Partition, Points


class Incumbent:
    """Only a whole descent on all rows that ends lower can replace it."""

    result: Result
    measures: Measures

    def __init__(self, points: Points, settings: Settings, observer: Observer) -> None:
        self._points, self._settings, self._observer = points, settings, observer
        self._cost = math.inf
        self._partition: Partition | None = None

    def offer(self, centres: Array, probation: int = 0) -> None:
        """Descend from these centres. With `probation`, give up unless they are ahead after that
        many iterations."""
        if self._settings.given_start and self._cost < math.inf:
            centres = centres[order_like(centres, self.result.centres)]
        descent = Descent(self._points, centres, self._settings, self._observer)
        reason = descent.run(probation or None)
        measures = descent.partition.measure()
        if measures.cost >= self._cost:
            return
        if probation and reason == "max_iter":
            reason = descent.run()
            measures = descent.partition.measure()
        if not self._settings.given_start:
            reason, measures = renumber(descent, reason, measures)
        vars(self).pop("result", None)  # its labels make room for the new ones
        partition, history = descent.partition, tuple(descent.history)
        self.result = Result(
            partition.centres(),
            partition.labels(),
            measures.weights,
            measures.errors,
            reason,
            history,
        )
        self.measures, self._cost, self._partition = measures, measures.cost, partition

    def release(self) -> None:
        """Free the result's state for each row, before other work needs as much."""
        self._partition = None

    def take_partition(self) -> Partition:
        partition, self._partition = self._partition, None
        return partition or quiet_descent(self._points, self.result.centres, 0)
