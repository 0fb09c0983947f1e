"""A table as it was read, and the options that say how to read one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import polars as pl
import psutil

from keenmeans.arrays import Array
from keenmeans.large import Shards

MOST_COLUMNS = 5000
_BYTES_PER_BYTE, _BYTES_PER_CELL = 2, 48  # of memory, for a file's text and for each of its cells


@dataclass(frozen=True)
class Reading:
    """None leaves a matter to the file."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    skip_rows: int | None = None
    header: bool | None = None
    missing: tuple[str, ...] = ()  # beside the usual spellings

    @classmethod
    def of(cls, *, missing: Any = None, separator: str | None = None, **others: Any) -> Self:
        words = [missing] if isinstance(missing, str | int | float) else missing or ()
        separator = "\t" if separator in ("tab", r"\t") else separator
        return cls(missing=tuple(map(str, words)), separator=separator, **others)

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"--decimal must be '.' or ',', not {self.decimal!r}.")
        if self.separator is not None and len(self.separator.encode()) != 1:
            raise ValueError(f"--separator must be one ASCII character, not {self.separator!r}.")
        if self.skip_rows is not None and self.skip_rows < 0:
            raise ValueError(f"--skip-rows must be at least 0, not {self.skip_rows}.")


class Room(NamedTuple):
    """Where vectors may go. Any other table must fit in memory."""

    max_memory: int | str | None = None
    dask: bool = False  # whether Dask's workers read them


@dataclass(frozen=True)
class Table:
    cells: pl.DataFrame | Array | Shards  # unchanged: from a text file, all are text
    path: Path | None = None
    titles: Sequence[str] = ()  # the columns' names in the file, if it may repeat or omit them
    separator: str | None = None  # of a text file
    for_excel: bool = False  # whether a copy as CSV needs a byte-order mark
    notes: Sequence[str] = ()
    beside: pl.LazyFrame | None = None  # a file's other columns, if the cells are its vectors

    @property
    def frame(self) -> pl.DataFrame:
        """A matrix's columns are named by their numbers."""
        if isinstance(self.cells, pl.DataFrame):
            return self.cells
        if isinstance(self.cells, Shards):
            raise ValueError("Vectors that are read in blocks are taken as they are.")
        check_size(0, *self.cells.shape)
        return pl.DataFrame({str(j): column for j, column in enumerate(self.cells.T)})


def room_for_text() -> int:
    return int(psutil.virtual_memory().available) // _BYTES_PER_BYTE


def check_size(size: int, rows: int = 0, columns: int = 0) -> None:
    """Refuse, before reading it, a table of `size` bytes that would not fit in memory."""
    if columns > MOST_COLUMNS:
        raise ValueError(
            f"The table has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Save wider rows of numbers as .npy."
        )
    needed = _BYTES_PER_BYTE * size + _BYTES_PER_CELL * rows * columns
    if needed > (free := psutil.virtual_memory().available):
        raise ValueError(
            f"The table needs about {needed / 1e9:,.1f} GB of memory or more, and "
            f"{free / 1e9:,.1f} GB is free. Fit a sample, and predict the rest in parts."
        )


def distinct_names(titles: Sequence[str]) -> list[str]:
    """An unnamed column is named by its place, and a repeated name gets a number."""
    names, seen = [], Counter[str]()
    for place, title in enumerate(titles, 1):
        name = " ".join(title.split()) or f"column_{place}"
        name += " " * (name[0] + name[-1] == "^$")  # Polars would take it for a pattern
        wanted = name
        while seen[name]:
            seen[wanted] += 1
            name = f"{wanted}_{seen[wanted]}"
        seen[name] += 1
        names.append(name)
    return names
