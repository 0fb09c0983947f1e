"""A weighted summary of all the rows so far, of bounded size. Every row has had the same chance to
be in it, so their order hardly matters."""

from typing import Any

import numpy as np

from keenmeans.algorithms.seeding import summary_of
from keenmeans.points.memory import MemoryPoints

_WAITING = 3  # summaries' worth of rows are held, so that each is drawn from few times


class Stream:
    def __init__(self, k: int, size: int, random: np.random.RandomState) -> None:
        self._k, self._size, self._random = k, size, random
        self._batches: list[MemoryPoints] = []
        self._held = self.rows_seen = 0

    def add(self, points: MemoryPoints) -> None:
        """`points` must not change afterwards."""
        if self._batches and type(points) is not type(self._batches[0]):
            raise ValueError("The batches must be all dense or all sparse.")
        self._batches.append(points)
        self._held += points.shape[0]
        self.rows_seen += points.shape[0]
        if self._held > _WAITING * self._size:
            summary = summary_of(self.points(), self._size, self._k, self._random)
            self._batches, self._held = [summary], summary.shape[0]

    def points(self) -> MemoryPoints:
        first, matrices = self._batches[0], [each.matrix for each in self._batches]
        weights = np.concatenate([each.given_weights() for each in self._batches])
        return type(first)(_stack(matrices), weights, first.cosine, first.threads)


def _stack(matrices: list[Any]) -> Any:
    if isinstance(matrices[0], np.ndarray):
        return np.concatenate(matrices)
    from scipy.sparse import vstack

    return vstack(matrices, "csr")
