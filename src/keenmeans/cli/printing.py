"""Text and tables for a terminal. Nothing from a user's file is taken as markup or as a control."""

import json
import sys
from collections.abc import Sequence
from typing import Any

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

_WIDEST = 44

Column = tuple[str, list[str]]


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def say(*lines: str, style: str = "") -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    for line in lines:
        console.print(printable(line), style=style, soft_wrap=True)


def warn(*messages: str) -> None:
    for message in messages:
        print("Warning:", printable(message), file=sys.stderr)


def print_json(facts: Any) -> None:
    import msgspec  # it writes null for NaN and infinity, which JSON lacks

    print(json.dumps(msgspec.json.decode(msgspec.json.encode(facts))))


def print_columns(columns: list[Column], left: Sequence[int] = ()) -> None:
    """Over several tables if they are too wide, each with the first column. Those numbered in
    `left` are text."""
    console = Console(highlight=False)
    widths = [2 + min(max(map(cell_len, [name, *cells])), _WIDEST) for name, cells in columns]
    pages: list[list[int]] = []
    room = 0
    for number, needed in enumerate(widths[1:], 1):
        if needed > room:
            pages.append([0])
            room = console.width - widths[0]
        pages[-1].append(number)
        room -= needed
    for page in pages:
        table = Table(box=box.SIMPLE_HEAD, padding=(0, 0, 0, 1), pad_edge=False)
        for number in page:
            table.add_column(
                Text(printable(columns[number][0])),
                justify="left" if number in left else "right",
                max_width=_WIDEST,
                overflow="fold",
            )
        for row in zip(*(columns[number][1] for number in page), strict=True):
            table.add_row(*(Text(printable(cell)) for cell in row))
        console.print(table)
