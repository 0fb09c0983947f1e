"""`Points` for rows in blocks. Searching needs rows in memory, so it takes a summary."""

import operator
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from keenmeans.arrays import Array, Doubles
from keenmeans.points.blocks.block import Block, Part, Scales
from keenmeans.points.blocks.budget import Budget
from keenmeans.points.blocks.crew import Crew
from keenmeans.points.blocks.partition import BlockPartition
from keenmeans.points.dense.grouping import group_size_within
from keenmeans.points.dense.points import DensePoints
from keenmeans.points.protocol import Rule


class BlockPoints:
    def __init__(
        self, crew: Crew, budget: Budget, weighted: bool, cosine: bool, threads: int
    ) -> None:
        self._crew, self.budget, self._weighted = crew, budget, weighted
        self.cosine, self.threads = cosine, threads
        self._firsts = np.cumsum([0, *crew.sizes[:-1]])

    @property
    def shape(self) -> tuple[int, int]:
        return self.budget.shape

    @cached_property
    def _survey(self) -> tuple[Part, Doubles]:
        """One row in the frame of all, and the blocks' shares of the weight."""
        peaks, heaviest, means = np.array(self._crew.total(Block.survey, operator.add)).T
        masses = heaviest / (heaviest.max() or 1) * means * self._crew.sizes
        if not masses.any():
            raise ValueError("Every row of X has no weight" + ", or is zero" * self.cosine + ".")
        row = np.ones((1, self.shape[1]), self.budget.dtype)
        part = Part(
            row, heaviest.max()[None] if self._weighted else None, self.cosine, self.threads
        )
        part.scales = Scales(float(peaks.max()), float(heaviest.max()))
        return part, masses / masses.sum()

    def check_values(self) -> None:
        self._survey  # noqa: B018

    def _by_block(self, blocks: Array, values: Array) -> dict[int, Array]:
        """`blocks` are in order. A block is known by its first row."""
        distinct, starts = np.unique(blocks, return_index=True)
        return dict(zip(self._firsts[distinct].tolist(), np.split(values, starts[1:]), strict=True))

    def subset(self, rows: Array, weights: Doubles | None = None) -> DensePoints:
        order = np.argsort(rows, kind="stable")
        blocks = self._firsts.searchsorted(rows[order], "right") - 1
        wanted = self._by_block(blocks, rows[order] - self._firsts[blocks])
        parts = self._crew.total(Block.take, operator.add, wanted)
        values, done = np.empty((len(rows), self.shape[1]), self.budget.dtype), 0
        while parts:  # each is freed as it is copied
            values[order[done : done + len(parts[0])]] = parts[0]
            done += len(parts.pop(0))
        return DensePoints(values, weights, self.cosine, self.threads)

    def take(self, rows: Sequence[int] | Array) -> Array:
        return self.subset(np.asarray(rows)).take(np.arange(len(rows)))

    def draw(self, shares: Doubles) -> Array:
        masses, order, rows = self._survey[1], shares.argsort(), np.empty(len(shares), np.int64)
        ends = masses.cumsum()
        blocks = ends.searchsorted(shares[order] * ends[-1], "right")
        within = (1 - (ends[blocks] - shares[order] * ends[-1]) / masses[blocks]).clip(0, 1 - 1e-12)
        rows[order] = np.concatenate(
            self._crew.total(Block.draw, operator.add, self._by_block(blocks, within))
        )
        return rows

    def as_centres(self, values: Array) -> Array:
        return self._survey[0].as_centres(values)

    def partition(self, centres: Array) -> BlockPartition:
        k, columns = centres.shape
        size = group_size_within(self.budget.groups(k), -(-columns // 4), k)
        return BlockPartition(self._crew, self._survey[0], centres, size)

    def total(
        self, question: Callable[..., Any], combine: Callable[[Any, Any], Any], *given: Any
    ) -> Any:
        """Combine what each block answers, when asked as `question(points, first row, *given)`."""
        return self._crew.total(_ask_with_place, combine, question, *given)

    def nearest(self, centres: Array, rule: Rule | None = None) -> Any:
        return self._crew.rows(Block.ask, np.empty(0, np.int32), DensePoints.nearest, centres, rule)

    def error(self, centres: Array, rule: Rule | None = None) -> float:
        return float(self._crew.total(Block.ask, operator.add, DensePoints.error, centres, rule))

    def own_distances(self, centres: Array, rule: Rule | None = None) -> Any:
        return self._crew.rows(Block.ask, np.empty(0), DensePoints.own_distances, centres, rule)

    def distances(self, centres: Array) -> Any:
        single = self.budget.dtype == centres.dtype == np.float32
        like = np.empty((0, len(centres)), np.float32 if single else np.float64)
        return self._crew.rows(Block.ask, like, DensePoints.distances, centres)


def _ask_with_place(block: Block, question: Callable[..., Any], *given: Any) -> Any:
    return block.ask(question, block.first, *given)
