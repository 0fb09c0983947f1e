"""Seeing rows of any width in two dimensions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from keenmeans.arrays import Array, Doubles
from keenmeans.points.memory import MemoryPoints

_SURVEYED, _BLOCK_VALUES = 2000, 1 << 20
_DIRECTIONS, _POWERS = 8, 6


class Plane(NamedTuple):
    origin: Doubles
    basis: Doubles | None  # (columns, 2); None where the rows have no more than two
    shares: Doubles  # of the variance, along each direction

    def place(self, rows: Array) -> Doubles:
        """A single column lies along the middle of the plane."""
        if self.basis is not None:
            return np.asarray((rows - self.origin) @ self.basis)
        return np.pad(np.asarray(rows, np.float64), [(0, 0), (0, 2 - rows.shape[1])])

    def axis_names(self, columns: Sequence[Any]) -> tuple[str, str]:
        """The second is empty only for a single column."""
        names = [*map(str, columns)][:2] or ["column 0", "column 1"][: len(self.origin)]
        if self.basis is not None:
            names = [
                f"principal component {i + 1} ({self.shares[i]:.0%} of the variance)"
                for i in (0, 1)
            ]
        return names[0], "".join(names[1:])

    def place_all(self, points: MemoryPoints) -> Doubles:
        """Rows of a single column are scattered up and down, so that they can be seen."""
        count, columns = points.shape
        blocks = np.array_split(np.arange(count), min(count, 1 + count * columns // _BLOCK_VALUES))
        places = np.vstack([self.place(points.take(block)) for block in blocks])
        if columns == 1:
            places[:, 1] = np.random.default_rng(0).uniform(-1, 1, count)
        return places


def find_plane(points: MemoryPoints) -> Plane:
    """The first two principal components of a sample, by subspace iteration."""
    count, columns = points.shape
    points.check_values()
    if columns <= 2:
        return Plane(np.zeros(columns), None, np.ones(2))
    random, size = np.random.default_rng(0), min(_SURVEYED, 16 * _BLOCK_VALUES // columns + 3)
    rows = points.take(random.choice(count, min(count, size), replace=False)).astype(np.float64)
    origin = rows.mean(0)
    rows -= origin
    rows /= np.abs(rows).max() or 1
    basis = random.normal(size=(columns, min(columns, _DIRECTIONS)))
    for _ in range(_POWERS):
        basis = np.linalg.qr(rows.T @ (rows @ basis))[0]
    variances, turn = np.linalg.eigh((rows @ basis).T @ (rows @ basis))
    basis = basis @ turn[:, :-3:-1]
    basis *= np.sign(basis[np.abs(basis).argmax(0), [0, 1]])
    return Plane(origin, basis, variances[:-3:-1] / (np.square(rows).sum() or 1))
