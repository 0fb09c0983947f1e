"""What a fit returns, and what it reports on the way."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from keenmeans.arrays import Array, Doubles, Ints
from keenmeans.points.protocol import Rule

StopReason = Literal["no_change", "tol", "max_iter"]


class Iteration(NamedTuple):
    moved: int  # rows that changed cluster; in the first iteration, all
    shift: float  # root of the summed squares of the centres' moves
    seconds: float


@dataclass(frozen=True)
class Result:
    centres: Array
    labels: Ints
    weights: Doubles  # each cluster's total
    errors: Doubles  # each cluster's weighted sum of squares
    stop_reason: StopReason
    history: tuple[Iteration, ...]
    rule: Rule | None

    @property
    def inertia(self) -> float:
        return float(self.errors.sum())

    @property
    def converged(self) -> bool:
        return self.stop_reason != "max_iter"

    def cautions(self) -> list[str]:
        """What the user should be told about this result."""
        notes, k, filled = [], len(self.centres), int((self.weights > 0).sum())
        if filled < k:
            notes.append(
                f"Number of distinct clusters ({filled}) found smaller than n_clusters ({k}). "
                "Possibly due to duplicate points in X. "
                f"It has only {filled} distinct row{'s' * (filled > 1)} to cluster"
                f"{', after trimming' * bool(self.rule and self.rule.handicaps is None)}."
            )
        if not self.converged:
            notes.append(
                f"Stopped at max_iter={len(self.history)} while rows were still changing cluster. "
                "Raise it for a converged result."
            )
        return notes


class Observer:
    """Hears of a fit's progress. This one ignores it."""

    def trying(self, k: int, most: int) -> None:
        pass

    def started(self, start: int, starts: int) -> None:
        pass

    def seeded(self, seeds: int, k: int) -> None:
        pass

    def refining(self) -> None:
        pass

    def iterated(self, number: int, iteration: Iteration) -> None:
        pass
