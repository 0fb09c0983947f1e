"""scikit-learn's interface to the engine."""

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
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
from keenmeans.inputs import as_array, as_points
from keenmeans.points.memory import MemoryPoints
from keenmeans.quality.choosing import choose


def _dense(centres: Any) -> Array:
    return np.asarray(centres.toarray() if issparse(centres) else centres)


class _Printer(Observer):
    def started(self, start: int, starts: int) -> None:
        print(f"Start {start} of {starts}")

    def refining(self) -> None:
        print("Refining")

    def iterated(self, number: int, iteration: Iteration) -> None:
        print(f"Iteration {number}: {iteration.moved} rows moved, shift {iteration.shift:.6g}")


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """K-means clustering, in which every row gets exactly its nearest centre.

    Parameters
    ----------
    n_clusters : int or "auto", default=8
        "auto" takes the k of `choose_k`, which is 1 if the rows have no separate groups.
    init : {"k-means++", "random", "farthest"}, array or callable, default="k-means++"
        Greedy k-means++; distinct random rows; a random row and then always the farthest; the
        starting centres, of shape (n_clusters, n_features); or `init(X, n_clusters,
        random_state)`, which returns them.
    n_init : "auto" or int, default="auto"
        The number of starts, of which the best is kept. "auto" is 10 for "random" and for a
        callable, and otherwise 1.
    max_iter : int, default=300
        The most iterations in one descent. A fit that this cuts short warns.
    tol : float, default=1e-4
        Stop when the centres' squared moves, each divided by its own cluster's variance per
        column, add up to no more than this. With 0, run until no label changes.
    verbose : int, default=0
        Print a line for each iteration.
    random_state : int, RandomState or None, default=None
    copy_x, algorithm
        Accepted for scikit-learn's sake. X is never written to, and kernels are chosen for you.
    refine : {"auto", "none", "standard", "thorough"}, default="auto"
        How hard to look for a better optimum than the best start's. It never makes the result
        worse. "auto" is "standard", but "none" if `init` is an array or a callable, or if a
        lowered `max_iter` cut the start short. With one column, refining is exact.
    metric : {"euclidean", "cosine"}, default="euclidean"
        "cosine" is spherical k-means: all distances are between rows and centres scaled to unit
        length. A zero row gets label 0, and counts for nothing else.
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
        For each iteration of the descent that gave the result: the rows that changed cluster, the
        root of the centres' summed squared moves, and the time taken.
    n_clusters_ : int
    choice_ : Choice or None
        With "auto", what `choose_k` returned: the scores, the runners-up and a verdict.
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
        n_clusters: int | str = 8,
        *,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: int | np.random.RandomState | None = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        refine: str = "auto",
        metric: str = "euclidean",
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
        self.refine = refine
        self.metric = metric
        self.n_threads = n_threads

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of X. A row of zero weight gets a label, and affects nothing."""
        if self.algorithm not in ("lloyd", "elkan"):
            raise ValueError(f"algorithm must be 'lloyd' or 'elkan', not {self.algorithm!r}.")
        points = self._points(X, sample_weight, reset=True)
        random, chooses = check_random_state(self.random_state), self.n_clusters == "auto"
        k: Any = 1 if chooses else self.n_clusters
        settings = Settings(
            k, self._start(points), self.n_init, self.max_iter, self.tol, self.refine
        )
        if chooses and settings.given_start:
            raise ValueError('n_clusters="auto" can\'t start from an array of centres.')
        self.choice_ = choose(points, None, random, Observer()) if chooses else None
        if self.choice_:
            settings = replace(settings, n_clusters=self.choice_.k)
        if settings.given_start and self.n_init not in ("auto", 1):
            warnings.warn(
                "Explicit initial center position passed: performing only one init in KMeans "
                f"instead of n_init={self.n_init}.",
                RuntimeWarning,
                stacklevel=2,
            )
        observer = _Printer() if self.verbose else Observer()
        result = fit(points, settings, random, observer)
        self.cluster_centers_, self.labels_ = result.centres, result.labels
        self.inertia_, self.history_ = result.inertia, list(result.history)
        self.n_iter_, self._n_features_out = len(result.history), len(result.centres)
        self.n_clusters_ = len(result.centres)
        self.converged_, self.stop_reason_ = result.converged, result.stop_reason
        for caution in result.cautions():
            warnings.warn(caution, ConvergenceWarning, stacklevel=2)
        return self

    def predict(self, X: Any) -> Ints:
        """Each row's nearest centre. A tie goes to the lower number."""
        points, centres = self._beside_centres(X)
        return points.nearest(centres)

    def transform(self, X: Any) -> Array:
        """The distance from each row to each centre, of shape (n_samples, n_clusters)."""
        points, centres = self._beside_centres(X)
        return points.distances(centres)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The weighted sum of squared distances to the nearest centres, negated."""
        points, centres = self._beside_centres(X, sample_weight)
        return -points.error(centres)

    def _beside_centres(self, X: Any, weights: Any = None) -> tuple[MemoryPoints, Array]:
        if not hasattr(self, "cluster_centers_"):
            check_is_fitted(self, "cluster_centers_")
        points = self._points(X, weights, reset=False)
        centres = np.asarray(self.cluster_centers_)  # users may have replaced them
        centres = np.require(centres, "f4" if centres.dtype == "f4" else "f8", ["C", "A"])
        if not len(centres) or centres.shape[1:] != points.shape[1:]:
            raise ValueError(
                f"X has {points.shape[1]} columns, but cluster_centers_ has shape {centres.shape}."
            )
        return points, centres

    def _points(self, X: Any, weights: Any, reset: bool) -> MemoryPoints:
        values = as_array(X, self)
        unnamed = values is X and not hasattr(self, "feature_names_in_")
        if unnamed and reset:
            self.n_features_in_ = X.shape[1]
        # These checks take longer than predicting a row, so they are skipped where they must pass.
        if not (unnamed and X.shape[1] == getattr(self, "n_features_in_", None)):
            validate_data(
                self, X if hasattr(X, "shape") else values, reset=reset, skip_check_array=True
            )
        return as_points(values, weights, self.metric, self.n_threads)

    def _start(self, points: MemoryPoints) -> Start:
        if isinstance(self.init, str):
            return self.init
        if callable(self.init):
            return lambda k, random: _dense(self.init(points.matrix, k, random_state=random))
        return _dense(self.init)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.input_tags.sparse = True
        return tags
