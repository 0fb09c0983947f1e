"""k-means beside scikit-learn's other methods, each with settings derived from the rows."""

import math
import time
import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from sklearn import cluster, datasets
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from keenmeans.algorithms.fit import fit
from keenmeans.algorithms.results import Observer, Result
from keenmeans.algorithms.settings import Settings
from keenmeans.arrays import Array, Doubles
from keenmeans.inputs import as_points
from keenmeans.points.memory import MemoryPoints
from keenmeans.quality.grouping import impose, number_labels
from keenmeans.quality.indices import calinski_harabasz, distances_between
from keenmeans.quality.showing import Shown, as_table
from keenmeans.quality.silhouette import mean_distances

if TYPE_CHECKING:
    import polars as pl

# The most rows that each method is given. With over 50 columns, all get fewer.
MOST_ROWS = {
    "Gaussian mixture": 20_000,
    "Ward": 5000,
    "single linkage": 10_000,
    "spectral": 3000,
    "mean shift": 2000,
    "affinity propagation": 1000,
    "BIRCH": 5000,
    "DBSCAN": 10_000,
    "OPTICS": 2000,
    "HDBSCAN": 5000,
}
_WIDE, _FEWEST_ROWS, _WIDEST_FULL = 50, 1000, 100
_SCORED_ROWS, _PROBED_ROWS = 5000, 300
_MIXTURE_WORK = 1e6
_GALLERY_ROWS = 600


class Outcome(NamedTuple):
    labels: Array | None  # of the first so many of the comparison's rows; None if it failed
    seconds: float
    note: str


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Shown):
    """
    Attributes
    ----------
    table : polars.DataFrame
        A line for each method.
    labels : dict
        Each method's labels, with -1 for noise. Those of a method that ran on a sample are for the
        first so many of `rows`.
    rows : ndarray
        The numbers of the rows of X, in the order in which samples take them.
    points : ndarray
        Those rows, as far as any sample takes them.
    """

    table: "pl.DataFrame"
    labels: dict[str, Array]
    rows: Array
    points: Array
    notes: list[str]

    def _parts(self) -> tuple[list[str], "pl.DataFrame"]:
        return self.notes, self.table


