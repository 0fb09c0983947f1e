"""Whole fits at each library's defaults: how good, and how soon."""

from importlib.util import find_spec
from pathlib import Path
from statistics import median

import numpy as np

import keenmeans
from benchmarks.inputs import MAIN_CASES, blobs, heavy_tails
from benchmarks.peers import contest, mean, quality_rivals, refined
from benchmarks.timing import heading, lead, line, race, summarise

PICTURE = Path(__file__).parent.parent / "docs" / "quality.png"
_LONG_FIT = 2e9  # rows * columns * k; a larger case gets one seed


def _us_and_scikit_learn():
    return dict(list(quality_rivals().items())[:2])


def default(cases, rounds):
    columns = "keenmeans", "scikit-learn", "lead", "our sum of squares against theirs"
    heading("KMeans(k).fit(X), mean seconds", "input", "k", "seeds", *columns)
    leads = []
    for name, rows, k in cases:
        if (name, k) in MAIN_CASES:
            seeds = rounds if rows.size * k < _LONG_FIT else 1
            ours, theirs = contest(_us_and_scikit_learn(), rows, k, seeds).values()
            times = mean(ours, "seconds"), mean(theirs, "seconds")
            leads.append(times[1] / times[0])
            change = mean(ours, "error") / mean(theirs, "error") - 1
            line(name, k, seeds, *times, f"{leads[-1]:.1f}x", f"{change:+.2%}")
    summarise("Default fits", leads)


def tiny(_, rounds):
    heading("KMeans(5).fit on 125 x 2, median ms", "rows", "keenmeans", "scikit-learn")
    for name, spread in ("separate groups", 0.05), ("overlapping groups", 0.5):
        outcomes = contest(_us_and_scikit_learn(), blobs(125, 2, 5, spread, "f8"), 5, 100 * rounds)
        line(name, *(1e3 * median(each.seconds for each in found) for found in outcomes.values()))


def one_column(_, rounds):
    if not find_spec("ckmeans"):
        return
    from ckmeans import ckmeans

    columns = "keenmeans", "ckmeans", "lead", "our sum of squares / theirs"
    heading("The exact optimum of 1,000,000 values at k=16, seconds", "values", *columns)
    for name in "normal", "lognormal", "uniform":
        values, model = getattr(np.random.default_rng(0), name)(size=10**6), keenmeans.KMeans(16)
        rivals = {
            "keenmeans": lambda values=values, model=model: model.fit(values[:, None]),
            "ckmeans": lambda values=values: ckmeans(values, 16),
        }
        times = race(rivals, rounds)
        theirs = sum(group.var() * len(group) for group in ckmeans(values, 16))
        line(name, *times.values(), f"{lead(times):.1f}x", f"{model.inertia_ / theirs:.9f}")


def curves(_, rounds):
    """Draws sum of squares against time."""
    from matplotlib.figure import Figure
    from sklearn.datasets import load_digits

    cases = {
        "Blobs: 20,000 x 2, k=100": (blobs(20_000, 2, 100, 0.03, "f8"), 100),
        "Digits: 1,797 x 64, k=40": (load_digits().data, 40),
        "Heavy tails: 20,000 x 11, k=50": (heavy_tails(20_000, 11).astype("f8"), 50),
    }
    ours = {f"keenmeans, {effort}": refined(effort) for effort in ("none", "standard", "thorough")}
    peers = dict(list(quality_rivals().items())[1:])
    figure = Figure((11, 3.7), layout="constrained")
    for axes, (title, (rows, k)) in zip(figure.subplots(1, 3), cases.items(), strict=True):
        outcomes = contest(ours | peers, rows, k, 2 * rounds)
        best = min(each.error for found in outcomes.values() for each in found)
        places = {
            name: (1e3 * mean(found, "seconds"), 100 * (mean(found, "error") / best - 1))
            for name, found in outcomes.items()
        }
        axes.plot(*np.transpose([places[name] for name in ours]), "o-", label="keenmeans")
        for name, word in zip(ours, ("none", "default", "thorough"), strict=True):
            offset = (-12, 8) if word == "none" else (6, 5)  # clear of scikit-learn's mark
            axes.annotate(word, places[name], offset, textcoords="offset points", color="C0")
        for name, marker in zip(peers, "sD^v", strict=False):
            axes.plot(*places[name], marker, label=name)
        axes.set(title=title, xscale="log", xlabel="milliseconds a fit")
        axes.margins(0.15, 0.12)
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("sum of squares above the best found, %")
    legend = figure.axes[0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside lower center", ncols=5, frameon=False)
    figure.savefig(PICTURE, dpi=110)
    print(f"\nDrew {PICTURE.name}.")
