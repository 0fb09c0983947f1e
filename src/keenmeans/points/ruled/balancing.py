"""Raising prices, and moving rows, until every cluster's size is within the limits."""

from typing import NamedTuple

import numpy as np

from keenmeans.arrays import Array
from keenmeans.kernels.rows import DOUBLES
from keenmeans.kernels.transport.offers import NOBODY, Offers
from keenmeans.kernels.transport.paths import BALANCED, CRAMPED, Network, pass_rows_on
from keenmeans.kernels.transport.restocking import Members, Scene, group_members
from keenmeans.points.ruled.priced import Priced

_LEAST_OFFERS, _MOST_OFFERS = 32, 2048  # of one cluster, beyond one for each taker
_FADING = 0.4


class Limits(NamedTuple):
    """On the number of rows in a cluster."""

    fewest: int
    most: int

    def tightened(self, rows: int, k: int) -> Limits:
        """To what the other clusters leave possible."""
        most = min(self.most, rows - (k - 1) * self.fewest)
        return Limits(max(self.fewest, rows - (k - 1) * most), most)

    def scaled(self, rows: int, some: int, k: int) -> Limits:
        """For `some` of the rows."""
        fewest, most = self.fewest * some // rows, -(-self.most * some // rows)
        return Limits(max(1, fewest), most).tightened(some, k)


class Balancer:
    """The prices of `priced` are measured from the pool's."""

    def __init__(self, priced: Priced, limits: Limits) -> None:
        self._priced, self._limits = priced, limits
        k, nodes = len(priced.ranks), len(priced.market.prices)
        self._count, self._pool = priced.rows.frame.n_rows, nodes - DOUBLES
        room = k + max(_LEAST_OFFERS, min(self._count // k, _MOST_OFFERS))
        self._offers = Offers(
            rows=np.empty((k, room), np.int32),
            extras=np.empty((k, room)),
            starts=np.tile(np.arange(k + 1, dtype=np.int32), (k, 1)),
            floors=np.empty((k, self._pool)),
            cheapest=np.full((self._pool + 1, nodes), np.inf),
            demands=np.zeros((k, k), np.float32),
            depths=np.zeros(k, np.int64),
            horizons=np.zeros(k),
        )
        whole = np.zeros((4, nodes), np.int64)
        self._network = Network(*limits, *whole, *np.empty((2, nodes)))

    def sizes(self) -> Array:
        return np.bincount(self._priced.labels[: self._count], minlength=len(self._priced.ranks))

    def set_quotas(self) -> int:
        """Returns the number of rows that must be passed on."""
        (fewest, most), network, prices = self._limits, self._network, self._priced.prices
        self._sizes = sizes = self.sizes()
        quotas = np.where(prices > 0, most, np.where(prices < 0, fewest, sizes.clip(fewest, most)))
        network.quotas[: len(sizes)], network.surpluses[: len(sizes)] = quotas, sizes - quotas
        network.surpluses[self._pool] = quotas.sum() - self._count
        return int(np.abs(network.surpluses).sum()) // 2

    def members(self) -> Members:
        sizes = self._sizes
        starts = np.zeros(len(sizes) + 1, np.int64)
        np.cumsum(sizes + (self._count // (2 * len(sizes)) + _LEAST_OFFERS), out=starts[1:])
        members = Members(np.empty(starts[-1], np.int32), starts, starts[:-1].copy())
        group_members(self._priced.market, members, self._count)
        return members

    def balance(self) -> None:
        """Call `set_quotas` first."""
        priced, state = self._priced, CRAMPED
        self._forget_offers()
        while state != BALANCED:
            if state == CRAMPED:
                given = priced.rows, priced.centres, priced.tiles(0), priced.market
                scene = Scene(*given, self.members(), self._offers, priced.desk(0))
            if (state := pass_rows_on(scene, self._network)) == CRAMPED:
                self._sizes = self.sizes()

    def _forget_offers(self) -> None:
        """All that is known at first is that no move gains at these prices."""
        offers, prices, pool = self._offers, self._priced.prices, self._pool
        k, quotas = len(prices), self._network.quotas[: len(prices)]
        offers.rows[:], offers.extras[:] = NOBODY, np.inf
        offers.demands[:], offers.depths[:] = offers.demands * _FADING, 0
        np.subtract.outer(prices, prices, out=offers.cheapest[:k, :k])
        np.fill_diagonal(offers.cheapest[:k, :k], np.inf)
        offers.floors[:] = offers.cheapest[:k, :pool]
        offers.cheapest[:k, pool] = np.where(quotas < self._limits.most, 0, np.inf)
        offers.cheapest[pool, :k] = np.where(quotas > self._limits.fewest, 0, np.inf)
        self._priced.market.prices[pool] = 0

    def fair_prices(self) -> Array:
        """The same prices, from the pool's, or from the middle one if the pool has no trade."""
        (fewest, most), prices = self._limits, self._priced.prices
        if fewest == most:
            return np.asarray(prices - np.partition(prices, len(prices) // 2)[len(prices) // 2])
        quotas = self._network.quotas[: len(prices)]
        free = (fewest < quotas) & (quotas < most)  # these differ from the pool by rounding alone
        return np.where(free, 0, prices - self._priced.market.prices[self._pool])

    @property
    def demands(self) -> Array:
        return self._offers.demands

    @property
    def horizons(self) -> Array:
        return self._offers.horizons
