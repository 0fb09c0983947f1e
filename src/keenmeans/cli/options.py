"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

READING = "sheet", "encoding", "separator", "decimal", "skip_rows", "header", "missing"
RECIPE = "use", "ignore", "scale", "weight"
RULES = "size_min", "size_max", "balanced", "trim"


def among(names: tuple[str, ...], given: dict[str, Any]) -> dict[str, Any]:
    return {name: given[name] for name in names}


def _reading(*names: str, help: str) -> Any:
    return Option(*names, help=help, rich_help_panel="Reading the file", show_default=False)


def _column(help: str, metavar: str) -> Any:
    return Option(help=help, metavar=metavar, rich_help_panel="Columns", show_default=False)


FILE_HELP = (
    "CSV or other text (- for standard input), xlsx, Parquet, Arrow, JSON Lines, .npy, .fvecs, "
    "or a folder of shards."
)
File = Annotated[Path, Argument(help=FILE_HELP)]
K = Annotated[
    int | None,
    Option("-k", "--clusters", min=1, help="The number of segments.", show_default="chosen"),
]
Out = Annotated[
    Path | None,
    Option(help="Write the labelled table: .csv, .tsv, .xlsx, .parquet, .arrow, .jsonl or .npy."),
]
Plot = Annotated[Path | None, Option(help="Draw a picture: .png, .svg or .pdf.")]
Metric = Annotated[
    Literal["euclidean", "cosine"] | None,
    Option(help="Cosine compares only directions.", show_default="euclidean"),
]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="The same seed gives the same result.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]

Use = Annotated[
    list[str] | None,
    _column("Only these form the segments; +NAME adds one to the usual ones.", "A,B"),
]
Ignore = Annotated[list[str] | None, _column("Leave these out.", "A,B")]
Scale = Annotated[
    list[str] | None,
    _column("auto, standard, log, none or category: for all, or for one.", "[NAME=]HOW"),
]
Weight = Annotated[
    list[str] | None,
    _column("A column that weighs the rows; or, with a number, its own weight.", "NAME[=W]"),
]


def _rule(*names: str, help: str, **bounds: Any) -> Any:
    return Option(*names, help=help, rich_help_panel="Sizes and outliers", **bounds)


SizeMin = Annotated[int | None, _rule(help="The fewest rows in a segment.", min=1)]
SizeMax = Annotated[int | None, _rule(help="The most rows in a segment.", min=1)]
Balanced = Annotated[bool, _rule("--balanced", help="Segments of equal size, to within a row.")]
Trim = Annotated[
    float | None,
    _rule(help="Leave out this share of the rows, the farthest, such as 0.01.", metavar="SHARE"),
]


def _large(help: str, metavar: str) -> Any:
    return Option(help=help, metavar=metavar, rich_help_panel="Large files of vectors")


MaxMemory = Annotated[str | None, _large("Work block by block within this, such as 2GB.", "SIZE")]
Scheduler = Annotated[
    str | None, _large("Run on this Dask cluster, which can read the file.", "ADDRESS")
]
Device = Annotated[str | None, _large("Fit on this NVIDIA GPU: cuda, cuda:1 and so on.", "NAME")]
Checkpoint = Annotated[Path | None, _large("Keep the progress here, and go on from it.", "FILE")]

Sheet = Annotated[str | None, _reading(help="A workbook's sheet, by name.")]
Encoding = Annotated[str | None, _reading(help="If it is not UTF-8: cp1252, utf-16 and so on.")]
Separator = Annotated[str | None, _reading(help="What parts the cells: one character, or tab.")]
Decimal = Annotated[str | None, _reading(help="The decimal mark: . or ,")]
SkipRows = Annotated[int | None, _reading(help="The number of title lines above the table.")]
Header = Annotated[
    bool | None, _reading("--header/--no-header", help="Whether the first line is names.")
]
Missing = Annotated[list[str] | None, _reading(help="Text that also means a missing cell.")]
