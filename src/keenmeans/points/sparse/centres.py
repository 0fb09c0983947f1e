"""Centres for sparse rows, and the two ways to move them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from keenmeans.arrays import Array
from keenmeans.kernels.sparse_means import (
    Averaged,
    Line,
    Placed,
    move_to_sparse_means,
    place_sparse_centres,
)
from keenmeans.kernels.sparse_rows import SparseCentres, SparseRows
from keenmeans.kernels.sparse_scores import HELD, WIDTH, Scores
from keenmeans.points.frame import round_up
from keenmeans.simd.memory import aligned_zeros
from keenmeans.simd.threads import spread


class CentreStore:
    """Without images the centres are quicker to make, and every distance is an exact one."""

    def __init__(
        self,
        rows: SparseRows,
        shape: tuple[int, int],
        precision: np.dtype[Any],
        threads: int,
        images: bool = True,
    ) -> None:
        self.rows, self.threads = rows, threads
        (k, columns), padded = shape, max(HELD, round_up(shape[0], WIDTH))
        self.entries = len(rows.values) / rows.frame.n_rows
        self.exact_cost = 30 + 10 * self.entries
        self.score_cost = 40 + (1 + self.entries) * (10 + padded / 4)
        if not images:
            self.score_cost = k * self.exact_cost
        self.centres = SparseCentres(
            values=np.zeros(shape, precision),
            shifts=np.zeros(k),
            scales=np.zeros(k),
            squares=np.zeros((k, 2)),
            sizes=np.zeros(k, np.int32),
            images=aligned_zeros((columns * images, padded), np.float32),
            biases=np.full(padded, np.inf, np.float32),
        )
        self._lines: dict[int, Line] = {}

    def room_for_scores(self) -> Scores:
        return Scores(*aligned_zeros((2, len(self.centres.biases)), np.float32))

    def _line(self, worker: int) -> Line:
        if worker not in self._lines:
            like = self.centres.values[0]
            columns = np.empty(len(like) + WIDTH, np.int32)
            self._lines[worker] = Line(
                np.zeros(len(like)), columns, np.empty(len(like)), np.empty_like(like)
            )
        return self._lines[worker]

    def place(self, positions: Array, centres: Array) -> None:
        self._move(place_sparse_centres, self.rows.frame, Placed(positions, centres))

    def move_to_means(self, averaged: Averaged) -> None:
        self._move(move_to_sparse_means, self.rows, averaged)

    def _move(self, kernel: Callable[..., None], rows: Any, goal: Placed | Averaged) -> None:
        def move(worker: int, start: int, stop: int) -> None:
            kernel(rows, self.centres, goal, self._line(worker), start, stop)

        count = len(goal.positions)
        spread(move, count, 4 * count * self.centres.values.shape[1], self.threads)
