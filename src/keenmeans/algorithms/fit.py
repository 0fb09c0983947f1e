"""A whole fit: several starts, and the best of them."""

import math

import numpy as np

from keenmeans.algorithms.lloyd import Descent
from keenmeans.algorithms.numbering import renumber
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
    best, least = None, math.inf
    for start in range(settings.starts):
        observer.started(start + 1, settings.starts)
        centres = _starting_centres(points, settings, random, observer)
        if found := _descend(points, centres, settings, observer, least):
            best, least = found
    assert best is not None
    return best


def _starting_centres(
    points: Points, settings: Settings, random: np.random.RandomState, observer: Observer
) -> Array:
    init, k = settings.init, settings.n_clusters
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


def _descend(
    points: Points, centres: Array, settings: Settings, observer: Observer, to_beat: float
) -> tuple[Result, float] | None:
    descent = Descent(points, centres, settings, observer)
    reason = descent.run()
    measures = descent.partition.measure()
    if measures.cost >= to_beat:
        return None
    if not settings.given_start:
        reason, measures = renumber(descent, reason, measures)
    labels, history = descent.partition.labels(), tuple(descent.history)
    result = Result(
        descent.partition.centres(), labels, measures.weights, measures.errors, reason, history
    )
    return result, measures.cost
