"""Keeping each cluster's mean as rows move."""

from collections.abc import Callable

import numpy as np

from keenmeans.arrays import Doubles, Ints
from keenmeans.kernels.centres import Centres
from keenmeans.kernels.rows import DOUBLES, Rows
from keenmeans.kernels.sums import (
    BLOCK,
    MOST_ROUNDS,
    TOTALS,
    UNCOUNTED,
    Means,
    Sums,
    count_moves,
    update_means,
)
from keenmeans.points.frame import EXACT_TOP, round_up
from keenmeans.simd.memory import aligned_zeros
from keenmeans.simd.threads import APART, split, spread, useful_threads
from keenmeans.simd.tiles import TILE

_FARTHEST_ANCHOR = 2.0**EXACT_TOP  # no row lies farther out
_MOST_STRIPES = 32
_ROWS_PER_SUM = 48  # keeps the stripes' sums small beside the rows


class Ledger:
    """The clusters' sums, as offsets from their anchors."""

    def __init__(self, rows: Rows, anchors: Doubles, labels: Ints, threads: int) -> None:
        (count, columns), k = rows.values.shape, len(anchors)
        self._rows, self._threads = rows, threads
        self._move_cost, self._last_moved = 40 + 2 * columns, count
        # The stripes depend on the sizes alone, never on the threads.
        stripes = useful_threads(count * self._move_cost, _MOST_STRIPES)
        stripes = 1 << min(stripes, max(2, count // (_ROWS_PER_SUM * k))).bit_length() - 1
        counted = np.empty_like(labels)
        counted[:count], counted[count:] = UNCOUNTED, labels[count:]
        self.sums = Sums(
            stripe_rows=round_up(-(-count // stripes), BLOCK),
            labels=labels,
            counted=counted,
            anchors=anchors,
            offsets=aligned_zeros((stripes, *anchors.shape), np.float64),
            totals=aligned_zeros((stripes, k, TOTALS), np.float64),
            listed=np.empty((stripes, min(BLOCK, len(labels)) + TILE), np.int32),
            changed=np.zeros((stripes, k + APART), np.uint8),
        )

    def cost(self) -> float:
        """Of the next count, if as many rows move as did in the last."""
        return float(len(self._rows.values) + self._last_moved * self._move_cost)

    def count_moves(self) -> int:
        """Move rows between the sums to match their labels. Returns how many had weight."""
        count, moved = len(self._rows.values), []

        def count_stripes(_: int, first: int, last: int) -> None:
            for start, stop in split(last - first, (last - first) * self._move_cost, 1, BLOCK):
                moved.append(count_moves(self._rows, self.sums, first + start, first + stop))

        spread(count_stripes, count, self.cost(), self._threads, self.sums.stripe_rows)
        self._last_moved = sum(moved)
        return int(self._last_moved)


class Tally(Ledger):
    def __init__(self, rows: Rows, centres: Centres, labels: Ints, threads: int) -> None:
        k, columns = centres.exact.shape
        anchors = aligned_zeros((k, round_up(columns, DOUBLES)), np.float64)
        anchors[:, :columns] = centres.exact.clip(-_FARTHEST_ANCHOR, _FARTHEST_ANCHOR)
        super().__init__(rows, anchors, labels, threads)
        self.means = Means(
            values=centres.values.copy(),
            totals=np.zeros((k, TOTALS)),
            variances=np.zeros(k),
            stale=np.zeros(k, np.uint8),
            offset=np.empty(columns),
            mean=np.empty(columns),
        )

    def follow_labels(self, count: Callable[[], int] | None = None) -> int:
        """Bring the means up to date. Returns the number of rows that had moved. `count` stands in
        for `count_moves` where the rows are elsewhere."""
        count = count or self.count_moves
        moved = count()
        for _ in range(MOST_ROUNDS):
            if not update_means(self._rows, self.sums, self.means):
                break
            count()
        return moved
