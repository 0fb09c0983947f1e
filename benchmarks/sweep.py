"""Shapes that nothing was tuned to, in search of slow corners. Each cell is one input."""

from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np
import sklearn.cluster
from matplotlib.colors import TwoSlopeNorm
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

import keenmeans
from benchmarks.dense import fitted
from benchmarks.peers import lloyd_rivals
from benchmarks.timing import heading, lead, line, race, repeated

PICTURE = Path(__file__).parent.parent / "docs" / "sweep.png"
WIDTHS = 1, 5, 13, 24, 50, 100, 300, 1536
SHAPES = (  # rows and k
    (100, 2),
    (1000, 7),
    (10_000, 30),
    (20_000, 4096),
    (40_000, 3),
    (100_000, 12),
    (100_000, 500),
    (1_000_000, 60),
    (10_000_000, 5),
)
KINDS = "clustered", "uniform", "heavy-tailed", "sorted", "duplicates"
_SHORT = {"clustered": "groups", "heavy-tailed": "tails", "duplicates": "repeats"}
JOBS = "Lloyd", "default fit", "predict", "transform", "score"
_MOST_VALUES, _MOST_WORK, _MOST_FITTED, _MOST_DISTANCES = 1.6e8, 1e10, 3e9, 1e8
_LONG = 0.05  # seconds, for the fastest peer
_LEAST_TIMED = 2e7  # work; a smaller job is repeated


class Cell(NamedTuple):
    count: int
    columns: int
    k: int
    kind: str
    dtype: str
    threads: int

    @property
    def work(self):
        return self.count * (self.columns + 4) * self.k


def cells(seed):
    """Kinds, types and threads take turns along the rows and columns of the map."""
    for across, (count, k) in enumerate(SHAPES):
        for down, columns in enumerate(WIDTHS):
            turn = across + 2 * down + seed
            dtype, threads = ("f4", "f8")[turn % 3 == 0], 1 + (turn + down) % 2
            cell = Cell(count, columns, k, KINDS[turn % len(KINDS)], dtype, threads)
            if count * columns <= _MOST_VALUES and cell.work <= _MOST_WORK:
                yield cell


def make_rows(cell, random):
    shape = cell.count, cell.columns
    if cell.kind == "uniform":
        return random.random(shape, cell.dtype)
    rows = random.standard_normal(shape, cell.dtype)
    if cell.kind == "heavy-tailed":
        return rows * random.lognormal(size=(cell.count, 1)).astype(cell.dtype)
    groups = random.integers(cell.k + cell.k // 2, size=cell.count)
    means = 2 * random.standard_normal((groups.max() + 1, cell.columns), cell.dtype)
    rows += means[np.sort(groups) if cell.kind == "sorted" else groups]
    if cell.kind == "duplicates":  # nine rows in ten repeat one of a few
        repeats = np.flatnonzero(random.random(cell.count) < 0.9)
        rows[repeats] = rows[random.integers(min(3 * cell.k, cell.count), size=len(repeats))]
    return rows


def _jobs(cell, rows, start):
    kinds = {"keenmeans": keenmeans.KMeans, "scikit-learn": sklearn.cluster.KMeans}
    options = {"keenmeans": {"n_threads": cell.threads}, "scikit-learn": {}}
    yield "Lloyd", lloyd_rivals(rows, start, cell.threads)
    if cell.work <= _MOST_FITTED:
        models = {
            name: kind(cell.k, random_state=0, **options[name]) for name, kind in kinds.items()
        }
        yield "default fit", {name: lambda m=m: m.fit(rows) for name, m in models.items()}
    centres = keenmeans.KMeans(cell.k, init=start, max_iter=3).fit(rows).cluster_centers_
    models = {
        name: fitted(kind, rows, centres).set_params(**options[name])
        for name, kind in kinds.items()
    }
    for job in JOBS[2:]:
        if job != "transform" or cell.count * cell.k <= _MOST_DISTANCES:
            yield (
                job,
                {name: lambda m=m, job=job: getattr(m, job)(rows) for name, m in models.items()},
            )


def measure(cell, rounds, seed, jobs=JOBS):
    """For each job: our seconds, and our lead over the fastest peer."""
    random, found = np.random.default_rng([seed, cell.count, cell.columns]), {}
    rows = make_rows(cell, random)
    start = rows[random.choice(cell.count, cell.k, replace=False)]
    repeats = int(np.clip(_LEAST_TIMED / cell.work, 1, 20))
    with threadpool_limits(cell.threads):
        for job, rivals in _jobs(cell, rows, start):
            if job in jobs:
                times = race(repeated(rivals, repeats), rounds, pause=0.12 * (cell.threads > 1))
                found[job] = times["keenmeans"] / repeats, lead(times)
    return found


def draw(results):
    figure = Figure(figsize=(13, 12), layout="constrained")
    panels = figure.subplots(3, 2).ravel()
    for axes, job in zip(panels, JOBS, strict=False):
        leads = np.full((len(WIDTHS), len(SHAPES)), np.nan)
        for cell, found in results.items():
            if job in found:
                down, across = WIDTHS.index(cell.columns), SHAPES.index((cell.count, cell.k))
                leads[down, across] = ratio = found[job][1]
                dark = not 0.6 < ratio < 7
                style = {"ha": "center", "va": "center", "color": "white" if dark else "black"}
                axes.text(across, down, f"{ratio:.{int(ratio < 10)}f}", **style)
        axes.imshow(np.log(leads), "RdBu", TwoSlopeNorm(0, -1, 3), aspect="auto")
        axes.set_title(
            f"{job}: lead over {'the fastest peer' if job == 'Lloyd' else 'scikit-learn'}"
        )
        _name_axes(axes)
    for cell in results:
        place = SHAPES.index((cell.count, cell.k)), WIDTHS.index(cell.columns)
        bits = 8 * np.dtype(cell.dtype).itemsize
        text = f"{_SHORT.get(cell.kind, cell.kind)}\n{bits} / {cell.threads}"
        panels[-1].text(*place, text, ha="center", va="center", size=8)
    panels[-1].set(
        xlim=axes.get_xlim(), ylim=axes.get_ylim(), title="Each cell's kind, bits / threads"
    )
    _name_axes(panels[-1])
    figure.savefig(PICTURE, dpi=80)


def _name_axes(axes):
    names = (f"{count:.0e}".replace("e+0", "e") + f"\n{k}" for count, k in SHAPES)
    axes.set_xticks(range(len(SHAPES)), list(names))
    axes.set_yticks(range(len(WIDTHS)), WIDTHS)
    axes.set(xlabel="rows, and k", ylabel="columns")


def sweep(seed, rounds):
    heading("Our milliseconds, and our lead", *Cell._fields, *JOBS)
    results = {}
    for cell in cells(seed):
        results[cell] = found = measure(cell, rounds, seed)
        line(
            *cell,
            *(
                f"{1e3 * found[job][0]:.3g}, {found[job][1]:.1f}x" if job in found else ""
                for job in JOBS
            ),
        )
    draw(results)
    heading(
        "Summary",
        "job",
        "cells",
        "least lead",
        "geometric mean",
        "behind",
        "over 50 ms",
        "of those, at 3x",
    )
    for job in JOBS:
        found = [each[job] for each in results.values() if job in each]
        leads, long = [ratio for _, ratio in found], [r for ours, r in found if ours * r > _LONG]
        counts = sum(each < 1 for each in leads), len(long), sum(each >= 3 for each in long)
        line(job, len(leads), min(leads), geometric_mean(leads), *counts)
