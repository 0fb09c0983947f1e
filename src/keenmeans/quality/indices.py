"""Scores that need only the clusters' centres and spreads."""

import math

import numpy as np

from keenmeans.algorithms.sweep import Stage
from keenmeans.arrays import Array, Doubles
from keenmeans.inputs import as_points
from keenmeans.quality.sample import Clusters, count_of

_TABLE = 1 << 21
_BORROWED = 2  # rows' worth of the pooled variance, which steadies that of a small cluster


def distances_between(rows: Array, centres: Array) -> Doubles:
    return as_points(np.asarray(rows, np.float64)).distances(np.asarray(centres, np.float64))


def _shares(stage: Stage) -> Doubles:
    weights = stage.measures.weights / stage.measures.weights.max()
    return np.asarray(weights / weights.sum())


def calinski_harabasz(stage: Stage, rows: float) -> float:
    """Variance between the clusters over variance within them, each per degree of freedom."""
    shares, k, unit = _shares(stage), len(stage.centres), stage.measures.radii.max()
    if not unit:
        return math.inf if np.ptp(stage.centres, axis=0).any() else 1.0
    offsets = (stage.centres - stage.centres[0].astype(np.float64)) / unit
    with np.errstate(over="ignore"):
        between = shares @ np.square(offsets - shares @ offsets).sum(1)
    return float(between / (shares @ (stage.measures.radii / unit) ** 2) * (rows - k) / (k - 1))


def davies_bouldin(stage: Stage, weights: Doubles | None = None) -> float:
    """The mean, over clusters, of the largest ratio of two clusters' spreads to their distance."""
    weighted = stage.distances if weights is None else stage.distances * weights
    spreads = np.bincount(stage.labels, weighted) / np.bincount(stage.labels, weights)
    worst, step = [], max(1, _TABLE // len(spreads))
    for first in range(0, len(spreads), step):
        gaps = distances_between(stage.centres[first : first + step], stage.centres)
        gaps[gaps == 0] = np.inf
        worst.append(((spreads[first : first + step, None] + spreads) / gaps).max(1))
    return float(np.concatenate(worst).mean())


def misfits(sizes: Doubles, errors: Doubles, rows: float, pooled: float, columns: int) -> Doubles:
    """Each cluster's part of BIC. `errors` and the `pooled` variance are for one column."""
    variances = (errors + _BORROWED * pooled) / (sizes + _BORROWED - 1)
    spread = sizes * np.log(2 * math.pi * variances) + errors / variances
    return np.asarray(
        columns * spread - 2 * sizes * np.log(sizes / rows) + (columns + 2) * math.log(rows)
    )


def bic(stage: Stage, rows: float) -> float:
    """Schwarz's criterion for round Gaussian clusters, each with its own share and variance, where
    a row belongs to its own cluster only. Lower is better."""
    (k, columns), unit = stage.centres.shape, stage.measures.radii.max()
    if not unit:
        return -math.inf
    sizes = _shares(stage) * rows
    errors = sizes * (stage.measures.radii / unit) ** 2 / columns
    parts = misfits(sizes, errors, rows, errors.sum() / max(rows - k, 1), columns)
    return float(parts.sum() - math.log(rows) + 2 * rows * columns * math.log(unit))


def bic_gains(clusters: Clusters, pairs: Array) -> Doubles:
    """How much lower BIC is with each pair apart than joined."""
    columns, rows = clusters.rows.shape[1], count_of(clusters.weights)
    offsets = clusters.rows - clusters.centres.repeat(clusters.sizes, axis=0)
    squares = np.einsum("ij,ij,i->i", offsets, offsets, clusters.weights)
    sizes = clusters.totals * (share := rows / clusters.totals.sum())
    errors = np.add.reduceat(squares, clusters.starts[:-1]) * share / columns
    pooled = errors.sum() / max(rows - len(sizes), 1) + 1e-300
    gaps = np.square(np.diff(clusters.centres[pairs], axis=1)).sum((1, 2)) / columns
    together = errors[pairs].sum(1) + gaps / (1 / sizes[pairs]).sum(1)
    apart = misfits(sizes, errors, rows, pooled, columns)[pairs].sum(1)
    return np.asarray(misfits(sizes[pairs].sum(1), together, rows, pooled, columns) - apart)


def count_orphans(centres: Array, others: Array) -> int:
    """How many of the centres are the nearest of none of the others."""
    nearest = as_points(np.asarray(others, np.float64)).nearest(
        np.array(centres, np.float64, order="C")
    )
    return len(centres) - len(np.unique(nearest))
