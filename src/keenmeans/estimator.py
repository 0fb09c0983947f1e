"""scikit-learn's interface to the engine."""

import warnings
from collections.abc import Callable
from typing import Any, Self, TypeVar

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from keenmeans.algorithms.fit import fit
from keenmeans.algorithms.results import Iteration, Observer
from keenmeans.algorithms.settings import Settings, Start
from keenmeans.arrays import Array, Ints
from keenmeans.inputs import as_matrix, as_points, as_threads, as_weights
from keenmeans.points.queries import distance_table, nearest_labels, sum_of_squares

Answer = TypeVar("Answer")


class _Printer(Observer):
    def started(self, start: int, starts: int) -> None:
        print(f"Start {start} of {starts}")

    def iterated(self, number: int, iteration: Iteration) -> None:
        print(f"Iteration {number}: {iteration.moved} rows moved, shift {iteration.shift:.6g}")


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """K-means clustering, in which every row gets exactly its nearest centre.

    Parameters
    ----------
    n_clusters : int, default=8
    init : {"k-means++", "random", "farthest"}, array or callable, default="k-means++"
        Greedy k-means++; distinct random rows; a random row and then always the farthest; the
        starting centres, of shape (n_clusters, n_features); or `init(X, n_clusters,
        random_state)`, which returns them.
    n_init : "auto" or int, default="auto"
        The number of starts, of which the best is kept. "auto" is 10 for "random" and for a
        callable, and otherwise 1.
    max_iter : int, default=300
        The most iterations in one start. A fit that this cuts short warns.
    tol : float, default=1e-4
        Stop when the centres' squared moves, each divided by its own cluster's variance per
        column, add up to no more than this. With 0, run until no label changes.
    verbose : int, default=0
        Print a line for each iteration.
    random_state : int, RandomState or None, default=None
    copy_x, algorithm
        Accepted for scikit-learn's sake. X is never written to, and kernels are chosen for you.
    n_threads : int or None, default=None
        None or -1 takes every usable processor, up to OMP_NUM_THREADS. It never changes a result.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        By falling total weight, unless `init` is an array, whose order is kept.
    labels_ : ndarray of shape (n_samples,)
    inertia_ : float
        The weighted sum of squared distances from the rows to their centres.
    n_iter_ : int
    converged_ : bool
    stop_reason_ : {"no_change", "tol", "max_iter"}
    history_ : list of named tuples (moved, shift, seconds)
        For each iteration of the best start: the rows that changed cluster, the root of the
        centres' summed squared moves, and the time taken.
    n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> from keenmeans import KMeans
    >>> model = KMeans(2, random_state=0).fit([[1, 2], [1, 4], [1, 0], [10, 2], [10, 4]])
    >>> model.cluster_centers_.tolist()
    [[1.0, 2.0], [10.0, 3.0]]
    >>> model.predict([[0, 0], [12, 3]]).tolist()
    [0, 1]
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: int | np.random.RandomState | None = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        n_threads: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.n_threads = n_threads

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of X. A row of zero weight gets a label, and affects nothing."""
        if self.algorithm not in ("lloyd", "elkan"):
            raise ValueError(f"algorithm must be 'lloyd' or 'elkan', not {self.algorithm!r}.")
        values = self._matrix(X, reset=True)
        settings = Settings(
            self.n_clusters, self._start(values), self.n_init, self.max_iter, self.tol
        )
        if settings.given_start and self.n_init not in ("auto", 1):
            warnings.warn(
                "Explicit initial center position passed: performing only one init in KMeans "
                f"instead of n_init={self.n_init}.",
                RuntimeWarning,
                stacklevel=2,
            )
        points = as_points(values, sample_weight, self.n_threads)
        observer = _Printer() if self.verbose else Observer()
        result = fit(points, settings, check_random_state(self.random_state), observer)
        self.cluster_centers_, self.labels_ = result.centres, result.labels
        self.inertia_, self.history_ = result.inertia, list(result.history)
        self.n_iter_, self._n_features_out = len(result.history), len(result.centres)
        self.converged_, self.stop_reason_ = result.converged, result.stop_reason
        for caution in result.cautions():
            warnings.warn(caution, ConvergenceWarning, stacklevel=2)
        return self

    def predict(self, X: Any) -> Ints:
        """Each row's nearest centre. A tie goes to the lower number."""
        return self._ask(nearest_labels, X)

    def transform(self, X: Any) -> Array:
        """The distance from each row to each centre, of shape (n_samples, n_clusters)."""
        return self._ask(distance_table, X)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The weighted sum of squared distances to the nearest centres, negated."""

        def error(values: Array, centres: Array, threads: int) -> float:
            return sum_of_squares(values, as_weights(sample_weight, len(values)), centres, threads)

        return -self._ask(error, X)

    def _ask(self, query: Callable[[Array, Array, int], Answer], X: Any) -> Answer:
        if not hasattr(self, "cluster_centers_"):
            check_is_fitted(self, "cluster_centers_")
        values = self._matrix(X, reset=False)
        centres = as_matrix(np.asarray(self.cluster_centers_))  # users may have replaced them
        if centres.shape[1] != values.shape[1]:
            raise ValueError(
                f"X has {values.shape[1]} columns, but cluster_centers_ has {centres.shape[1]}."
            )
        return query(values, centres, as_threads(self.n_threads))

    def _matrix(self, X: Any, reset: bool) -> Array:
        plain = type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "fiub"
        unnamed = plain and not reset and not hasattr(self, "feature_names_in_")
        if unnamed and X.shape[1] == getattr(self, "n_features_in_", None):
            return as_matrix(X)  # scikit-learn's checks take longer than predicting a row
        checks = {"dtype": [np.float64, np.float32], "order": "C", "ensure_all_finite": False}
        return as_matrix(validate_data(self, X, reset=reset, skip_check_array=plain, **checks))

    def _start(self, values: Array) -> Start:
        if isinstance(self.init, str):
            return self.init
        if callable(self.init):
            return lambda k, random: self.init(values, k, random_state=random)
        return np.asarray(self.init)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
