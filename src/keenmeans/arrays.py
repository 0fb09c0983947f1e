"""Names for the kinds of array that the package passes around, and ways to take them by label."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Floats = NDArray[np.float32]
type Doubles = NDArray[np.float64]
type Ints = NDArray[np.int32]


def sums_by_label(labels: Array, values: Array, k: int = 0) -> Doubles:
    return np.asarray(np.bincount(labels, values, k), np.float64)


def by_label(labels: Array) -> Array:
    """A stable order. NumPy sorts narrow integers in linear time."""
    return np.argsort(labels.astype(np.min_scalar_type(labels.max(initial=0))), kind="stable")


def stratified(labels: Array, quotas: Array, random: np.random.RandomState) -> Array:
    """The numbers of as many random rows of each cluster as its quota, or of all that it has."""
    order, sizes = random.permutation(len(labels)), np.bincount(labels)
    order = order[by_label(labels[order])]
    ends: Array = sizes.cumsum() - sizes + quotas
    return np.sort(order[np.arange(len(order)) < ends.repeat(sizes)])
