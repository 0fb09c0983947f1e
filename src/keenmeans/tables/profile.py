"""What each segment is like, in the table's own terms."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from keenmeans.algorithms.exemplars import NO_ROW, closest_members
from keenmeans.arrays import Array, Doubles, sums_by_label
from keenmeans.quality.showing import Shown, as_table
from keenmeans.tables.encoders import Amount
from keenmeans.tables.naming import Line, name_segments, traits_of

TYPICAL, _MOST_SHOWN_COLUMNS, _LONGEST_CELL = 3, 24, 60
_MOST_TRIMMED = 100
_LEAST_LEVEL_SPREAD = 0.3  # so that a rare level makes no great contrast


@dataclass(frozen=True)
class Segment:
    number: int
    name: str
    size: int
    share: float
    radius: float
    traits: tuple[str, ...]
    typical: tuple[int, ...]  # the rows nearest its centre, counted from 0
    examples: tuple[tuple[str, ...], ...]  # the cells of the first three


@dataclass(frozen=True)
class FarRow:
    row: int  # counted from 0
    distance: float
    cells: tuple[str, ...]


@dataclass(frozen=True)
class Rank:
    column: str
    separation: float  # the share of its variance that lies between the segments
    forms: bool


@dataclass(frozen=True, repr=False)
class Profile(Shown):
    """Three tables: `segments`, `centres` and `columns`."""

    parts: tuple[Segment, ...]
    lines: tuple[Line, ...]
    ranks: tuple[Rank, ...]
    example_columns: tuple[str, ...]
    trimmed: tuple[FarRow, ...] = ()  # the farthest

    @property
    def segments(self) -> pl.DataFrame:
        """Each one's name, size, what sets it apart, and its most typical rows."""
        fields = "name", "size", "share", "radius", "traits", "typical"
        lines = [(part.number, *(getattr(part, name) for name in fields)) for part in self.parts]
        return pl.DataFrame(
            [[list(cell) if isinstance(cell, tuple) else cell for cell in line] for line in lines],
            ["segment", *fields],
            orient="row",
            infer_schema_length=None,
        )

    @property
    def centres(self) -> pl.DataFrame:
        """Each column's mean in its own units, or each level's share: in all, and by segment."""
        values = {
            str(part.number): [line.values[place] for line in self.lines]
            for place, part in enumerate(self.parts)
        }
        names, overall = [line.label for line in self.lines], [line.overall for line in self.lines]
        return as_table({"column": names, "all": overall, **values})

    @property
    def columns(self) -> pl.DataFrame:
        """The columns, by how much they separate the segments."""
        return pl.DataFrame(self.ranks)

    def _parts(self) -> tuple[list[str], pl.DataFrame]:
        sentences = [
            f"{part.number}: {'; '.join(part.traits)}." for part in self.parts if part.traits
        ]
        return sentences[:30], self.segments["segment", "name", "size", "share"]


class Members(NamedTuple):
    """The rows that have a segment."""

    rows: Array  # their numbers in the table
    places: Array  # each one's segment, by its place among them
    distances: Doubles
    weights: Doubles | None
    k: int
    trimmed: Array  # the numbers of the rows that were trimmed instead
    trimmed_distances: Doubles


def _means(members: Members, values: Doubles) -> tuple[Doubles, Doubles, float]:
    """Of the cells that are not missing: each segment's weight and mean, and the mean of all."""
    places, weights = members.places, members.weights
    if np.isnan(values.min()):
        known = ~np.isnan(values)
        places = places[known]
        values = values[known]
        weights = None if weights is None else weights[known]
    totals = np.bincount(places, weights, members.k).astype(np.float64)
    sums = sums_by_label(places, values if weights is None else values * weights, members.k)
    return (
        totals,
        sums / np.where(totals > 0, totals, np.nan),
        sums.sum() / (totals.sum() or np.nan),
    )


def _listed(values: Doubles) -> tuple[float | None, ...]:
    return tuple(value if np.isfinite(value) else None for value in values.tolist())


