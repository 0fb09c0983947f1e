"""`segment` and `load`: from a table to explained segments, and the same segments later."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from keenmeans.algorithms.results import Observer
from keenmeans.algorithms.settings import MAX_ITER, Rules, Settings, check_count
from keenmeans.arrays import Ints
from keenmeans.devices import find_device, wants_gpu
from keenmeans.inputs import Seed, as_random
from keenmeans.tables.assigning import Assignment, assign
from keenmeans.tables.destinations import replacing
from keenmeans.tables.fitting import Job, segment_table
from keenmeans.tables.model import Appraisal, Fitted, Problem
from keenmeans.tables.model_file import read_model, write_model
from keenmeans.tables.preparing import Decision
from keenmeans.tables.profile import TYPICAL, Profile
from keenmeans.tables.reading import as_table
from keenmeans.tables.recipe import Recipe
from keenmeans.tables.table import Reading, Room

REPORT_FORMATS, PICTURE_FORMATS = (".html", ".htm"), (".png", ".svg", ".pdf")


class DriftWarning(UserWarning):
    """A column differs from the one that the segments were made from."""


class Segmentation:
    """Segments of a table, from `segment` or `load`."""

    def __init__(
        self,
        fitted: Fitted,
        appraise: Callable[[], Appraisal],
        assignment: Assignment | None,
        source: Path | None,
    ) -> None:
        self.fitted, self._appraise = fitted, appraise
        self._assignment, self._source = assignment, source and source.resolve()

    @property
    def k(self) -> int:
        return len(self.fitted.centres)

    @property
    def labels(self) -> Ints:
        """The segment of each row of the table, or -1 if it is trimmed or has nothing to go on."""
        return self.fitted.labels

    @property
    def profile(self) -> Profile:
        return self.fitted.model.profile

    @property
    def decisions(self) -> list[Decision]:
        """What was done with each column."""
        return list(self.fitted.model.preparation.decisions)

    @property
    def findings(self) -> list[Problem]:
        return list(self.fitted.model.summary.problems)

    @property
    def verdict(self) -> str:
        return " ".join(self.fitted.model.summary.verdict)

    @cached_property
    def _appraisal(self) -> Appraisal:
        return self._appraise()

    def predict(self, table: Any, *, allow_drift: bool = False, **reading: Any) -> Ints:
        """The segment of each row of another table, whose columns are matched by name. A column
        that has drifted gives a `DriftWarning`; or, if the labels would be meaningless, an error
        unless `allow_drift`."""
        assignment = self.assign(table, allow_drift=allow_drift, **reading)
        for message in assignment.drift:
            warnings.warn(message, DriftWarning, stacklevel=2)
        return assignment.labels

    def assign(
        self,
        table: Any,
        *,
        allow_drift: bool = False,
        max_memory: int | str | None = None,
        dask: bool = False,
        **reading: Any,
    ) -> Assignment:
        """As `predict`, but with the distances, the drift as a list, and `write`."""
        options = _remembering(Reading.of(**reading), self.fitted)
        room, use = Room(max_memory, dask), self.fitted.model.recipe.use
        return assign(self.fitted, as_table(table, options, room, use), options, room, allow_drift)

    def write_table(self, path: str | PathLike[str]) -> None:
        """The fitted table as it came, with two more columns: `segment` and `distance`."""
        if self._assignment is None:
            raise ValueError("A model file holds no table. Use assign(table).write(path).")
        self._assignment.write(path)

    def write_report(self, path: str | PathLike[str]) -> None:
        """One HTML file that needs no network."""
        from keenmeans.report.page import render  # it imports Matplotlib

        with replacing(Path(path), REPORT_FORMATS, self._source) as draft:
            draft.write_text(render(self.fitted.model, self._appraisal), "utf-8")

    def write_map(self, path: str | PathLike[str]) -> None:
        """The report's map of the rows, as a picture."""
        from keenmeans.report.pictures import map_of_rows

        with replacing(Path(path), PICTURE_FORMATS, self._source) as draft:
            map_of_rows(self._appraisal).savefig(draft)

    def save(self, path: str | PathLike[str]) -> None:
        with replacing(Path(path), (), self._source) as draft:
            write_model(draft, self.fitted, self._appraisal)

    def __repr__(self) -> str:
        return f"{self.profile!r}\n\n{self.verdict}"

    def _repr_html_(self) -> str:
        return self.profile.as_html(self.verdict)


