"""Reading one sheet of a workbook."""

import datetime
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl
from python_calamine import CalamineError, CalamineWorkbook

from keenmeans.tables.delimited import with_layout
from keenmeans.tables.layout import find_layout
from keenmeans.tables.table import Reading, Table, check_size

_HEAD_ROWS = 200
_DATES = datetime.date, datetime.datetime


def read_sheet(path: Path, reading: Reading) -> Table:
    """Without `reading.sheet`, the first that holds a table and not just a note."""
    with zipfile.ZipFile(path) as archive:
        check_size(sum(each.file_size for each in archive.infolist()))
    try:
        with CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names
            if reading.sheet is not None and reading.sheet not in names:
                raise ValueError(f"It has no sheet {reading.sheet!r}, but {', '.join(names)}")
            wanted = [reading.sheet] if reading.sheet else names
            sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in wanted)
            sheet = max(sheets, key=lambda each: (min(each.height, 5), min(each.width, 2)))
            if not sheet.height:
                raise ValueError("The table has no rows")
            check_size(0, sheet.total_height + 1, sheet.total_width + 1)
            rows = sheet.to_python(skip_empty_area=False)
    except CalamineError as error:
        raise ValueError(error) from None
    layout = find_layout([[_text(cell) for cell in row] for row in rows[:_HEAD_ROWS]], reading)
    body = rows[layout.first :]
    columns = {str(j): _column([row[j] for row in body]) for j in range(len(layout.titles))}
    table = with_layout(pl.DataFrame(columns), layout)
    chosen = len(names) > 1 and reading.sheet is None
    notes = [f"Read the sheet {sheet.name}, of {', '.join(names)} (--sheet)."] * chosen
    return replace(table, notes=[*notes, *table.notes], for_excel=True)


def _text(cell: Any) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _column(cells: list[Any]) -> pl.Series:
    """With the cells' own type if they share one, and otherwise as text."""
    cells = [None if cell == "" else cell for cell in cells]
    kinds = {type(cell) for cell in cells if cell is not None}
    if kinds and kinds <= {int, float}:
        numbers = pl.Series(cells, dtype=pl.Float64)
        whole = ((numbers % 1 == 0) & (numbers.abs() < 2.0**53)).all()
        return numbers.cast(pl.Int64) if whole else numbers
    if kinds == set(_DATES):
        midnight = datetime.time()
        cells = [
            datetime.datetime.combine(c, midnight) if type(c) is _DATES[0] else c for c in cells
        ]
    elif len(kinds) != 1:
        return pl.Series([None if cell is None else _text(cell) for cell in cells], dtype=pl.String)
    return pl.Series(cells)
