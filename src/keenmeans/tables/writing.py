"""Writing a table as it came, with some more columns."""

import datetime
import gzip
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from keenmeans.tables.destinations import replacing
from keenmeans.tables.table import Table, distinct_names

_TYPED: dict[str, Callable[[pl.DataFrame, Path], object]] = {
    ".parquet": pl.DataFrame.write_parquet,
    ".arrow": pl.DataFrame.write_ipc,
    ".jsonl": pl.DataFrame.write_ndjson,
}
TABLE_FORMATS = ".csv", ".tsv", ".csv.gz", ".tsv.gz", ".xlsx", ".npy", *_TYPED
# Text that a spreadsheet would run. -5, +44 20 and @name can't call anything, and stay as they are.
_FORMULA = r"(?s)^(\s*(?:=|[-+@].*[(|!]))"
_EXCEL_ROWS, _EXCEL_TEXT, _EXCEL_DIGITS = 1_048_575, 32_767, 10**15


def write_table(
    path: Path,
    table: Table,
    added: dict[str, pl.Series],
    numeric: dict[str, pl.Series],
    decimal_commas: bool = False,
) -> None:
    """`numeric` holds the numbers in some columns of text, for formats that have types. A .npy file
    gets the first added column alone."""
    frame = table.cells if isinstance(table.cells, pl.DataFrame) else pl.DataFrame()
    frame = frame if table.beside is None else table.beside.collect()
    names = distinct_names([*frame.columns, *added])[frame.width :]
    titles, suffix = [*(table.titles or frame.columns), *names], path.suffix.lower()
    frame = pl.DataFrame({**frame.to_dict(), **dict(zip(names, added.values(), strict=True))})
    try:
        with replacing(path, TABLE_FORMATS, table.path) as draft:
            if suffix == ".npy":
                np.save(draft, frame[names[0]].fill_null(-1).to_numpy())
            elif suffix == ".xlsx":
                _write_sheet(draft, _typed(frame, numeric), titles)
            elif suffix in _TYPED:
                _TYPED[suffix](_typed(frame, numeric), draft)
            else:
                tabs = path.name.lower().removesuffix(".gz").endswith(".tsv")
                separator = "\t" if tabs else ";" if table.separator == ";" else ","
                with gzip.open(draft, "wb", 1) if suffix == ".gz" else draft.open("wb") as file:
                    _write_text(file, frame, titles, table, separator, decimal_commas)
    except pl.exceptions.PolarsError as error:
        raise ValueError(f"Can't write {path}: {error}") from None


def _typed(frame: pl.DataFrame, numeric: dict[str, pl.Series]) -> pl.DataFrame:
    """Only where that loses nothing: a cell such as "n/a" or "$5" keeps its column as text."""
    for name, numbers in numeric.items():
        cells = frame[name]
        if cells.dtype == pl.String and len(cells) == len(numbers):
            plain = (cells.cast(dtype, strict=False) for dtype in (pl.Int64, pl.Float64))
            same = (
                each for each in plain if each.count() == cells.count() and (each == numbers).all()
            )
            frame = frame.with_columns(next(same, cells))
    return frame


def _write_text(
    file: Any,
    frame: pl.DataFrame,
    titles: list[str],
    table: Table,
    separator: str,
    decimal_commas: bool,
) -> None:
    """Cells that came from a text file go back unchanged. Others were text in their own file, and
    an apostrophe keeps them so in a spreadsheet."""
    heading = pl.DataFrame([titles], orient="row")
    if table.separator is None:
        textual = pl.selectors.by_dtype(pl.String, pl.Categorical, pl.Enum)
        inert = textual.cast(pl.String).str.replace(_FORMULA, "'$1")
        heading, frame = heading.with_columns(inert), frame.with_columns(inert)
    options: Any = {"include_header": False, "separator": separator}
    heading.write_csv(file, include_bom=table.for_excel, **options)
    frame.write_csv(file, decimal_comma=decimal_commas, **options)


def _write_sheet(path: Path, frame: pl.DataFrame, titles: list[str]) -> None:
    from xlsxwriter import Workbook

    if frame.height > _EXCEL_ROWS:
        raise ValueError(f"A sheet holds {_EXCEL_ROWS:,} rows, not {frame.height:,}. Write .csv.")
    with Workbook(path, {"constant_memory": True, "remove_timezone": True}) as book:
        sheet = book.add_worksheet("segments")
        patterns = {
            datetime.date: "yyyy-mm-dd",
            datetime.datetime: "yyyy-mm-dd hh:mm:ss",
            datetime.time: "hh:mm:ss",
        }
        dates = {kind: book.add_format({"num_format": each}) for kind, each in patterns.items()}

        def write(row: int, column: int, cell: Any) -> None:
            # Each by its own method: `write` would make formulas and links of some text.
            if isinstance(cell, bool):
                sheet.write_boolean(row, column, cell)
            elif type(cell) in dates:
                sheet.write_datetime(row, column, cell, dates[type(cell)])
            elif isinstance(cell, int | float) and abs(cell) < (
                _EXCEL_DIGITS if isinstance(cell, int) else 1e308
            ):
                sheet.write_number(row, column, cell)
            elif cell is not None and sheet.write_string(row, column, _not_rich(str(cell))):
                raise ValueError(
                    f"Row {row:,} has over {_EXCEL_TEXT:,} letters in a cell. Write .csv."
                )

        for column, title in enumerate(titles):
            write(0, column, title)
        for row, cells in enumerate(frame.iter_rows(), 1):
            for column, cell in enumerate(cells):
                write(row, column, cell)
        sheet.freeze_panes(1, 0)


def _not_rich(text: str) -> str:
    """XlsxWriter would copy text between <r> and </r> into the file as markup."""
    return text + " " * (text.startswith("<r>") and text.endswith("</r>"))
