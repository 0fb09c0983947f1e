"""Sets whose right answer is known. Each suite takes the folder given as --sets, or None."""

import csv
from statistics import fmean, geometric_mean

import numpy as np
from sklearn.datasets import load_iris

from benchmarks.peers import contest, mean, quality_rivals, refined
from benchmarks.timing import heading, line
from keenmeans import centroid_index

LABELLED = "s1", "s2", "s3", "s4", "a1", "a2", "a3", "unbalance", "d31", "birch1", "birch2"
IRIS_OPTIMA = 152.348, 78.8514, 57.2285, 46.4462, 39.0400, 34.2982, 29.9889, 27.7861, 25.8341
_REACHED = 1e-4  # published values have six digits
_OUR_SEEDS = 100


def labelled(folder):
    if folder is None:
        random = np.random.default_rng(0)
        for side, size in (4, 300), (7, 150), (10, 1000):
            labels = np.repeat(np.arange(side * side), size)
            places = 5 * np.c_[labels // side, labels % side]
            yield f"grid{side}x{side}", places + random.normal(size=places.shape), labels
    for name in LABELLED if folder else ():
        if (path := folder / "truth" / f"{name}.npz").exists():
            yield name, *(np.load(path)[key] for key in ("points", "labels"))


def truth(folder, rounds):
    rivals = quality_rivals()
    heading("Seeds that find every true cluster, and ms a fit", "set", "k", *rivals)
    seconds = {name: [] for name in rivals}
    for name, rows, labels in labelled(folder):
        true = np.array([rows[labels == label].mean(0) for label in np.unique(labels)])
        outcomes = contest(rivals, rows, len(true), rounds * (7 if len(rows) < 50_000 else 2))
        for rival, found in outcomes.items():
            seconds[rival].append(mean(found, "seconds"))
        outcomes |= contest({"keenmeans": rivals["keenmeans"]}, rows, len(true), _OUR_SEEDS)
        cells = (
            f"{fmean(not centroid_index(each.centres, true) for each in found):.0%}, "
            f"{1e3 * seconds[rival][-1]:.1f}"
            for rival, found in outcomes.items()
        )
        line(name, len(true), *cells)
    line("geometric mean", "", *(f"{1e3 * geometric_mean(each):.1f}" for each in seconds.values()))


def _published(folder):
    if folder is None:
        return [("iris", load_iris().data, k, best) for k, best in enumerate(IRIS_OPTIMA, 2)]
    with open(folder / "optima" / "best_known.csv") as file:
        return [
            (name, np.load(folder / "optima" / f"{name}.npz")["points"], int(k), float(best))
            for name, k, best, *_ in list(csv.reader(file))[1:]
        ]


def optima(folder, rounds):
    cases, rivals = _published(folder), quality_rivals()
    rivals["keenmeans, thorough"] = refined("thorough")
    excesses, seconds, missed = {name: [] for name in rivals}, {name: [] for name in rivals}, {}
    for name, rows, k, best in cases:
        for rival, outcomes in contest(rivals, rows, k, rounds).items():
            excesses[rival] += [outcome.error / best - 1 for outcome in outcomes]
            seconds[rival] += [outcome.seconds for outcome in outcomes]
        if (worst := max(excesses["keenmeans, thorough"][-rounds:])) > _REACHED:
            missed[name, k] = f"{name} at k={k} by {worst:.3%}"
    columns = "method", "mean excess", "optimum reached", "ms a fit", "slowest, ms"
    heading(f"{len(cases)} published optima", *columns)
    for rival, excess in excesses.items():
        reached = fmean(each <= _REACHED for each in excess)
        times = 1e3 * fmean(seconds[rival]), 1e3 * max(seconds[rival])
        line(rival, f"{fmean(excess):.3%}", f"{reached:.0%}", *times)
    print("\nThorough missed:", "; ".join(missed.values()) or "none")
