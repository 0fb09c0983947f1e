"""Keeping each row with the centre at which its squared distance plus a price is least."""

import numpy as np

from keenmeans.arrays import Array, Doubles
from keenmeans.kernels.centres import NARROW, OUT_OF_RANGE, ROUND_DOWN
from keenmeans.kernels.rows import DOUBLES
from keenmeans.kernels.scores import Tiles
from keenmeans.kernels.transport.choices import (
    CHANGES,
    LOSS,
    WARY,
    Change,
    Quotes,
    choose_centres,
    note_change,
)
from keenmeans.kernels.transport.costs import Desk, Market
from keenmeans.points.dense.nearest import Nearest
from keenmeans.points.dense.scoring import Scorer
from keenmeans.points.dense.table import across_lanes
from keenmeans.points.frame import round_up
from keenmeans.simd.threads import spread
from keenmeans.simd.tiles import PANEL, TILE

_BLOCK = 2048
_TOO_LOOSE = 0.25  # the share of all rows that a method may leave unsure


class Priced(Nearest):
    """A `Labeller` whose prices are set from outside. They start at 0."""

    def __init__(self, scorer: Scorer, centres: Array) -> None:
        super().__init__(scorer, centres)
        k, count, exact = len(centres), scorer.count, self.centres.exact
        prices = np.full(round_up(k, DOUBLES) + DOUBLES, np.inf)
        prices[:k] = prices[-DOUBLES] = 0
        self.prices, self.wary = prices[:k], np.zeros(k)  # see WARY; here above the price
        self.market = Market(
            across_lanes(exact), prices, self.labels, np.full(count, -np.inf), np.zeros(count)
        )
        self.upper[:] = np.inf
        self._before, self._desks = exact.copy(), dict[int, Desk]()

    def desk(self, worker: int) -> Desk:
        if worker not in self._desks:
            tiles, columns, width = self.market.tiles.shape
            self._desks[worker] = Desk(
                np.zeros(_BLOCK + TILE, np.int32),
                np.zeros((columns, PANEL)),
                np.empty((PANEL, tiles * width)),
                np.zeros(tiles * width + TILE),
            )
        return self._desks[worker]

    def tiles(self, worker: int) -> Tiles:
        return self.room_for(worker)[0]

    def assign(self) -> None:
        self.assign_at(self.prices)

    def assign_at(self, prices: Doubles) -> None:
        exact, scorer, k = self.centres.exact, self._scorer, self._k
        change = Change(
            self._before, exact - self._before, self.prices - prices, np.zeros((k, CHANGES))
        )
        if self.afresh or k == 1:
            change.terms[:, LOSS] = np.inf
        else:

            def note(_: int, start: int, stop: int) -> None:
                note_change(self.centres, change, start, stop)

            spread(note, k, 3 * k * k * self.exact_cost, self.threads)
        self.prices[:], self._before, self.afresh = prices, exact.copy(), False
        self.market = self.market._replace(tiles=across_lanes(exact))
        change.terms[:, WARY] = prices + self.wary
        if self._choose(change) > _TOO_LOOSE * scorer.count and scorer.method != NARROW:
            scorer.sharpen()
            self._start_afresh(self.centres.values)
            self.rows, self.afresh = scorer.rows, False

    def _choose(self, change: Change) -> int:
        """Returns the number of rows that the scores left unsure."""
        scorer, frame, lowest = self._scorer, self.rows.frame, self.prices.min()
        with np.errstate(over="ignore", under="ignore"):
            images = (np.sqrt(self.prices - lowest) * (frame.image_scale / frame.scale)) ** 2
            prices = (np.minimum(images, OUT_OF_RANGE) * ROUND_DOWN).astype(np.float32)
        work: list[tuple[int, int]] = []

        def choose(worker: int, start: int, stop: int) -> None:
            given = self.tiles(worker), self.market, change
            quotes = Quotes(prices, lowest, np.empty(TILE, np.int32), np.empty(TILE))
            desk = self.desk(worker)
            work.append(
                choose_centres(scorer.rows, self.centres, *given, quotes, desk, start, stop)
            )

        each = scorer.cost(self._k) + self.exact_cost
        worst = scorer.count * (each + self._k * scorer.columns / DOUBLES)
        spread(
            choose, scorer.count, scorer.count * (6 + self._share * each), self.threads, 1, worst
        )
        scored, unsure = map(sum, zip(*work, strict=True))
        self._share = scored / scorer.count
        return int(unsure)
