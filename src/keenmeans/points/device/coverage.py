"""`Coverage` on the GPU."""

import math
from collections.abc import Callable

import torch

from keenmeans.arrays import Array, Doubles
from keenmeans.points.coverage import TIE
from keenmeans.points.device.rows import DeviceRows
from keenmeans.points.device.store import download


class DeviceCoverage:
    def __init__(self, rows: DeviceRows, take: Callable[[Array], Array]) -> None:
        self._rows, self._take = rows, take
        self._squares = torch.where(rows.weights > 0, math.inf, 0).double()

    def draw(self, shares: Doubles) -> Array:
        return self._rows.draw(self._squares * self._rows.weights, shares)

    def farthest(self) -> Array:
        square, row = self._squares.max(0, keepdim=True)
        return download(row[square > 0])

    def add_best(self, candidates: Array) -> int:
        rows = self._rows
        squares = rows.all_squares(rows.put(rows.exact(self._take(candidates))))
        squares = squares.masked_fill_(squares <= rows.resolution, 0).minimum(
            self._squares[:, None]
        )
        best = 0
        if len(candidates) > 1:
            gains = download(((self._squares[:, None] - squares) * rows.weights[:, None]).sum(0))
            best = int((gains >= gains.max() * TIE).argmax())
        self._squares = squares[:, best].contiguous()
        return int(candidates[best])
