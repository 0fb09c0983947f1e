"""Reading a file or a frame, with no cell changed."""

import csv
import gzip
import io
import json
import mmap
import os
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

from keenmeans.arrays import Array
from keenmeans.inputs import as_matrix
from keenmeans.large import Shards, as_shards, budget_for
from keenmeans.tables.delimited import read_delimited
from keenmeans.tables.table import Reading, Room, Table, check_size, distinct_names, room_for_text
from keenmeans.tables.vectors import (
    PARQUET,
    SUFFIXES,
    mapped,
    open_shards,
    scan,
    shard_files,
    vector_column,
)

STANDARD_INPUT = "-"
_ANY_ROOM = Room()
_GZIP = b"\x1f\x8b"
_CHUNK = 1 << 26
_FAULTS = (
    *(pl.exceptions.PolarsError, pl.exceptions.PanicException, csv.Error),
    *(ValueError, TypeError, RecursionError, OverflowError, LookupError),
    *(EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error),
)


def as_table(
    source: Any, reading: Reading, room: Room = _ANY_ROOM, use: tuple[str, ...] = ()
) -> Table:
    """From a path, an array, or a frame of Polars, pandas or Arrow. `use` may name a column of
    vectors."""
    if isinstance(source, str | os.PathLike):
        table = _read_file(Path(source), reading, room, use)
    elif isinstance(source, np.ndarray):
        large = source.ndim == 2 and source.size and budget_for(source, room.max_memory)
        table = Table(as_shards(source) if large else _matrix(source))
    else:
        table = Table(_from_pandas(source) if hasattr(source, "iloc") else _from_other(source))
    if not all(table.cells.shape):
        raise ValueError("The table has no rows.")
    if isinstance(table.cells, pl.DataFrame):
        check_size(0, 0, table.cells.width)
        if any(name[:1] + name[-1:] == "^$" for name in table.cells.columns):
            names, titles = distinct_names(table.cells.columns), table.cells.columns
            table = replace(
                table, cells=pl.DataFrame(dict(zip(names, table.cells, strict=True))), titles=titles
            )
        if room != _ANY_ROOM:
            raise ValueError("--max-memory and --scheduler are for vectors. A table is read whole.")
    return table


def _from_other(source: Any) -> pl.DataFrame:
    if isinstance(source, pl.LazyFrame):
        return source.collect()
    if not isinstance(source, dict) and not hasattr(source, "__arrow_c_stream__"):
        raise ValueError(f"A table is a path, a frame or an array, not {type(source).__name__}.")
    return source if isinstance(source, pl.DataFrame) else pl.DataFrame(source, strict=False)


def _from_pandas(frame: Any) -> pl.DataFrame:
    """Column by column, which needs no Arrow, and takes columns of mixed types as text."""
    frame = frame.to_frame() if frame.ndim == 1 else frame
    frame = frame.reset_index(allow_duplicates=True) if any(frame.index.names) else frame
    if len(set(map(str, frame.columns))) < len(frame.columns):
        raise ValueError("Two of the frame's columns have the same name.")

    def converted(column: Any) -> pl.Series:
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiub":
            return pl.Series(column.to_numpy(), nan_to_null=True)
        texts = pl.Series(list(map(str, column.tolist())), dtype=pl.String)
        texts = texts.set(pl.Series(column.isna().to_numpy()), None)
        return texts.cast(pl.Categorical) if column.dtype == "category" else texts

    return pl.DataFrame({str(name): converted(column) for name, column in frame.items()})


def _matrix(values: Array) -> Array:
    return as_matrix(np.asarray(values[:, None] if values.ndim == 1 else values))


