"""Reading numbers as people write them."""

from collections.abc import Iterable

import polars as pl

from keenmeans.tables.table import Reading

MISSING = (
    *("", "na", "n/a", "n.a.", "n.a", "nan", "null", "none", "nil", "missing", "unknown", "<na>"),
    *("?", "-", "--", "---", "\u2013", "\u2014", ".", "..", "...", "\\n", "(blank)", "nat"),
    *("#n/a", "#na", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"),
)
_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|PLN|kr\.?|zł|Kč)"
_MINUS, _GROUP = r"[-\u{2212}\u{2013}]", r"[\s'\u{2019}]"
_DIGITS = rf"(?:\d{{1,3}}(?:{_GROUP}\d{{3}})+|\d*)(?:[.,]\d+)*[.,]?(?:[eE][-+]?\d+)?"
# A sign, a currency and a percent sign may stand on either side of the digits.
_WRITTEN = (
    rf"^'?(?:(?:{_MINUS}|[+(%]|{_CURRENCY})\s*){{0,3}}({_DIGITS})"
    rf"(?:\s*(?:{_MINUS}|[)%]|{_CURRENCY})){{0,3}}$"
)
_ACCOUNTING_ZERO = rf"^(?:{_CURRENCY}\s*{_MINUS}|{_MINUS}\s*{_CURRENCY})$"
_NEGATIVE = rf"^[^\d]*{_MINUS}|{_MINUS}[^\d]*$|\(.*\)"
_VALID = {
    point: rf"^(?:\d*|[1-9]\d{{0,2}}(?:[{group}]\d{{2,3}})*[{group}]\d{{3}})"
    rf"(?:[{point}]\d*)?(?:[eE][-+]?\d+)?$"
    for point, group in (".,", ",.")
}
_SURVEYED = 2000
_MOSTLY, _FEW_STRAYS = 0.9, 2


def cleaned(column: pl.Series, missing: Iterable[str] = ()) -> pl.Series:
    """Text without its surrounding spaces, and with null for each spelling of "missing"."""
    cells, words = pl.first().str.strip_chars(), [*MISSING, *(each.lower() for each in missing)]
    kept = pl.when(~cells.str.to_lowercase().is_in(words)).then(cells)
    return column.cast(pl.String).to_frame().select(kept).to_series()


def _digits(cells: pl.Series) -> pl.Series:
    """What is left of a number without its signs and spaces, and null for any other text."""
    digits = cells.str.extract(_WRITTEN).str.replace_all(_GROUP, "")
    return digits.set(~digits.str.contains(r"^[.,]?\d").fill_null(False), None)


def look_like_numbers(cells: pl.Series) -> pl.Series:
    digits = _digits(cells)
    valid = digits.str.contains(_VALID["."]) | digits.str.contains(_VALID[","])
    return valid.fill_null(False) | cells.cast(pl.Float64, strict=False).is_not_null()


def _votes(digits: pl.Series) -> tuple[int, int]:
    """How many cells can only have a decimal point, and how many only a decimal comma."""
    point, comma = (digits.str.contains(_VALID[mark]) for mark in ".,")
    return int((point & ~comma).sum()), int((comma & ~point).sum())


