"""The centres that a descent starts from, by `init`."""

import numpy as np

from keenmeans.algorithms.hierarchy import hierarchical
from keenmeans.algorithms.results import Observer
from keenmeans.algorithms.seeding import SEEDERS
from keenmeans.algorithms.settings import Settings
from keenmeans.arrays import Array
from keenmeans.points.protocol import AnyPoints, Points


def check_enough_rows(points: AnyPoints, k: int) -> None:
    if k > points.shape[0]:
        raise ValueError(f"n_samples={points.shape[0]} should be >= n_clusters={k}.")


def starting_centres(
    points: Points, settings: Settings, random: np.random.RandomState, observer: Observer
) -> Array:
    init, k = settings.init, settings.n_clusters
    check_enough_rows(points, k)
    if not isinstance(init, str):
        return given_centres(points, settings, random)
    if init == "hierarchical":
        return hierarchical(points, k, random)
    return points.take(SEEDERS[init](points, k, random, observer))


def given_centres(points: AnyPoints, settings: Settings, random: np.random.RandomState) -> Array:
    init, k = settings.init, settings.n_clusters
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