def _read_vectors(path: Path, room: Room, use: tuple[str, ...]) -> Table | None:
    """None for Parquet with no vector column. They stay on disk if they need more than the room."""
    files, column, beside = shard_files(path), None, None
    if files[0].suffix.lower() in PARQUET:
        if (column := vector_column(files[0], use)) is None:
            return None
        beside = pl.concat(map(scan, files)).drop(pl.selectors.by_name(column))
    shards = open_shards(files, column)
    values = mapped(files[0]) if len(files) == 1 and files[0].suffix.lower() == ".npy" else shards
    notes = [f"Took the vectors in {column}, as they are."] * (column is not None)
    if room.dask or budget_for(values, room.max_memory):
        decoded_once = column is not None and not room.dask
        return Table(shards.spooled() if decoded_once else shards, notes=notes, beside=beside)
    return Table(
        shards.read_all() if isinstance(values, Shards) else _matrix(values),
        notes=notes,
        beside=beside,
    )


def _collected(frame: pl.LazyFrame) -> pl.DataFrame:
    check_size(0, frame.select(pl.len()).collect().item(), len(frame.collect_schema()))
    return frame.collect()


_ARROW: dict[str, Callable[[Path], pl.DataFrame]] = {
    ".arrows": pl.read_ipc_stream,
    **dict.fromkeys(
        [".arrow", ".feather", ".ipc"], lambda path: _collected(pl.scan_ipc(path, glob=False))
    ),
}


def _read_file(path: Path, reading: Reading, room: Room, use: tuple[str, ...]) -> Table:
    if str(path) != STANDARD_INPUT and not path.exists():
        raise ValueError(f"{path} does not exist.")
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    try:
        if path.is_dir() or suffix in SUFFIXES:
            table = _read_vectors(path, room, use) or Table(
                _collected(pl.concat(map(scan, shard_files(path))))
            )
        elif suffix in _ARROW:
            table = Table(_ARROW[suffix](path))
        elif suffix in (".xlsx", ".xlsm"):
            from keenmeans.tables.sheets import read_sheet

            table = read_sheet(path, reading)
        elif suffix in (".jsonl", ".ndjson", ".json"):
            table = _read_json(str(_content(path), reading.encoding or "utf-8-sig"))
        else:
            table = read_delimited(_content(path), reading, path)
    except UnicodeError:
        raise ValueError(
            f"Can't read {path} as {reading.encoding or 'UTF-8'} text. Name its encoding: Excel on "
            "Windows saves with --encoding cp1252 or --encoding utf-16"
        ) from None
    except _FAULTS as error:
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise ValueError(f"Can't read {path}: {reason}.") from None
    return replace(table, path=path)


def _read_json(text: str) -> Table:
    read = pl.read_json if text.lstrip()[:1] == "[" else pl.read_ndjson
    try:
        return Table(read(text.encode(), infer_schema_length=None))
    except pl.exceptions.PolarsError:  # Python's reader takes the NaN that it writes
        records = json.loads(text) if read is pl.read_json else list(_json_lines(text))
        return Table(pl.DataFrame(records, strict=False, infer_schema_length=None))


def _json_lines(text: str) -> Iterator[Any]:
    for number, line in enumerate(io.StringIO(text, None), 1):
        try:
            records = [json.loads(line)] if line.strip() else []
        except json.JSONDecodeError as error:
            raise ValueError(f"Line {number:,} is not JSON: {error.msg}") from None
        if not all(isinstance(record, dict) for record in records):
            raise ValueError(f"Line {number:,} is not a JSON object")
        yield from records


def _content(path: Path) -> bytes | mmap.mmap:
    if str(path) == STANDARD_INPUT:
        return _unpacked(sys.stdin.buffer)
    check_size(path.stat().st_size)
    with path.open("rb") as file:
        if path.is_file() and file.peek(2)[:2] not in (_GZIP, b""):
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return _unpacked(file)


def _unpacked(file: Any) -> bytes:
    """A stream's size is not known, so it is read only as far as there is room."""
    packed = file.peek(2)[:2] == _GZIP
    stream: IO[bytes] = gzip.open(file) if packed else file  # type: ignore[assignment]  # noqa: SIM115
    chunks, room = list[bytes](), room_for_text()
    while len(chunks) * _CHUNK < room // 2 and (chunk := stream.read(_CHUNK)):
        chunks.append(chunk)
    if stream.read(1):
        raise ValueError(
            f"It holds over {room / 2e9:,.1f} GB of text, too much for the free memory"
        )
    return b"".join(chunks)