def _surveyed(column: pl.Series) -> pl.Series:
    return column.gather_every(1 + len(column) // _SURVEYED)


class Parser:
    """Reads one table's columns. Cells such as 1.234 follow the decimal mark that others show."""

    def __init__(self, frame: pl.DataFrame, reading: Reading, separator: str | None) -> None:
        self._frame, self._reading, self._separator = frame, reading, separator
        self._table_votes: tuple[int, int] | None = None
        self._plain: dict[str, pl.Series] = {}
        self.decimal_commas = False
        if reading.decimal != ",":  # at once, on all threads
            cast = pl.col(pl.String).cast(pl.Float64, strict=False)
            self._plain = frame.select(cast).rechunk().to_dict()

    def numbers(self, name: str, required: bool = False) -> pl.Series | None:
        """The column as float64, with null for a missing cell; or None if it holds no numbers.
        A few other cells among numbers are an error, as are any at all if it is `required`."""
        column = self._frame[name]
        if column.dtype.is_numeric() or (required and column.dtype in (pl.Boolean, pl.Null)):
            numbers = column.cast(pl.Float64)
        elif column.dtype in (pl.String, pl.Categorical, pl.Enum):
            if (parsed := self._parse(column.cast(pl.String), required)) is None:
                return None
            numbers = parsed
        elif required:
            raise ValueError(f"Column {name!r} must hold numbers, but has the type {column.dtype}.")
        else:
            return None
        if self._reading.missing:
            marks = pl.Series(self._reading.missing).cast(pl.Float64, strict=False).drop_nulls()
            numbers = numbers.set(numbers.is_in(marks.implode()).fill_null(False), None)
        if not numbers.is_finite().all():
            numbers = numbers.fill_nan(None)
            if len(rows := numbers.is_infinite().arg_true()):
                raise _stray(column, rows[0])
        return numbers

    def required(self, name: str) -> pl.Series:
        numbers = self.numbers(name, required=True)
        assert numbers is not None
        return numbers

    def _parse(self, column: pl.Series, required: bool) -> pl.Series | None:
        missing, plain = self._reading.missing, self._plain.get(column.name)
        if plain is not None and (plain.count() or not column.count()):
            others = column.filter(plain.is_null()) if plain.has_nulls() else column.clear()
            if not (len(others) and cleaned(others, missing).count()) and (
                self._separator in (",", None) or self._mark(_surveyed(column), column) == "."
            ):
                return plain
        some = cleaned(_surveyed(column.drop_nulls()), missing).drop_nulls()
        some = some.str.replace(_ACCOUNTING_ZERO, "0")
        if not required and len(some) and look_like_numbers(some).sum() < len(some) / 2:
            return None
        cells = cleaned(column, missing).str.replace(_ACCOUNTING_ZERO, "0")
        digits = _digits(cells)
        point = self._mark(digits, column)
        digits = digits.set(~digits.str.contains(_VALID[point]).fill_null(False), None)
        digits = digits.str.replace_all("," if point == "." else ".", "", literal=True)
        numbers = digits.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        numbers *= 1 - 2 * cells.str.contains(_NEGATIVE).cast(pl.Int8)
        strays = cells.is_not_null() & numbers.is_null()
        if not strays.any():
            self.decimal_commas |= point == ","
            return numbers
        odd = cells.filter(strays)
        few = (
            numbers.count() >= _MOSTLY * cells.count()
            or odd.filter(~look_like_numbers(odd)).n_unique() <= _FEW_STRAYS
        )
        if required or few:
            raise _stray(column, strays.arg_true()[0])
        return None

    def _mark(self, digits: pl.Series, column: pl.Series) -> str:
        if self._reading.decimal:
            return self._reading.decimal
        points, commas = _votes(digits)
        if not points and not commas:
            marked = column.filter(column.str.contains(r"\d[.,]\d"))
            if not len(marked):
                return "."
            points, commas = _votes(_digits(marked))
            points, commas = (points, commas) if points or commas else self._others_votes()
            usual = self._separator == "," or (self._separator != ";" and "," not in marked[0])
            if bool(points) == bool(commas) and not usual:
                raise ValueError(
                    f"Column {column.name!r} has {marked[0]!r}, which may show decimals or "
                    "thousands. Name the decimal mark with --decimal . or --decimal ,"
                )
        return "," if commas > points else "."

    def _others_votes(self) -> tuple[int, int]:
        if self._table_votes is None:
            texts = [_surveyed(column) for column in self._frame if column.dtype == pl.String]
            self._table_votes = _votes(_digits(cleaned(pl.concat(texts))))
        return self._table_votes


def _stray(column: pl.Series, row: int) -> ValueError:
    cell = str(column[row]).strip()[:40]
    return ValueError(
        f"Column {column.name!r} holds numbers, but row {row + 1:,} has {cell!r}. Correct it, "
        f"count it as missing with --missing {cell!r}, or leave the column out with --ignore."
    )
