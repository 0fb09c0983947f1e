"""A good solution for every k in turn, each started from its neighbour's."""

from typing import NamedTuple

import numpy as np

from keenmeans.algorithms.breathing import Pace, breathe, breathe_out, twins
from keenmeans.algorithms.lloyd import quiet_descent
from keenmeans.algorithms.refinement import EFFORTS
from keenmeans.algorithms.search import pass_cost, search
from keenmeans.arrays import Array, Doubles, Ints
from keenmeans.points.protocol import Measures, Points

_SETTLING = 8  # iterations
_BUDGET = 0.1  # of a fit's, since the start is nearly right
_PACE = Pace(breaths=1, patience=1, worth=0.0)
_FALL = 1.5


class Stage(NamedTuple):
    centres: Array
    labels: Ints
    distances: Doubles
    measures: Measures

    @property
    def cost(self) -> float:
        return self.measures.cost


def settle(points: Points, centres: Array, iterations: int) -> Stage:
    partition = quiet_descent(points, centres, iterations)
    return Stage(
        partition.centres(), partition.labels(), partition.distances(), partition.measure()
    )


def improve(points: Points, centres: Array, random: np.random.RandomState) -> Stage:
    """A brief refinement."""
    if pass_cost(points.shape, len(centres)) > EFFORTS["standard"].searched_pass:
        centres = quiet_descent(points, centres, 2).centres()
        return settle(points, breathe(points, centres, _PACE, random).centres, _SETTLING)
    partition = quiet_descent(points, centres, 0)
    if not len(partition.empty_clusters()):
        found, _ = search(points, partition.labels(), len(centres), random, _BUDGET)
        centres = points.as_centres(found)
    return settle(points, centres, 0)


def extend(points: Points, stages: list[Stage], random: np.random.RandomState) -> bool:
    """Add the stage for the next k, unless no cluster can be split. The errors never rise."""
    if not stages:
        stages.append(settle(points, points.take(points.draw(np.zeros(1))), 1))
        return True
    if not (last := stages[-1]).cost:
        return False
    added = twins(points, last.centres, last.measures, 1, random)
    stage = improve(points, np.vstack([last.centres, added]), random)
    if stage.cost >= last.cost or not stage.measures.weights.all():
        return False
    stages.append(stage)
    _look_back(points, stages)
    return True


def _look_back(points: Points, stages: list[Stage]) -> None:
    """Each cluster usually gains less than the last, the more so while they are few. A larger gain
    suggests that the earlier stage is poor."""
    for k in range(len(stages) - 1, 1, -1):
        fewer, doubted, more = stages[k - 2 : k + 1]
        if doubted.cost - more.cost <= (1.1 - _FALL / k) * (fewer.cost - doubted.cost):
            return
        stage = settle(points, breathe_out(points, more.centres, k, 0), _SETTLING)
        if not more.cost < stage.cost < doubted.cost:
            return
        stages[k - 1] = stage
