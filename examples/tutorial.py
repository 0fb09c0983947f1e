"""The tutorial's pictures and figures: python examples/tutorial.py FOLDER"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import keenmeans as km
from keenmeans.plot.maps import comparison_axes

SEEDS = 1000
PLAIN = {"n_init": 1, "refine": "none"}
METHODS = {
    "random start, plain Lloyd": {"init": "random", **PLAIN},
    "farthest-first, plain Lloyd": {"init": "farthest", **PLAIN},
    "k-means++, plain Lloyd": PLAIN,
    "the defaults": {},
}


def finds_all(points, labels, seed, options):
    k = labels.max() + 1
    true = points.reshape(k, -1, 2).mean(1)
    model = km.KMeans(k, random_state=seed, **options).fit(points)
    return km.centroid_index(model.cluster_centers_, true) == 0, model.labels_


def print_success_rates():
    """Each seed makes new points, and a new start."""
    names = (f"k={k}: {kind}" for k in (5, 10) for kind in ("all found", "every row right"))
    print("| method |", " | ".join(names), "|")
    print("|---|---|---|---|---|")
    sets = {k: [km.make_clusters(2, k, 25, 0.05, seed) for seed in range(SEEDS)] for k in (5, 10)}
    for name, options in METHODS.items():
        rates = []
        for k in sets:
            outcomes = [
                finds_all(*each, SEEDS + seed, options) for seed, each in enumerate(sets[k])
            ]
            rates.append(np.mean([found for found, _ in outcomes]))
            rates.append(
                np.mean(
                    [
                        found and not np.ptp(labels.reshape(k, -1), 1).any()
                        for found, labels in outcomes
                    ]
                )
            )
        print("|", " | ".join([name, *(f"{rate:.1%}" for rate in rates)]), "|")


def main(folder):
    def side_by_side(name):
        figures[name] = Figure((10, 4), layout="constrained")
        return figures[name].subplots(1, 2)

    figures = {}
    points, _ = km.make_clusters(2, 5, 25, 0.05, random_state=1)
    failed = km.KMeans(5, init="random", random_state=0, **PLAIN).fit_predict(points)
    found = km.KMeans(5, init="farthest", random_state=0, **PLAIN).fit_predict(points)
    left, right = side_by_side("starts")
    km.plot.clusters(points, failed, ax=left).set_title("From a random start")
    km.plot.clusters(points, found, ax=right).set_title("From farthest-first")
    left, right = side_by_side("choosing")
    km.plot.seeding(points, 5, random_state=0, ax=left)
    km.plot.scores(km.choose_k(points), ax=right)
    left, right = side_by_side("silhouettes")
    km.plot.silhouettes(points, failed, ax=left).set_title("From a random start")
    km.plot.silhouettes(points, found, ax=right).set_title("From farthest-first")
    print(km.diagnose(points, failed), end="\n\n")

    spoiled = np.vstack([points, [1.5, 1]])
    left, right = side_by_side("outlier")
    for k, ax in (5, left), (6, right):
        labels = km.KMeans(k, init="farthest", random_state=0, **PLAIN).fit_predict(spoiled)
        km.plot.clusters(spoiled, labels, ax=ax).set_title(f"Farthest-first, k={k}")
        print(km.diagnose(spoiled, labels).verdict, end="\n\n")

    gallery, figures["gallery"] = km.gallery(), Figure()
    km.plot.comparison(gallery, ax=comparison_axes(figures["gallery"], gallery))
    for name, figure in figures.items():
        figure.savefig(folder / f"{name}.png", dpi=80)
    moving = km.plot.iterations(
        points, 5, init="random", random_state=0, ax=Figure((5, 4)).subplots()
    )
    moving.animation.save(folder / "iterations.gif", "pillow", dpi=80)
    print_success_rates()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
