"""scikit-learn's two k-means functions."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from keenmeans.algorithms.results import Observer
from keenmeans.algorithms.seeding import greedy_plus_plus
from keenmeans.algorithms.settings import check_count
from keenmeans.algorithms.starting import check_enough_rows
from keenmeans.arrays import Array
from keenmeans.estimator import KMeans
from keenmeans.inputs import as_array, as_points


def k_means(
    X: Any,
    n_clusters: int,
    *,
    sample_weight: Any = None,
    return_n_iter: bool = False,
    **options: Any,
) -> tuple[Any, ...]:
    """Fit `KMeans(n_clusters, **options)`.

    Returns the centres, the labels, the sum of squares and, if asked, the number of iterations.

    >>> k_means([[0], [1], [2], [9]], 2, random_state=0)[1:]
    (array([0, 0, 0, 1], dtype=int32), 2.0)
    """
    model = KMeans(n_clusters, **options).fit(X, sample_weight=sample_weight)
    found = model.cluster_centers_, model.labels_, model.inertia_
    return (*found, model.n_iter_) if return_n_iter else found


def kmeans_plusplus(
    X: Any,
    n_clusters: int,
    *,
    sample_weight: Any = None,
    x_squared_norms: Any = None,
    random_state: int | np.random.RandomState | None = None,
    n_local_trials: int | None = None,
    metric: str = "euclidean",
    n_threads: int | None = None,
) -> tuple[Array, Array]:
    """Choose seeds by greedy k-means++: each is the best of `n_local_trials` draws, 2 + ln k by
    default. `x_squared_norms` is accepted for scikit-learn's sake, and not needed.

    Returns the seeds, of shape (n_clusters, n_features), and their row numbers.

    >>> kmeans_plusplus([[0], [1], [2], [9]], 2, random_state=0)[1]
    array([2, 3])
    """
    points = as_points(as_array(X), sample_weight, metric, n_threads)
    check_count("n_clusters", n_clusters)
    check_enough_rows(points, n_clusters)
    if n_local_trials is not None:
        check_count("n_local_trials", n_local_trials)
    if x_squared_norms is not None and len(x_squared_norms) != points.shape[0]:
        raise ValueError(
            f"The length of x_squared_norms {len(x_squared_norms)} should be equal to the length "
            f"of n_samples {points.shape[0]}."
        )
    random = check_random_state(random_state)
    rows = np.array(greedy_plus_plus(points, n_clusters, random, Observer(), n_local_trials))
    return points.take(rows), rows