def _remembering(reading: Reading, fitted: Fitted) -> Reading:
    """A word that meant "missing" still does. The other options belong to one file."""
    return replace(reading, missing=(*fitted.model.reading.missing, *reading.missing))


def segment(
    table: Any,
    k: int | str = "auto",
    *,
    use: Any = None,
    ignore: Any = None,
    scale: Any = None,
    weight: Any = None,
    match: Segmentation | str | PathLike[str] | None = None,
    metric: str | None = None,
    size_min: int | None = None,
    size_max: int | None = None,
    balanced: bool = False,
    trim: float | None = None,
    init: str = "k-means++",
    n_init: int | str = "auto",
    refine: str = "auto",
    max_iter: int = MAX_ITER,
    random_state: Seed = 0,
    exemplars: int = TYPICAL,
    max_memory: int | str | None = None,
    checkpoint: str | PathLike[str] | None = None,
    dask: bool = False,
    device: str | None = None,
    observer: Observer | None = None,
    **reading: Any,
) -> Segmentation:
    """Read, prepare and cluster a table, and explain the result.

    Parameters
    ----------
    table : path, frame or array
    k : int or "auto"
        If the rows have no separate groups, "auto" takes the best of the arbitrary partitions.
    use, ignore : list of str
        The columns that form the segments, and those to leave out. "+name" adds to the usual ones.
    scale : str or dict
        "auto", "standard", "log", "none" or "category": for all columns, or by name.
    weight : str or dict
        A column that holds the rows' weights, or the weights of columns by name.
    match : Segmentation or path
        Earlier segments, whose numbers are kept where they match. Its options are the defaults.
    size_min, size_max, balanced, trim
        As for `KMeans`. Size limits need k.
    metric, init, n_init, refine, max_iter, random_state, max_memory, checkpoint
        As for `KMeans`.
    exemplars : int
        How many of each segment's most typical rows the profile lists.
    dask : bool
        Whether a file of vectors is read, and kept, by Dask's workers.
    device : str
        "cuda" runs the fit itself on the GPU. The rest stays on the processor.
    observer : Observer
        Hears of the progress.
    **reading
        sheet, encoding, separator, decimal, skip_rows, header and missing.

    Examples
    --------
    >>> segment({"spend": [1, 2, 3, 50, 52], "name": list("abcde")}, 2).labels.tolist()
    [0, 0, 0, 1, 1]
    """
    if k != "auto":
        check_count("k", k)
    check_count("exemplars", exemplars)
    if wants_gpu(device, None):
        if dask:
            raise ValueError("The GPU can't be combined with Dask.")
        find_device(device)  # before a long read
    room, saved = Room(max_memory, dask), Path(checkpoint) if checkpoint else None
    options, recipe = Reading.of(**reading), Recipe.of(use, ignore, scale, weight)
    old = match and (match if isinstance(match, Segmentation) else load(match)).fitted
    rules = Rules(size_min, size_max, balanced, trim or 0.0)
    if old:
        rules = old.model.rules if rules == Rules() and trim is None else rules
        options = _remembering(options, old)
        recipe = old.model.recipe if recipe == Recipe() else recipe
        metric = metric or old.model.summary.metric
        k = len(old.centres) if k == "auto" and not old.model.summary.k_chosen else k
    settings = Settings(
        1 if k == "auto" else int(k), init, n_init, max_iter, refine=refine, rules=rules
    )
    seed = random_state if isinstance(random_state, int) else as_random(random_state).randint(2**31)
    job = Job(
        settings,
        k == "auto",
        metric or "euclidean",
        int(seed),
        options,
        recipe,
        old or None,
        room,
        saved,
        exemplars,
        device,
    )
    read = as_table(table, options, room, recipe.use)
    fitted, assignment, appraise = segment_table(read, job, observer or Observer())
    return Segmentation(fitted, appraise, assignment, read.path)


def load(path: str | PathLike[str]) -> Segmentation:
    """Restore what `Segmentation.save` wrote."""
    fitted, appraisal = read_model(Path(path))
    return Segmentation(fitted, lambda: appraisal, None, None)
