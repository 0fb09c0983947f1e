"""How results print, in a terminal and in a notebook. Polars is imported only for that."""

import html
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import polars as pl

_MOST_LINES, _WIDTH = 30, 100


def as_table(columns: Mapping[str, Any]) -> "pl.DataFrame":
    import polars as pl

    return pl.DataFrame(columns, nan_to_null=True)


def listing(items: Sequence[Any], most: int = 8) -> str:
    """Such as "1, 2 and 3"."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:.3g}"
    return "" if value is None else str(value)


class Shown(ABC):
    """A table, and then some sentences."""

    @abstractmethod
    def _parts(self) -> tuple[list[str], "pl.DataFrame"]: ...

    def _cells(self) -> tuple[list[str], list[list[str]]]:
        sentences, table = self._parts()
        lines = [table.columns, *([*map(_cell, row)] for row in table.head(_MOST_LINES).rows())]
        if table.height > _MOST_LINES:
            sentences = [f"The table shows {_MOST_LINES} lines of {table.height:,}.", *sentences]
        return sentences, lines

    def __repr__(self) -> str:
        sentences, lines = self._cells()
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        table = ["  ".join(map(str.rjust, line, widths, strict=True)).rstrip() for line in lines]
        return "\n".join([*table, "", *(textwrap.fill(each, _WIDTH) for each in sentences)])

    def _repr_html_(self) -> str:
        return self.as_html()

    def as_html(self, *first: str) -> str:
        def tagged(tag: str, texts: list[str]) -> str:
            return "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)

        sentences, (names, *lines) = self._cells()
        body = "".join(f"<tr>{tagged('td', line)}</tr>" for line in lines)
        head = f"<thead><tr>{tagged('th', names)}</tr></thead>"
        return f"{tagged('p', [*first, *sentences])}<table>{head}<tbody>{body}</tbody></table>"
