"""Centres for sparse rows, and the two ways to move them."""

from itertools import pairwise
from typing import Any

import numpy as np

from keenmeans.arrays import Array
from keenmeans.kernels.sparse_means import (
    Line,
    Members,
    Placed,
    move_to_sparse_means,
    place_sparse_centres,
)
from keenmeans.kernels.sparse_rows import SparseCentres, SparseRows
from keenmeans.kernels.sparse_scores import WIDTH, Scores
from keenmeans.points.frame import round_up
from keenmeans.simd.memory import aligned_zeros
from keenmeans.simd.threads import run, split, spread, useful_threads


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
        (k, columns), padded = shape, round_up(shape[0], WIDTH)
        self.entries = len(rows.values) / rows.frame.n_rows
        self.exact_cost = 30 + 10 * self.entries
        self.score_cost = 40 + (1 + self.entries) * (10 + padded / 4)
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
        padded = len(self.centres.biases)
        return Scores(
            aligned_zeros((padded,), np.float32), np.arange(padded + WIDTH, dtype=np.int32)
        )

    def _line(self, worker: int) -> Line:
        if worker not in self._lines:
            like = self.centres.values[0]
            columns = np.empty(len(like) + WIDTH, np.int32)
            self._lines[worker] = Line(np.zeros(len(like)), columns, np.empty_like(like))
        return self._lines[worker]

    def place(self, positions: Array, centres: Array) -> None:
        source = Placed(positions, centres)

        def place_span(worker: int, start: int, stop: int) -> None:
            line = self._line(worker)
            place_sparse_centres(self.rows.frame, self.centres, source, line, start, stop)

        spread(place_span, len(centres), 2 * centres.size, self.threads)

    def move_to_means(self, members: Members) -> None:
        """Each cluster is summed by one thread, so its bits don't depend on how many there are."""
        starts, row_cost = members.starts, 20 + 6 * self.entries
        costs = members.changed * (np.diff(starts) * row_cost + 2 * self.centres.values.shape[1])
        running = np.r_[0, costs.cumsum()]
        threads = useful_threads(running[-1], self.threads)
        shares = split(int(running[-1]), running[-1], threads)
        cuts = [*running[:-1].searchsorted([start for start, _ in shares]).tolist(), len(costs)]

        def move_clusters(worker: int, first: int, last: int) -> None:
            begin, count = int(starts[first]), int(starts[last] - starts[first])
            for start, stop in split(count, running[last] - running[first], threads=1):
                span = begin + start, begin + stop
                move_to_sparse_means(self.rows, self.centres, members, self._line(worker), *span)

        self.centres.shifts.fill(0)
        run(move_clusters, list(pairwise(cuts)), threads)