def _model(name: str, rows: Doubles, k: int, seed: int) -> Any:
    """The rows' unit is the radius of a usual cluster of k-means."""
    count, columns = rows.shape
    neighbours = min(max(5, round(math.log(count))), count - 1)
    smallest = min(max(5, count // (6 * k)), count)
    some = rows[np.random.default_rng(seed).permutation(count)]
    if name == "Gaussian mixture":
        covariance = "full" if columns <= _WIDEST_FULL else "diag"
        starts = int(np.clip(_MIXTURE_WORK / (count * k * columns), 1, 10))
        return GaussianMixture(
            k, covariance_type=covariance, n_init=starts, init_params="k-means++", random_state=seed
        )
    if name in ("Ward", "single linkage"):
        return cluster.AgglomerativeClustering(k, linkage=name.split()[0].lower())
    if name == "spectral":
        near = min(2 * neighbours, count - 1)
        return cluster.SpectralClustering(
            k, affinity="nearest_neighbors", n_neighbors=near, random_state=seed
        )
    if name == "mean shift":
        seeds = some[: max(100, 10 * k)]
        return cluster.MeanShift(bandwidth=1.4, seeds=seeds)
    if name == "affinity propagation":  # one more cluster must gain the whole error of a usual one
        return cluster.AffinityPropagation(damping=0.9, preference=-count / k, random_state=seed)
    if name == "BIRCH":
        return cluster.Birch(threshold=1 / 3, n_clusters=k)
    if name == "DBSCAN":
        table = distances_between(some[:_PROBED_ROWS], rows)
        reach = np.quantile(np.partition(table, neighbours)[:, neighbours], 0.9)
        return cluster.DBSCAN(reach * (1 + 1 / columns) or 0.1, min_samples=neighbours)
    if name == "OPTICS":
        return cluster.OPTICS(
            min_samples=min(2 * neighbours, count), xi=0.2, min_cluster_size=smallest
        )
    return cluster.HDBSCAN(smallest, min_samples=neighbours, copy=True)


def _run(name: str, rows: Doubles, k: int, seed: int) -> Outcome:
    began = time.perf_counter()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            labels = _model(name, rows, k, seed).fit_predict(rows)
        except (ValueError, TypeError) as error:  # as on too few rows; the others still compare
            return Outcome(None, math.nan, f"{name} failed: {error}")
    stalled = any("converge" in str(each.message) for each in caught)
    return Outcome(labels, time.perf_counter() - began, f"{name} did not converge." * stalled)


def _scores(rows: Doubles, labels: Array) -> tuple[float, float]:
    """Of the rows that are not noise."""
    kept = np.flatnonzero(labels[: min(len(rows), _SCORED_ROWS)] >= 0)
    if not 1 < len(np.unique(labels[kept])) < len(kept):
        return math.nan, math.nan
    points, (names, numbers) = as_points(rows[kept]), number_labels(labels[kept], len(kept))
    silhouettes = mean_distances(points, numbers, np.ones(len(kept))).silhouettes
    stage = impose(points, numbers, len(names))[0]
    return float(silhouettes.mean()), calinski_harabasz(stage, len(kept))


def _timed_fit(points: MemoryPoints, k: int, seed: int) -> tuple[Result, float]:
    """Small rows are fitted twice, so that loading the kernels is not counted."""
    for _ in range(1 + (points.shape[0] <= max(MOST_ROWS.values()))):
        began = time.perf_counter()
        result = fit(points, Settings(k), np.random.RandomState(seed), Observer())
    return result, time.perf_counter() - began


def compare(points: MemoryPoints, k: int, truth: Any, random: np.random.RandomState) -> Comparison:
    if not isinstance(points.matrix, np.ndarray):
        raise ValueError("compare takes dense rows only, as most of the methods do.")
    (count, columns), seed = points.shape, int(random.randint(2**31))
    truth = None if truth is None else number_labels(truth, count).numbers
    result, seconds = _timed_fit(points, k, seed)
    shrink = min(1, _WIDE / columns)
    sizes = {name: max(_FEWEST_ROWS, int(most * shrink)) for name, most in MOST_ROWS.items()}
    order = np.arange(count) if count <= _FEWEST_ROWS else random.permutation(count)
    taken = points.take(order[: max(sizes.values())])
    rows = taken - taken[0].astype(np.float64)
    rows /= np.abs(rows).max() or 1
    ours = result.labels[order]
    present, numbers = number_labels(ours[: len(rows)], len(rows))
    radii = impose(as_points(rows), numbers, len(present))[0].measures.radii
    unit = float(np.median(radii)) or 1e-3
    outcomes = {"k-means": Outcome(ours, seconds, "")}
    outcomes |= {name: _run(name, rows[:size] / unit, k, seed) for name, size in sizes.items()}
    found = {name: each.labels for name, each in outcomes.items() if each.labels is not None}
    references = {"agreement": ours} | ({} if truth is None else {"truth": truth[order]})
    scores = np.array([_scores(rows, labels) for labels in found.values()])
    table = {
        "method": list(found),
        "rows": [len(labels) for labels in found.values()],
        "clusters": [len(np.unique(labels[labels >= 0])) for labels in found.values()],
        "noise": [float(np.mean(labels < 0)) for labels in found.values()],
        "silhouette": scores[:, 0],
        "calinski_harabasz": scores[:, 1],
        **{
            name: [adjusted_rand_score(other[: len(each)], each) for each in found.values()]
            for name, other in references.items()
        },
        "seconds": [outcomes[name].seconds for name in found],
    }
    notes = [
        "Agreement is the adjusted Rand index with k-means. Both scores favour round clusters."
    ]
    if min(sizes.values()) < count:
        notes.append(f"A method with fewer than {count:,} rows ran on a random sample.")
    notes += [outcome.note for outcome in outcomes.values() if outcome.note]
    return Comparison(as_table(table), found, order, taken, notes)


def gallery(random: np.random.RandomState) -> dict[str, Comparison]:
    count, three = _GALLERY_ROWS, np.arange(_GALLERY_ROWS) % 3
    noise, places = random.normal(size=(count, 2)), np.array([[-7, -2], [0, 3], [7, -2]])[three]
    unequal = np.digitize(np.arange(count), [0.8 * count, 0.9 * count])
    beside = np.array([[0, 0], [10, 2.5], [10, -2.5]])[unequal]
    sets = {
        "rings": datasets.make_circles(count, noise=0.05, factor=0.45, random_state=random),
        "moons": datasets.make_moons(count, noise=0.05, random_state=random),
        "unequal": (beside + noise * np.array([2.2, 0.4, 0.4])[unequal, None], unequal),
        "stretched": (
            (noise * [3, 0.3] + np.c_[0 * three, 2.4 * three]) @ [[4, 3], [-3, 4]],
            three,
        ),
        "round": (places + noise, three),
        "noise": (random.random_sample((count, 2)), 0 * three),
    }
    return {
        name: compare(as_points(rows), int(truth.max()) + 1 if truth.any() else 3, truth, random)
        for name, (rows, truth) in sets.items()
    }
