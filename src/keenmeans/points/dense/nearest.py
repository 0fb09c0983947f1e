"""Keeping each row's nearest centre as the centres move."""

from collections.abc import Callable

import numpy as np

from keenmeans.arrays import Array, Ints
from keenmeans.kernels.assign import WORD, Block, assign_rows, surplus
from keenmeans.kernels.bounds import MOVE_TERMS, Bounds, note_moves
from keenmeans.kernels.centres import (
    BIAS,
    NARROW,
    OUT_OF_RANGE,
    ROUND_DOWN,
    UNDERFLOW,
    Source,
    place_centres,
)
from keenmeans.kernels.scores import Tiles
from keenmeans.points.dense.grouping import arrange
from keenmeans.points.dense.scoring import Scorer
from keenmeans.points.frame import round_up
from keenmeans.points.labelled import find_distances
from keenmeans.simd.threads import spread
from keenmeans.simd.tiles import PANEL, TILE

_BLOCK = 4096  # enough rows that the few which need a group still fill its tiles
_ROWS_PER_NEIGHBOUR = 1000  # with fewer rows to a centre, distances among centres don't pay
_NEIGHBOUR_COST = 1e8  # the most cycles for those, which one thread spends
_FEW_JUMPS, _MANY_CENTRES = 8, 256
_FEW_ROWS = 2000  # are settled sooner than equal centres are found
_BOUND_COST, _SCATTER_COST = 6, 12  # cycles for a row
_MOVE_COST = 8  # of a centre, in exact distances


