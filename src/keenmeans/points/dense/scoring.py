"""Choosing among the three scoring kernels, and making the arrays that each needs."""

from typing import Any

import numpy as np

from keenmeans.kernels.assign import SPAN
from keenmeans.kernels.centres import (
    CENTRE_TERMS,
    FLOAT_TILE,
    IMAGE_ROUNDING,
    NARROW,
    SCREEN,
    Centres,
    Scoring,
)
from keenmeans.kernels.codes import CHUNK, TERMS
from keenmeans.kernels.row_wise import AT_ONCE
from keenmeans.kernels.rows import Rows
from keenmeans.kernels.scores import Tiles
from keenmeans.points.dense.coding import Coded, encode
from keenmeans.points.frame import round_up
from keenmeans.simd.memory import aligned_zeros
from keenmeans.simd.target import TARGET, ByteDot
from keenmeans.simd.tiles import LANES, PANEL, RUN_WORDS, TILE

_WIDEST_NARROW = 8
_SCREENED = range(16, 1 << 16)  # beyond this, an 8-bit product could overflow int32
_SCORES_TO_REPAY = 48  # coding a row costs about as much as this many float scores
# `kernels.row_wise` takes a turn over a row for each few centres. It gains most on wide tiles.
_MOST_TURNS, _COLUMNS_PER_TURN, _CACHED = TILE // 32, 40, 4096  # the last in values of the centres
_MOST_CODED_TURNS, _LEAST_CODED, _COLUMNS_PER_CODED_TURN = TILE // 4, 120, 30
_NO_CODES, _NO_ZEROS = np.empty((0, 4), np.float32), np.empty(0, np.int32)


def choose_method(columns: int, scores: int) -> int:
    """The quickest method for rows that will each be scored about `scores` times."""
    quick_bytes = TARGET.byte_dot is not ByteDot.PORTABLE
    if quick_bytes and columns in _SCREENED and scores >= _SCORES_TO_REPAY:
        return SCREEN
    return NARROW if columns <= _WIDEST_NARROW else FLOAT_TILE


def pays_row_wise(method: int, columns: int, k: int) -> bool:
    turns = -(-k // AT_ONCE)
    if method == SCREEN:
        return turns <= min(_MOST_CODED_TURNS, (columns - _LEAST_CODED) / _COLUMNS_PER_CODED_TURN)
    cached = turns == 1 or k * columns <= _CACHED
    return cached and turns <= min(_MOST_TURNS, columns / _COLUMNS_PER_TURN)


def _rounding(additions: int) -> float:
    """A sum in which no term meets more than n additions is out by at most n * 2^-24 of its size.
    A score holds three."""
    return (3 * additions + 32) * 2.0**-24


class Scorer:
    """Rows, with the method that scores them against centres."""

    def __init__(self, rows: Rows, threads: int, method: int) -> None:
        self.rows, self.threads = rows, threads
        self.count: int = rows.values.shape[0]
        self.columns: int = rows.values.shape[1]
        self.exact_cost = 30 + self.columns / 2
        self._use(method)

    def _use(self, method: int) -> None:
        self.method = method
        self.depth = -(-self.columns // 4) if method == SCREEN else self.columns
        coded = Coded(self.rows, _NO_CODES, _NO_ZEROS, 0, 0.0, 0.0)
        if method == SCREEN:
            coded = encode(self.rows, self.threads)
        self.rows, self._codes = coded.rows, coded.codes
        by_lanes = _rounding(-(-self.columns // CHUNK) + CHUNK.bit_length())
        self._scoring = Scoring(
            method=method,
            rounding=by_lanes if method == SCREEN else _rounding(self.columns),
            lane_rounding=by_lanes,
            blur=IMAGE_ROUNDING if len(self.rows.frame.factors) else 0.0,
            coarseness=coded.coarseness,
            longest=coded.longest,
            zeros=coded.zeros,
            dropped=coded.dropped,
        )

    def sharpen(self) -> None:
        """Change to a slower method that rules more centres out."""
        self._use(FLOAT_TILE if self.method == SCREEN else NARROW)

    def cost(self, centres: int) -> float:
        """Cycles to score one row."""
        return 10 + self.depth + centres * (self.depth + 4) / (2 * LANES)

    def _goes_row_wise(self, k: int) -> bool:
        if self.method == NARROW or (self.method == SCREEN and self.rows.values.itemsize == 1):
            return False
        return pays_row_wise(self.method, self.columns, k)

    def room_for_centres(self, count: int, precision: np.dtype[Any]) -> Centres:
        panels, scoring, row_wise = -(-count // PANEL), self._scoring, self._goes_row_wise(count)
        words = round_up(self.depth, LANES) if row_wise and self.method == SCREEN else 0
        return Centres(
            scoring=scoring._replace(rounding=scoring.lane_rounding) if row_wise else scoring,
            values=np.empty((count, self.columns), precision),
            shifts=np.empty(count),
            exact=np.zeros((count, self.columns)),
            panels=np.empty((panels, self.depth, PANEL), np.float32),
            starts=np.empty((panels, -(-self.depth // RUN_WORDS), PANEL), np.int32),
            terms=np.zeros((panels * PANEL, CENTRE_TERMS), np.float32),
            drifts=np.zeros(count, np.float32),
            images=aligned_zeros((count, len(self.rows.shift)), np.float32),
            blurs=np.empty(count, np.float32),
            row_wise=row_wise,
            lines=aligned_zeros((count, words), np.float32) if words else _NO_CODES,
            cancels=np.empty(count, np.int32),
            words=np.empty(self.depth + TERMS, np.float32),
        )

    def room_for_tiles(self, centres: int) -> Tiles:
        lines = 4 + (round_up(centres, PANEL) if self._goes_row_wise(centres) else self.depth)
        room = aligned_zeros((lines + round_up(min(centres, SPAN), PANEL), TILE), np.float32)
        return Tiles(self._codes, room[:lines], room[lines:])
