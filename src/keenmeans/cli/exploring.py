"""`keenmeans choose-k`, `keenmeans compare` and `keenmeans generate`."""

import sys
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from keenmeans.cli import options as o
from keenmeans.cli.printing import print_json, say

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from keenmeans.tables.fitting import Filled


def _read(given: dict[str, Any], metric: str | None) -> "Filled":
    """The rows that `fit` would cluster."""
    from keenmeans.segmenting import PICTURE_FORMATS
    from keenmeans.tables.destinations import check_destination
    from keenmeans.tables.fitting import as_filled
    from keenmeans.tables.reading import as_table
    from keenmeans.tables.recipe import Recipe
    from keenmeans.tables.table import Reading, Room

    if given["plot"]:
        check_destination(given["plot"], PICTURE_FORMATS, given["file"])
    reading, recipe = Reading.of(**o.among(o.READING, given)), Recipe.of(**o.among(o.RECIPE, given))
    return as_filled(
        as_table(given["file"], reading, use=recipe.use),
        reading,
        recipe,
        metric or "euclidean",
        Room(),
    )


def _save(figure: "Figure", path: Path) -> None:
    from keenmeans.segmenting import PICTURE_FORMATS
    from keenmeans.tables.destinations import replacing

    with replacing(path, PICTURE_FORMATS) as draft:
        figure.savefig(draft, dpi=120)


def choose_k(
    file: o.File,
    k_max: Annotated[
        int | None,
        Option(min=1, help="The largest k to try.", show_default="20, or more if needed"),
    ] = None,
    plot: o.Plot = None,
    as_json: o.Json = False,
    metric: o.Metric = None,
    seed: o.Seed = 0,
    use: o.Use = None,
    ignore: o.Ignore = None,
    scale: o.Scale = None,
    weight: o.Weight = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    separator: o.Separator = None,
    decimal: o.Decimal = None,
    skip_rows: o.SkipRows = None,
    header: o.Header = None,
    missing: o.Missing = None,
) -> None:
    """Find how many groups a table has, if any."""
    given = dict(locals())
    from keenmeans.cli.progress import show_progress
    from keenmeans.cli.summary import decision_lines
    from keenmeans.inputs import as_random
    from keenmeans.quality.choosing import choose

    with show_progress() as display:
        filled = _read(given, metric)
        choice = choose(filled.witnesses, k_max, as_random(seed), display)
    if plot:
        from matplotlib.figure import Figure

        from keenmeans.plot import scores

        scores(choice, ax=(figure := Figure(layout="constrained")).subplots())
        _save(figure, plot)
    if as_json:
        facts = {name: getattr(choice, name) for name in ("k", "runners_up", "at_end", "verdict")}
        print_json(facts | {"scores": choice.scores.to_dicts()})
    else:
        say(*decision_lines(filled.prepared.preparation), "", *repr(choice).splitlines())


def compare(
    file: Annotated[
        Path | None, Argument(help=f"{o.FILE_HELP} With none, a gallery of shapes.")
    ] = None,
    k: o.K = None,
    plot: Annotated[
        Path | None,
        Option(help="Where to draw the grid: .png, .svg or .pdf.", show_default="a new .png"),
    ] = None,
    as_json: o.Json = False,
    seed: o.Seed = 0,
    use: o.Use = None,
    ignore: o.Ignore = None,
    scale: o.Scale = None,
    weight: o.Weight = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    separator: o.Separator = None,
    decimal: o.Decimal = None,
    skip_rows: o.SkipRows = None,
    header: o.Header = None,
    missing: o.Missing = None,
) -> None:
    """Run k-means beside ten other clustering methods."""
    given = dict(locals())
    from matplotlib.figure import Figure

    from keenmeans import judging
    from keenmeans.cli.progress import show_progress
    from keenmeans.cli.summary import decision_lines, print_gallery
    from keenmeans.plot.maps import comparison, comparison_axes

    with show_progress() as display:
        filled = _read(given, None) if file else None
        if filled and filled.prepared.weights is not None:
            raise ValueError("compare takes no weights for rows, since most methods don't.")
        display.stage("Running the methods")
        found = (
            judging.compare(
                getattr(filled.points, "matrix", filled.witnesses.matrix), k, random_state=seed
            )
            if filled
            else judging.gallery(seed)
        )
    stem = "comparison" if file else "gallery"
    unused = (Path(stem + f"-{number}" * (number > 1) + ".png") for number in count(1))
    plot = plot or next(path for path in unused if not path.exists())
    comparison(found, ax=comparison_axes(figure := Figure(), found))
    _save(figure, plot)
    if isinstance(found, dict):
        tables = {name: each.table.to_dicts() for name, each in found.items()}
        print_json(tables) if as_json else print_gallery(tables)
    elif as_json:
        print_json({"methods": found.table.to_dicts(), "notes": found.notes})
    elif filled:
        say(*decision_lines(filled.prepared.preparation), "", *repr(found).splitlines())
    say(*[f"Wrote {plot}."] * (not as_json))


def generate(
    features: Annotated[int, Option(min=1, help="The number of columns.")] = 2,
    k: Annotated[int, Option("-k", "--clusters", min=1, help="The number of clusters.")] = 5,
    per_cluster: Annotated[int, Option(min=1, help="The rows in each.")] = 25,
    radius: Annotated[float, Option(min=0, help="Half the width of a cluster's cube.")] = 0.05,
    seed: o.Seed = 0,
    out: Annotated[
        Path | None,
        Option(
            help="A table to write; .npy gets no labels.", show_default="CSV on standard output"
        ),
    ] = None,
) -> None:
    """Make a table of known clusters in the unit cube, with each row's label."""
    import numpy as np
    import polars as pl

    from keenmeans.generating import make_clusters
    from keenmeans.tables.destinations import replacing
    from keenmeans.tables.table import Table, check_size
    from keenmeans.tables.writing import write_table

    check_size(8 * features * k * per_cluster)
    points, labels = make_clusters(features, k, per_cluster, radius, seed)
    if out and out.suffix.lower() == ".npy":
        with replacing(out) as draft:
            np.save(draft, points)
        return
    frame = pl.DataFrame(points, [f"x{column + 1}" for column in range(features)], orient="row")
    if out:
        write_table(out, Table(frame), {"label": pl.Series(labels)}, {})
    else:
        frame.with_columns(label=labels).write_csv(sys.stdout)
