"""A population of solutions whose children pool two parents' centres and merge them down to k
(Fränti 2000)."""

from collections.abc import Callable

import numpy as np

from keenmeans.algorithms.breathing import Found, breathe_out
from keenmeans.algorithms.results import Observer
from keenmeans.algorithms.seeding import quick_plus_plus
from keenmeans.arrays import Array
from keenmeans.points.protocol import Points

_ALIKE = 1e-9  # solutions whose costs differ by a smaller share count as one


def recombine(
    points: Points,
    first: Found,
    rounds: int,
    improve: Callable[[Array], Found],
    random: np.random.RandomState,
) -> Found:
    """Each round improves a new start, while the population is not full, or else a child. It ends
    after `rounds` without gain, or three times as many in all."""
    population, k, size, idle = [first], len(first.centres), max(3, min(12, rounds // 4)), 0
    for _ in range(3 * rounds):
        if len(population) < size:
            start = points.take(quick_plus_plus(points, k, random, Observer()))
        else:
            parents = [population[i].centres for i in random.choice(size, 2, replace=False)]
            pooled = {centre.tobytes(): centre for centre in np.vstack(parents)}
            start = np.array(list(pooled.values()))
            start = breathe_out(points, start, k, 1) if len(start) > k else parents[0]
        found, idle = improve(start), idle + 1
        if all(abs(found.cost - other.cost) > _ALIKE * other.cost for other in population):
            population = sorted([*population, found], key=lambda each: each.cost)[:size]
            idle = 0 if population[0] is found else idle
        if idle >= rounds:
            break
    return population[0]
