"""Reading a file into a frame or a matrix, with no cell changed."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from keenmeans.arrays import Array

Table = pl.DataFrame | Array


def _read_npy(path: Path) -> Array:
    values = np.asarray(np.lib.format.open_memmap(path, "r"))
    return values[:, None] if values.ndim == 1 else values


def _read_csv(path: Path) -> pl.DataFrame:
    # As text, so that an id such as 007 is written out as it came in.
    return pl.read_csv(path, infer_schema=False, glob=False)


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
