"""What a column is: an amount, a category, or something that can't form clusters."""

import re
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from keenmeans.tables.numbers import Parser, cleaned, look_like_numbers

Role = Literal["number", "category", "other"]

_ID_WORDS = "id ids uid uuid guid pk code zip zipcode postcode phone ssn sku"
_ID_ENDINGS = "id no nr num nbr number nummer key index idx acct account"
_CODE_WORDS = (
    "branch category channel class cluster country department gender group industry kind label "
    "plan race region segment sex state status store target tier type year zone"
)
_AMOUNT_WORDS = (
    "age amount children count days frequency hours items kids level months n num of orders "
    "purchases qty quality quantity rating score size stars tenure total visits years"
)
_DAY_WORDS = (
    "birthday born closed created date datetime datum dob dt due joined opened registered signup "
    "since timestamp updated"
)
_DATE_WORDS = f"{_DAY_WORDS} at day epoch month time ts"
_DATE = (
    r"^(?:\d{4}[-/.]\d{1,2}(?:[-/.]\d{1,2})?|\d{1,2}[-/.]\d{1,2}[-/.]\d{2,4}|\d{1,2}:\d\d(?::\d\d)?"
    r"|-?\d+ days?|\d{1,2}[- ]\p{L}{3,9}\.?[- ]\d{2,4}|\p{L}{3,9}\.? \d{1,2},? \d{4})(?:[T ].*)?$"
)
# As yyyymm, as yyyymmdd, and as seconds or milliseconds since 1970.
_DATE_RANGES = (190001, 210012), (19000101, 21001231), (6e8, 4e9), (6e11, 4e12)
_EXCEL_DAYS = 20_000, 60_000
_MOST_LEVELS, _MOST_CODES, _SURVEYED = 50, 10, 5000
_LEAST_COUNTER, _LEAST_NAMED_ID, _LEAST_ID = 8, 1000, 10**8
_RATINGS = 3  # so many columns on one short scale are answers to questions, and no codes


class Column(NamedTuple):
    role: Role
    kind: str  # in words
    cells: pl.Series  # float64 if it holds numbers


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _named_as_id(name: str) -> bool:
    words = _words(name)
    return bool(words) and (words[-1] in _ID_WORDS.split() or words[0] in ("id", "unnamed"))


def _may_be_id(name: str) -> bool:
    """Such a name may also be an amount's: "price_index", or "calls_no"."""
    letters = "".join(_words(name))
    return _named_as_id(name) or (
        letters.endswith(tuple(_ID_ENDINGS.split())) and not letters.endswith(("paid", "bid"))
    )


def survey(
    frame: pl.DataFrame, names: list[str], parser: Parser, used: list[str], exclusive: bool
) -> dict[str, Column]:
    """A stray cell stops the work, unless its column is of ids, or is not among the only ones
    that are `used`."""
    columns = {}
    for name in names:
        try:
            columns[name] = _classify(frame, name, parser)
        except ValueError:
            if name in used or not (exclusive or _may_be_id(name)):
                raise
            columns[name] = Column("other", "numbers mixed with text", frame[name])
    scales: dict[object, list[str]] = {}
    for name, column in columns.items():
        if column.kind == "integer codes" and not set(_words(name)) & set(_CODE_WORDS.split()):
            scales.setdefault(column.cells.max(), []).append(name)
    for names in scales.values():
        for name in names if len(names) >= _RATINGS else ():
            columns[name] = Column("number", "numbers", columns[name].cells)
    return columns


def _classify(frame: pl.DataFrame, name: str, parser: Parser) -> Column:
    cells = frame[name]
    if cells.dtype.is_temporal():
        return Column("other", "dates or times", cells)
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object):
        return Column("other", "nested values", cells)
    numbers = None if cells.dtype in (pl.Categorical, pl.Enum) else parser.numbers(name)
    if numbers is None:
        return _classify_text(cells)
    role, kind = _classify_numbers(numbers.drop_nulls(), cells, name == frame.columns[0])
    return Column(role, kind, numbers)


