"""What the user says about the columns, over and above what keenmeans would decide."""

import difflib
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from keenmeans.quality.showing import listing

SCALES = "auto", "standard", "log", "none", "category"


@dataclass(frozen=True)
class Recipe:
    use: tuple[str, ...] = ()  # in place of the usual columns, or beside them if each starts with +
    ignore: tuple[str, ...] = ()
    scale: str = "auto"
    scales: dict[str, str] = field(default_factory=dict)
    weights: dict[str, float] = field(default_factory=dict)  # of columns
    row_weights: str | None = None  # the column that holds them

    def __post_init__(self) -> None:
        for scale in (self.scale, *self.scales.values()):
            if scale not in SCALES:
                raise ValueError(f"A scale must be one of {', '.join(SCALES)}, not {scale!r}.")
        for name, weight in self.weights.items():
            if not 0 < weight < math.inf:
                raise ValueError(f"The weight of {name!r} must be above 0, not {weight}.")

    @classmethod
    def of(cls, use: Any, ignore: Any, scale: Any, weight: Any) -> Self:
        """`scale` is a scale, a mapping from columns to scales, or a list like ["none", "a=log"].
        `weight` is a column of row weights, a mapping from columns to their weights, or a list."""
        scale, scales = _settings(scale)
        rows, weights = _settings(weight)
        try:
            numbers = {name: float(each) for name, each in weights.items()}
        except (TypeError, ValueError) as error:
            raise ValueError(f"A column's weight must be a number: {error}.") from None
        return cls(_names(use), _names(ignore), scale or "auto", scales, numbers, rows)

    def within(self, columns: Sequence[str]) -> Recipe:
        """With every name as the table spells it."""

        def each(names: Iterable[str]) -> list[str]:
            parts = ([name] if find(name, columns) else name.split(",") for name in names)
            return [require(part, columns) for names in parts for part in names]

        added = [name[:1] == "+" and not find(name, columns) for name in self.use]
        use = each(name[plus:] for name, plus in zip(self.use, added, strict=True))
        if both := set(use) & set(each(self.ignore)):
            raise ValueError(f"Column {min(both)!r} is both used and ignored.")
        return Recipe(
            tuple(f"+{name}" if all(added) else name for name in use),
            tuple(each(self.ignore)),
            self.scale,
            {name: scale for names, scale in self.scales.items() for name in each([names])},
            {name: weight for names, weight in self.weights.items() for name in each([names])},
            self.row_weights and require(self.row_weights, columns),
        )


def _names(given: Any) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(map(str, () if given is None else given))


def _settings(given: Any) -> tuple[str | None, dict[str, Any]]:
    """What stands alone, and what is given as NAME=VALUE."""
    if isinstance(given, Mapping):
        return None, {str(name): value for name, value in given.items()}
    parts = [each.rpartition("=") for each in _names(given)]
    alone = [value for _, sign, value in parts if not sign]
    return alone[-1] if alone else None, {name: value for name, sign, value in parts if sign}


def _loosely(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())


def find(name: str, columns: Sequence[str]) -> str | None:
    """The column of that name or, failing that, the only one that differs in case or spaces."""
    if name in columns:
        return name
    like = [column for column in columns if _loosely(column) == _loosely(name)]
    return like[0] if len(like) == 1 else None


def require(name: str, columns: Sequence[str]) -> str:
    if (found := find(name, columns)) is not None:
        return found
    close = difflib.get_close_matches(name, columns, 1)
    hint = f"Did you mean {close[0]!r}?" if close else f"It has {listing(columns)}."
    raise ValueError(f"The table has no column {name!r}. {hint}")
