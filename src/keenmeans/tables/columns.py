"""Finding a frame's numeric columns."""

from itertools import pairwise

import polars as pl

_MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "."]
_MOSTLY = 0.9  # with this share of numbers, a column's other cells are strays
# Digits with a comma, a space, a currency or a percent sign: a number that `cast` can't read.
_FORMATTED = r"^[-+\u2212(]?\p{Sc}?\s?[-\u2212]?\d[\d.,'\s]*(?:%|\p{Sc})?\)?$"


def numeric_columns(frame: pl.DataFrame) -> pl.DataFrame:
    """The columns that hold numbers, as float64 with null for a missing cell."""
    found = [column for column in map(_as_numbers, frame) if column is not None]
    if not found:
        raise ValueError(_why_none(frame))
    numbers = pl.DataFrame(found)
    for column in numbers:
        if len(rows := column.is_infinite().arg_true()):
            raise ValueError(f"Column {column.name!r} is infinite in row {rows[0] + 1}.")
    if all(dtype == pl.String for dtype in frame.dtypes):
        _check_header(numbers.columns)
    return numbers


def _as_numbers(column: pl.Series) -> pl.Series | None:
    if column.dtype.is_numeric():
        numbers = column.cast(pl.Float64)
    elif column.dtype == pl.String:
        cells = column.str.strip_chars()
        numbers = cells.cast(pl.Float64, strict=False)
        strays = cells.filter(numbers.is_null()).drop_nulls()
        strays = strays.filter(~strays.str.to_lowercase().is_in(_MISSING))
        if len(strays):
            if column.name.startswith("_duplicated_") and numbers.count():
                raise ValueError(
                    "The first line doesn't name every column. Remove any title lines."
                )
            like_numbers = numbers.count() + strays.str.contains(_FORMATTED).sum()
            if like_numbers < _MOSTLY * (numbers.count() + len(strays)):
                return None
            row = (cells == strays[0]).arg_true()[0] + 1
            raise ValueError(
                f"Column {column.name!r} holds numbers, but row {row} has {strays[0]!r}. "
                "Write it as a plain number, such as 1234.5, or leave the cell empty."
            )
    else:
        return None
    numbers = numbers.fill_nan(None)
    return numbers if numbers.count() else None


def _why_none(frame: pl.DataFrame) -> str:
    if not frame.height:
        if "\r" in "".join(frame.columns):
            return "The lines end in CR alone. Save the file with LF or CRLF."
        return "The table has no rows."
    for mark, name in ((";", "semicolons"), ("\t", "tabs"), ("|", "bars")):
        if mark in frame.columns[0]:
            return f"The columns are separated by {name}. Save the file with commas."
    return "The table has no numeric column."


def _check_header(names: list[str]) -> None:
    """Numbers make good names only if they count up, as years and column numbers do."""
    values = pl.Series([name.partition("_duplicated_")[0] for name in names])
    values = values.cast(pl.Float64, strict=False)
    if not values.null_count() and (
        (len(names) == 1 and values[0] != 0) or any(b != a + 1 for a, b in pairwise(values))
    ):
        raise ValueError(
            f"The first line holds numbers, such as {names[0]}. Add a line of column names."
        )
