"""Keeping each row's nearest centre, on the GPU."""

import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from triton import cdiv, next_power_of_2

from keenmeans.cuda.assign import (
    EDGE,
    FARTHEST,
    HALF_ROUNDING,
    LANES,
    MOVE_TERMS,
    list_doubtful,
    recheck,
    screen,
)
from keenmeans.cuda.launching import launch, launch_over_list, launch_over_rows, loop_bound
from keenmeans.points.device.rows import DeviceRows
from keenmeans.points.frame import round_up

_SCREENED_ROWS, _WIDEST_SPAN, _DEEP_SPAN = 128, 128, 64
_NEAR = 2.5  # times a cluster's radius
_ROWS_PER_NEIGHBOUR, _MOST_NEIGHBOURS = 200, 8192  # beyond these, distances among centres don't pay
_PADDING = 1e38
_SLACK = 2.0**-20


class DeviceNearest:
    def __init__(self, rows: DeviceRows, exact: Tensor) -> None:
        self._rows, self.exact, self._before = rows, exact, exact
        columns, size = rows.columns, round_up(rows.store.longest, _SCREENED_ROWS)
        self._span = max(16, next_power_of_2(columns)) if columns <= _WIDEST_SPAN else _DEEP_SPAN
        self._depth = round_up(columns, self._span)
        self.labels = self._zeros(torch.int32, rows.count)
        self._lower = self._zeros(torch.float32, rows.count)
        # With cosine a zero row is never in doubt.
        self._upper = torch.where(rows.factors > 0, math.inf, -math.inf).float().contiguous()
        self._listed, self._unsure = self._zeros(torch.int32, 2, size)
        self._images = self._zeros(torch.float16, size, self._depth)
        self._squares = self._zeros(torch.float32, size)
        self._marks = torch.empty((size, LANES.value), dtype=torch.int32, device=rows.device)

    def _zeros(self, dtype: Any, *shape: int) -> Tensor:
        return torch.zeros(shape, dtype=dtype, device=self._rows.device)

    def renumber(self, order: Tensor) -> None:
        self.exact, self._before = self.exact[order], self._before[order]
        self.labels = order.argsort().int()[self.labels]

    def _moves(self, radii: Tensor | None) -> Tensor:
        """The terms that `list_doubtful` takes."""
        rows, k, before, self._before = self._rows, len(self.exact), self._before, self.exact
        drifts = torch.linalg.vector_norm(self.exact - before, dim=1) * (
            rows.image_scale * (1 + _SLACK)
        )
        drifts = drifts.clamp(1 / FARTHEST.value, FARTHEST.value).float()
        moves = self._zeros(torch.float32, k, MOVE_TERMS.value)
        moves[:, 0], moves[:, 1:3] = drifts, drifts.max()
        if radii is not None and k <= min(rows.count // _ROWS_PER_NEIGHBOUR, _MOST_NEIGHBOURS):
            offsets = self.exact - rows.shift
            squares = offsets.square().sum(1) * (1 - _SLACK**2 * rows.columns)
            spans = torch.addmm(squares + squares[:, None], offsets, offsets.T, alpha=-2)
            near = spans <= (_NEAR * radii[:, None]) ** 2
            moves[:, 2] = torch.where(near, drifts, 0).fill_diagonal_(0).amax(1)
            far = spans.masked_fill(near, math.inf).fill_diagonal_(math.inf).amin(1)
            moves[:, 3] = (far.sqrt() * (rows.image_scale * (1 - _SLACK))).clamp(max=FARTHEST.value)
        return moves

    def _centres_to_screen(self) -> tuple[Any, ...]:
        """The arguments of `screen`, from the centres' images to the terms of its error bound."""
        rows, (k, columns) = self._rows, self.exact.shape
        blocks = cdiv(k, LANES.value)
        images = self._zeros(torch.float16, blocks * LANES.value, self._depth)
        images[:k, :columns] = ((self.exact - rows.shift) * rows.image_scale).clamp(
            -EDGE.value, EDGE.value
        )
        squares = images.double().square().sum(1).float()
        squares[k:] = _PADDING
        # A sum of d terms that are truncated is out by at most d 2^-23 of their magnitudes.
        mask, rounding = next_power_of_2(blocks) - 1, (self._depth + 8) * 2.0**-22
        stretch = (1 + 2 * HALF_ROUNDING.value + (mask + 16) * 2.0**-23) / math.sqrt(
            1 - 2 * rounding
        )
        least_blur = 2.0**-13 * math.sqrt(columns)  # even if subnormal halves count as 0
        return images, squares, loop_bound(blocks), mask, rounding, stretch, least_blur

    def assign(self, radii: Tensor | None = None) -> Iterator[tuple[slice, tuple[Any, ...]]]:
        """Yields each chunk once it has its labels, while it is still on the card. Nothing here
        waits for the card: kernels read the lengths of their lists from its memory."""
        rows, moves, centres = self._rows, self._moves(radii), self._centres_to_screen()
        shape = {"ROWS": _SCREENED_ROWS, "SPAN": self._span, "DEPTH": self._depth, "num_warps": 8}
        for span, given in rows.chunks():
            count, lengths = len(given[0]), self._zeros(torch.int32, 2)
            state = (self.labels[span], self._upper[span], self._lower[span])
            doubts = (self._unsure, self._marks)
            listing = *state, moves, lengths, self._listed, self._images, self._squares
            frame = count, rows.shift, rows.to_image
            launch_over_rows(list_doubtful, count, *given, *frame, *listing, DEPTH=self._depth)
            listed = self._images, self._squares, self._listed, lengths
            launch(screen, cdiv(count, _SCREENED_ROWS), *listed, *centres, *state, *doubts, **shape)
            exact = self.exact, len(self.exact), rows.to_image, lengths
            launch_over_list(recheck, count, *given, *exact, *doubts, *state)
            yield span, given
