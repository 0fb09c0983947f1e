"""Rows with known clusters, for tests and teaching."""

import math
from numbers import Real

import numpy as np

from keenmeans.algorithms.settings import check_count
from keenmeans.arrays import Doubles, Ints
from keenmeans.inputs import Seed, as_random

_TRIES = 1000  # places for one centre, before its layout is given up
_LAYOUTS = 10
_MOST_CLUSTERS, _MOST_VALUES = 20_000, 2**31


def make_clusters(
    n_features: int, n_clusters: int, per_cluster: int, radius: float, random_state: Seed = None
) -> tuple[Doubles, Ints]:
    """Clusters that are uniform in cubes of half-width `radius`, which may touch but not overlap.
    Their centres are uniform in the unit cube.

    Returns the points, of shape (n_clusters * per_cluster, n_features), and their labels.

    >>> points, labels = make_clusters(2, 3, 2, 0.05, random_state=0)
    >>> points.shape, labels.tolist()
    ((6, 2), [0, 0, 1, 1, 2, 2])
    """
    check_count("n_features", n_features)
    check_count("n_clusters", n_clusters)
    check_count("per_cluster", per_cluster)
    if not isinstance(radius, Real) or not 0 <= radius < math.inf:
        raise ValueError(f"radius must be a number of at least 0, not {radius!r}.")
    values = int(n_features) * int(n_clusters) * int(per_cluster)
    if n_clusters > _MOST_CLUSTERS or values > _MOST_VALUES:
        raise ValueError(
            f"The limits are {_MOST_CLUSTERS:,} clusters and {_MOST_VALUES:,} values, and this "
            f"asks for {n_clusters:,} and {values:,}."
        )
    random = as_random(random_state)
    centres = _place(n_clusters, n_features, 2 * radius, random)
    points = random.uniform(-radius, radius, (n_clusters, per_cluster, n_features))
    points += centres[:, None]
    return points.reshape(-1, n_features), np.arange(n_clusters, dtype=np.int32).repeat(per_cluster)


def _place(k: int, columns: int, gap: float, random: np.random.RandomState) -> Doubles:
    """One at a time, each uniform over the places that are still free."""
    could_fit = not gap or math.log(k) <= columns * math.log(1 // gap + 1)
    for _ in range(_LAYOUTS if k < 1000 else 1) if could_fit else ():
        centres = np.empty((k, columns))
        for placed in range(k):
            tried = (random.random_sample(columns) for _ in range(_TRIES))
            centre = next((each for each in tried if _is_free(each, centres[:placed], gap)), None)
            if centre is None:
                break
            centres[placed] = centre
        else:
            return centres
    raise ValueError(
        f"Can't place {k:,} centres at least {gap:g} apart in the unit cube of {columns} "
        f"column{'s' * (columns > 1)}. Use a smaller radius, fewer clusters or more columns."
    )


def _is_free(place: Doubles, centres: Doubles, gap: float) -> bool:
    for column, value in enumerate(place):
        centres = centres[np.abs(centres[:, column] - value) < gap]
        if not len(centres):
            return True
    return False
