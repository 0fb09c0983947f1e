"""scikit-learn's interface for streams."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from keenmeans.algorithms.fit import fit
from keenmeans.algorithms.numbering import order_like
from keenmeans.algorithms.results import Observer
from keenmeans.algorithms.seeding import summary_of
from keenmeans.algorithms.settings import Settings, check_count
from keenmeans.algorithms.starting import check_enough_rows
from keenmeans.algorithms.stream import Stream
from keenmeans.arrays import Array
from keenmeans.centres_base import CentresBase, Held, as_start
from keenmeans.devices import on_gpu
from keenmeans.points.memory import MemoryPoints

_ROWS_PER_CLUSTER, _LEAST_SUMMARY = 200, 25_000
_FROM_THE_SUMMARY = "cluster_centers_", "n_iter_"
_OF_THE_BATCH = "labels_", "inertia_"


def _copied(points: Any) -> Any:
    """The caller may fill its arrays anew."""
    return points.subset(np.arange(points.shape[0]), points.given_weights())


class MiniBatchKMeans(CentresBase):
    """K-means on a stream, by way of a weighted summary of bounded size. The order of the batches
    hardly matters.

    `partial_fit` only adds to the summary. It is clustered when a result is next asked for.

    Parameters
    ----------
    n_clusters, init, n_init, random_state, metric, n_threads
        As for `KMeans`.
    compute_labels : bool, default=True
        Whether `labels_` and `inertia_` are given: for X after `fit`, and for the last batch after
        `partial_fit`.
    summary_size : int or None, default=None
        None is 200 rows a cluster, and at least 25,000. Up to three times as many are held.
    max_iter, batch_size, verbose, tol, max_no_improvement, init_size, reassignment_ratio
        Accepted for scikit-learn's sake, with no effect.

    Examples
    --------
    >>> model = MiniBatchKMeans(2, random_state=0)
    >>> model.partial_fit([[0], [2], [4]]).partial_fit([[20], [22]]).cluster_centers_.tolist()
    [[2.0], [21.0]]
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        max_iter: int = 100,
        batch_size: int = 1024,
        verbose: int = 0,
        compute_labels: bool = True,
        random_state: int | np.random.RandomState | None = None,
        tol: float = 0.0,
        max_no_improvement: int | None = 10,
        init_size: int | None = None,
        n_init: int | str = "auto",
        reassignment_ratio: float = 0.01,
        summary_size: int | None = None,
        metric: str = "euclidean",
        n_threads: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.verbose = verbose
        self.compute_labels = compute_labels
        self.random_state = random_state
        self.tol = tol
        self.max_no_improvement = max_no_improvement
        self.init_size = init_size
        self.n_init = n_init
        self.reassignment_ratio = reassignment_ratio
        self.summary_size = summary_size
        self.metric = metric
        self.n_threads = n_threads

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Forget any earlier rows, and cluster a summary of X."""
        self._begin()
        points = self._points(X, sample_weight, reset=True)
        check_enough_rows(points, self.n_clusters)
        self._add(points if self._is_large(points) else _copied(points))
        self._solve()
        self._label(points)
        return self

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Add a batch of any size. A result needs `n_clusters` rows in all."""
        if first := not hasattr(self, "_stream"):
            self._begin()
        points = self._points(X, sample_weight, reset=first or not self._stream.rows_seen)
        if not isinstance(points, MemoryPoints):
            raise ValueError(
                "A batch must be in memory. Pass a Dask collection's blocks one by one."
            )
        copy = _copied(points)
        self._add(copy)
        self._batch = copy if self.compute_labels else None
        return self

    def _points(self, X: Any, weights: Any, reset: bool) -> Held:
        if on_gpu(X):
            raise ValueError("MiniBatchKMeans takes no array on a GPU. KMeans does.")
        return super()._points(X, weights, reset)

    def _begin(self) -> None:
        check_count("n_clusters", self.n_clusters)
        self._size = self.summary_size or max(_ROWS_PER_CLUSTER * self.n_clusters, _LEAST_SUMMARY)
        check_count("summary_size", self._size)
        if self._size < 4 * self.n_clusters:
            raise ValueError(f"summary_size must be at least 4 rows a cluster, not {self._size}.")
        self._random = np.random.RandomState(check_random_state(self.random_state).randint(2**31))
        self._seed = self._random.randint(2**31)
        self._stream = Stream(self.n_clusters, self._size, self._random)
        self._batch = None
        self._earlier: Array | None = None
        self._n_features_out, self.n_steps_ = self.n_clusters, 0
        self.__dict__.pop("cluster_centers_", None)

    def _is_large(self, points: Any) -> bool:
        return not isinstance(points, MemoryPoints) or points.shape[0] > 3 * self._size

    def _add(self, points: Any) -> None:
        points.check_values()
        if self._is_large(points):
            points = summary_of(points, self._size, self.n_clusters, self._random)
        self._stream.add(points)
        self._earlier = vars(self).get("cluster_centers_", self._earlier)
        self.n_steps_ = self.n_steps_ + 1
        for name in (*_FROM_THE_SUMMARY, *_OF_THE_BATCH):
            self.__dict__.pop(name, None)

    def _solve(self) -> None:
        """Each centre takes the number of the one that it best matches in the last result."""
        points, random = self._stream.points(), np.random.RandomState(self._seed)
        settings = Settings(
            self.n_clusters, as_start(self.init, points), self.n_init, refine="standard"
        )
        result = fit(points, settings, random, Observer())
        order = slice(None) if self._earlier is None else order_like(result.centres, self._earlier)
        self.cluster_centers_, self.n_iter_ = result.centres[order], len(result.history)
        for caution in result.cautions():
            warnings.warn(caution, ConvergenceWarning, stacklevel=3)

    def _label(self, points: Any) -> None:
        if self.compute_labels:
            self.labels_ = points.nearest(self.cluster_centers_)
            self.inertia_ = points.error(self.cluster_centers_)

    def __getattr__(self, name: str) -> Any:
        """Results are made when they are first asked for."""
        stream = vars(self).get("_stream")
        if name in _FROM_THE_SUMMARY and stream and stream.rows_seen:
            self._solve()
        elif name in _OF_THE_BATCH and vars(self).get("_batch"):
            self._label(self._batch)
        else:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return vars(self)[name]
