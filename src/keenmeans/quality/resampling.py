"""Scores that fit again: on rows with no groups, and on resamples of the rows."""

import math
from typing import NamedTuple

import numpy as np

from keenmeans.algorithms.fit import fit
from keenmeans.algorithms.results import Observer
from keenmeans.algorithms.settings import Settings
from keenmeans.arrays import Array, Doubles, Ints, stratified
from keenmeans.inputs import as_points
from keenmeans.points.memory import MemoryPoints
from keenmeans.quality.grouping import impose

_LEAST_ROWS, _ROWS_EACH = 5000, 100  # beyond these, the fits are of a sample


class Gap(NamedTuple):
    gap: float
    error: float


def gap(points: MemoryPoints, labels: Ints, references: int, random: np.random.RandomState) -> Gap:
    """Tibshirani, Walther and Hastie (2001), with references uniform in the rows' box."""
    if points.cosine or not isinstance(points.matrix, np.ndarray):
        raise ValueError("The gap statistic takes dense rows and Euclidean distance only.")
    k, count = int(labels.max()) + 1, len(labels)
    measures = impose(points, labels, k)[0].measures
    sides = points.matrix.max(0) / np.float64(2) - points.matrix.min(0) / np.float64(2)
    if not measures.cost:
        return Gap(math.inf if sides.any() and k < count else 0.0, 0.0)
    unit, shape = sides.max(), (min(count, max(_LEAST_ROWS, _ROWS_EACH * k)), len(sides))
    own = measures.weights @ (measures.radii / 2 / unit) ** 2 / count
    boxes = (as_points(random.random_sample(shape) * (sides / unit)) for _ in range(references))
    logs = np.log([fit(box, Settings(k), random, Observer()).inertia / shape[0] for box in boxes])
    return Gap(float(logs.mean() - math.log(own)), float(logs.std()) * (1 + 1 / references) ** 0.5)


def stability(
    points: MemoryPoints, labels: Ints, resamples: int, random: np.random.RandomState
) -> Doubles:
    """Hennig (2007): each cluster's mean Jaccard index with its best match in a fit of a resample.
    A sample's rows stand for their clusters' others."""
    sizes = np.bincount(labels)
    k, each = len(sizes), max(_LEAST_ROWS // len(sizes), _ROWS_EACH)
    rows = stratified(labels, sizes if len(labels) <= each * k else np.full(k, each), random)
    points, labels = points.subset(rows), labels[rows]
    weights, found = (sizes / np.bincount(labels))[labels], np.zeros(k)
    for _ in range(resamples):
        drawn = np.bincount(random.randint(len(rows), size=len(rows)), minlength=len(rows))
        resample = points.subset(np.arange(len(rows)), drawn * weights)
        refitted = fit(resample, Settings(k), random, Observer()).labels
        found += _best_matches(labels, refitted, weights)
    return found / resamples


def _best_matches(labels: Array, others: Array, weights: Doubles) -> Doubles:
    k = int(labels.max()) + 1
    cells, places = np.unique(labels.astype(np.int64) * k + others, return_inverse=True)
    (mine, theirs), shared, best = np.divmod(cells, k), np.bincount(places, weights), np.zeros(k)
    either = np.bincount(labels, weights)[mine] + np.bincount(others, weights)[theirs] - shared
    np.maximum.at(best, mine, shared / either)
    return best
