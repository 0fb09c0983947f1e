"""`keenmeans fit` and `keenmeans predict`."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from keenmeans.cli import options as o
from keenmeans.cli.printing import print_json, say, warn

_PASSED_ON = "match", "metric", "init", "refine", "max_iter", "max_memory", "checkpoint", "device"


def _connected(address: str | None) -> AbstractContextManager[object]:
    if address is None:
        return nullcontext()
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("--scheduler needs Dask: pip install 'keenmeans[dask]'") from None
    client: AbstractContextManager[object] = Client(address, timeout=10)
    return client


def fit(
    file: o.File,
    k: o.K = None,
    out: o.Out = None,
    report: Annotated[Path | None, Option(help="Write a report, as one .html file.")] = None,
    model: Annotated[
        Path | None, Option(help="Save the segments, for predict and --match.")
    ] = None,
    match: Annotated[
        Path | None, Option(help="Keep the segment numbers of this saved model.")
    ] = None,
    plot: o.Plot = None,
    as_json: o.Json = False,
    metric: o.Metric = None,
    init: Annotated[
        Literal["k-means++", "random", "farthest", "hierarchical"],
        Option(help="How to choose the start."),
    ] = "k-means++",
    refine: Annotated[
        Literal["auto", "none", "standard", "thorough"],
        Option(help="How hard to look for a better optimum."),
    ] = "auto",
    n_init: Annotated[
        int | None,
        Option(min=1, help="Keep the best of this many starts.", show_default="1; random: 10"),
    ] = None,
    max_iter: Annotated[int, Option(min=0, help="The most iterations in a descent.")] = 300,
    seed: o.Seed = 0,
    exemplars: Annotated[
        int | None, Option(min=1, help="List so many rows nearest each centre.")
    ] = None,
    size_min: o.SizeMin = None,
    size_max: o.SizeMax = None,
    balanced: o.Balanced = False,
    trim: o.Trim = None,
    max_memory: o.MaxMemory = None,
    checkpoint: o.Checkpoint = None,
    device: o.Device = None,
    scheduler: o.Scheduler = None,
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
    """Find the segments in a table, explain them, and say how good they are."""
    given = o.among((*o.READING, *o.RECIPE, *o.RULES, *_PASSED_ON), locals())
    from keenmeans.cli.progress import show_progress
    from keenmeans.cli.rehearsing import rehearse, sharing_the_compiling
    from keenmeans.cli.summary import as_facts, print_summary
    from keenmeans.segmenting import PICTURE_FORMATS, REPORT_FORMATS, segment
    from keenmeans.tables.destinations import check_destination
    from keenmeans.tables.writing import TABLE_FORMATS

    outputs = [(out, TABLE_FORMATS), (report, REPORT_FORMATS), (model, ()), (plot, PICTURE_FORMATS)]
    for place, (path, formats) in enumerate(outputs):
        if path:
            check_destination(path, formats, file, match, *(each for each, _ in outputs[:place]))
    if checkpoint:
        check_destination(checkpoint, (), file, match, *(path for path, _ in outputs))
    given |= {"dask": bool(scheduler)} | ({"exemplars": exemplars} if exemplars else {})
    with _connected(scheduler), show_progress(max_iter) as display, sharing_the_compiling():
        found = segment(
            file, k or "auto", n_init=n_init or "auto", random_state=seed, observer=display, **given
        )
        writers = found.write_table, found.write_report, found.save, found.write_map
        for (path, _), write in zip(outputs, writers, strict=True):
            if path:
                display.stage(f"Writing {path.suffix}")
                write(path)
        if display.compiled:
            rehearse(found.fitted)
    if as_json:
        print_json(as_facts(found.fitted))
    else:
        print_summary(found.fitted.model, [path for path, _ in outputs if path], bool(exemplars))
    warn(*found.fitted.model.summary.cautions)


def predict(
    model: Annotated[Path, Argument(help="A file that fit --model saved.")],
    file: o.File,
    out: o.Out = None,
    allow_drift: Annotated[
        bool, Option("--allow-drift", help="Go on though a column has other units, or is empty.")
    ] = False,
    as_json: o.Json = False,
    max_memory: o.MaxMemory = None,
    scheduler: o.Scheduler = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    separator: o.Separator = None,
    decimal: o.Decimal = None,
    skip_rows: o.SkipRows = None,
    header: o.Header = None,
    missing: o.Missing = None,
) -> None:
    """Give the rows of a new table to saved segments."""
    reading = o.among((*o.READING, "max_memory"), locals())
    from keenmeans.cli.progress import show_progress
    from keenmeans.cli.summary import assignment_facts, print_assignment
    from keenmeans.segmenting import load
    from keenmeans.tables.destinations import check_destination
    from keenmeans.tables.writing import TABLE_FORMATS

    if out:
        check_destination(out, TABLE_FORMATS, file, model)
    with _connected(scheduler), show_progress():
        segments = load(model)
        assignment = segments.assign(file, allow_drift=allow_drift, dask=bool(scheduler), **reading)
        if out:
            assignment.write(out)
    facts = assignment_facts(segments.fitted, assignment)
    if as_json:
        print_json(facts)
    else:
        print_assignment(segments.profile, facts)
        say(*[f"Wrote {out}."] * bool(out))
    warn(*assignment.drift)
