"""The best result so far."""

import math
from collections.abc import Callable

from keenmeans.algorithms.checkpoint import Checkpoint, Progress
from keenmeans.algorithms.lloyd import Descent, quiet_descent
from keenmeans.algorithms.numbering import order_like, renumber
from keenmeans.algorithms.results import Observer, Result
from keenmeans.algorithms.settings import Settings
from keenmeans.arrays import Array
from keenmeans.points.protocol import AnyPoints, Measures, Partition


class Incumbent:
    """Only a whole descent on all rows that ends lower can replace it."""

    result: Result
    measures: Measures

    def __init__(
        self,
        points: AnyPoints,
        settings: Settings,
        observer: Observer,
        checkpoint: Checkpoint | None = None,
    ) -> None:
        self._points, self._settings, self._observer = points, settings, observer
        self._checkpoint, self._descents, self._cost = checkpoint, 0, math.inf
        self._partition: Partition | None = None

    def start_from(self, choose: Callable[[], Array]) -> None:
        """`offer`, with no need to choose the centres if the checkpoint has them."""
        saved = self._checkpoint and self._checkpoint.has(self._descents)
        self.offer(
            self._checkpoint.recall(self._descents).centres
            if self._checkpoint and saved
            else choose()
        )

    def _descent(self, centres: Array) -> tuple[Descent, Callable[[], None] | None]:
        """The next one, from where it had got to if it was killed; and a way to save it."""
        checkpoint, step = self._checkpoint, self._descents
        saved = checkpoint.recall(step) if checkpoint and checkpoint.has(step) else None
        self._descents = step + 1
        descent = Descent(
            self._points, saved.centres if saved else centres, self._settings, self._observer
        )
        if saved:
            descent.moved, descent.history = saved.moved, saved.history
        if not checkpoint:
            return descent, None
        return descent, lambda: checkpoint.save(
            step, Progress(descent.partition.centres(), descent.moved, descent.history)
        )

    def offer(self, centres: Array, probation: int = 0) -> None:
        """Descend from these centres. With `probation`, give up unless they are ahead after that
        many iterations."""
        if self._settings.given_start and self._cost < math.inf:
            centres = centres[order_like(centres, self.result.centres)]
        descent, save = self._descent(centres)
        reason = descent.run(probation or None, save)
        measures = descent.partition.measure()
        if measures.cost >= self._cost:
            return
        if probation and reason == "max_iter":
            reason = descent.run(save=save)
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
            partition.rule(),
        )
        self.measures, self._cost, self._partition = measures, measures.cost, partition

    def release(self) -> None:
        """Free the result's state for each row, before other work needs as much."""
        self._partition = None

    def take_partition(self) -> Partition:
        partition, self._partition = self._partition, None
        return partition or quiet_descent(self._points, self.result.centres, 0)
