"""Deciding what each column does, and turning a table into the rows that are clustered."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from keenmeans.arrays import Array, Doubles
from keenmeans.large import Shards
from keenmeans.quality.showing import listing
from keenmeans.simd.threads import default_threads, spread
from keenmeans.tables.encoders import (
    Amount,
    Category,
    as_levels,
    fit_amount,
    fit_category,
    unrounded,
)
from keenmeans.tables.numbers import Parser
from keenmeans.tables.recipe import Recipe
from keenmeans.tables.roles import Column, survey
from keenmeans.tables.table import Reading, Table, check_size
from keenmeans.tables.totals import without_total

Part = Literal["forms", "describes", "weighs", "left out"]
PARTS = {
    "forms": "forming the segments",
    "describes": "only describing them",
    "weighs": "weighing the rows",
    "left out": "left out",
}

_LEAST_FILLED = 0.2
_BLOCK_VALUES = 1 << 18


@dataclass(frozen=True)
class Decision:
    column: str
    part: Part
    reason: str
    missing: int = 0  # cells


@dataclass(frozen=True)
class Preparation:
    """With no amounts and no categories, a matrix is taken as it is."""

    amounts: tuple[Amount, ...]
    categories: tuple[Category, ...]
    described: tuple[Category, ...]  # these only describe the segments
    decisions: tuple[Decision, ...]

    @property
    def encoders(self) -> tuple[Amount | Category, ...]:
        return *self.amounts, *self.categories


class Rows(NamedTuple):
    """A table's rows that have something to go on, with NaN for a missing cell."""

    values: Any  # an array, or `Shards`
    usable: Array  # for each row of the table
    missing: int  # cells of `values`


class Prepared(NamedTuple):
    preparation: Preparation
    rows: Rows
    weights: Doubles | None
    columns: dict[str, pl.Series]  # those that form or describe the segments: numbers, or levels
    decimal_commas: bool
    unrounded: dict[int, Doubles]  # by coordinate, for the usable rows


def prepare(table: Table, reading: Reading, recipe: Recipe, trim: float = 0.0) -> Prepared:
    recipe = replace(recipe, use=()) if table.beside is not None else recipe
    if not isinstance(table.cells, pl.DataFrame) and recipe in (Recipe(), Recipe(scale="none")):
        return Prepared(Preparation((), (), (), ()), matrix_rows(table.cells), None, {}, False, {})
    frame = without_total(table.frame)
    recipe, parser = recipe.within(frame.columns), Parser(frame, reading, table.separator)
    columns = _columns(frame, parser, recipe, isinstance(table.cells, np.ndarray))
    forming, cells = _forming(columns, recipe, frame.columns), dict[str, pl.Series]()
    encoders, described, decisions = list[Any](), list[Category](), list[Decision]()
    for name in frame.columns:
        if name not in columns:
            weighs = name == recipe.row_weights
            part: Part = "weighs" if weighs else "left out"
            decisions.append(Decision(name, part, "the rows' weights" if weighs else "as asked"))
            continue
        role, reason, series = columns[name]
        weight, scale = recipe.weights.get(name, 1.0), recipe.scales.get(name, recipe.scale)
        if role != "other":
            cells[name] = series if role == "number" else as_levels(frame[name], reading.missing)
        if name not in forming:
            described += [fit_category(cells[name], 0.0)] if role == "category" else []
            reason = "mostly missing" if role != "other" and _sparse(columns[name]) else reason
            decisions.append(Decision(name, "left out" if role == "other" else "describes", reason))
            continue
        if not cells[name].count():
            raise ValueError(f"Column {name!r} is empty, so it can't form segments.")
        if role == "number":
            amount, reason = fit_amount(series, scale, weight, trim)  # type: ignore[arg-type]
        encoders.append(amount if role == "number" else fit_category(cells[name], weight))
        reason += f", with weight {weight:g}" * (weight != 1)
        decisions.append(Decision(name, "forms", reason, cells[name].null_count()))
    preparation = Preparation(
        tuple(each for each in encoders if isinstance(each, Amount)),
        tuple(each for each in encoders if isinstance(each, Category)),
        tuple(described),
        tuple(decisions),
    )
    rows = encode(preparation, cells, table.cells.shape[0])
    weights = _row_weights(parser, recipe.row_weights)
    weights = None if weights is None else weights[rows.usable[: len(weights)]]
    spread_out = {
        place: found[rows.usable[: len(found)]]
        for place, amount in enumerate(preparation.amounts)
        if (found := unrounded(amount, cells[amount.name].to_numpy())) is not None
    }
    return Prepared(preparation, rows, weights, cells, parser.decimal_commas, spread_out)


