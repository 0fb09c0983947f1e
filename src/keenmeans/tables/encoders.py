"""Turning one column into the coordinates that are clustered."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
import polars as pl

from keenmeans.arrays import Array, Doubles
from keenmeans.tables.numbers import cleaned

Scale = Literal["auto", "standard", "log", "none"]

MOST_LEVELS = 200
_SURVEYED = 20_000
_STRONG_SKEW, _MILD_SKEW = 1.25, 0.4
_KNEES = 4 * 0.7 ** np.arange(13)  # tried in turn, in the usual distance from the column's edge
_TWO_GROUPS, _LIKE_SPREADS, _LEAST_GROUP = 0.8, 2.5, 0.02
_MOSTLY_ONE_VALUE = 0.8
_FINE_STEP = 0.05  # of a coordinate: gaps this narrow mislead no test
_LEVELS_TOO = ["none", "nil", "unknown"]  # missing among numbers, but real answers in a category
_FLAGS = {"0": "false", "1": "true", "false": "0", "true": "1"}


@dataclass(frozen=True)
class Amount:
    """With u = (x - origin) / unit, the coordinate is (f(u) - mean) * factor. If it is compressed,
    f(u) = sign(u) ln(1 + |u|), and otherwise f(u) = u."""

    name: str
    origin: float
    unit: float
    compressed: bool
    mean: float
    factor: float
    sizes: tuple[float, float, float]  # of the values that aren't 0: a small, the median, the most
    quantiles: tuple[float, float, float]  # at 1%, 50% and 99%
    missing: float  # the share of cells

    width = 1

    def as_array(self, numbers: pl.Series) -> Array:
        return numbers.to_numpy()

    def encode(self, values: Array) -> Doubles:
        """Of shape (width, rows), with NaN for a missing cell."""
        scaled = _scaled(values, self.origin, self.unit, self.compressed)
        scaled -= self.mean
        scaled *= self.factor
        return scaled[None]


def _scaled(values: Array, origin: float, unit: float, compressed: bool) -> Doubles:
    scaled = np.asarray(values - origin)
    scaled /= unit
    return np.copysign(np.log1p(np.abs(scaled)), scaled) if compressed else scaled


@dataclass(frozen=True)
class Category:
    """A coordinate for each level, so that two rows that differ are `weight` apart. An indicator
    is never scaled by its variance, which would let a rare level decide the clusters."""

    name: str
    levels: tuple[str, ...]
    weight: float
    missing: float

    @property
    def width(self) -> int:
        return len(self.levels)

    def as_array(self, levels: pl.Series) -> Array:
        """Each row's place among the levels: -1 for one never seen, and NaN for none."""
        places = levels.cast(pl.Enum(self.levels), strict=False).to_physical().cast(pl.Float32)
        return places.fill_null(-1).set(levels.is_null(), None).to_numpy()

    def encode(self, places: Array) -> Doubles:
        found = np.equal.outer(np.arange(self.width), places) * (self.weight * math.sqrt(0.5))
        return np.where(np.isnan(places), np.nan, found)


def as_levels(cells: pl.Series, missing: tuple[str, ...], known: tuple[str, ...] = ()) -> pl.Series:
    """Text in which 1, 1.0 and 1,00 are one level, as are true and TRUE. Each is read alone, so
    that any table gives the same. If the `known` levels are 0 and 1, false and true match them."""
    distinct = cells.cast(pl.String).unique().drop_nulls()
    words = distinct.str.strip_chars()
    real = words.str.to_lowercase().is_in(_LEVELS_TOO) & ~words.is_in(missing)
    levels = words.zip_with(real, cleaned(distinct, missing))
    levels = levels.str.replace(r"^(-?\d+)[.,]0*$", "$1").str.replace(
        r"^(-?\d+)[.,](\d*?)0*$", "$1.$2"
    )
    levels = levels.str.replace(r"(?i)^true$", "true").str.replace(r"(?i)^false$", "false")
    if known and set(known) <= _FLAGS.keys():
        levels = levels.replace({_FLAGS[each]: each for each in known})
    return cells.cast(pl.String).replace_strict(distinct, levels, return_dtype=pl.String)


def unrounded(amount: Amount, values: Array) -> Doubles | None:
    """For a count or a rating: its coordinate with each value spread over its step, since the gaps
    between its levels would look like gaps between groups."""
    some = surveyed(values)
    steps = np.diff(np.unique(some[~np.isnan(some)]))
    if not 2 <= len(steps) < len(some) / 3 or np.median(steps) > 1.01 * steps.min():
        return None
    if steps.min() * amount.factor / amount.unit < _FINE_STEP:
        return None
    below, own, above = (amount.encode(values + side * steps.min())[0] for side in (-1, 0, 1))
    shares = np.random.default_rng(list(amount.name.encode())).random(len(values))
    return np.asarray((below + own + shares * (above - below)) / 2)


