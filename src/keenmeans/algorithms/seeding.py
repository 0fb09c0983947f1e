"""Choosing the rows that a fit starts from."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from keenmeans.algorithms.results import Observer
from keenmeans.arrays import Array, Doubles
from keenmeans.points.protocol import SUMMARY_SHRINKS, AnyPoints, Coverage, Points

_MOST_LANDMARKS = 256
_DRAWS = 8  # rounds of drawing by weight, before the rest are drawn by distance
_ROWS_PER_SEED, _LEAST_SUMMARY = 16, 8192


def _grow(
    points: Points,
    rows: list[int],
    k: int,
    candidates: int,
    propose: Callable[[Coverage], Array],
    observer: Observer,
) -> list[int]:
    """Add the best of what `propose` offers until there are k rows. They repeat only when every
    distinct row is already taken."""
    coverage = points.coverage(rows[0], k, candidates)
    for row in rows[1:]:
        coverage.add_best(np.array([row]))
    while len(rows) < k and len(proposed := propose(coverage)):
        rows.append(coverage.add_best(proposed))
        observer.seeded(len(rows), k)
    return rows + rows[:1] * (k - len(rows))


def _first_row(points: Points, random: np.random.RandomState) -> list[int]:
    return [int(points.draw(random.random_sample(1))[0])]


def greedy_plus_plus(
    points: Points,
    k: int,
    random: np.random.RandomState,
    observer: Observer,
    draws: int | None = None,
) -> list[int]:
    """Arthur and Vassilvitskii (2007), taking the best of several draws, 2 + ln k by default."""
    trials = draws or 2 + int(math.log(k))

    def propose(coverage: Coverage) -> Array:
        return coverage.draw(random.random_sample(trials))

    return _grow(points, _first_row(points, random), k, trials, propose, observer)


def rough_summary(
    points: AnyPoints,
    size: int,
    k: int,
    random: np.random.RandomState,
    centres: Array | None = None,
) -> tuple[Array, Doubles]:
    """A summary that suits k clusters. It is drawn by the distances to the centres, or else to a
    few random rows, so that it keeps those far from the rest."""
    if centres is None:
        centres = points.take(points.draw(random.random_sample(min(4 + k // 16, _MOST_LANDMARKS))))
    partition = points.partition(centres)
    partition.assign()
    return partition.summarise(partition.measure(), size, int(random.randint(2**31)))


def summary_of(points: AnyPoints, size: int, k: int, random: np.random.RandomState) -> Any:
    """`rough_summary`, as points in memory."""
    return points.subset(*rough_summary(points, size, k, random))


def quick_plus_plus(
    points: Points, k: int, random: np.random.RandomState, observer: Observer
) -> list[int]:
    """With many rows to a seed, a summary gives seeds as good in a fraction of the time."""
    least = max(_ROWS_PER_SEED * k, _LEAST_SUMMARY)
    size = min(2 * least, points.shape[0] // SUMMARY_SHRINKS)
    if size >= least:
        summary = rough_summary(points, size, k, random)
        seeds = greedy_plus_plus(points.subset(*summary), k, random, observer)
        if len(set(seeds)) == k:
            return [int(summary[0][seed]) for seed in seeds]
    return greedy_plus_plus(points, k, random, observer)


def farthest_first(
    points: Points, k: int, random: np.random.RandomState, observer: Observer
) -> list[int]:
    """Gonzalez (1985)."""
    return _grow(points, _first_row(points, random), k, 1, lambda c: c.farthest(), observer)


def distinct_random(
    points: Points, k: int, random: np.random.RandomState, observer: Observer
) -> list[int]:
    """Rows drawn by weight, no two of them equal."""
    found: dict[bytes, int] = {}
    for _ in range(_DRAWS):
        drawn = points.draw(random.random_sample(k))
        for row, values in zip(drawn, points.take(drawn) + 0.0, strict=True):  # -0.0 becomes 0.0
            found.setdefault(values.tobytes(), int(row))
            if len(found) == k:
                return list(found.values())

    def propose(coverage: Coverage) -> Array:
        return coverage.draw(random.random_sample(1))

    return _grow(points, list(found.values()), k, 1, propose, observer)


SEEDERS: dict[str, Callable[[Points, int, np.random.RandomState, Observer], list[int]]] = {
    "k-means++": quick_plus_plus,
    "random": distinct_random,
    "farthest": farthest_first,
}
