"""One block of rows, and the work on it.

Each answer depends only on the rows and the question. The labels and bounds that a block keeps
make it quicker, and if they are lost, as with a worker, no bit of any answer changes.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from keenmeans.arrays import Array, Doubles, Floats, Ints
from keenmeans.kernels.bounds import MOVE_TERMS, Bounds, Doubts, list_doubtful
from keenmeans.kernels.rows import Frame
from keenmeans.points.dense.nearest import Nearest
from keenmeans.points.dense.points import DensePoints
from keenmeans.points.dense.tally import Ledger
from keenmeans.points.frame import peak_of, round_up
from keenmeans.points.labelled import add_up_errors, draw_rows, find_distances, find_farthest
from keenmeans.simd.tiles import TILE

_WORTH_GATHERING = 0.6  # with more of its rows in doubt, a block is taken whole


class Scales(NamedTuple):
    """Of all blocks, so that they share one frame."""

    peak: float
    heaviest: float


class Placing(NamedTuple):
    """The centres at one moment, by position."""

    token: tuple[str, int]
    centres: Array
    ranks: Ints
    group_size: int
    scales: Scales


class Step(NamedTuple):
    before: Placing | None  # where the sums hold the rows; None if they hold none
    moves: Floats
    group_drifts: Floats
    anchors: Doubles
    only: Array | None  # flags the clusters to sum again from nothing, if that is all


class Change(NamedTuple):
    moved: int
    offsets: Doubles
    totals: Doubles


class Part(DensePoints):
    """Some rows, in the frame of all."""

    scales: Scales

    @cached_property
    def frame(self) -> Frame:
        self._heaviest = self.scales.heaviest
        return self._unit_frame() if self.cosine else self._plain_frame(self.scales.peak)


class Block:
    def __init__(
        self,
        load: Callable[[], Array],
        first: int,
        weights: Doubles | None,
        cosine: bool,
        threads: int,
        resident: bool = False,
    ) -> None:
        """A `resident` block's rows are in memory, and it keeps their codes too."""
        self._resident, self._whole = resident, list[Nearest]()
        self._load, self.first, self._weights = load, first, weights
        self._cosine, self._threads = cosine, threads
        self._kept: dict[tuple[str, int], Bounds] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_kept": {}, "_whole": []}

    @contextmanager
    def points(self) -> Iterator[DensePoints]:
        """An error that names a row of these gets that row's number among all."""
        try:
            yield DensePoints(self._load(), self._weights, self._cosine, self._threads)
        except ValueError as error:
            found = r"(?<=X contains NaN at row )\d+|(?<=X contains infinity at row )\d+"
            message = re.sub(found, lambda row: str(int(row[0]) + self.first), str(error))
            raise ValueError(message) from None

    def _part(self, values: Array, scales: Scales, rows: Array | None = None) -> Part:
        weights = self._weights if rows is None or self._weights is None else self._weights[rows]
        part = Part(
            values if rows is None else values.take(rows, 0), weights, self._cosine, self._threads
        )
        part.scales = scales
        return part

    def survey(self) -> list[tuple[float, float, float]]:
        """The largest value and weight, and the weights' mean as a share of that largest."""
        with self.points() as points:
            peak = peak_of(points.matrix, "X", self._threads)
        heaviest = 1.0 if self._weights is None else float(self._weights.max())
        weights = self._masses(points.matrix) if self._cosine or self._weights is not None else None
        return [
            (peak, heaviest, 1.0 if weights is None else float((weights / (heaviest or 1)).mean()))
        ]

    def _masses(self, values: Array) -> Doubles:
        weights = np.ones(len(values)) if self._weights is None else self._weights
        return weights * values.any(1) if self._cosine else weights

    def draw(self, shares: dict[int, Doubles]) -> list[Array]:
        if self.first not in shares:
            return []
        running = self._masses(self._load()).cumsum()
        return [self.first + running.searchsorted(shares[self.first] * running[-1], "right")]

    def take(self, rows: dict[int, Array]) -> list[Array]:
        return [self._load().take(rows[self.first], 0)] if self.first in rows else []

    def _afresh(self, values: Array, placing: Placing) -> Bounds:
        nearest = self._nearest(self._part(values, placing.scales), placing, len(placing.ranks))
        nearest.assign()
        self._whole = [nearest] * self._resident
        return nearest.bounds

    def _nearest(self, part: Part, placing: Placing, scores: int) -> Nearest:
        return Nearest(
            part.scorer(scores), placing.centres, placing.group_size, placing.ranks.copy()
        )

    def _bounds(self, load: Callable[[], Array], placing: Placing) -> Bounds:
        """Taken out, so that a task that is run twice at once can't share them."""
        kept, self._kept = self._kept.pop(placing.token, None), {}
        return kept or self._afresh(load(), placing)

    def _keep(self, placing: Placing, bounds: Bounds) -> None:
        none = np.empty(0, np.float32)  # the centre-sized parts, which each step brings
        self._kept = {placing.token: bounds._replace(moves=none, spans=none, ranks=none.view("i4"))}

    def step(self, now: Placing, step: Step) -> Change | None:
        """Label the rows, and return what that changes in the sums."""
        load = cache(self._load)
        if step.before is None:
            bounds, old = self._bounds(load, now), None
            rows = (
                None
                if step.only is None
                else np.flatnonzero(step.only[bounds.labels[: len(load())]])
            )
        else:
            bounds = self._bounds(load, step.before)
            old = bounds.labels.copy()
            self._update(load, bounds, now, step)
            rows = np.flatnonzero(old != bounds.labels)
        change = None
        if rows is None or len(rows):
            part, new = self._part(load(), now.scales, rows), bounds.labels
            if rows is not None:
                new = np.pad(new[rows], (0, round_up(len(rows), TILE) - len(rows)))
            ledger = Ledger(part.rows(), step.anchors, new, self._threads)
            if old is not None and rows is not None:
                ledger.sums.counted[: len(rows)] = old[rows]
            change = Change(
                ledger.count_moves(), ledger.sums.offsets.sum(0), ledger.sums.totals.sum(0)
            )
        self._keep(now, bounds)
        return change

    def _update(self, load: Callable[[], Array], bounds: Bounds, now: Placing, step: Step) -> None:
        """Only the rows that the bounds leave in doubt are read."""
        for nearest in (each for each in self._whole if each.labels is bounds.labels):
            nearest.ranks[:] = now.ranks
            nearest.place(now.centres)
            return nearest.assign()
        moved = bounds._replace(
            moves=step.moves,
            group_drifts=step.group_drifts,
            ranks=now.ranks,
            spans=step.group_drifts,
        )
        listed, own = np.empty((2, len(bounds.labels) + TILE), np.int32)
        rows = listed[
            : list_doubtful(moved, Doubts(listed, own, np.empty((MOVE_TERMS, TILE), np.float32)))
        ]
        if not len(rows):
            return
        whole = len(rows) > _WORTH_GATHERING * len(load())
        part = self._part(load(), now.scales, None if whole else rows)
        nearest, own_rows = self._nearest(part, now, len(now.ranks)), slice(part.shape[0])
        some = own_rows if whole else rows
        pairs = list(zip(bounds[:3], nearest.bounds[:3], strict=True))
        for of_all, of_some in pairs:
            of_some[..., own_rows] = of_all[..., some]
        nearest.trust_bounds()
        nearest.assign()
        for of_all, of_some in pairs:
            of_all[..., some] = of_some[..., own_rows]

    def _labelled(self, placing: Placing) -> Nearest:
        values = self._load()
        bounds = self._bounds(lambda: values, placing)
        one_group = placing._replace(group_size=round_up(len(placing.ranks), placing.group_size))
        nearest = self._nearest(self._part(values, placing.scales), one_group, 0)
        nearest.labels[:], nearest.upper[:] = bounds.labels, bounds.upper
        self._keep(placing, bounds)
        return nearest

    def errors(self, placing: Placing) -> Doubles:
        return add_up_errors(self._labelled(placing))

    def farthest(self, placing: Placing, count: int) -> tuple[Array, Doubles]:
        rows, squares = find_farthest(self._labelled(placing), count)
        return rows + self.first, squares

    def lottery(
        self, placing: Placing, unit: float, bases: Doubles, seed: int
    ) -> list[tuple[Array, Doubles]]:
        own_seed = int(np.random.default_rng([seed, self.first]).integers(2**63))
        rows, weights = draw_rows(self._labelled(placing), unit, bases, own_seed)
        return [(rows + self.first, weights)]

    def labels(self, placing: Placing) -> Ints:
        count = len(values := self._load())
        bounds = self._bounds(lambda: values, placing)
        labels = np.where(bounds.upper == -np.inf, 0, placing.ranks[bounds.labels])  # a zero row
        self._keep(placing, bounds)
        return labels[:count]

    def distances(self, placing: Placing) -> Doubles:
        return find_distances(self._labelled(placing))

    def ask(self, question: Callable[..., Any], *given: Any) -> Any:
        """Anything that rows in memory can answer."""
        with self.points() as points:
            return question(points, *given)
