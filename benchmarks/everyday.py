"""Every other public function, on a small and a large input, beside what a user would else run."""

import io
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import sklearn.cluster as theirs
from matplotlib.figure import Figure
from scipy import sparse
from sklearn import datasets, metrics
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler, normalize

import keenmeans
from benchmarks.command import PROGRAM
from benchmarks.timing import heading, lead, line, race, repeated

SIZES = (2000, 5, 6), (200_000, 24, 20)  # rows, columns and k
_SAMPLED, _REPEATS = 5000, 4
_BY_HAND = Path(__file__).with_name("by_hand.py")


def _fits(rows, k, random):
    def pair(ours, others, given=rows, **fitting):
        return (
            lambda: keenmeans.KMeans(k, random_state=0, **ours).fit(given, **fitting),
            lambda: theirs.KMeans(k, random_state=0, **others).fit(given, **fitting),
        )

    def farthest(rows, k, random_state):
        seeds, squares = [0], np.inf
        while len(seeds) < k:
            squares = np.minimum(squares, metrics.euclidean_distances(rows, rows[seeds[-1:]]))
            seeds.append(squares.argmax())
        return rows[seeds]

    yield 'refine="none"', "the default", *pair({"refine": "none"}, {})
    yield 'refine="standard"', "n_init=10", *pair({}, {"n_init": 10})
    yield 'refine="thorough"', "n_init=100", *pair({"refine": "thorough"}, {"n_init": 100})
    yield 'init="random"', "the same", *pair({"init": "random"}, {"init": "random"})
    yield (
        'init="farthest"',
        "a function",
        *pair({"init": "farthest"}, {"init": farthest, "n_init": 1}),
    )
    yield 'init="hierarchical"', "the default", *pair({"init": "hierarchical"}, {})
    yield "weights", "the same", *pair({}, {}, sample_weight=random.random(len(rows)))
    wide = sparse.random_array((len(rows), 5000), density=0.003, format="csr", rng=random)
    yield "sparse rows", "the same", *pair({"max_iter": 25}, {"max_iter": 25}, wide)
    cosine = keenmeans.KMeans(k, metric="cosine", random_state=0)
    euclidean = theirs.KMeans(k, random_state=0)
    yield (
        "cosine",
        "normalize, fit",
        lambda: cosine.fit(rows),
        lambda: euclidean.fit(normalize(rows)),
    )
    for name in "k_means", "kmeans_plusplus":
        yield (
            name,
            "the same",
            *(
                partial(getattr(each, name), rows, k, random_state=0)
                for each in (keenmeans, theirs)
            ),
        )
    models = (each.MiniBatchKMeans(k, random_state=0) for each in (keenmeans, theirs))
    yield "MiniBatchKMeans.fit", "the same", *(partial(model.fit, rows) for model in models)


def _judging(rows, k, labels):
    sampled = {"sample_size": min(_SAMPLED, len(rows)), "random_state": 0}
    for name, options in ("calinski_harabasz", {}), ("davies_bouldin", {}), ("silhouette", sampled):
        scores = (getattr(each, f"{name}_score") for each in (keenmeans, metrics))
        yield (
            f"{name}_score",
            "the same",
            *(partial(each, rows, labels, **options) for each in scores),
        )

    def silhouette(labels):
        return metrics.silhouette_score(rows, labels, **sampled)

    def refits(make, count):
        return lambda: [theirs.KMeans(k).fit(make()) for _ in range(count)]

    random = np.random.default_rng(0)
    yield (
        "diagnose",
        "a sampled silhouette",
        partial(keenmeans.diagnose, rows, labels),
        partial(silhouette, labels),
    )
    yield (
        "choose_k",
        "fits and silhouettes to 20",
        partial(keenmeans.choose_k, rows, 20),
        lambda: [silhouette(theirs.KMeans(each).fit_predict(rows)) for each in range(2, 21)],
    )
    yield (
        "gap_statistic",
        "5 fits of noise",
        partial(keenmeans.gap_statistic, rows, labels, n_references=5),
        refits(lambda: random.random(rows.shape), 5),
    )
    yield (
        "cluster_stability",
        "5 fits of resamples",
        partial(keenmeans.cluster_stability, rows, labels, n_resamples=5),
        refits(lambda: random.choice(rows, len(rows)), 5),
    )


