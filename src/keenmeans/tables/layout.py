"""Finding the table among a file's first rows: its titles, its header and its width."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from keenmeans.arrays import Array
from keenmeans.tables.numbers import cleaned, look_like_numbers
from keenmeans.tables.table import Reading, check_size

Grid = list[list[str]]


class Layout(NamedTuple):
    first: int  # the first row of data
    titles: list[str]  # one for each column; all empty if there is no header
    notes: list[str]


class Kinds(NamedTuple):
    """For each cell of a grid."""

    filled: Array
    number: Array
    text: Array  # neither a number nor missing


def kinds_of(grid: Grid, missing: tuple[str, ...] = ()) -> Kinds:
    width = max(map(len, grid))
    check_size(0, 0, width)
    cells = pl.Series([cell for row in grid for cell in [*row, *[""] * (width - len(row))]])
    known = cleaned(cells, missing)
    number = look_like_numbers(known)
    masks = cells.str.strip_chars() != "", number, known.is_not_null() & ~number
    return Kinds(*(mask.to_numpy().reshape(-1, width) for mask in masks))


def usual_width(grid: Grid) -> int:
    """The later rows count for more, since titles come first."""
    widths = [len(row) for row in grid if "".join(row).strip()]
    return Counter(widths[::-1] + widths[len(widths) // 2 :]).most_common(1)[0][0]


def find_layout(grid: Grid, reading: Reading) -> Layout:
    skipped = reading.skip_rows or 0
    if not any("".join(row).strip() for row in grid[skipped:]):
        raise ValueError("The table has no rows.")
    grid = grid[skipped:]
    kinds = kinds_of(grid, reading.missing)
    rows = np.flatnonzero(kinds.filled.any(1))
    body = rows[len(rows) // 2 :]
    numeric = kinds.number[body].sum(0) > kinds.text[body].sum(0)
    start = int(rows[0]) if reading.skip_rows is not None else _start(kinds, rows, body, numeric)
    header = reading.header
    if header is None:
        header = _is_header(grid[start], Kinds(*(each[start] for each in kinds)), numeric)
    width, above = max(len(grid[start]), usual_width(grid[start:])), int((rows < start).sum())
    titles = [""] * width
    if header:
        titles = [grid[start][0].removeprefix("#"), *grid[start][1:]]
        # R leaves out the name of a first column of row names.
        shifted = len(titles) == width - 1 and kinds.filled[body, width - 1].all()
        titles = ["", *titles] if shifted else titles + [""] * (width - len(titles))
    notes = [f"Skipped {above} title line{'s' * (above > 1)} (--skip-rows)."] * bool(above)
    notes += ["The first line is data, so the columns are named by place (--header)."] * (
        not header and reading.header is None
    )
    return Layout(skipped + start + header, titles, notes)


def _start(kinds: Kinds, rows: Array, body: Array, numeric: Array) -> int:
    """The first row that is data, or fills most columns. Any above it are titles."""
    used = kinds.filled[body].any(0)
    filled, count = kinds.filled[rows][:, used].sum(1), used.sum()
    like_data = kinds.number[rows][:, numeric].any(1) & ~kinds.text[rows][:, numeric].any(1)
    like_data &= ~kinds.text[rows][:, ~numeric].any(1) | (2 * filled > count)
    names = (2 * filled > count) | (count == 2) & ~kinds.filled[rows, used.argmax()]
    found = rows[like_data | names].tolist()
    if not found:
        return int(rows[0])
    # In a narrow table a title can fill most columns. A gap or a fuller line below gives it away.
    data = int(rows[like_data.argmax()]) if like_data.any() else found[0]
    above = [row for row in found if row < data]
    for row, below in reversed(list(pairwise(above))):
        if below > row + 1 or count == 1 or kinds.filled[row].sum() < kinds.filled[below].sum():
            return int(below)
    return int(found[0])


def _is_header(row: list[str], kinds: Kinds, numeric: Array) -> bool:
    """Numbers make names only if they rise in even steps, as years and column numbers do."""
    if not numeric.any() or kinds.text[numeric].any():
        return True
    if not kinds.number[numeric].any():  # they are unnamed, or else missing
        return bool(kinds.text.any() and not kinds.filled[numeric].any())
    named = [row[column] for column in np.flatnonzero(numeric & kinds.number)]
    values = pl.Series(named).str.strip_chars().cast(pl.Int64, strict=False).to_numpy()
    steps = np.diff(values)
    if not (steps > 0).all() or not (steps == steps[:1]).all():
        return False
    years = 1800 <= values[0] <= values[-1] <= 2200 and len(values) > 1
    return bool(years or (values[0] == 0 and (steps == 1).all()) or len(values) > 4)
