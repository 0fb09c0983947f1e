"""`Partition` under size limits."""

import numpy as np

from keenmeans.arrays import Array, Doubles, Ints
from keenmeans.points.dense.partition import DensePartition
from keenmeans.points.dense.scoring import Scorer, choose_method
from keenmeans.points.dense.table import distance_table
from keenmeans.points.protocol import Rule
from keenmeans.points.ruled.balancing import Balancer, Limits
from keenmeans.points.ruled.priced import Priced

_THINNING, _LEAST_THINNED = 8, 200  # the latter in rows to a cluster
_CLOSE, _HAIR = 1e-7, 2e-15  # of the usual squared distance, and of a price
_SWAMPED, _MOST_ROUNDS, _SAMPLE = 1e4, 3, 256
_TABLE = 1 << 22


def _some_rows(scorer: Scorer, rows: Array) -> Scorer:
    """In the same frame, so that their prices are in the same units."""
    whole = scorer.rows
    factors = whole.frame.factors[rows] if len(whole.frame.factors) else whole.frame.factors
    frame = whole.frame._replace(n_rows=len(rows), weights=np.empty(0), factors=factors)
    some = whole._replace(frame=frame, values=whole.values[rows])
    return Scorer(some, scorer.threads, choose_method(scorer.columns, 0))


class Limited(Priced):
    """A `Labeller` that finds the prices at which the sizes are within limits."""

    def __init__(self, scorer: Scorer, centres: Array, limits: Limits) -> None:
        k = len(centres)
        super().__init__(scorer, centres)
        self._limits = limits.tightened(scorer.count, k)
        self._balancer, self.fair_prices = Balancer(self, self._limits), np.zeros(k)
        self._balanced = False

    def place(self, centres: Array, least: float = 0.0) -> None:
        super().place(centres, least)
        self._balanced = False

    def assign(self) -> None:
        if self._balanced:
            return
        balancer, count, k = self._balancer, self._scorer.count, self._k
        self.assign_at(self.fair_prices)
        astray = balancer.set_quotas()
        # A sample's prices leave about the root of its clusters' sizes astray in each.
        if count > _LEAST_THINNED * k and astray > (_THINNING * count * k) ** 0.5:
            self.assign_at(self._sampled_prices())
            astray = balancer.set_quotas()
        for _ in range(_MOST_ROUNDS):
            if not astray:
                break
            balancer.balance()
            self.fair_prices = balancer.fair_prices()
            self.wary = np.where(np.isfinite(balancer.horizons), balancer.horizons, 0)
            # For one far row, all other prices may rise until they have lost their digits.
            if self.prices[0] - self.fair_prices[0] <= _SWAMPED * self._usual_square():
                break
            self.market.loyalties[:] = -np.inf
            self.assign_at(self.fair_prices)
            astray = balancer.set_quotas()
        else:
            balancer.balance()
        self._balanced = True

    def _usual_square(self) -> float:
        radii = np.sort(self.market.radii[:: 1 + len(self.market.radii) // _SAMPLE])
        return float(radii[-1 - np.count_nonzero(radii) // 2]) ** 2

    def _sampled_prices(self) -> Doubles:
        """The sample takes the same share of each cluster."""
        members, count = self._balancer.members(), self._scorer.count
        spans = zip(members.starts.tolist(), members.ends.tolist(), strict=False)
        rows = np.concatenate([members.rows[start:end] for start, end in spans])[::_THINNING]
        limits = self._limits.scaled(count, len(rows), self._k)
        sample = Limited(_some_rows(self._scorer, np.sort(rows)), self.centres.values, limits)
        sample.fair_prices = self.fair_prices
        sample.assign()
        self._balancer.demands[:] += sample._balancer.demands
        return sample.fair_prices

    def clear_prices(self) -> Doubles:
        """The search leaves rows that are tied between two centres. Prices a hair different part
        them, unless the ties form a cycle: Bellman and Ford's method, on the near ties."""
        from scipy.sparse import coo_array, csgraph  # the command starts sooner without

        frame, prices, k = self.rows.frame, self.prices.copy(), self._k
        labels, hairs = self.labels[: frame.n_rows], _HAIR * np.abs(prices)
        hairs += _CLOSE * self._usual_square() / k
        rows = np.flatnonzero(self.market.loyalties - prices[labels] < k * hairs.max())
        rows = rows[np.argsort(self.market.loyalties[rows] - prices[labels[rows]])][: _TABLE // k]
        if not len(rows):
            return prices
        some, own = _some_rows(self._scorer, rows).rows, labels[rows]
        table = distance_table(some, self.centres.values, np.dtype(float), self.threads)
        table = (table * frame.scale) ** 2 + prices
        table -= table[np.arange(len(own)), own, None]
        at, takers = np.nonzero(table < k * hairs.max())
        givers, spare, cuts = own[at], table[at, takers], np.zeros(k)
        tied = spare < (margins := hairs[givers] + hairs[takers])
        ties = coo_array((margins[tied], (givers[tied], takers[tied])), (k, k))
        cycles = csgraph.connected_components(ties, connection="strong")[1]
        spare = np.where(cycles[givers] == cycles[takers], spare.clip(0), spare - margins)
        coarser = hairs[takers] > _SWAMPED * hairs[givers]  # it gives way, and spares the finer
        np.maximum.at(cuts, takers[coarser], -spare[coarser])
        spare[coarser] = np.inf
        for _ in range(k):
            if not (short := cuts[givers] > cuts[takers] + spare).any():
                break
            np.minimum.at(cuts, givers[short], (cuts[takers] + spare)[short])
        return np.asarray(prices + cuts)


class LimitedPartition(DensePartition):
    def __init__(self, scorer: Scorer, centres: Array, limits: Limits) -> None:
        self._limited = Limited(scorer, centres, limits)
        super().__init__(self._limited)

    def empty_clusters(self) -> Array:
        return np.empty(0, np.int64)

    def prices(self) -> Doubles:
        """In units of the points' own."""
        return np.asarray(self._limited.prices[self._positions])

    def rule(self) -> Rule:
        prices = self._limited.clear_prices()[self._positions]
        prices -= np.sort(prices)[len(prices) // 2]
        return Rule(handicaps=np.copysign(np.sqrt(np.abs(prices)), prices) / self._frame.scale)

    def labels(self) -> Ints:
        """With cosine, a zero row keeps the place that it fills."""
        return self._numbered()
