"""Keeping each row's nearest centre as the centres move."""

import numpy as np

from keenmeans.arrays import Array, Ints
from keenmeans.kernels.assign import WORD, Block, assign_rows
from keenmeans.kernels.bounds import MOVE_TERMS, Bounds, note_moves
from keenmeans.kernels.centres import NARROW, Source, place_centres
from keenmeans.kernels.scores import Tiles
from keenmeans.points.frame import round_up
from keenmeans.points.scoring import Scorer
from keenmeans.simd.threads import spread
from keenmeans.simd.tiles import TILE

_BLOCK, _GROUPED_BLOCK = 1024, 4096  # by groups, it takes more rows to fill the tiles
_ROWS_PER_NEIGHBOUR = 1000  # with fewer rows to a centre, distances among centres don't pay
_SCORES_PER_GATHER = 32
_SCORES_PER_RECHECK = 8  # with fewer scores than this to an exact distance, a method is too loose


class Nearest:
    """Centres are known here by position. `ranks` gives the number that users see for each."""

    def __init__(self, scorer: Scorer, ranks: Ints, group_size: int) -> None:
        self._scorer, self._k = scorer, len(ranks)
        padded, groups = round_up(scorer.count, TILE), -(-self._k // group_size)
        self.bounds = Bounds(
            labels=np.zeros(padded, np.int32),
            upper=np.full(padded, np.inf, np.float32),
            lower=np.zeros((groups, padded), np.float32),
            group_size=group_size,
            moves=np.empty((self._k, MOVE_TERMS), np.float32),
            spans=np.empty(self._k, np.float32),
            group_drifts=np.empty(groups, np.float32),
            ranks=ranks,
        )
        self._make_room()

    def _make_room(self) -> None:
        self.centres, self._afresh = self._scorer.room_for_centres(self._k), True
        self._rooms: dict[int, tuple[Tiles, Block]] = {}

    def _room_for(self, worker: int) -> tuple[Tiles, Block]:
        if worker not in self._rooms:
            groups, padded = self.bounds.lower.shape
            size = min(_GROUPED_BLOCK if groups > 1 else _BLOCK, round_up(padded // 16 + 1, TILE))
            lists = np.zeros((2 + -(-self._k // WORD), size + TILE), np.int32)
            nearest, floors = np.empty(size, np.float32), np.empty(self._k, np.float32)
            marked = np.empty(self._k, np.int32)
            block = Block(size, lists[0], lists[1], nearest, lists[2:], marked, floors)
            self._rooms[worker] = self._scorer.room_for_tiles(self._k), block
        return self._rooms[worker]

    def assign(self, centres: Array) -> None:
        while not self._pass_over_rows(centres):
            self._scorer.sharpen()
            self._make_room()
            self.bounds.upper.fill(np.inf)

    def _pass_over_rows(self, centres: Array) -> bool:
        """Returns False, and leaves the work undone, if the scores rule out too little."""
        scorer = self._scorer
        place_centres(scorer.rows, self.centres, Source(centres), self._afresh)
        neighbours = not self._afresh and self._k * _ROWS_PER_NEIGHBOUR <= scorer.count
        note_moves(scorer.rows, self.centres, self.bounds, neighbours)
        self._afresh = False
        excess: list[float] = []
        allowed = np.inf if scorer.method == NARROW else scorer.count / 4

        def assign(worker: int, start: int, stop: int) -> None:
            if sum(excess) <= allowed:
                gathered, scored, rechecked = assign_rows(
                    scorer.rows, self.centres, self.bounds, *self._room_for(worker), start, stop
                )
                repaid = (scored + _SCORES_PER_GATHER * gathered) / _SCORES_PER_RECHECK
                excess.append(max(rechecked - repaid, 0))

        spread(assign, scorer.count, scorer.count * scorer.cost(self._k), scorer.threads, TILE)
        return sum(excess) <= allowed