def _classify_text(cells: pl.Series) -> Column:
    some = cleaned(cells.gather_every(1 + len(cells) // _SURVEYED)).drop_nulls()
    if len(some) and some.str.contains(_DATE).sum() >= 0.9 * len(some):
        return Column("other", "dates or times", cells)
    if some.n_unique() <= _MOST_LEVELS:
        levels = cleaned(cells.unique()).drop_nulls().n_unique()
        if levels < 2:
            return Column("other", "constant" if levels else "empty", cells)
        if levels <= min(_MOST_LEVELS, max(2, cells.count() // 2)):
            return Column("category", f"{levels} categories", cells)
    if (like := look_like_numbers(some)).sum() > len(some) / 4:
        return Column(
            "other", f"numbers mixed with text such as {some.filter(~like).first()!r:.40}", cells
        )
    return Column("other", "names or free text", cells)


def _classify_numbers(numbers: pl.Series, cells: pl.Series, first: bool) -> tuple[Role, str]:
    if not len(numbers):
        return "other", "empty"
    values, name = numbers.to_numpy(), numbers.name
    low, high, words = values.min(), values.max(), set(_words(name))
    if low == high:
        return "other", "constant"
    some = values[:: 1 + len(values) // _SURVEYED]
    if len(np.unique(some)) <= 2 and ((values == low) | (values == high)).all() and len(values) > 3:
        return "category", "a flag"
    if words & set(_DAY_WORDS.split()) and _EXCEL_DAYS[0] <= low <= high <= _EXCEL_DAYS[1]:
        return "other", "dates or times"
    in_dates = any(start <= low and high <= end for start, end in _DATE_RANGES)
    if in_dates and words & set(_DATE_WORDS.split()):
        return "other", "dates or times"
    if (some % 1).any() or (values % 1).any():
        return "number", "numbers"
    levels, counts = np.unique(values, return_counts=True)
    repeats = 3 * len(levels) <= len(values)
    padded = cells.dtype == pl.String and cells.head(_SURVEYED).str.contains(r"^0\d+$").any()
    if (_named_as_id(name) and "of" not in words) or padded:
        few = repeats and len(levels) <= _MOST_LEVELS
        return ("category", "integer codes") if few else ("other", "ids or codes")
    distinct = len(levels) >= 0.98 * len(values) >= _LEAST_COUNTER and high >= _LEAST_NAMED_ID
    serial = low <= 1 and high - low < len(levels) > 2 * _MOST_CODES and counts.max() <= _MOST_CODES
    if _may_be_id(name) and (distinct or serial):
        return "other", "ids or codes"
    if len(levels) == len(values) and (kind := _unique_kind(values, levels, first)):
        return "other", kind
    if not repeats or words & set(_AMOUNT_WORDS.split()):
        return "number", "numbers"
    if set(_words(name)[-1:]) & set(_CODE_WORDS.split()):
        coded = len(levels) <= (_MOST_CODES if "year" in words else _MOST_LEVELS) or low in (0, 1)
        coded &= high - low < 2 * len(levels) or len(levels) <= _MOST_CODES
    else:
        tapers = len(levels) > 3 and 4 * len(levels) * counts[-1] < len(values)  # as counts do
        coded = low in (0, 1) and high - low + 1 == len(levels) <= _MOST_CODES and not tapers
    if coded:
        return (
            ("category", "integer codes")
            if len(levels) <= _MOST_LEVELS
            else ("other", "ids or codes")
        )
    return "number", "numbers"


def _unique_kind(values: np.ndarray, levels: np.ndarray, first: bool) -> str | None:
    """What whole numbers that never repeat are, if they are no amounts."""
    steps = np.diff(values)
    if len(values) < _LEAST_COUNTER:
        return "a row counter" if first and values[0] in (0, 1) and (steps == 1).all() else None
    in_order = (steps > 0).all() or (steps < 0).all()
    if levels[-1] - levels[0] < len(levels) or (in_order and np.median(np.abs(steps)) <= 2):
        return "a row counter"
    same_length = levels[0] >= _LEAST_ID and len(f"{levels[0]:.0f}") == len(f"{levels[-1]:.0f}")
    return "ids or codes" if same_length and first else None