def fit_category(levels: pl.Series, weight: float) -> Category:
    found = levels.drop_nulls().unique().sort()
    if len(found) > MOST_LEVELS:
        raise ValueError(
            f"Column {levels.name!r} has {len(found):,} categories, and one that forms the "
            f"segments may have {MOST_LEVELS}. Group them, or leave it out."
        )
    return Category(levels.name, tuple(found), weight, levels.null_count() / len(levels))


def surveyed(values: Array) -> Array:
    """A sample, in order."""
    return np.sort(values[_surveyed_places(len(values))] if len(values) > _SURVEYED else values)


@lru_cache(1)
def _surveyed_places(count: int) -> Array:
    return np.sort(np.random.default_rng(0).integers(count, size=_SURVEYED))


def magnitudes(some: Array) -> Array:
    return np.abs(some[some != 0]) if some.any() else np.zeros(1)


def fit_amount(
    numbers: pl.Series, scale: Scale, weight: float, trim: float = 0.0
) -> tuple[Amount, str]:
    """Returns what was done, in words, too. Values that may be trimmed don't set the scale."""
    values = numbers.drop_nulls().to_numpy()
    some, (low, high) = surveyed(values), (float(values.min()), float(values.max()))
    if not math.isfinite(high - low):
        raise ValueError(f"Column {numbers.name!r} spans more than float64 can hold.")
    small, middle = np.quantile(magnitudes(some), [0.05, 0.5]).tolist()
    sizes = small, middle, max(-low, high)
    quantiles = tuple(np.quantile(some, [0.01, 0.5, 0.99]).tolist())
    if (edge := int(min(trim, 0.25) * len(some))) and some[edge] < some[-1 - edge]:
        low, high = float(some[edge]), float(some[-1 - edge])
        values, some = values.clip(low, high), some.clip(low, high)
    origin, unit, compressed = low, (high - low) or 1.0, False
    if scale in ("auto", "log") and (found := _compression((some - low) / unit, scale == "log")):
        origin, unit, compressed = (high if found < 0 else low), unit * abs(found), True
    scaled = _scaled(values, origin, unit, compressed)
    scaled -= (mean := float(scaled.mean()))
    spread, done = math.sqrt(np.einsum("i,i", scaled, scaled) / len(scaled)), "standardised"
    usual = some[len(some) // 2]
    if scale == "none":
        origin, unit, mean, spread, done = 0.0, 1.0, 0.0, 1.0, "as it is"
    elif scale != "standard" and low < high and np.mean(some == usual) > _MOSTLY_ONE_VALUE:
        others = scaled[values != usual] - scaled[np.argmax(values == usual)]
        spread, done = float(np.sqrt(np.mean(others**2))), "scaled like a flag, as mostly one value"
    amount = Amount(
        numbers.name,
        origin,
        unit,
        compressed,
        mean,
        weight / (spread or 1),
        sizes,
        quantiles,
        numbers.null_count() / len(numbers),
    )
    return amount, f"compressed{' for its skew' * (scale == 'auto')}, then " * compressed + done


def _skew(ordered: Doubles) -> float:
    """With the extremes pulled in, so that a few outliers are no skew."""
    edge = max(len(ordered) // 200, 1 if len(ordered) > 20 else 0)
    values = ordered.clip(ordered[edge], ordered[-1 - edge])
    values = values - values.mean()
    squares = values * values
    return float(squares @ values / len(values) / (squares.mean() ** 1.5 or 1))


def _compression(ordered: Doubles, forced: bool) -> float | None:
    """For values from 0 to 1: the largest unit in which a logarithm leaves little skew, or None if
    none is needed. It is negative where the tail is on the left."""
    skew = _skew(ordered)
    side = -1 if skew < 0 and not forced else 1
    ordered = ordered if side > 0 else 1 - ordered[::-1]
    if not ordered.any() or (not forced and (abs(skew) < _STRONG_SKEW or _is_two_groups(ordered))):
        return None
    knees = np.median(ordered[ordered > 0]) * _KNEES
    enough = (knee for knee in knees if not forced and _skew(np.log1p(ordered / knee)) < _MILD_SKEW)
    return side * float(next(enough, knees[-1]))


def _is_two_groups(ordered: Doubles) -> bool:
    """A small group beside a large one is skewed too, but compressing would only blur the two."""
    count, offsets = len(ordered), ordered - ordered.mean()
    below = np.arange(1, count)
    gains = offsets.cumsum()[:-1] ** 2 * count / (below * (count - below))
    cut = int(gains.argmax()) + 1
    apart = gains.max() > _TWO_GROUPS * (offsets @ offsets) and count - cut > _LEAST_GROUP * count
    alike = ordered[cut:].std() < _LIKE_SPREADS * ordered[:cut].std()
    return bool(apart and alike and _skew(ordered[:cut]) < _STRONG_SKEW)
