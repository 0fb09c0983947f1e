"""Reading text whose cells are parted by commas, semicolons, tabs, bars or spaces."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from keenmeans.tables.layout import Grid, Layout, find_layout, kinds_of, usual_width
from keenmeans.tables.table import Reading, Table, check_size, distinct_names

_SEPARATORS = "\t;,| "  # the first wins a tie
_NONE = "\x1f"  # for a single column
_HEAD_BYTES, _HEAD_ROWS, _HEAD_CELLS = 1 << 20, 200, 50_000
_MARK = b"\xef\xbb\xbf"
_DECLARED = re.compile(rb'"?sep=(.)"?\r?\n')  # Excel's way to name the separator
_QUOTED = rb'("[^"]*")|'
_BLANK_LINE = rb"\n[ \t\r]*(?=\n)"
_SPARE_SPACES = rb"^[ \t]+|[ \t]+(?=\r?$)|[ \t]+(?=[ \t])"


def read_delimited(content: Any, reading: Reading, path: Path) -> Table:
    """`content` is bytes, or the file at `path` as a map, copied only if it must change."""
    check_size(len(content))
    if reading.encoding:
        content = str(content, reading.encoding).encode()
    for_excel = content[:3] == _MARK or bool(reading.encoding)
    content = content[3:] if content[:3] == _MARK else content
    if b"\n" not in content[:_HEAD_BYTES]:
        content = content[:].replace(b"\r", b"\n")
    if declared := _DECLARED.match(content):
        content = content[declared.end() :]
        reading = replace(reading, separator=reading.separator or declared[1].decode())
    separator = reading.separator or _find_separator(content, reading)
    if separator == " ":
        content = _single_spaces(content[:])
    head, lines = _head(content, separator)
    layout = find_layout(head, reading)
    width, first_line = len(layout.titles), [0, *lines][min(layout.first, len(lines))]
    some = content[:_HEAD_BYTES]
    check_size(len(content), some.count(b"\n") * len(content) // len(some), width)
    frame = _read_rows(
        content if isinstance(content, bytes) else path, separator, width, first_line
    )
    # Polars makes a row of a blank line. Only in a table of one column is that a missing cell.
    if width > 1 and frame.to_series(-1).has_nulls() and re.search(_BLANK_LINE, content):
        *above, rest = content[:].split(b"\n", first_line)
        rest = re.sub(_QUOTED + _BLANK_LINE, rb"\1", b"\n" + rest)
        frame = _read_rows(b"\n".join(above) + rest, separator, width, max(first_line, 1))
    table = with_layout(frame, layout)
    return replace(table, separator=separator.replace(_NONE, "\t"), for_excel=for_excel)


def with_layout(frame: pl.DataFrame, layout: Layout) -> Table:
    """Name the columns, and drop the nameless empty columns and empty rows around the table."""
    frame = frame.rename(dict(zip(frame.columns, distinct_names(layout.titles), strict=True)))
    kept = {
        column.name: title
        for column, title in zip(frame, layout.titles, strict=True)
        if title.strip() or (column.cast(pl.String).drop_nulls().str.strip_chars() != "").any()
    }
    frame = pl.DataFrame([frame.get_column(name) for name in kept])
    if frame.height and not any(cell not in (None, "") for cell in frame.row(-1)):
        filled = pl.any_horizontal(pl.all().cast(pl.String) != "").arg_true().max()
        frame = frame[: frame.select((filled + 1).fill_null(0)).item()]
    titles = list(kept.values()) if any(layout.titles) else frame.columns
    return Table(frame, titles=titles, notes=layout.notes)


def _records(content: bytes, separator: str) -> Iterator[tuple[list[str], int]]:
    """Each with the number of its last line."""
    text = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
    for cells in reader:
        yield cells, reader.line_num


def _head(content: bytes, separator: str) -> tuple[Grid, list[int]]:
    some = content[: content.find(b"\n", _HEAD_BYTES) + 1 or None]
    if b"\0" in some:
        raise ValueError("It holds zero bytes. If it is text, name its encoding: --encoding utf-16")
    grid, lines, cells = [], [], 0
    for row, line in islice(_records(some, separator), _HEAD_ROWS):
        grid.append(row[1:] if separator == " " and row[:1] == ["#"] else row)
        lines.append(line)
        if (cells := cells + len(row)) > _HEAD_CELLS:
            break
    return grid, lines


def _single_spaces(content: bytes) -> bytes:
    if content[:1] == b" " or any(
        each in content for each in (b"  ", b"\t", b" \n", b"\n ", b" \r")
    ):
        content = re.sub(_QUOTED + _SPARE_SPACES, rb"\1", content, flags=re.MULTILINE)
    return content.replace(b"\t", b" ")


def _find_separator(content: bytes, reading: Reading) -> str:
    """The one that gives rows of one width, and cells that are numbers."""
    some, scores = content[: content.find(b"\n", _HEAD_BYTES // 16) + 1 or None], {}
    some = (
        content[: content.find(b"\n", _HEAD_BYTES) + 1 or None] if some.count(b"\n") < 20 else some
    )
    for separator in _SEPARATORS:
        if separator.encode() not in some:
            continue
        grid = _head(_single_spaces(some) if separator == " " else some, separator)[0]
        grid = [row for row in grid[reading.skip_rows or 0 :] if "".join(row).strip()]
        if grid and (width := usual_width(grid)) > 1:
            body, kinds = grid[len(grid) // 4 :], kinds_of(grid[len(grid) // 4 :])
            even = sum(len(row) == width for row in body) / len(body)
            scores[separator] = even + kinds.number.sum() / kinds.filled.sum() + _fits(grid, width)
    best = max(scores, key=scores.__getitem__, default=_NONE)
    return _NONE if best in ", " and _is_one_column(some, best, reading) else best


def _fits(grid: Grid, width: int) -> float:
    """A little more for a separator that also cuts a line with no number, such as a header."""
    first = next(row for row in grid if len(row) == width)
    return 0.25 * (not kinds_of([first]).number.any())


def _is_one_column(some: bytes, separator: str, reading: Reading) -> bool:
    """One name, over lines that are each a number with a comma or a space in it."""
    lines = [row for row in _head(some, _NONE)[0][reading.skip_rows or 0 :] if row]
    kinds = kinds_of(lines)
    named = kinds.text[0, 0] and (separator == " " or separator not in lines[0][0])
    return bool(named and kinds.number.any() and not kinds.text[1:].any())


def _read_rows(source: bytes | Path, separator: str, width: int, skipped: int) -> pl.DataFrame:
    schema = {str(column): pl.String for column in range(width)}
    try:
        return pl.read_csv(
            source,
            glob=False,
            has_header=False,
            separator=separator,
            skip_lines=skipped,
            schema=schema,
            missing_columns="insert",
        )
    except pl.exceptions.PolarsError:  # Python's reader takes stray quotes, and knows the line
        content = source if isinstance(source, bytes) else source.read_bytes()
        rows = [_fitted(*each, width) for each in _records(content, separator) if each[1] > skipped]
        return pl.DataFrame(rows, schema, orient="row")


def _fitted(cells: list[str], line: int, width: int) -> list[str | None]:
    if "".join(cells[width:]).strip():
        raise ValueError(
            f"Line {line:,} has {len(cells)} cells, but the table has {width} columns. Put quotes "
            "around a cell that holds the separator, or give --separator or --skip-rows"
        )
    if any("\n" in cell for cell in cells[-1:]) and len(cells) < width:
        raise ValueError(f"A quote that opens before line {line:,} is never closed")
    return [cell or None for cell in cells[:width]] + [None] * (width - len(cells))
