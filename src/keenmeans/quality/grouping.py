"""Rows with labels from any tool, and the clusters that those labels make."""

from typing import Any, NamedTuple

import numpy as np

from keenmeans.algorithms.sweep import Stage
from keenmeans.arrays import Array, Ints
from keenmeans.points.protocol import Partition, Points

NOISE = -1  # the label of a row in no cluster


class Labels(NamedTuple):
    names: Array  # the distinct labels, in order
    numbers: Ints  # each row's place among them


def number_labels(labels: Any, rows: int) -> Labels:
    given = np.asarray(labels)
    given = given[:, 0] if given.shape[1:] == (1,) else given
    if given.shape != (rows,):
        raise ValueError(f"labels has shape {given.shape}, but X has {rows} rows.")
    try:
        names = np.unique(given)
        missing = (names != names).any()
    except TypeError:
        missing = True
    if missing:
        raise ValueError("labels must be all numbers or all text, with none missing.")
    counted = given.dtype.kind in "iu" and names[0] == 0 and names[-1] == len(names) - 1
    return Labels(names, np.asarray(given if counted else names.searchsorted(given), np.int32))


def impose(points: Points, labels: Ints, k: int) -> tuple[Stage, Partition]:
    """The centres are the clusters' means."""
    members = np.zeros(k, np.int32)
    members[labels] = np.arange(len(labels), dtype=np.int32)
    starts = points.take(members)
    if points.cosine:  # a zero row has no direction
        starts[~starts.any(1)] = points.take(points.draw(np.zeros(1)))
    partition = points.partition(starts)
    partition.impose(labels)
    partition.move_to_means()
    return Stage(partition.centres(), labels, partition.distances(), partition.measure()), partition
