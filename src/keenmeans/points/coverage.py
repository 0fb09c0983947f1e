"""`Coverage` for rows in memory, as far as dense and sparse rows share it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from operator import sub
from typing import Any

import numpy as np

from keenmeans.arrays import Array, Doubles
from keenmeans.kernels.cover import (
    BLOCK,
    GAIN,
    MOST_CANDIDATES,
    Cover,
    Draws,
    add_seed,
    draw_rows,
    measure_gain,
)
from keenmeans.points.frame import round_up
from keenmeans.simd.threads import spread
from keenmeans.simd.tiles import TILE

TIE = 1 - 1e-12  # gains that differ only by rounding are equal, and the first drawn wins


class MemoryCoverage(ABC):
    candidates: Any  # the kernels' centres, which subclasses make with room for `room`

    def __init__(self, rows: Any, candidates: int, threads: int, exact_cost: float) -> None:
        self.rows, self.threads, self._exact_cost = rows, threads, exact_cost
        self.room, self.seeds = min(candidates, MOST_CANDIDATES), 0
        count, padded = rows.frame.n_rows, round_up(rows.frame.n_rows, TILE)
        starts, width = np.arange(0, count, BLOCK, dtype=np.int32), min(BLOCK, padded) + TILE
        squares = np.zeros(padded)
        squares[:count] = np.inf
        squares[: len(rows.frame.weights)][rows.frame.weights == 0] = 0
        # Every row starts out listed, and marked for candidate 0.
        self.cover = Cover(
            owners=np.zeros(padded, np.int32),
            squares=squares,
            potentials=np.zeros(len(starts)),
            listed=np.add.outer(starts, np.arange(width), dtype=np.int32),
            marks=np.ones((len(starts), width), np.int32),
            counts=np.minimum(count - starts, BLOCK),
            gains=np.empty((len(starts), 2, self.room)),
        )

    @abstractmethod
    def _place(self, candidates: Array) -> None: ...

    @abstractmethod
    def _try(self) -> None:
        """Fill the cover's lists, marks and gains."""

    def start_from(self, row: int) -> None:
        self._place(np.full(self.room, row))
        self._add(0)

    def draw(self, shares: Doubles) -> Array:
        rows = np.empty(len(shares), np.int64)
        draw_rows(self.rows.frame, self.cover, Draws(shares, rows))
        return rows if rows[0] >= 0 else rows[:0]

    def farthest(self) -> Array:
        row = self.cover.squares.argmax()
        return np.array([row] if self.cover.squares[row] > 0 else [], np.int64)

    def add_best(self, candidates: Array) -> int:
        while len(candidates) > self.room:  # the best so far meets the next ones
            best = self._best_of(candidates[: self.room])
            left = np.r_[candidates[best], candidates[self.room :]]
            candidates = np.resize(left, max(self.room, len(left)))
        best = self._best_of(candidates)
        self._add(best)
        return int(candidates[best])

    def _best_of(self, candidates: Array) -> int:
        self._place(candidates)
        self._try()
        gains, doubts = np.add.reduce(self.cover.gains).tolist()
        sure = max(map(sub, gains, doubts, strict=True)) * TIE
        close = [i for i, gain in enumerate(gains) if gain + doubts[i] >= sure]
        if len({candidates[i] for i in close}) == 1:
            return close[0]
        # Estimates too close to call are made exact, so no kernel's rounding picks a seed.
        for candidate in close:
            self._on_marked_rows(measure_gain, candidate)
        gains = self.cover.gains[:, GAIN].sum(0)[close]
        return close[int((gains >= gains.max() * TIE).argmax())]

    def _add(self, candidate: int) -> None:
        self._on_marked_rows(add_seed, self.seeds, candidate)
        self.seeds += 1

    def _on_marked_rows(self, kernel: Callable[..., None], *numbers: int) -> None:
        def on_blocks(_: int, start: int, stop: int) -> None:
            kernel(self.rows, self.candidates, self.cover, *numbers, start, stop)

        cost = self.rows.frame.n_rows * (1 + 4 * self._exact_cost / (self.seeds + 1))
        spread(on_blocks, len(self.cover.counts), cost, self.threads)
