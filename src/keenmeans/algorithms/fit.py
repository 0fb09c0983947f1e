"""A whole fit: several starts, and a refinement of the best."""

import numpy as np

from keenmeans.algorithms.incumbent import Incumbent
from keenmeans.algorithms.refinement import EFFORTS, refine, solve_line
from keenmeans.algorithms.results import Observer, Result
from keenmeans.algorithms.seeding import SEEDERS
from keenmeans.algorithms.settings import Settings
from keenmeans.arrays import Array
from keenmeans.points.protocol import Points


def check_enough_rows(points: Points, k: int) -> None:
    if k > points.shape[0]:
        raise ValueError(f"n_samples={points.shape[0]} should be >= n_clusters={k}.")


def fit(
    points: Points, settings: Settings, random: np.random.RandomState, observer: Observer
) -> Result:
    check_enough_rows(points, settings.n_clusters)
    best = Incumbent(points, settings, observer)
    if points.shape[1] == 1 and not points.cosine and settings.needs_no_start:
        observer.refining()
        if solve_line(points, best, settings.n_clusters):
            return best.result
    for start in range(settings.starts):
        observer.started(start + 1, settings.starts)
        best.release()
        best.offer(starting_centres(points, settings, random, observer))
    for effort in settings.efforts(best.result.converged):
        observer.refining()
        refine(points, best, EFFORTS[effort], random)
    return best.result


def starting_centres(
    points: Points, settings: Settings, random: np.random.RandomState, observer: Observer
) -> Array:
    init, k = settings.init, settings.n_clusters
    check_enough_rows(points, k)
    if isinstance(init, str):
        return points.take(SEEDERS[init](points, k, random, observer))
    given = np.asarray(init(k, random) if callable(init) else init)
    if given.shape != (k, points.shape[1]):
        need = (
            f"clusters {k}"
            if given.shape[:1] != (k,)
            else f"features of the data {points.shape[1]}"
        )
        raise ValueError(
            f"The shape of the initial centers {given.shape} does not match the number of {need}. "
            "Check init."
        )
    return points.as_centres(given)
