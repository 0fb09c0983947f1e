"""Splitting the clusters with the most error and merging the cheapest, many at a time, after
Fritzke's breathing k-means (2020). It needs only `Points`, so it suits rows of any kind."""

from typing import NamedTuple

import numpy as np

from keenmeans.algorithms.lloyd import quiet_descent
from keenmeans.algorithms.merging import merge_down
from keenmeans.arrays import Array, Doubles
from keenmeans.points.protocol import Measures, Points

_ITERATIONS_IN, _ITERATIONS_OUT = 5, 3
_NUDGE = 0.2  # from a centre to its twin, in the cluster's standard deviations
_JITTER = 0.3  # on the logarithm of the errors, so that breaths differ


class _Stage(NamedTuple):
    centres: Array
    measures: Measures
    far_rows: Array


class Pace(NamedTuple):
    """Breathing ends once `patience` breaths in a row gain less than the share `worth`."""

    breaths: int
    patience: int
    worth: float


class Found(NamedTuple):
    centres: Array
    cost: float


def _stage(points: Points, centres: Array, iterations: int) -> _Stage:
    partition = quiet_descent(points, centres, iterations)
    far_rows = partition.farthest_rows(1 + len(centres) // 100)
    return _Stage(partition.centres(), partition.measure(), far_rows)


def twins(
    points: Points, means: Array, measures: Measures, count: int, random: np.random.RandomState
) -> Array:
    """New centres just beside those with the most error."""
    weights, radii = measures.weights, measures.radii
    errors = weights / weights.max() * (radii / radii.max()) ** 2
    chosen = np.argsort(-errors * random.lognormal(0, _JITTER, len(errors)))[:count]
    return beside(points, means[chosen], radii[chosen], random)


def beside(points: Points, means: Array, radii: Doubles, random: np.random.RandomState) -> Array:
    """A centre just beside each of these, towards a random row."""
    centres = means.astype(np.float64)
    halves = points.take(points.draw(random.random_sample(len(means)))) / 2 - centres / 2
    peaks = np.abs(halves).max(1, keepdims=True)
    steps = halves / np.where(peaks > 0, peaks, 1)
    lengths = np.sqrt(np.maximum(np.square(steps).sum(1, keepdims=True), 1) * points.shape[1])
    steps *= np.minimum(_NUDGE * radii[:, None] / lengths, peaks / 2)
    return points.as_centres(centres + steps)


def _breathe_in(points: Points, stage: _Stage, random: np.random.RandomState) -> Array:
    """A small group far out would not pull a twin away, so the farthest rows join as well."""
    k = len(stage.centres)
    added = twins(points, stage.centres, stage.measures, min(k, 2 + k // 2), random)
    return np.vstack([stage.centres, added, points.take(stage.far_rows)])


def breathe_out(points: Points, centres: Array, k: int, iterations: int) -> Array:
    """Let more than k centres find their rows, and merge them down to k."""
    partition = quiet_descent(points, centres, iterations)
    partition.move_to_means()
    means, weights = partition.centres(), partition.weights()
    del partition
    merged = merge_down(means, weights, k, points.threads)
    if points.cosine:  # opposite centres cancel, and leave no direction
        merged[~merged.any(1)] = centres[0]
    return points.as_centres(merged)


def breathe(points: Points, centres: Array, pace: Pace, random: np.random.RandomState) -> Found:
    best, k, idle = _stage(points, centres, 0), len(centres), 0
    for _ in range(pace.breaths):
        if idle == pace.patience or not best.measures.radii.any():
            break
        centres = _breathe_in(points, best, random)
        centres = breathe_out(points, centres, k, _ITERATIONS_IN)
        stage = _stage(points, centres, _ITERATIONS_OUT)
        idle = idle + 1 if stage.measures.cost > (1 - pace.worth) * best.measures.cost else 0
        best = min(best, stage, key=lambda each: each.measures.cost)
        del stage
    return Found(best.centres, best.measures.cost)
