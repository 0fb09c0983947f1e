"""Printing a clustering, for people or as JSON."""

import json
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from keenmeans.arrays import Array
from keenmeans.tables.clustering import Clustering

_MOST_CLUSTERS, _MOST_COLUMNS = 30, 24
_WIDEST = 30
_STOPS = {
    "no_change": "no row changed cluster",
    "tol": "the centres had settled",
    "max_iter": "it reached --max-iter",
}

Column = tuple[str, list[str]]


def print_json(clustering: Clustering) -> None:
    prepared, result = clustering.prepared, clustering.result
    clusters = zip(
        clustering.sizes.tolist(), clustering.radii.tolist(), clustering.centres, strict=True
    )
    summary = {
        "rows": len(prepared.complete),
        "unassigned": clustering.unassigned,
        "columns": prepared.columns,
        "left_out": prepared.left_out,
        "standardised": prepared.scaling is not None,
        "metric": clustering.metric,
        "k": len(result.centres),
        "inertia": _finite(result.inertia),
        "n_iter": len(result.history),
        "converged": result.converged,
        "stop_reason": result.stop_reason,
        "clusters": [
            {"cluster": number, "size": size, "radius": _finite(radius), "centre": centre.tolist()}
            for number, (size, radius, centre) in enumerate(clusters)
        ],
    }
    print(json.dumps(summary))


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None  # JSON has no infinity


def print_summary(clustering: Clustering, out: Path | None) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    prepared, result = clustering.prepared, clustering.result
    console.print(
        f"{_count(len(result.centres), 'cluster')} of {_count(len(result.labels), 'row')}, "
        f"on {_count(len(prepared.columns), 'column')}{', standardised' * bool(prepared.scaling)}"
        f"{', by cosine' * (clustering.metric == 'cosine')}",
        style="bold",
    )
    for table in _tables(_columns(clustering), console.width):
        console.print(table)
    for note in _notes(clustering, out):
        console.print(note, soft_wrap=True)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _printable(name: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in name) or "(unnamed)"


def _numbers(values: Array) -> list[str]:
    """All with the same decimals: three digits of the largest, and two of their differences."""
    peak = float(np.abs(values).max())
    if not 1e-4 <= peak < 1e13:
        return [f"{value:.4g}" for value in values]
    spread = max(float(np.ptp(values)), peak * 1e-9) if np.ptp(values) else peak
    decimals = max(0, 2 - math.floor(math.log10(peak)), 1 - math.floor(math.log10(spread)))
    return [f"{value:z,.{decimals}f}" for value in values]


def _columns(clustering: Clustering) -> list[Column]:
    shown, names = slice(_MOST_CLUSTERS), clustering.prepared.columns
    columns = [
        ("rows", [f"{size:,}" for size in clustering.sizes[shown]]),
        ("share", [f"{share:.1%}" for share in clustering.shares[shown]]),
        ("radius", _numbers(clustering.radii[shown])),
    ]
    if len(names) <= _MOST_COLUMNS:
        for name, values in zip(names, clustering.centres[shown].T, strict=True):
            columns.append((_printable(name), _numbers(values)))
    return columns


def _tables(columns: list[Column], width: int) -> list[Table]:
    """A line for each cluster or, if that takes fewer tables, a column for each."""
    upright = [("cluster", [str(number) for number in range(len(columns[0][1]))]), *columns]
    lines = zip(*([name, *cells] for name, cells in upright), strict=True)
    turned = [(name, cells) for name, *cells in lines]
    return [_table(page) for page in min(_pages(upright, width), _pages(turned, width), key=len)]


def _pages(columns: list[Column], width: int) -> list[list[Column]]:
    """Share the columns out so that each shows whole, and repeat the first on every page."""
    widths = [2 + min(max(map(cell_len, [name, *cells])), _WIDEST) for name, cells in columns]
    pages: list[list[Column]] = []
    room = 0
    for column, needed in zip(columns[1:], widths[1:], strict=True):
        if needed > room:
            pages.append(columns[:1])
            room = width - widths[0]
        pages[-1].append(column)
        room -= needed
    return pages


def _table(columns: list[Column]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, padding=(0, 0, 0, 1), pad_edge=False)
    for name, _ in columns:
        table.add_column(Text(name), justify="right", max_width=_WIDEST, overflow="fold")
    for row in zip(*(cells for _, cells in columns), strict=True):
        table.add_row(*row)
    return table


def _notes(clustering: Clustering, out: Path | None) -> Iterator[str]:
    prepared, result = clustering.prepared, clustering.result
    if len(result.centres) > _MOST_CLUSTERS:
        yield f"These are the {_MOST_CLUSTERS} largest clusters; --json lists all."
    if len(prepared.columns) > _MOST_COLUMNS:
        yield "The centres are too wide to show; --json lists them."
    if prepared.left_out:
        yield f"Left out, as not numeric: {', '.join(map(_printable, prepared.left_out))}."
    if clustering.unassigned:
        yield f"Unassigned, for missing cells: {_count(clustering.unassigned, 'row')}."
    yield (
        f"Sum of squares {result.inertia:,.6g}. The last descent ended after "
        f"{_count(len(result.history), 'iteration')}, when {_STOPS[result.stop_reason]}."
    )
    if out:
        yield f"Wrote {out}."
