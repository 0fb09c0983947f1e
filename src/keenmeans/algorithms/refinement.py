"""Looking for a better optimum than Lloyd's: which search suits the rows, and on what budget."""

from typing import NamedTuple

import numpy as np

from keenmeans.algorithms.breathing import Found, Pace, breathe
from keenmeans.algorithms.incumbent import Incumbent
from keenmeans.algorithms.line import optimal_centres
from keenmeans.algorithms.lloyd import quiet_descent
from keenmeans.algorithms.recombining import recombine
from keenmeans.algorithms.search import pass_cost, search
from keenmeans.algorithms.seeding import rough_summary
from keenmeans.arrays import Array
from keenmeans.points.protocol import SUMMARY_SHRINKS, Points


class Effort(NamedTuple):
    summary_rows: int  # for each cluster
    searched_pass: float  # the most work in one pass over the rows, for a row-by-row search
    pace: Pace
    long_breath: float  # rows * columns * k above which it takes fewer breaths
    recombines: bool

    def summary_size(self, k: int) -> int:
        return self.summary_rows * max(k, _LEAST_CLUSTERS)


EFFORTS = {
    "standard": Effort(500, 1e6, Pace(8, 2, 1e-3), 1e9, False),
    "thorough": Effort(2000, 1e7, Pace(20, 3, 2e-4), 2e9, True),
}
_LEAST_CLUSTERS = 8  # a summary is never sized for fewer
_SETTLING, _CHECKING = 20, 2  # iterations
_ROUNDS_WORK, _FEWEST_ROUNDS, _MOST_ROUNDS = 1e8, 6, 60


def refine(points: Points, best: Incumbent, effort: Effort, random: np.random.RandomState) -> None:
    """Offer better centres to `best`, if any are found."""
    k = len(best.result.centres)
    if k == 1 or not best.measures.cost or not best.measures.weights.all():
        return
    if points.shape[1] == 1 and solve_line(points, best, k):
        return
    centres, measures = best.result.centres, best.measures
    size = effort.summary_size(k)
    if points.shape[0] >= SUMMARY_SHRINKS * size:
        seed = int(random.randint(2**31))
        summary = points.subset(*best.take_partition().summarise(measures, size, seed))
        settled = quiet_descent(summary, centres, _SETTLING)
        found = _explore(summary, settled.centres(), effort, random)
        if found.cost < (1 - effort.pace.worth) * settled.measure().cost:
            best.offer(points.as_centres(found.centres), probation=_CHECKING)
    elif not effort.recombines and pass_cost(points.shape, k) <= effort.searched_pass:
        best.release()
        centres, share = search(points, best.result.labels, k, random)
        if share < 1:
            best.offer(points.as_centres(centres))
    else:
        best.release()
        found = _explore(points, centres, effort, random)
        if found.cost < measures.cost:
            best.offer(found.centres)


def explore_summary(
    points: Points, centres: Array, effort: Effort, random: np.random.RandomState
) -> Array:
    """Centres that suit these rows better, for a fit whose own rows or rule are different."""
    k, searched = len(centres), points
    if points.shape[0] >= SUMMARY_SHRINKS * (size := effort.summary_size(k)):
        searched = points.subset(*rough_summary(points, size, k, random, centres))
    return points.as_centres(_explore(searched, centres, effort, random).centres)


def solve_line(points: Points, best: Incumbent, k: int) -> bool:
    """Offer the optimum of a single column. Returns whether that settles the matter."""
    best.release()
    centres, sure = optimal_centres(points, k)
    if centres is not None:
        best.offer(points.as_centres(centres))
    return sure


def _explore(
    points: Points, centres: Array, effort: Effort, random: np.random.RandomState
) -> Found:
    def improve(start: Array) -> Found:
        return _improve(points, start, effort, random)

    found = improve(centres)
    if not effort.recombines:
        return found
    rounds = int(_ROUNDS_WORK / min(pass_cost(points.shape, len(centres)), _ROUNDS_WORK))
    return recombine(points, found, max(_FEWEST_ROUNDS, min(rounds, _MOST_ROUNDS)), improve, random)


def _improve(
    points: Points, centres: Array, effort: Effort, random: np.random.RandomState
) -> Found:
    cost = pass_cost(points.shape, len(centres))
    if cost > EFFORTS["standard"].searched_pass:
        long = points.shape[0] * centres.size > effort.long_breath
        pace = effort.pace._replace(breaths=effort.pace.breaths // 4, patience=1)
        found = breathe(points, centres, pace if long else effort.pace, random)
        if cost > effort.searched_pass:
            return found
        centres = found.centres
    partition = quiet_descent(points, centres, 1)
    measures = partition.measure()
    if not measures.cost or not measures.weights.all():
        return Found(partition.centres(), measures.cost)
    centres, _ = search(points, partition.labels(), len(centres), random)
    partition = quiet_descent(points, points.as_centres(centres), 0)
    return Found(partition.centres(), partition.measure().cost)