def _showing(rows, k, labels, model):
    def saved(draw):
        def run():
            draw((figure := Figure()).subplots())
            figure.savefig(io.BytesIO(), format="png")

        return run

    def by_hand():
        scaled = StandardScaler().fit_transform(frame)
        return frame.groupby(theirs.KMeans(k, random_state=0).fit_predict(scaled)).mean()

    ours = saved(lambda ax: keenmeans.plot.clusters(rows, labels, ax=ax))
    yield (
        "plot.clusters",
        "PCA, scatter",
        ours,
        saved(lambda ax: ax.scatter(*PCA(2).fit_transform(rows).T, 2, labels)),
    )
    nearest = partial(metrics.pairwise_distances_argmin, model.cluster_centers_, rows)
    yield "exemplars", "pairwise_distances_argmin", partial(model.exemplars, rows), nearest
    frame = pd.DataFrame(rows).add_prefix("x")
    yield "segment", "scale, fit, groupby", partial(keenmeans.segment, frame, k), by_hand
    made = partial(keenmeans.make_clusters, rows.shape[1], k, len(rows) // k, 0.05)
    yield "make_clusters", "make_blobs", made, partial(datasets.make_blobs, *rows.shape, centers=k)


def _overlapping_groups(count, columns, groups, random):
    means = 2 * random.normal(size=(groups, columns))
    return means[random.integers(groups, size=count)] + random.normal(size=(count, columns))


def _print(title, found):
    sizes = (
        text
        for count, columns, k in SIZES
        for text in (f"{count:,} x {columns}, k={k}: ms", "lead")
    )
    heading(title, "job", "with scikit-learn", *sizes)
    for names, cells in found.items():
        line(*names, *cells)


def commands(seed, rounds):
    """Whole processes, each from a CSV file."""
    found = {}
    for count, columns, k in SIZES:
        rows = _overlapping_groups(count, columns, k + 3, np.random.default_rng(seed))
        with tempfile.TemporaryDirectory() as folder:
            table, out, model, page = (
                Path(folder, name) for name in ("in.csv", "ours.csv", "model.keen", "ours.html")
            )
            pd.DataFrame(rows.round(4)).add_prefix("x").to_csv(table, index=False)
            jobs = {
                ("fit", "scale, fit, write"): [
                    "fit",
                    table,
                    f"-k{k}",
                    "--out",
                    out,
                    "--model",
                    model,
                ],
                ("predict", "predict, write"): ["predict", model, table, "--out", out],
                ("report", "an elbow, a map, means"): ["fit", table, f"-k{k}", "--report", page],
                ("choose", "silhouettes to 20"): ["choose-k", table],
            }
            for names, ours in jobs.items():
                both = [PROGRAM, *ours], [sys.executable, _BY_HAND, names[0], table, str(k), folder]
                runs = (
                    partial(subprocess.run, each, check=True, capture_output=True) for each in both
                )
                times = race(dict(enumerate(runs)), rounds)
                found.setdefault(names, []).extend([round(1e3 * times[0]), f"{lead(times):.1f}x"])
    _print("Commands", found)


def everyday(seed, rounds):
    found = {}
    for count, columns, k in SIZES:
        random = np.random.default_rng(seed)
        rows = _overlapping_groups(count, columns, k + 3, random)
        model = keenmeans.KMeans(k, random_state=0).fit(rows)
        labels = model.labels_
        jobs = (
            *_fits(rows, k, random),
            *_judging(rows, k, labels),
            *_showing(rows, k, labels, model),
        )
        for name, peer, *rivals in jobs:
            repeats = _REPEATS if count < _SAMPLED else 1
            times = race(repeated(dict(enumerate(rivals)), repeats), rounds if repeats > 1 else 1)
            found.setdefault((name, peer), []).extend(
                [1e3 * times[0] / repeats, f"{lead(times):.1f}x"]
            )
    _print("Everyday jobs", found)
