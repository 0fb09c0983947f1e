"""A last row of totals, which belongs to no segment."""

import math

import polars as pl

_TOTAL = r"(?i)^\s*(?:grand )?(?:totals?|sum|summe|gesamt)\s*:?\s*$"
_FEWEST_ROWS, _FEWEST_SUMS, _GLANCED = 6, 2, 100


def without_total(frame: pl.DataFrame) -> pl.DataFrame:
    named = frame.height > 2 and any(map(_names_total, frame))
    summed = frame.height >= _FEWEST_ROWS and sum(map(_ends_in_sum, frame)) >= min(
        _FEWEST_SUMS, frame.width
    )
    return frame[:-1] if named or summed else frame


def _names_total(column: pl.Series) -> bool:
    named = column.dtype == pl.String and column.tail(1).str.contains(_TOTAL).any()
    return named and column.str.contains(_TOTAL).sum() == 1


def _ends_in_sum(column: pl.Series) -> bool:
    if column.dtype != pl.String and not column.dtype.is_numeric():
        return False
    *above, last = column.tail(_GLANCED).cast(pl.Float64, strict=False).fill_null(0).to_list()
    if not abs(last) > 2 * max(map(abs, above)) > 0:
        return False
    return math.isclose(last, float(column[:-1].cast(pl.Float64, strict=False).sum()), rel_tol=1e-4)