def _columns(frame: pl.DataFrame, parser: Parser, recipe: Recipe, plain: bool) -> dict[str, Column]:
    """All that aren't set aside, each with the role that the user gave it, or else its own."""
    names = [name for name in frame.columns if name not in (*recipe.ignore, recipe.row_weights)]
    told = dict.fromkeys(names, "standard") if plain else {}
    told |= dict.fromkeys(names, "category") if recipe.scale == "category" else {}
    told |= {name: scale for name, scale in recipe.scales.items() if scale != "auto"}
    used = [name if name in names else name[1:] for name in recipe.use]
    exclusive = bool(used) and recipe.use[0] in names
    columns = survey(frame, [name for name in names if name not in told], parser, used, exclusive)
    for name in set(told) & set(names):
        if told[name] == "category":
            columns[name] = Column("category", "categories", frame[name])
        else:
            columns[name] = Column("number", "numbers", parser.required(name))
    for name in used:
        role, kind, cells = columns.get(name, Column("other", "the rows' weights", frame[name]))
        if role == "other" and (name not in columns or cells.dtype.is_nested()):
            raise ValueError(f"Column {name!r} holds {kind}, so it can't form segments.")
        if role == "other":
            numeric = cells.dtype == pl.Float64
            columns[name] = Column("number" if numeric else "category", kind, cells)
    return columns


def _sparse(column: Column) -> bool:
    """Its cells would be more imputed than known."""
    return column.cells.count() < _LEAST_FILLED * len(column.cells)


def _forming(columns: dict[str, Column], recipe: Recipe, names: list[str]) -> set[str]:
    if recipe.use and recipe.use[0] in names:
        return set(recipe.use)

    def filled(role: str) -> set[str]:
        return {name for name, each in columns.items() if each.role == role and not _sparse(each)}

    asked = {name[1:] for name in recipe.use} | set(recipe.scales) | set(recipe.weights)
    asked = {name for name in asked & set(columns) if columns[name].role != "other"}
    if forming := (filled("number") or filled("category")) | asked:
        return forming
    kinds = dict.fromkeys(f"{name!r} ({column.kind})" for name, column in columns.items())
    raise ValueError(
        f"No column can form segments: there are only {listing(list(kinds))}. Name one with --use."
        if kinds
        else "Every column is left out."
    )


def _row_weights(parser: Parser, name: str | None) -> Doubles | None:
    if name is None:
        return None
    weights = parser.required(name)
    if len(bad := (weights.is_null() | (weights < 0)).arg_true()):
        raise ValueError(f"The weight in row {bad[0] + 1:,} of {name!r} is missing or negative.")
    if not weights.sum():
        raise ValueError(f"Every weight in {name!r} is zero.")
    return weights.to_numpy()


def encode(preparation: Preparation, cells: dict[str, pl.Series], count: int) -> Rows:
    """Any rows up to `count` beyond the cells' are not usable."""
    encoders = preparation.encoders
    arrays = [each.as_array(cells[each.name]) for each in encoders]
    height, width = len(arrays[0]), sum(each.width for each in encoders)
    check_size(8 * height * width)
    values, step = np.empty((height, width)), 1 + _BLOCK_VALUES // min(width, _BLOCK_VALUES // 2048)

    def encode_span(_: int, start: int, stop: int) -> None:
        for first in range(start, stop, step):  # in blocks, so that transposing stays in cache
            some = slice(first, min(first + step, stop))
            parts = zip(encoders, arrays, strict=True)
            values[some] = np.vstack([each.encode(array[some]) for each, array in parts]).T

    spread(encode_span, height, 10 * values.size, default_threads(), step)
    usable, missing = np.arange(count) < height, sum(cells[e.name].null_count() for e in encoders)
    if missing:
        usable[:height] = ~np.isnan(values).all(1)
        missing -= len(encoders) * int(height - usable.sum())
    return Rows(values if usable[:height].all() else values[usable[:height]], usable, missing)


def matrix_rows(values: Any) -> Rows:
    """The matrix itself, unless it has a missing cell. `Shards` may have none."""
    usable = np.ones(values.shape[0], bool)
    if isinstance(values, Shards) or values.dtype.kind != "f" or not np.isnan(values.min()):
        return Rows(values, usable, 0)
    if len(infinite := np.argwhere(np.isinf(values))):  # while rows have the file's numbers
        raise ValueError(f"X contains infinity at row {infinite[0, 0]}, column {infinite[0, 1]}.")
    usable[:] = ~np.isnan(values).all(1)
    values = values[usable]
    return Rows(values, usable, int(np.isnan(values).sum()))
