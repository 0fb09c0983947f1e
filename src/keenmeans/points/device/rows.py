"""The rows in the coordinates that the GPU's kernels work in, and exact distances from them."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor
from triton import cdiv

from keenmeans.arrays import Array, Doubles
from keenmeans.cuda.exact import fill_squares
from keenmeans.cuda.launching import launch, launch_over_rows
from keenmeans.cuda.sums import LIMB, LIMBS, LOWEST, TOTALS, add_errors
from keenmeans.points.device.store import Store, download, upload
from keenmeans.points.frame import power_of_two, unit_frame, unit_rows

_SAMPLE = 256
_USUAL_LENGTH = 6  # the power of two that most images are just under
_WIDEST, _FINEST = 300, 250  # powers of two: from the usual value up to the largest, and down
_WIDEST_WEIGHTS = 330
_WIDENED_AT_ONCE = 1 << 23
_LONGEST_TABLE, _TABLES = 1 << 33, 16  # a table of squares takes a sixteenth of so many bytes
_ERROR_ROWS = 256


def survey(store: Store) -> float:
    """The largest magnitude; or a ValueError that names a cell that is not finite."""
    peak = 0.0
    for rows, values in store:
        low, high = torch.stack(torch.aminmax(values)).tolist()
        if not (math.isfinite(low) and math.isfinite(high)):
            row, column = (~values.isfinite()).nonzero()[0].tolist()
            found = "NaN" if values[row, column].isnan() else "infinity"
            raise ValueError(f"X contains {found} at row {rows.start + row}, column {column}.")
        peak = max(peak, -low, high)
    return peak


def _inverse_lengths(store: Store) -> Tensor:
    found = []
    for _, values in store:
        for part in values.split(1 + _WIDENED_AT_ONCE // store.columns):
            peaks = (part := part.double()).abs().amax(1)
            found.append(1 / peaks / torch.linalg.vector_norm(part / peaks[:, None], dim=1))
    return torch.cat(found).nan_to_num(0, 0)


class Limbs:
    """Exact sums for each cluster, as in `cuda.sums`."""

    def __init__(self, k: int, columns: int, lowest: int, count: int, device: Any) -> None:
        self.lowest, self.count = lowest, count
        self.limbs = torch.zeros((k, count, columns), dtype=torch.int64, device=device)
        self._units = upload(np.ldexp(1.0, lowest + LIMB.value * np.arange(count))[:, None], device)

    @classmethod
    def for_totals(cls, k: int, device: Any) -> "Limbs":
        return cls(k, TOTALS.value, LOWEST.value, LIMBS.value, device)

    def values(self) -> Tensor:
        return (self.limbs * self._units).sum(1)


class DeviceRows:
    """Exact arithmetic is on rows times factors: a power of two that brings the largest value just
    under 1, or with cosine 1 / length. `factors` and `weights` may be one value, expanded."""

    def __init__(
        self, store: Store, weights: Doubles | None, cosine: bool, precision: Any, beside: float = 0
    ) -> None:
        """`beside` is the largest value among fitted centres."""
        self.store, self.cosine, self.device = store, cosine, store.room.device
        self.count, self.columns, peak = store.count, store.columns, survey(store)
        self.scale = 1.0 if cosine else power_of_two(max(peak, beside), 0, 1023)
        self.resolution = unit_frame(0, precision).resolution if cosine else 0.0
        self.factors = _inverse_lengths(store) if cosine else self._for_all(self.scale)
        self.weight_scale = 1.0 if weights is None else power_of_two(weights.max(), 0, 1023)
        self.weights = (
            self._for_all(1.0) if weights is None else self.put(weights * self.weight_scale)
        )
        if cosine and not self.factors.all():
            self.weights = self.weights * (self.factors > 0)
        sample = download(store.gather(np.arange(0, self.count, cdiv(self.count, _SAMPLE)), "cpu"))
        self._set_image(self.exact(sample))
        self.lowest = self._lowest_digit(self.exact(sample), weights, peak)

    def _for_all(self, value: float) -> Tensor:
        return self.put(np.array([value])).expand(self.count)

    def put(self, values: Array) -> Tensor:
        return upload(values, self.device)

    def exact(self, values: Array) -> Doubles:
        return (
            unit_rows(values) if self.cosine else np.multiply(values, self.scale, dtype=np.float64)
        )

    def _set_image(self, sample: Doubles) -> None:
        """These affect speed, and never a result."""
        middle = np.median(sample, 0)
        usual = np.quantile(np.abs(sample - middle).max(1), 0.9) * math.sqrt(self.columns)
        self.image_scale = power_of_two(usual or 1.0, _USUAL_LENGTH, 400)
        self.shift, self.to_image = self.put(middle), self.put(np.array([self.image_scale]))

    def _lowest_digit(self, sample: Doubles, weights: Doubles | None, peak: float) -> int:
        """The least power of two that sums of weighted rows must hold."""
        sizes = np.sort(np.abs(sample).max(1))
        usual = math.frexp(sizes[-1 - np.count_nonzero(sizes) // 2] or peak * self.scale)[1]
        lightest = (
            0 if weights is None else math.frexp(weights[weights > 0].min() * self.weight_scale)[1]
        )
        if usual < -_WIDEST or lightest < -_WIDEST_WEIGHTS:
            raise ValueError(
                f"{'X' if usual < -_WIDEST else 'sample_weight'} spans over 90 powers of ten, "
                "too many for the GPU. Use device='cpu'."
            )
        lowest, kind = usual - _FINEST // (1 + self.cosine), self.store.dtype
        if not self.cosine:
            step = torch.finfo(kind).tiny * torch.finfo(kind).eps if kind.is_floating_point else 1
            lowest = max(lowest, math.frexp(step)[1] + math.frexp(self.scale)[1] - 2)
        return lowest if weights is None else lowest + lightest - 53

    def chunks(self) -> Iterator[tuple[slice, tuple[Any, ...]]]:
        """With the three arguments that kernels take for a chunk's rows."""
        for rows, values in self.store:
            yield rows, (values, self.factors[rows], self.factors.stride(0))

    def squares(
        self, centres: Tensor, labels: Tensor | None = None
    ) -> Iterator[tuple[slice, Tensor]]:
        """Some rows at a time: to all these exact centres, or to that of each row's label."""
        width = len(centres) if labels is None else 1
        if labels is None:
            labels = torch.zeros(1, dtype=torch.int32, device=self.device).expand(self.count)
        step = 1 + min(self.store.room.limit, _LONGEST_TABLE) // (_TABLES * 8 * width)
        for rows, (values, factors, factor_step) in self.chunks():
            for first in range(0, len(values), step):
                part, start = values[first : first + step], rows.start + first
                out = torch.empty((len(part), width), dtype=torch.float64, device=self.device)
                given = part, factors[first:], factor_step, len(part), centres, labels[start:]
                launch_over_rows(fill_squares, len(part), *given, labels.stride(0), out, width)
                yield slice(start, start + len(part)), out

    def all_squares(self, centres: Tensor, labels: Tensor | None = None) -> Tensor:
        return torch.cat([part for _, part in self.squares(centres, labels)])

    def add_up(self, squares: Tensor, labels: Tensor, k: int) -> Doubles:
        """Each cluster's weight, and its weighted sum of these squares."""
        totals, weights = Limbs.for_totals(k, self.device), self.weights
        given = squares, weights, weights.stride(0), self.count, labels, totals.limbs
        launch(add_errors, cdiv(self.count, _ERROR_ROWS), *given, ROWS=_ERROR_ROWS)
        return download(totals.values()).T[1:]

    def draw(self, masses: Tensor, shares: Doubles) -> Array:
        """Rows by their masses; none if all are 0. On a GPU a running sum of floats differs from
        run to run, so this one is of integers."""
        if not (most := float(masses.max())):
            return np.empty(0, np.int64)
        running = (masses / most * (2.0**62 / 2 ** self.count.bit_length())).long().cumsum(0)
        marks = (self.put(shares) * running[-1]).long().minimum(running[-1] - 1)
        return download(torch.searchsorted(running, marks, right=True))