def _amount(members: Members, cells: pl.Series, encoder: Amount | None) -> tuple[list[Line], float]:
    """Contrasts are on the scale that is clustered, where a few huge values don't drown them."""
    values = cells.to_numpy()
    totals, means, overall = _means(members, values)
    offsets, compressed = means - overall, encoder is not None and encoder.compressed
    if encoder and compressed:
        values = encoder.encode(values)[0]
        _, scaled, middle = _means(members, values)
        offsets = scaled - middle
    else:
        middle = overall
    values = np.nan_to_num(values - middle, copy=False)
    unit = max(values.max(), -values.min()) or 1
    values /= unit
    weighted = values if members.weights is None else values * members.weights
    spread = (np.einsum("i,i", weighted, values) / (totals.sum() or 1)) ** 0.5 or 1
    contrasts = np.nan_to_num(offsets / unit / spread)
    whole = bool((cells.head(1000) % 1 == 0).all())
    line = Line(
        cells.name,
        None,
        whole,
        _listed(np.array([overall]))[0],
        _listed(means),
        tuple(contrasts.tolist()),
    )
    return [line], float(totals @ contrasts**2 / (totals.sum() or 1))


def _category(members: Members, cells: pl.Series) -> tuple[list[Line], float]:
    levels = cells.drop_nulls().unique().sort().to_list()
    codes = cells.cast(pl.Enum(levels)).to_physical().cast(pl.Int64).fill_null(len(levels))
    pairs, size = codes.to_numpy() * members.k + members.places, (len(levels) + 1) * members.k
    counts = np.bincount(pairs, members.weights, size).reshape(-1, members.k)[:-1]
    totals, whole = counts.sum(0), counts.sum() or 1
    shares, overall = counts / np.where(totals > 0, totals, np.nan), counts.sum(1) / whole
    offsets, variances = np.nan_to_num(shares - overall[:, None]), overall * (1 - overall)
    contrasts = offsets / np.sqrt(variances).clip(_LEAST_LEVEL_SPREAD)[:, None]
    lines = [
        Line(
            cells.name,
            level,
            False,
            float(overall[i]),
            _listed(shares[i]),
            tuple(contrasts[i].tolist()),
        )
        for i, level in enumerate(levels)
    ]
    return lines, float((offsets**2 @ totals).sum() / whole / (variances.sum() or 1))


def _typical(members: Members, complete: Array, count: int) -> list[Array]:
    """An imputed row lies near its centre only because it was put there, so it comes last."""
    scores = members.distances + ~complete * members.distances.max()
    found = closest_members(members.places, scores, members.k, min(count, len(scores)))[0]
    return [members.rows[each[each != NO_ROW]] for each in found]


def make_profile(
    members: Members,
    numbers: list[int],
    columns: dict[str, pl.Series],
    encoders: dict[str, Amount | None],
    complete: Array,
    frame: pl.DataFrame | None,
    count: int,
) -> Profile:
    """`encoders` has the columns that form the segments, and `frame` the cells of the `count`
    typical rows."""
    found = {}
    for name, cells in columns.items():
        cells = cells if len(cells) == len(members.rows) else cells[members.rows]
        numeric = cells.dtype == pl.Float64
        found[name] = (
            _amount(members, cells, encoders.get(name)) if numeric else _category(members, cells)
        )
    ranks = [Rank(name, min(share, 1.0), name in encoders) for name, (_, share) in found.items()]
    ranks.sort(key=lambda rank: -round(rank.separation, 9))
    lines = [line for rank in ranks for line in found[rank.column][0]]
    names = name_segments([line for line in lines if line.column in encoders], numbers)
    sizes = np.bincount(members.places, minlength=members.k)
    typical = _typical(members, complete, count)
    unit = members.distances.max() or 1
    totals, squares, _ = _means(members, (members.distances / unit) ** 2)
    shown = (
        pl.DataFrame() if frame is None else pl.DataFrame(frame.get_columns()[:_MOST_SHOWN_COLUMNS])
    )

    def cells_of(row: int) -> tuple[str, ...]:
        return tuple(map(_cell, shown.row(row))) if shown.width else ()

    farthest = np.argsort(-members.trimmed_distances, kind="stable")[:_MOST_TRIMMED]
    far = members.trimmed[farthest].tolist(), members.trimmed_distances[farthest].tolist()
    trimmed = tuple(
        FarRow(row, distance, cells_of(row)) for row, distance in zip(*far, strict=True)
    )
    parts = tuple(
        Segment(
            number,
            names[place],
            int(sizes[place]),
            float(totals[place] / totals.sum()),
            float(np.nan_to_num(squares[place]) ** 0.5 * unit),
            traits_of(lines, place),
            tuple(typical[place].tolist()),
            tuple(cells_of(row) for row in typical[place][:TYPICAL] if shown.width),
        )
        for place, number in enumerate(numbers)
    )
    return Profile(parts, tuple(lines), tuple(ranks), tuple(shown.columns), trimmed)


def _cell(value: object) -> str:
    return "" if value is None else str(value)[:_LONGEST_CELL]
