"""Files of vectors, which may be larger than memory: .npy, .fvecs, or a Parquet column of lists.
Each may also be a folder of shards."""

import re
from functools import partial
from pathlib import Path
from tokenize import TokenError

import numpy as np
import polars as pl

from keenmeans.arrays import Array
from keenmeans.inputs import check_shape
from keenmeans.large import Reader, Shards

SUFFIXES, PARQUET = (".npy", ".fvecs", ".parquet", ".pq"), (".parquet", ".pq")
_LEAST_WIDTH = 8  # shorter lists beside other numbers are no embedding


def shard_files(path: Path) -> list[Path]:
    """By name, with numbers in their own order."""
    if not path.is_dir():
        return [path.resolve()]
    files = [
        each
        for each in path.resolve().iterdir()
        if each.suffix.lower() in SUFFIXES and each.name[0] not in "._"
    ]
    if len({each.suffix.lower() for each in files}) != 1:
        raise ValueError("A folder must hold shards of one kind: .npy, .fvecs or .parquet")
    return sorted(files, key=lambda each: re.sub(r"\d+", lambda n: n[0].zfill(20), each.name))


def mapped(path: Path) -> Array:
    try:
        values = np.lib.format.open_memmap(path, "r")
    except SyntaxError, TokenError:  # NumPy parses the header as Python
        raise ValueError(f"The header of {path.name} is damaged") from None
    return values[:, None] if values.ndim == 1 else values


def _read_npy(path: Path, start: int, stop: int) -> Array:
    return mapped(path)[start:stop]


def _fvecs(path: Path) -> Array:
    """Each row is its length as int32, and then its values as float32."""
    words = np.memmap(path, "<i4", "r")
    if words[0] < 1 or len(words) % (int(words[0]) + 1):
        raise ValueError(f"{path.name} doesn't end at the end of a row")
    return words.reshape(-1, int(words[0]) + 1)


def _read_fvecs(path: Path, start: int, stop: int) -> Array:
    rows = _fvecs(path)[start:stop]
    if (rows[:, 0] != rows.shape[1] - 1).any():
        raise ValueError(f"The rows of {path.name} differ in length")
    return rows[:, 1:].view("<f4")


def scan(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path, glob=False, low_memory=True)


def _read_parquet(path: Path, column: str, width: int, start: int, stop: int) -> Array:
    lists = (
        scan(path)
        .select(pl.selectors.by_name(column))
        .slice(start, stop - start)
        .collect()
        .to_series()
    )
    lengths = lists.list.len() if lists.dtype == pl.List else lists.arr.len()
    if len(odd := (lengths.fill_null(0) != width).arg_true()):
        raise ValueError(
            f"Row {start + odd[0] + 1:,} of {path.name} has no vector of length {width}"
        )
    return lists.explode().to_numpy().reshape(-1, width)


def vector_column(path: Path, use: tuple[str, ...]) -> str | None:
    """The one that is named, or else the only one that holds long lists of floats."""
    schema = scan(path).collect_schema()
    lists = {
        name: kind.inner for name, kind in schema.items() if isinstance(kind, pl.List | pl.Array)
    }
    if use:
        return use[0] if len(use) == 1 and use[0] in lists else None
    found = [name for name, inner in lists.items() if inner.is_float()]
    if any(kind.is_float() for kind in schema.values()):
        found = [name for name in found if _width(path, name) >= _LEAST_WIDTH]
    if len(found) > 1:
        raise ValueError(f"It has the vector columns {', '.join(found)}. Name one with --use")
    return found[0] if found else None


def _width(path: Path, column: str) -> int:
    first = scan(path).select(pl.selectors.by_name(column)).head(1).collect().to_series()
    return len(first[0]) if first.count() else 0


def _open(path: Path, column: str | None) -> tuple[Reader, int]:
    if column is not None:
        rows = scan(path).select(pl.len()).collect().item()
        return partial(_read_parquet, path, column, _width(path, column)), rows
    if path.suffix.lower() == ".npy":
        return partial(_read_npy, path), len(mapped(path))
    return partial(_read_fvecs, path), len(_fvecs(path))


def open_shards(files: list[Path], column: str | None) -> Shards:
    opened = [(file, *_open(file, column)) for file in files]
    firsts = {file: read(0, 1) for file, read, size in opened if size}
    if not firsts:
        raise ValueError("It has no rows")
    columns = next(iter(firsts.values())).shape[-1]
    for file, first in firsts.items():
        check_shape(first)
        if first.shape[1] != columns:
            raise ValueError(
                f"{file.name} has {first.shape[1]} columns, but the first has {columns}"
            )
    _, readers, sizes = map(list, zip(*opened, strict=True))
    return Shards(
        readers, sizes, columns, np.result_type(*{each.dtype for each in firsts.values()})
    )
