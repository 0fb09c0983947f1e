"""The public functions that judge a clustering, or choose k."""

from typing import TYPE_CHECKING, Any

import numpy as np

from keenmeans.algorithms.results import Observer
from keenmeans.algorithms.settings import check_count
from keenmeans.algorithms.sweep import Stage
from keenmeans.arrays import Doubles, Ints
from keenmeans.inputs import Seed, as_array, as_points, as_random
from keenmeans.points.memory import MemoryPoints
from keenmeans.quality import diagnosis, indices, resampling
from keenmeans.quality.choice import Choice
from keenmeans.quality.choosing import choose
from keenmeans.quality.grouping import impose, number_labels
from keenmeans.quality.silhouette import mean_distances, sampled_silhouettes

if TYPE_CHECKING:
    from keenmeans.quality.comparison import Comparison


def diagnose(
    X: Any, labels: Any, *, metric: str = "euclidean", random_state: Seed = 0
) -> diagnosis.Diagnosis:
    """Measure each cluster, and find what is wrong. The labels may be any tool's; -1 is noise.

    >>> from keenmeans import make_clusters
    >>> X, labels = make_clusters(2, 3, 50, 0.05, random_state=0)
    >>> diagnose(X, labels % 2).findings[0].kind
    'merged'
    """
    return diagnosis.diagnose(_points(X, metric), labels, as_random(random_state))


def choose_k(
    X: Any,
    k_max: int | None = None,
    *,
    sample_weight: Any = None,
    metric: str = "euclidean",
    random_state: Seed = 0,
) -> Choice:
    """The number of groups in X, which is 1 if it has none. Without `k_max` it tries up to 20, and
    goes on to 160 while there are signs of more.

    >>> from keenmeans import make_clusters
    >>> choose_k(make_clusters(2, 3, 50, 0.05, random_state=0)[0]).k
    3
    """
    points = as_points(as_array(X), sample_weight, metric)
    return choose(points, k_max, as_random(random_state), Observer())


def compare(
    X: Any, k: int | None = None, *, truth: Any = None, random_state: Seed = 0
) -> "Comparison":
    """Run k-means beside ten of scikit-learn's methods. Without `k`, it is chosen. With the true
    labels, the table also has each method's agreement with them."""
    from keenmeans.quality import comparison  # it imports scikit-learn

    points, random = _points(X), as_random(random_state)
    k = choose(points, None, random, Observer()).offered if k is None else k
    return comparison.compare(points, k, truth, random)


def gallery(random_state: Seed = 0) -> dict[str, "Comparison"]:
    """`compare` on rings, moons, unequal, stretched and round blobs, and noise."""
    from keenmeans.quality import comparison

    return comparison.gallery(as_random(random_state))


def silhouette_samples(X: Any, labels: Any, *, metric: str = "euclidean") -> Doubles:
    """Each row's exact silhouette, from -1 to 1. With "cosine", a distance is 1 - cos."""
    points, numbers = _partitioned(X, labels, metric)
    return mean_distances(points, numbers, np.ones(len(numbers))).silhouettes


def silhouette_score(
    X: Any,
    labels: Any,
    *,
    metric: str = "euclidean",
    sample_size: int | None = None,
    random_state: Seed = None,
) -> float:
    """The mean silhouette. A sample takes its share of each cluster, and rare ones too."""
    if sample_size is None:
        return float(silhouette_samples(X, labels, metric=metric).mean())
    check_count("sample_size", sample_size)
    given = *_partitioned(X, labels, metric), sample_size, as_random(random_state)
    _, weights, found = sampled_silhouettes(*given)
    return float(np.average(found, weights=weights))


def calinski_harabasz_score(X: Any, labels: Any) -> float:
    """Variance between clusters over variance within, per degree of freedom. Higher is better."""
    stage = _stage(*_partitioned(X, labels))
    return indices.calinski_harabasz(stage, len(stage.labels))


def davies_bouldin_score(X: Any, labels: Any) -> float:
    """How much each cluster overlaps its worst neighbour, on average. Lower is better."""
    return indices.davies_bouldin(_stage(*_partitioned(X, labels)))


def bic_score(X: Any, labels: Any) -> float:
    """BIC for round Gaussian clusters, each with its own variance. Lower is better."""
    stage = _stage(*_labelled(X, labels))
    return indices.bic(stage, len(stage.labels))


def gap_statistic(
    X: Any, labels: Any, *, n_references: int = 20, random_state: Seed = 0
) -> resampling.Gap:
    """By how much the log sum of squares is below that of k-means on uniform rows in the same box.
    Returns the gap and its standard error."""
    check_count("n_references", n_references)
    return resampling.gap(*_labelled(X, labels), n_references, as_random(random_state))


def cluster_stability(
    X: Any, labels: Any, *, n_resamples: int = 20, metric: str = "euclidean", random_state: Seed = 0
) -> Doubles:
    """For each label in order, from 0 to 1: how well k-means finds that cluster again in bootstrap
    resamples. Above 0.85 is stable, and below 0.6 is not."""
    check_count("n_resamples", n_resamples)
    return resampling.stability(*_labelled(X, labels, metric), n_resamples, as_random(random_state))


def centroid_index(centres: Any, true_centres: Any) -> int:
    """The number of clusters that one set of centres misses in the other (Fränti et al. 2014).

    >>> centroid_index([[0], [1], [15]], [[0], [10], [20]])
    1
    """
    found, true = (_points(each).take(range(len(each))) for each in (centres, true_centres))
    if found.shape[1] != true.shape[1]:
        raise ValueError(f"The centres have {found.shape[1]} and {true.shape[1]} columns.")
    return max(indices.count_orphans(found, true), indices.count_orphans(true, found))


def _points(X: Any, metric: str = "euclidean") -> MemoryPoints:
    return as_points(as_array(X), metric=metric)


def _labelled(X: Any, labels: Any, metric: str = "euclidean") -> tuple[MemoryPoints, Ints]:
    points = _points(X, metric)
    return points, number_labels(labels, points.shape[0]).numbers


def _partitioned(X: Any, labels: Any, metric: str = "euclidean") -> tuple[MemoryPoints, Ints]:
    points, numbers = _labelled(X, labels, metric)
    if not 1 < (k := numbers.max() + 1) < len(numbers):
        raise ValueError(f"Number of labels is {k}. It must be from 2 to one less than the rows.")
    return points, numbers


def _stage(points: MemoryPoints, labels: Ints) -> Stage:
    return impose(points, labels, int(labels.max()) + 1)[0]
