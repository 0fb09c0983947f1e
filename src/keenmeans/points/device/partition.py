"""`Partition` on the GPU. An iteration waits for the card once, for a few numbers a cluster."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor
from triton import cdiv

from keenmeans.arrays import Array, Doubles
from keenmeans.cuda.launching import launch, launch_over_list
from keenmeans.cuda.sums import LIMB, count_moves, list_moved
from keenmeans.kernels.moves import Moves
from keenmeans.points.device.nearest import DeviceNearest
from keenmeans.points.device.rows import DeviceRows, Limbs
from keenmeans.points.device.store import DeviceArray, download
from keenmeans.points.labelled import TINY, as_measures, lottery_terms
from keenmeans.points.protocol import Measures

_CANCELLED = 2.0**-44  # a variance below this share of the mean square may be all rounding
_COMPARED = 1024  # labels, by one program
_NO_DIRECTION = 1e-12


class DevicePartition:
    def __init__(self, rows: DeviceRows, centres: Array) -> None:
        self._rows, self._values, k = rows, rows.put(centres), len(centres)
        self._nearest = DeviceNearest(rows, self._exact(self._values))
        self._counted = torch.full_like(self._nearest.labels, -1)
        self._listed = self._counted.new_empty(rows.store.longest)
        self._sums = Limbs(k, rows.columns, rows.lowest, 1 - rows.lowest // LIMB.value, rows.device)
        self._moves = Moves(np.zeros(k), np.zeros(k))
        self._next = [self._values, self._nearest.exact]
        self._totals, self._radii = Limbs.for_totals(k, rows.device), None

    def _exact(self, values: Tensor) -> Tensor:
        if self._rows.cosine:
            return torch.nn.functional.normalize(values.double(), dim=1)
        return values.double() * self._rows.scale

    def centres(self) -> Array:
        return download(self._values).copy()

    def place(self, clusters: Array, centres: Array) -> None:
        self._values = self._values.index_put((self._rows.put(clusters),), self._rows.put(centres))
        self._nearest.exact = self._exact(self._values)

    def move_to_means(self) -> Moves:
        self._values, self._nearest.exact = self._next
        moves, self._moves = self._moves, self._moves._replace(shifts=0 * self._moves.shifts)
        return moves

    def assign(self) -> int:
        return self._follow_labels(self._nearest.assign(self._radii))

    def hurry(self, iterations: int, least_strain: float) -> Doubles | None:
        return None

    def impose(self, labels: Array) -> None:
        self._nearest.labels.copy_(self._rows.put(labels))
        self._follow_labels(self._rows.chunks())

    def _follow_labels(self, chunks: Any) -> int:
        rows, labels, sums = self._rows, self._nearest.labels, self._sums
        ledger = (sums.limbs, sums.count, sums.lowest, self._totals.limbs)
        moved = labels.new_zeros(1)
        for span, given in chunks:
            count, movers = len(given[0]), (torch.zeros_like(moved), self._listed)
            state = labels[span], self._counted[span], rows.weights[span], rows.weights.stride(0)
            launch(list_moved, cdiv(count, _COMPARED), *state, count, *movers, ROWS=_COMPARED)
            launch_over_list(count_moves, count, *given, *state, *movers, *ledger)
            moved += movers[0]
        self._counted.copy_(labels)
        report = download(torch.cat([moved.double(), *self._find_means()]))
        self._members, self._weights, shifts, radii = report[1:].reshape(4, -1)
        self._moves = Moves(shifts / rows.scale, radii / rows.scale)
        return int(report[0])

    def _find_means(self) -> tuple[Tensor, ...]:
        """Prepare the next move. Returns the clusters' members and weights, how far their centres
        would go, and their radii."""
        rows, (members, weights, squares) = self._rows, self._totals.values().T
        masses = weights.clamp(TINY)
        means = self._sums.values() / masses[:, None]
        lengths = torch.linalg.vector_norm(means, dim=1)
        self._radii = (squares / masses * (1 - _CANCELLED) - lengths.square()).clamp(0).sqrt()
        values = means / (lengths[:, None].clamp(TINY) if rows.cosine else rows.scale)
        exact = self._exact(values := values.to(self._values.dtype))
        shifts = torch.linalg.vector_norm(exact - self._nearest.exact, dim=1)
        moves = members > 0
        if rows.cosine:
            moves &= (lengths > _NO_DIRECTION) & (shifts >= math.sqrt(rows.resolution))
        pairs = (values, self._values), (exact, self._nearest.exact)
        self._next = [torch.where(moves[:, None], new, old) for new, old in pairs]
        return members, weights, shifts * moves, self._radii

    def empty_clusters(self) -> Array:
        return np.flatnonzero(self._members == 0)

    def _squares(self) -> Tensor:
        return self._rows.all_squares(self._nearest.exact, self._nearest.labels)[:, 0]

    def farthest_rows(self, count: int) -> Array:
        squares = self._squares() * (self._rows.weights > 0)
        least = squares.topk(min(count, len(squares))).values[-1]
        rows = ((squares >= least) & (squares > self._rows.resolution)).nonzero()[:, 0]
        firsts = np.unique(-download(squares[rows]), return_index=True)[1][:count]
        return download(rows[firsts])

    def weights(self) -> Doubles:
        return np.asarray(self._weights)

    def measure(self) -> Measures:
        sums = self._rows.add_up(self._squares(), self._nearest.labels, len(self._values))
        return as_measures(self._rows, sums)

    def distances(self) -> Doubles:
        return download(self._squares().sqrt()) / self._rows.scale

    def summarise(self, measures: Measures, size: int, seed: int) -> tuple[Array, Doubles]:
        rows, (unit, bases) = self._rows, lottery_terms(measures, self._weights, size)
        chances = rows.weights * (self._squares() / unit + rows.put(bases)[self._nearest.labels])
        random = torch.Generator(rows.device).manual_seed(seed)
        won = (torch.empty_like(chances).uniform_(generator=random) < chances).nonzero()[:, 0]
        weights = rows.weights[won] / chances[won].clamp(max=1)
        return download(won), download(weights) / rows.weight_scale

    def renumber(self, order: Array) -> None:
        places = self._rows.put(order)
        self._nearest.renumber(places)
        self._values, self._radii = self._values[places], None
        self._counted.copy_(self._nearest.labels)
        for each in self._sums, self._totals:
            each.limbs = each.limbs[places]
        self._follow_labels([])

    def labels(self) -> Any:
        return DeviceArray(self._nearest.labels * (self._rows.factors > 0))

    def rule(self) -> None:
        return None
