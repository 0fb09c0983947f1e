"""Choosing among the three scoring kernels, and making the arrays that each needs."""

import numpy as np

from keenmeans.arrays import Floats
from keenmeans.kernels.centres import CENTRE_TERMS, FLOAT_TILE, NARROW, SCREEN, Centres
from keenmeans.kernels.codes import CHUNK, ERROR, SQUARE, TERMS, Codes, encode_rows
from keenmeans.kernels.rows import Rows
from keenmeans.kernels.scores import Tiles
from keenmeans.points.frame import round_up
from keenmeans.simd.memory import aligned_zeros
from keenmeans.simd.target import TARGET, ByteDot
from keenmeans.simd.threads import spread
from keenmeans.simd.tiles import LANES, PANEL, RUN_WORDS, TILE

_WIDEST_NARROW = 8
_SCREENED = range(16, 1 << 16)  # beyond this, an 8-bit product could overflow int32
_SCORES_TO_REPAY = 48  # coding a row costs about as much as this many float scores
_SAMPLE = 64
_CENTRE_ERROR = 1.1  # centres are coded a little more coarsely than rows
_FINEST = 0.004
_NO_CODES = np.empty((0, TERMS + 1), np.float32)


def choose_method(columns: int, scores: int) -> int:
    """The quickest method for rows that will each be scored about `scores` times."""
    quick_bytes = TARGET.byte_dot is not ByteDot.PORTABLE
    if quick_bytes and columns in _SCREENED and scores >= _SCORES_TO_REPAY:
        return SCREEN
    return NARROW if columns <= _WIDEST_NARROW else FLOAT_TILE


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
        self._codes, self._coarseness = _NO_CODES, 0.0
        if method == SCREEN:
            self._codes = self._encode()
            terms = self._codes[:: -(-self.count // _SAMPLE), self.depth :]
            with np.errstate(all="ignore"):
                ratios = np.sort(terms[:, ERROR] / np.sqrt(terms[:, SQUARE]))
            self._coarseness = max(
                _FINEST, min(1.0, _CENTRE_ERROR * float(ratios[len(ratios) // 2]))
            )

    def sharpen(self) -> None:
        """Change to a slower method that rules more centres out."""
        self._use(FLOAT_TILE if self.method == SCREEN else NARROW)

    def cost(self, centres: int) -> float:
        """Cycles to score one row."""
        return 10 + self.depth + centres * (self.depth + 4) / (2 * LANES)

    def _encode(self) -> Floats:
        words = np.empty((self.count, self.depth + TERMS), np.float32)

        def encode(_: int, start: int, stop: int) -> None:
            image = aligned_zeros((round_up(self.columns, CHUNK),), np.float32)
            encode_rows(self.rows, Codes(words, image), start, stop)

        spread(encode, self.count, self.count * (60 + self.columns), self.threads)
        return words

    def room_for_centres(self, count: int) -> Centres:
        panels = -(-count // PANEL)
        return Centres(
            method=self.method,
            # A sum of d terms is out by at most d * 2^-24 of its size. A score holds three.
            rounding=(3 * self.columns + 32) * 2.0**-24,
            coarseness=self._coarseness,
            exact=np.zeros((count, self.columns)),
            panels=np.empty((panels, self.depth, PANEL), np.float32),
            starts=np.empty((panels, -(-self.depth // RUN_WORDS), PANEL), np.int32),
            terms=np.zeros((panels * PANEL, CENTRE_TERMS), np.float32),
            drifts=np.empty(count, np.float32),
            images=aligned_zeros((count, round_up(self.columns, CHUNK)), np.float32),
            blurs=np.empty(count, np.float32),
            words=np.empty(self.depth + TERMS, np.float32),
        )

    def room_for_tiles(self, centres: int) -> Tiles:
        room = aligned_zeros((self.depth + TERMS + round_up(centres, PANEL), TILE), np.float32)
        return Tiles(self._codes, room[: self.depth + TERMS], room[self.depth + TERMS :])
