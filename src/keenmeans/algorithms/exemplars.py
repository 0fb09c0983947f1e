"""The rows of each cluster that lie nearest its centre."""

from functools import partial
from typing import Any

import numpy as np

from keenmeans.arrays import Array, Doubles, Ints, by_label
from keenmeans.points.blocks.points import BlockPoints
from keenmeans.points.memory import MemoryPoints
from keenmeans.points.protocol import TRIMMED, Rule

NO_ROW = -1
Ranking = tuple[Array, Doubles]  # (clusters, n): rows' numbers, and their distances


def closest_members(labels: Array, distances: Doubles, k: int, n: int) -> Ranking:
    """In order, and of equal rows the first. A cluster with fewer than n rows is padded."""
    rows, found = np.full((k, n), NO_ROW), np.full((k, n), np.inf)
    ends = np.bincount(labels, minlength=k).cumsum()
    for cluster, own in enumerate(np.split(by_label(labels), ends[:-1])):
        lengths = distances[own]
        own = own[lengths <= np.partition(lengths, n - 1)[n - 1]] if len(own) > n else own
        own = own[np.argsort(distances[own], kind="stable")[:n]]
        rows[cluster, : len(own)], found[cluster, : len(own)] = own, distances[own]
    return rows, found


def place(points: Any, centres: Array, rule: Rule | None = None) -> tuple[Ints, Doubles]:
    """Each row's centre, and its distance."""
    if isinstance(points, MemoryPoints):
        return points.place(centres, rule)
    if rule:
        labels, distances = points.nearest(centres, rule), points.own_distances(centres, rule)
        return np.asarray(labels), np.asarray(distances)
    partition = points.partition(points.as_centres(centres))
    partition.assign()
    return np.asarray(partition.labels()), np.asarray(partition.distances())


def _ranked(points: Any, first: int, centres: Array, rule: Rule | None, n: int) -> Ranking:
    if isinstance(points, MemoryPoints) and points.cosine and not abs(points.matrix).max():
        return closest_members(np.empty(0, np.int32), np.empty(0), len(centres), n)
    labels, distances = place(points, centres, rule)
    distances[labels == TRIMMED] = np.inf
    if (weights := points.weights()) is not None:  # a zero row has no direction
        distances[weights == 0] = np.inf
    rows, found = closest_members(labels.clip(0), distances, len(centres), n)
    return np.where(np.isfinite(found), rows + first, NO_ROW), found


def _better(n: int, *rankings: Ranking) -> Ranking:
    rows, found = map(np.hstack, zip(*rankings, strict=True))
    order = np.argsort(found, axis=1, kind="stable")[:, :n]
    return np.take_along_axis(rows, order, 1), np.take_along_axis(found, order, 1)


def exemplars(points: Any, centres: Array, rule: Rule | None, n: int) -> Array:
    if isinstance(points, BlockPoints):
        return np.asarray(points.total(_ranked, partial(_better, n), centres, rule, n)[0])
    return _ranked(points, 0, centres, rule, n)[0]
