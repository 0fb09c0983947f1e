"""Putting what sets a segment apart into words."""

import math
from collections import Counter
from dataclasses import dataclass

_NOTABLE, _STRIKING = 0.35, 1.5  # contrasts
_MOST_TRAITS, _USUAL_WORDS, _MOST_WORDS = 4, 2, 4


@dataclass(frozen=True)
class Line:
    """A numeric column's means, or the shares of one level of a category."""

    column: str
    level: str | None
    whole: bool  # whether it holds whole numbers
    overall: float | None
    values: tuple[float | None, ...]  # for each segment
    contrasts: tuple[float, ...]  # their distances from `overall`, in standard deviations

    @property
    def label(self) -> str:
        return self.column if self.level is None else f"{self.column}: {self.level}"

    def texts(self) -> list[str]:
        """`overall` and then the values, for people."""
        if self.level is None:
            return number_texts([self.overall, *self.values])
        return ["" if each is None else f"{each:.0%}" for each in (self.overall, *self.values)]


def number_texts(values: list[float | None]) -> list[str]:
    """All with the same decimals: three digits of the largest, and two of their differences."""
    known = [value for value in values if value is not None] or [0.0]
    peak, spread, form = max(map(abs, known)), max(known) - min(known), ".4g"
    if 1e-4 <= peak < 1e13:
        spread = max(spread, peak * 1e-9) if spread > peak * 1e-12 else peak
        form = f"z,.{max(0, 2 - math.floor(math.log10(peak)), 1 - math.floor(math.log10(spread)))}f"
    return ["" if value is None else format(value, form) for value in values]


def _standing_out(lines: list[Line], place: int) -> list[Line]:
    """One line for each column. Of a category, only a level that the segment has more of."""

    def strength(line: Line) -> float:
        contrast = round(line.contrasts[place], 6)
        return abs(contrast) if line.level is None else contrast

    found: dict[str, Line] = {}
    for line in sorted(
        (each for each in lines if strength(each) >= _NOTABLE), key=strength, reverse=True
    ):
        found.setdefault(line.column, line)
    return list(found.values())


def _words(line: Line, place: int) -> str:
    name, contrast = line.column.replace("_", " "), line.contrasts[place]
    if line.level is not None:
        return f"{name} {line.level}"
    countable = line.whole and name.endswith("s") and not name.endswith(("ss", "us"))
    amount = ("few", "many") if countable else ("low", "high")
    name = f"column {name}" if name.isdigit() and len(name) < 4 else name
    return f"{'very ' * (abs(contrast) > _STRIKING)}{amount[contrast > 0]} {name}"


def name_segments(lines: list[Line], numbers: list[int]) -> list[str]:
    """Two traits each, and more only where two segments would have one name."""
    if not lines:
        return [f"segment {number}" for number in numbers]
    words = [
        [_words(line, place) for line in _standing_out(lines, place)[:_MOST_WORDS]]
        for place in range(len(numbers))
    ]
    chosen = [each[:_USUAL_WORDS] for each in words]
    for count in range(_USUAL_WORDS + 1, _MOST_WORDS + 1):
        uses = Counter(map(frozenset, chosen))
        chosen = [
            more[:count] if uses[frozenset(each)] > 1 else each
            for each, more in zip(chosen, words, strict=True)
        ]
    uses = Counter(map(frozenset, chosen))
    return [
        (", ".join(each) or "near the average") + f" ({number})" * (uses[frozenset(each)] > 1)
        for each, number in zip(chosen, numbers, strict=True)
    ]


def traits_of(lines: list[Line], place: int) -> tuple[str, ...]:
    def trait(line: Line) -> str:
        only = Line(line.column, line.level, False, line.overall, (line.values[place],), ())
        overall, own = only.texts()
        told = own if line.level is None else f"{line.level} in {own}"
        return f"{line.column} is {told}, against {overall} in all"

    return tuple(map(trait, _standing_out(lines, place)[:_MOST_TRAITS]))
