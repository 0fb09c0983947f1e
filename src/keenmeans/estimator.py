"""scikit-learn's interface to the engine."""

import warnings
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from keenmeans.algorithms.checkpoint import Checkpoint
from keenmeans.algorithms.fit import fit
from keenmeans.algorithms.results import Iteration, Observer
from keenmeans.algorithms.settings import Rules, Settings
from keenmeans.centres_base import CentresBase, as_start
from keenmeans.quality.choosing import choose_under


class _Printer(Observer):
    def started(self, start: int, starts: int) -> None:
        print(f"Start {start} of {starts}")

    def refining(self) -> None:
        print("Refining")

    def iterated(self, number: int, iteration: Iteration) -> None:
        print(f"Iteration {number}: {iteration.moved} rows moved, shift {iteration.shift:.6g}")


class KMeans(CentresBase):
    """K-means clustering, in which every row gets exactly its nearest centre.

    Parameters
    ----------
    n_clusters : int or "auto", default=8
        "auto" takes the k of `choose_k`, which is 1 if the rows have no separate groups.
    init : {"k-means++", "random", "farthest", "hierarchical"}, array or callable
        Greedy k-means++, the default; distinct random rows; a random row and then always the
        farthest; a top-down split, for thousands of clusters; the starting centres, of shape
        (n_clusters, n_features); or `init(X, n_clusters, random_state)`, which returns them.
    n_init : "auto" or int, default="auto"
        The number of starts, of which the best is kept. "auto" is 10 for "random" and for a
        callable, and otherwise 1.
    max_iter : int, default=300
        The most iterations in one descent. A fit that this cuts short warns. With
        "hierarchical" it may be 0, which only labels the rows.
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
    size_min, size_max : int or None, default=None
        Limits on the number of rows in every cluster. The labels are then the cheapest that keep
        the limits, for the centres returned.
    balanced : bool, default=False
        Sets both limits, so that the sizes differ by one row at most.
    trim : float, default=0.0
        The share of the weight, farthest from its centres, that is left out and labelled -1.
    n_threads : int or None, default=None
        None or -1 takes every usable processor, up to OMP_NUM_THREADS. It never changes a result.
    max_memory : int, str or None, default=None
        Such as "2GB". Rows whose fit would need more are taken block by block. With None, that is
        done for a mapped file that would need over half of the machine's memory.
    checkpoint : path or None, default=None
        A file that keeps the progress. A killed fit goes on from it, and a finished one removes it.
    device : {"cpu", "cuda", "cuda:1", ...} or None, default=None
        None is where X is. On a GPU, `max_memory` is the card's, and what does not fit is streamed.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        By falling total weight, unless `init` is an array, whose order is kept.
    labels_ : ndarray of shape (n_samples,)
    inertia_ : float
        The weighted sum of squared distances from the rows to their centres.
    cutoff_ : float or None
        With `trim`, the distance of the farthest row that was kept. `predict` gives -1 beyond it.
    handicaps_ : ndarray of shape (n_clusters,), or None
        With size limits, `predict` gives a row the centre with the least distance**2 + h * |h|.
        That keeps the fitted borders, and so about the same shares, but enforces no limit.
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
        size_min: int | None = None,
        size_max: int | None = None,
        balanced: bool = False,
        trim: float = 0.0,
        n_threads: int | None = None,
        max_memory: int | str | None = None,
        checkpoint: str | PathLike[str] | None = None,
        device: Any = None,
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
        self.size_min = size_min
        self.size_max = size_max
        self.balanced = balanced
        self.trim = trim
        self.n_threads = n_threads
        self.max_memory = max_memory
        self.checkpoint = checkpoint
        self.device = device

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of X. A row of zero weight gets a label, and affects nothing."""
        if self.algorithm not in ("lloyd", "elkan"):
            raise ValueError(f"algorithm must be 'lloyd' or 'elkan', not {self.algorithm!r}.")
        points = self._points(X, sample_weight, reset=True)
        random, chooses = check_random_state(self.random_state), self.n_clusters == "auto"
        k: Any = 1 if chooses else self.n_clusters
        search = self.n_init, self.max_iter, self.tol, self.refine
        rules = Rules(self.size_min, self.size_max, self.balanced, self.trim)
        settings = Settings(k, as_start(self.init, points), *search, rules)
        if chooses and settings.given_start:
            raise ValueError('n_clusters="auto" can\'t start from an array of centres.')
        self.choice_ = choose_under(settings, points, random, Observer()) if chooses else None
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
        path, seed = self.checkpoint, self.random_state
        checkpoint = Checkpoint(Path(path), points, settings, seed, random) if path else None
        result = fit(points, settings, random, observer, checkpoint)
        self.cluster_centers_ = self._like(X, result.centres)
        self.labels_ = self._like(X, result.labels)
        self.inertia_, self.history_ = result.inertia, list(result.history)
        self.n_iter_, self._n_features_out = len(result.history), len(result.centres)
        self.n_clusters_, rule = len(result.centres), result.rule
        self.cutoff_ = rule.cutoff if rule and self.trim else None
        self.handicaps_ = rule.handicaps if rule else None
        self.converged_, self.stop_reason_ = result.converged, result.stop_reason
        for caution in result.cautions():
            warnings.warn(caution, ConvergenceWarning, stacklevel=2)
        return self