def new_bounds(count: int, ranks: Ints, group_size: int) -> Bounds:
    k, padded, groups = len(ranks), round_up(count, TILE), -(-len(ranks) // group_size)
    upper = np.zeros(padded, np.float32)
    upper[count:] = -np.inf  # padding is never in doubt
    return Bounds(
        labels=np.zeros(padded, np.int32),
        upper=upper,
        lower=np.zeros((groups, padded), np.float32),
        group_size=group_size,
        moves=np.empty((k, MOVE_TERMS), np.float32),
        spans=np.empty(k, np.float32),
        group_drifts=np.empty(groups, np.float32),
        ranks=ranks,
    )


class Nearest:
    """The `Labeller` for dense rows."""

    def __init__(
        self, scorer: Scorer, centres: Array, group_size: int = 0, ranks: Ints | None = None
    ) -> None:
        """With no `group_size`, the centres are one group and keep their order. With `ranks`,
        they are arranged already."""
        group_size = group_size or round_up(len(centres), WORD)
        if ranks is None:
            ranks = arrange(centres, group_size)
            centres = centres[ranks]
        self._scorer, self._k, self.ranks = scorer, len(ranks), ranks
        self.rows, self.threads, self.exact_cost = scorer.rows, scorer.threads, scorer.exact_cost
        self.bounds = new_bounds(scorer.count, ranks, group_size)
        self.labels, self.upper = self.bounds.labels, self.bounds.upper
        self._start_afresh(centres)

    def _start_afresh(self, centres: Array) -> None:
        self.centres, self.afresh = self._scorer.room_for_centres(self._k, centres.dtype), True
        place_centres(self.rows, self.centres, Source(centres), -1.0)
        self._share = 1.0  # of all scores, that the last pass computed
        self._rooms: dict[int, tuple[Tiles, Block]] = {}

    def room_for(self, worker: int) -> tuple[Tiles, Block]:
        if worker not in self._rooms:
            size = min(_BLOCK, round_up(max(len(self.labels) // 16, 256), TILE))
            lists = np.zeros((4 + -(-self._k // WORD), size + TILE), np.int32)
            marked, floors = np.empty(self._k + 2, np.int32), np.empty(self._k, np.float32)
            crowd = 1 / (1 + _SCATTER_COST / self._scorer.cost(self._k))
            block = Block(
                size, crowd, lists[0], lists[1], lists[2], lists[3], lists[4:], marked, floors
            )
            self._rooms[worker] = self._scorer.room_for_tiles(self._k), block
        return self._rooms[worker]

    def trust_bounds(self) -> None:
        """They have been filled from elsewhere, for the centres as they stand."""
        self.afresh = False
        self.centres.drifts.fill(0)

    def place(self, centres: Array, least: float = 0.0) -> None:
        place_centres(self.rows, self.centres, Source(centres), least)

    def forget_jumps(self, positions: Array) -> None:
        """These centres had no rows, and have just been placed far away. As drifts, that would void
        every bound. One pass over them alone finds what it really takes from each."""
        scorer, bounds, count = self._scorer, self.bounds, len(positions)
        if self.afresh or count * _FEW_JUMPS > self._k - _MANY_CENTRES:
            return
        jumped = Nearest(scorer, self.centres.values[positions])
        jumped.assign()
        if scorer.method != self.centres.scoring.method:
            return self._start_afresh(self.centres.values)
        gaps = find_distances(jumped) * (self.rows.frame.image_scale * ROUND_DOWN) - UNDERFLOW
        gaps = gaps.clip(0, OUT_OF_RANGE).astype(np.float32)
        for group in np.unique(positions // bounds.group_size):
            lower = bounds.lower[group, : scorer.count]
            np.minimum(lower, gaps, out=lower)
        self.centres.drifts[positions] = 0

    def assign(self) -> None:
        self.assign_by(self._pass_over_rows)

    def assign_by(self, pass_over_rows: Callable[[], None]) -> None:
        twins = self._twins() if self.afresh and self._scorer.count > _FEW_ROWS else []
        values = self.centres.values
        while True:
            if twins:
                self._hide(np.array(twins))
            pass_over_rows()
            if not self.afresh:
                break
        if twins:
            self.bounds.lower[:] = 0
            self.place(values, -1.0)

    def _hide(self, positions: Array) -> None:
        """From the scores. Any row that still marks one is settled by the true centres."""
        self.centres.terms[positions, BIAS] = np.inf
        if self._scorer.method == NARROW:
            self.centres.panels[positions // PANEL, 0, positions % PANEL] = np.inf

    def _twins(self) -> list[int]:
        """The centres that equal one with a lower number. They can't win, and every row near them
        would be a tie to settle."""
        if len(set(self.centres.exact.sum(1).tolist())) == self._k:
            return []
        seen, twins = set[bytes](), []
        for position in self.ranks.argsort().tolist():
            if (key := self.centres.exact[position].tobytes()) in seen:
                twins.append(position)
            seen.add(key)
        return twins

    def neighbours_pay(self, rows: int) -> bool:
        """Whether so many rows repay the distances among the centres."""
        k = self._k
        return k * _ROWS_PER_NEIGHBOUR <= rows and k * k * self.exact_cost <= _NEIGHBOUR_COST

    def note_moves(self, rows: int) -> None:
        note_moves(self.rows, self.centres, self.bounds, self.neighbours_pay(rows))

    def costs(self) -> tuple[float, float]:
        """The cycles that the next pass is likely to take, and may take."""
        worst = self._scorer.count * self._scorer.cost(self._k)
        return _BOUND_COST * self.bounds.lower.size + self._share * worst, worst

    def idle_cost(self) -> float:
        """The cycles of an iteration in which no row is in doubt."""
        pairs = self._k * (self._k if self.neighbours_pay(self._scorer.count) else _MOVE_COST)
        return float(_BOUND_COST * self.bounds.lower.size + pairs * self.exact_cost)

    def most_surplus(self) -> float:
        return np.inf if self._scorer.method == NARROW else self._scorer.count / 4

    def note_work(self, scored: float, excess: float) -> None:
        """After a pass. If its scores ruled out too little, the next starts afresh with sharper."""
        self.afresh, self._share = False, scored / (self._scorer.count * self._k)
        if excess > self.most_surplus():
            self._scorer.sharpen()
            self._start_afresh(self.centres.values)

    def _pass_over_rows(self) -> None:
        """Leaves the work undone if the scores rule out too little."""
        scorer, allowed = self._scorer, self.most_surplus()
        self.note_moves(0 if self.afresh else scorer.count)
        excess: list[int] = []
        scores: list[int] = []

        def assign(worker: int, start: int, stop: int) -> None:
            if sum(excess) <= allowed:
                given = scorer.rows, self.centres, self.bounds, *self.room_for(worker)
                work = assign_rows(*given, self.afresh, start, stop)
                scores.append(work[1])
                if unpaid := surplus(*work):
                    excess.append(unpaid)

        likely, worst = self.costs()
        spread(assign, scorer.count, likely, self.threads, TILE, worst)
        self.note_work(sum(scores), sum(excess))
