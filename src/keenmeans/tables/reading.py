"""Reading a file into a frame or a matrix, with no cell changed."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from keenmeans.arrays import Array

Table = pl.DataFrame | Array
_BLANK_LINE = re.compile(rb"\n[ \t\r]*(?=\n)")
_QUOTED_OR_BLANK = re.compile(rb'("[^"]*")|' + _BLANK_LINE.pattern)


def _read_npy(path: Path) -> Array:
    values = np.asarray(np.lib.format.open_memmap(path, "r"))
    return values[:, None] if values.ndim == 1 else values


def _read_csv(path: Path) -> pl.DataFrame:
    # As text, so that an id such as 007 is written out as it came in.
    frame = pl.read_csv(path, infer_schema=False, glob=False)
    # Polars makes a row of a blank line. Only in a table of one column is that a missing cell.
    if frame.width > 1 and frame.to_series(-1).has_nulls():
        content = path.read_bytes()
        if _BLANK_LINE.search(content):
            return pl.read_csv(_QUOTED_OR_BLANK.sub(rb"\1", content), infer_schema=False)
    return frame


_READERS: dict[str, Callable[[Path], Table]] = {
    ".csv": _read_csv,
    ".npy": _read_npy,
    ".parquet": lambda path: pl.read_parquet(path, glob=False),
}


def read_table(path: Path) -> Table:
    if not path.is_file():
        raise ValueError(f"{path} {'is not a file' if path.exists() else 'does not exist'}.")
    suffix = path.suffix.lower()
    if suffix not in _READERS:
        raise ValueError(f"Can't read {path}: its name must end in {', '.join(_READERS)}.")
    try:
        return _READERS[suffix](path)
    except (pl.exceptions.PolarsError, ValueError, EOFError) as error:
        advice = " It must be UTF-8, with commas and one header line." * (suffix == ".csv")
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise ValueError(f"Can't read {path} as {suffix}: {reason}.{advice}") from None
