"""How a new table's columns differ from those that the segments were made from."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from keenmeans.arrays import Array
from keenmeans.quality.showing import counted, listing
from keenmeans.tables.encoders import Amount, Category, magnitudes, surveyed

_FEWEST, _FEWEST_FOR_SHIFT = 5, 30  # rows
_SURVEYED_CELLS = 1 << 20
_MANY = 0.1  # of the rows
_OTHER_UNITS, _BEYOND, _MORE_MISSING = 20, 3, 0.3


class Drift(NamedTuple):
    message: str
    severe: bool = False  # whether the labels would be meaningless


def _missing(encoder: Amount | Category, cells: pl.Series) -> Iterator[Drift]:
    share = cells.null_count() / len(cells)
    if share == 1:  # which chance allows in a few rows, or in a column that was mostly missing
        severe = len(cells) >= _FEWEST and encoder.missing ** len(cells) < 0.01
        yield Drift(f"Column {encoder.name!r} is all missing.", severe)
    elif share > encoder.missing + _MORE_MISSING and len(cells) >= _FEWEST:
        yield Drift(
            f"Column {encoder.name!r} is {share:.0%} missing, against {encoder.missing:.0%} before."
        )


def amount_drift(amount: Amount, numbers: pl.Series) -> Iterator[Drift]:
    yield from _missing(amount, numbers)
    if not len(some := surveyed(numbers.drop_nulls().to_numpy())):
        return
    (small, usual, most), (low, middle, high) = amount.sizes, amount.quantiles
    size, large = np.quantile(magnitudes(some), [0.5, 0.9]).tolist()
    grown = size > _OTHER_UNITS * usual and (size > most or len(some) >= _FEWEST_FOR_SHIFT)
    shrunk = 0 < _OTHER_UNITS * size < usual and (
        _BEYOND * large < small or len(some) >= _FEWEST_FOR_SHIFT
    )
    median = float(np.median(some))
    if usual and (grown or shrunk):
        yield Drift(
            f"Column {amount.name!r} seems to have other units: its usual size is {size:.3g}, "
            f"against {usual:.3g} before.",
            bool(np.count_nonzero(some) >= _FEWEST),
        )
    elif len(some) >= _FEWEST and (far := np.mean(np.abs(some) > _OTHER_UNITS * most)) > _MANY:
        yield Drift(
            f"Column {amount.name!r} seems to have other units in {far:.0%} of its rows.", True
        )
    elif (
        len(some) >= _FEWEST_FOR_SHIFT
        and np.mean(np.abs(some - (low + high) / 2) > high - low) > _MANY
    ):
        yield Drift(f"Column {amount.name!r} has many values far beyond {low:.4g} to {high:.4g}.")
    elif len(some) >= _FEWEST and not low <= median <= high:
        yield Drift(
            f"Column {amount.name!r} has shifted: its median is {median:.4g}, against "
            f"{middle:.4g} before."
        )
    elif len(some) >= _FEWEST_FOR_SHIFT and some[0] == some[-1] and low < middle < high:
        yield Drift(f"Column {amount.name!r} is now {median:.4g} in every row.")


def matrix_drift(donors: Array, values: Array) -> Iterator[Drift]:
    """Its cells are taken together, and held against those of the fit's typical rows."""
    some = values[:: 1 + values.size // _SURVEYED_CELLS]
    size, usual = (float(np.nanmax(np.abs(each, dtype=float), 1).mean()) for each in (some, donors))
    if usual and not usual / _OTHER_UNITS < size < usual * _OTHER_UNITS:
        message = f"The matrix seems to have other units: {size:.3g}, against {usual:.3g} before."
        yield Drift(message, len(values) >= _FEWEST)


def category_drift(category: Category, levels: pl.Series) -> Iterator[Drift]:
    """A category of no weight only describes the segments, so its drift changes no label."""
    yield from (
        Drift(each.message, each.severe and category.weight > 0)
        for each in _missing(category, levels)
    )
    unseen = levels.drop_nulls().filter(~levels.drop_nulls().is_in(category.levels))
    if len(unseen):
        names = listing([repr(each[:40]) for each in unseen.unique().sort()])
        effect = "They match no segment's." if category.weight else "It doesn't affect the labels."
        yield Drift(
            f"Column {category.name!r} has unseen categories in {counted(len(unseen), 'row')}: "
            f"{names}. {effect}"
        )
