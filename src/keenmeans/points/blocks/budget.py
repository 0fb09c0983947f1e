"""Sharing out a limit on memory: among the summary, the block at work and the rows' bounds."""

import re
from typing import Any, NamedTuple

import numpy as np

_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}
_UNITS |= {f"{letter}i": 1024**power for power, letter in enumerate("kmgt", 1)}
_SHARE_BY_DEFAULT = 0.5  # of the machine's memory, and not of what is free, so that results repeat
_FIT_SHARE, _FIT_ROW = 0.75, 40  # a fit in memory adds this share of the rows, and bytes to each
_SUMMARY, _BLOCK, _BOUNDS = 0.45, 0.1, 0.4  # the summary is gone before there are bounds
_LONGEST_BLOCK, _SHORTEST_BLOCK = 1 << 26, 64  # bytes, and rows
_CENTRE_COPIES = 10
_ROW_STATE = 12  # bytes: a label, an upper bound, and the label that is returned


def as_bytes(size: Any) -> int:
    """From a number, or text such as "2GB" or "500 MiB"."""
    if size is None:
        import psutil  # only large inputs get here

        return int(psutil.virtual_memory().total * _SHARE_BY_DEFAULT)
    found = re.fullmatch(r"(\d+\.?\d*(?:e\+?\d+)?) *((?:[kmgt]i?)?)b?", str(size).strip().lower())
    if not found or float(found[1]) * _UNITS[found[2]] < 1:
        raise ValueError(
            f"max_memory must be a size such as '2GB' or a number of bytes, not {size!r}."
        )
    return int(float(found[1]) * _UNITS[found[2]])


class Budget(NamedTuple):
    limit: int
    shape: tuple[int, int]
    dtype: np.dtype[Any]
    holds_bounds: bool = True  # they are on the workers, if there are any

    @property
    def _row_cost(self) -> float:
        """Of a copy of a row, in a fit."""
        return (1 + _FIT_SHARE) * self.shape[1] * self.dtype.itemsize + _FIT_ROW

    def holds_all(self, copied: bool) -> bool:
        shared = 0 if copied else self.shape[1] * self.dtype.itemsize
        return self.shape[0] * (self._row_cost - shared) <= self.limit

    @property
    def block_rows(self) -> int:
        return max(
            _SHORTEST_BLOCK, int(min(_BLOCK * self.limit, 2 * _LONGEST_BLOCK) / self._row_cost)
        )

    def _spare(self, k: int) -> float:
        return self.limit - _CENTRE_COPIES * 8 * k * self.shape[1]

    def summary_rows(self, k: int) -> int:
        return int(_SUMMARY * self._spare(k) / self._row_cost)

    def groups(self, k: int) -> int:
        """How many lower bounds each row can keep."""
        ample = 2 + self.shape[1] * self.dtype.itemsize // 16
        room = (_BOUNDS * self._spare(k) / self.shape[0] - _ROW_STATE / 2) / 4
        return max(1, min(ample, int(room))) if self.holds_bounds else ample

    def check(self, k: int, summary_rows: int) -> None:
        """Refuse a limit that can't hold the centres, with a small summary or one bound a row."""
        state = self.shape[0] * (_ROW_STATE + 4) * self.holds_bounds / (1 - 2 * _BLOCK)
        needed = self.limit - self._spare(k) + max(state, summary_rows * self._row_cost / _SUMMARY)
        if needed > self.limit:
            raise ValueError(
                f"{self.shape[0]:,} rows of {self.shape[1]:,} columns at k={k:,} need a max_memory "
                f"of at least {needed / 1e6 + 0.1:,.1f} MB, and it is {self.limit / 1e6:,.1f} MB."
            )
