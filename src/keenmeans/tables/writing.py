"""Writing each row's cluster to a file."""

import os
import uuid
from itertools import count
from pathlib import Path

import numpy as np
import polars as pl

from keenmeans.arrays import Ints
from keenmeans.tables.clustering import UNASSIGNED
from keenmeans.tables.reading import Table

_FORMATS = (".csv", ".npy", ".parquet")
# Text that a spreadsheet would run. -5, +44 20 and @name can't call anything, and stay as they are.
_FORMULA = r"(?s)^(\s*(?:=|[-+@].*[(|!]))"


def check_destination(path: Path, source: Path) -> None:
    """Find out before a long fit whether its result could be written."""
    if path.suffix.lower() not in _FORMATS:
        raise ValueError(f"Can't write {path}: its name must end in {', '.join(_FORMATS)}.")
    if not path.parent.is_dir():
        raise ValueError(f"Can't write {path}: the folder {path.parent} does not exist.")
    if path.is_dir() or not os.access(path.parent, os.W_OK):
        raise ValueError(f"Can't write {path}: it is a folder, or its folder is read-only.")
    if path.exists() and source.exists() and path.samefile(source):
        raise ValueError(f"Can't write {path}: it is the input. Choose another name.")


def write_labels(path: Path, table: Table, labels: Ints) -> None:
    """A frame is written with one more column. An older file stays until the new one is whole."""
    suffix = path.suffix.lower()
    draft = path.resolve().with_name(f".{uuid.uuid4().hex}{suffix}")
    try:
        if suffix == ".npy":
            np.save(draft, labels)
        elif suffix == ".csv":
            _inert(_labelled(table, labels)).write_csv(draft)
        else:
            _labelled(table, labels).write_parquet(draft)
        draft.replace(path.resolve())
    except pl.exceptions.PolarsError as error:
        raise ValueError(f"Can't write {path}: {error}") from None
    finally:
        draft.unlink(missing_ok=True)


def _labelled(table: Table, labels: Ints) -> pl.DataFrame:
    frame = table if isinstance(table, pl.DataFrame) else pl.DataFrame()
    names = ("cluster" if number == 1 else f"cluster_{number}" for number in count(1))
    name = next(name for name in names if name not in frame.columns)
    return pl.DataFrame({**frame.to_dict(), name: pl.Series(labels).replace(UNASSIGNED, None)})


def _inert(frame: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe before each formula, so that a spreadsheet shows it as text."""

    def quoted(text: pl.Series) -> pl.Series:
        return text.cast(pl.String).str.replace(_FORMULA, "'$1")

    textual = (pl.String, pl.Categorical, pl.Enum)
    columns = (quoted(column) if column.dtype in textual else column for column in frame)
    return pl.DataFrame(dict(zip(quoted(pl.Series(frame.columns)), columns, strict=True)))
