"""`Points` on the GPU, and fitted centres applied to them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch

from keenmeans.arrays import Array, Doubles
from keenmeans.points.dense.points import DensePoints
from keenmeans.points.device.coverage import DeviceCoverage
from keenmeans.points.device.nearest import DeviceNearest
from keenmeans.points.device.partition import DevicePartition
from keenmeans.points.device.rows import DeviceRows
from keenmeans.points.device.store import DeviceArray, Room, Store, download
from keenmeans.points.frame import NO_DIRECTIONS, as_centres, check_centres, unit_rows
from keenmeans.points.labelled import as_measures
from keenmeans.points.memory import FITTED
from keenmeans.points.protocol import Points, Rule

_WORTH_A_CARD = 1 << 20  # values; fewer are done on the processor before kernels have started
_FARTHEST_CENTRE = 2.0**400
_SINGLE = torch.float32, torch.float16, torch.bfloat16


class DevicePoints:
    def __init__(self, store: Store, weights: Doubles | None, cosine: bool, threads: int) -> None:
        self._store, self._weights, self.cosine, self.threads = store, weights, cosine, threads
        self.precision: np.dtype[Any] = np.dtype("f4" if store.dtype in _SINGLE else "f8")

    @property
    def shape(self) -> tuple[int, int]:
        return self._store.count, self._store.columns

    @cached_property
    def _rows(self) -> DeviceRows:
        rows = DeviceRows(self._store, self._weights, self.cosine, self.precision)
        if self.cosine and not rows.weights.any():
            raise ValueError(NO_DIRECTIONS)
        return rows

    def _on_host(self, rows: Array) -> Array:
        self._rows  # noqa: B018 - a bad cell is named while its row has its own number
        return download(self._store.gather(rows, "cpu")).astype(self.precision, copy=False)

    def take(self, rows: Sequence[int] | Array) -> Array:
        values = self._on_host(np.asarray(rows, np.int64))
        return unit_rows(values).astype(self.precision) if self.cosine else values

    def on_host(self, rows: Array, weights: Doubles | None = None) -> DensePoints:
        return DensePoints(self._on_host(rows), weights, self.cosine, self.threads)

    def subset(self, rows: Array, weights: Doubles | None = None) -> Points:
        if len(rows) * self.shape[1] < _WORTH_A_CARD:
            return self.on_host(rows, weights)
        room = Room.on(self._store.room.device, None)
        fits = 4 * len(rows) * self.shape[1] * self.precision.itemsize < room.limit
        values = self._store.gather(rows, room.device if fits else "cpu")
        return DevicePoints(Store.of(values, room), weights, self.cosine, self.threads)

    def weights(self) -> Doubles | None:
        return download(self._rows.weights) if self._rows.weights.stride(0) else None

    def draw(self, shares: Doubles) -> Array:
        if self._rows.weights.stride(0):
            return self._rows.draw(self._rows.weights, shares)
        return (shares * self.shape[0]).astype(np.int64)

    def as_centres(self, values: Array) -> Array:
        return as_centres(values, self.cosine, self.precision, _FARTHEST_CENTRE / self._rows.scale)

    def partition(self, centres: Array) -> DevicePartition:
        return DevicePartition(self._rows, centres)

    def coverage(self, first: int, seeds: int, candidates: int) -> DeviceCoverage:
        coverage = DeviceCoverage(self._rows, self.take)
        coverage.add_best(np.array([first]))
        return coverage

    def _beside(self, centres: Array) -> tuple[DeviceRows, Any]:
        peak = check_centres(centres, FITTED, self.cosine)
        rows = DeviceRows(self._store, self._weights, self.cosine, self.precision, peak)
        return rows, rows.put(rows.exact(centres))

    def _labelled(self, centres: Array, rule: Rule | None) -> tuple[DeviceRows, DeviceNearest]:
        if rule:
            raise ValueError("A model with size limits or trim can't be applied on the GPU.")
        rows, exact = self._beside(centres)
        nearest = DeviceNearest(rows, exact)
        for _ in nearest.assign():
            pass
        return rows, nearest

    def nearest(self, centres: Array, rule: Rule | None = None) -> Any:
        return DeviceArray(self._labelled(centres, rule)[1].labels)

    def error(self, centres: Array, rule: Rule | None = None) -> float:
        rows, nearest = self._labelled(centres, rule)
        squares = rows.all_squares(nearest.exact, nearest.labels)[:, 0]
        return float(
            as_measures(rows, rows.add_up(squares, nearest.labels, len(centres))).errors.sum()
        )

    def distances(self, centres: Array) -> Any:
        """Beside the rows: on the host for host data, which may be larger than the card."""
        (rows, exact), single = self._beside(centres), self.precision == centres.dtype == np.float32
        dtype, home = torch.float32 if single else torch.float64, self._store.home
        out = torch.empty((self.shape[0], len(centres)), dtype=dtype, device=home)
        for span, squares in rows.squares(exact):
            out[span] = squares.sqrt_().div_(rows.scale).to(dtype)
        return DeviceArray(out)
