"""The commands and their options. The engine is imported late, so that help is quick."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from keenmeans import __version__

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"keenmeans {__version__}")
        raise typer.Exit


@app.callback()
def _keenmeans(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Fast, exact k-means."""


@app.command(epilog="Example: keenmeans fit examples/penguins.csv -k 3 --out labelled.csv")
def fit(
    file: Annotated[Path, typer.Argument(help="A .csv, .parquet or .npy file.")],
    k: Annotated[int, typer.Option("-k", "--clusters", min=1, help="The number of clusters.")],
    out: Annotated[
        Path | None, typer.Option(help="Write each row's cluster to a .csv, .parquet or .npy file.")
    ] = None,
    init: Annotated[
        Literal["k-means++", "random", "farthest"], typer.Option(help="How to choose the start.")
    ] = "k-means++",
    refine: Annotated[
        Literal["auto", "none", "standard", "thorough"],
        typer.Option(help="How hard to look for a better optimum."),
    ] = "auto",
    metric: Annotated[
        Literal["euclidean", "cosine"], typer.Option(help="Cosine compares only directions.")
    ] = "euclidean",
    n_init: Annotated[
        int | None,
        typer.Option(
            min=1, help="Keep the best of this many starts.", show_default="1; random: 10"
        ),
    ] = None,
    max_iter: Annotated[int, typer.Option(min=1, help="The most iterations in a descent.")] = 300,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Seed for the start.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Cluster a file's rows: a table's numeric columns, standardised, or a .npy file as it is."""
    from keenmeans.algorithms.settings import Settings
    from keenmeans.cli.progress import show_progress
    from keenmeans.cli.summary import print_json, print_summary
    from keenmeans.tables.clustering import cluster_table, rehearse
    from keenmeans.tables.reading import read_table
    from keenmeans.tables.writing import check_destination, write_labels

    settings = Settings(k, init, n_init or "auto", max_iter, refine=refine)
    if out:
        check_destination(out, file)
    table = read_table(file)
    with show_progress(settings) as display:
        clustering = cluster_table(table, settings, metric, seed, display)
        if display.compiled:
            rehearse(clustering)
    if out:
        write_labels(out, table, clustering.labels)
    if as_json:
        print_json(clustering)
    else:
        print_summary(clustering, out)
    for caution in clustering.result.cautions():
        print(f"Warning: {caution}", file=sys.stderr)


def main() -> None:
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], "keenmeans", standalone_mode=False))
    except typer.TyperException as error:
        message, status = error.format_message(), 2
    except (ValueError, OSError, MemoryError) as error:
        message, status = str(error) or "Out of memory.", 1
    print("Error:", *message.split(), file=sys.stderr)
    sys.exit(status)
