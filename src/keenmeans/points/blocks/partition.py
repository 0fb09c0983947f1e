"""`Partition` for rows in blocks. The centres and sums are those of a dense partition, which has
one row of its own, and hears of the others from the blocks."""

import operator
import uuid
from functools import partial
from typing import Any

import numpy as np

from keenmeans.arrays import Array, Doubles
from keenmeans.kernels.sums import WEIGHT_TRAFFIC
from keenmeans.points.blocks.block import Block, Change, Part, Placing, Step
from keenmeans.points.blocks.crew import Crew
from keenmeans.points.dense.nearest import Nearest
from keenmeans.points.dense.partition import DensePartition


def _add_changes(one: Change | None, other: Change | None) -> Change | None:
    return Change(*map(operator.add, one, other, strict=True)) if one and other else one or other


def _farther(count: int, *lists: tuple[Array, Doubles]) -> tuple[Array, Doubles]:
    """One row for each distance, as within a block."""
    rows, squares = map(np.concatenate, zip(*lists, strict=True))
    chosen = np.unique(-squares, return_index=True)[1][:count]
    return rows[chosen], squares[chosen]


class BlockPartition(DensePartition):
    _holds_rows = False

    def __init__(self, crew: Crew, one_row: Part, centres: Array, group_size: int) -> None:
        super().__init__(Nearest(one_row.scorer(0), centres, group_size))
        self._crew, self._scales, self._name = crew, one_row.scales, uuid.uuid4().hex
        self._tally.sums.counted[0] = 0
        self._before: Placing | None = None
        self._now = self._placing(0)

    def _placing(self, number: int) -> Placing:
        nearest = self._nearest
        centres, ranks = nearest.centres.values.copy(), nearest.ranks.copy()
        return Placing(
            (self._name, number), centres, ranks, nearest.bounds.group_size, self._scales
        )

    def _relabel(self) -> None:
        self._nearest.note_moves(sum(self._crew.sizes))
        self._now = self._placing(self._now.token[1] + 1)

    def _follow_labels(self) -> int:
        return self._tally.follow_labels(self._count_moves)

    def _count_moves(self) -> int:
        sums, bounds, again = self._tally.sums, self._nearest.bounds, self._before is self._now
        before, only = (None, self._tally.means.stale.copy()) if again else (self._before, None)
        step = Step(
            before, bounds.moves.copy(), bounds.group_drifts.copy(), sums.anchors.copy(), only
        )
        change = self._crew.total(Block.step, _add_changes, self._now, step)
        self._before = self._now
        if not change:
            return 0
        sums.offsets[0] += change.offsets
        sums.totals[0] += change.totals
        sums.changed[0, : len(change.totals)] = change.totals[:, WEIGHT_TRAFFIC] > 0
        return int(change.moved)

    def farthest_rows(self, count: int) -> Array:
        return np.asarray(
            self._crew.total(Block.farthest, partial(_farther, count), self._now, count)[0]
        )

    def _add_up_errors(self) -> Doubles:
        return np.asarray(self._crew.total(Block.errors, operator.add, self._now))

    def _draw_rows(self, unit: float, bases: Doubles, seed: int) -> tuple[Array, Doubles]:
        drawn = self._crew.total(Block.lottery, operator.add, self._now, unit, bases, seed)
        rows, weights = map(np.concatenate, zip(*drawn, strict=True))
        return rows, weights

    def labels(self) -> Any:
        return self._crew.rows(Block.labels, np.empty(0, np.int32), self._now)

    def distances(self) -> Any:
        return self._crew.rows(Block.distances, np.empty(0), self._now)
