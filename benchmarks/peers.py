"""Each library at its best settings: for Lloyd's iterations, and for whole fits."""

import time
from importlib import import_module
from importlib.util import find_spec
from statistics import fmean
from typing import NamedTuple

import numpy as np
import sklearn.cluster

import keenmeans
from benchmarks.timing import settle
from keenmeans.inputs import as_points

ITERATIONS = 25
_QUICK, _TURNS = 50_000, 3
_PRUNED_COLUMNS = 32  # the two SuperKMeans prune by columns, and need at least this many


def estimator(kind, rows, start, iterations=ITERATIONS, **options):
    model = kind(len(start), init=start, n_init=1, max_iter=iterations, tol=0, **options)
    return lambda: model.fit(rows)


def _faiss(kind, rows, k, **start):
    model = kind(rows.shape[1], k, niter=ITERATIONS, max_points_per_centroid=len(rows))
    model.train(rows, **start)
    model.assign(rows)


def _superkmeans(rows, k, quantizer, threads):
    from superkmeans import SuperKMeans

    model = SuperKMeans(
        k,
        rows.shape[1],
        hierarchical=False,
        quantizer=quantizer,
        iters=ITERATIONS,
        sampling_fraction=1.0,
        max_points_per_cluster=len(rows),
        early_termination=False,
        n_threads=threads or 0,
    )
    model.assign_training_points(rows, model.train(rows))


def lloyd_rivals(rows, start, threads=None):
    """Keys are "library" or "library/setting". A library that is not installed is left out.
    `threads` reaches those that threadpoolctl does not."""
    k, wide = len(start), rows.shape[1] >= _PRUNED_COLUMNS
    singles = rows.astype(np.float32, copy=False)  # all that FAISS and SuperKMeans take
    rivals = {"keenmeans": estimator(keenmeans.KMeans, rows, start, n_threads=threads)}
    for algorithm in ("lloyd", "elkan"):
        rivals[f"scikit-learn/{algorithm}"] = estimator(
            sklearn.cluster.KMeans, rows, start, algorithm=algorithm
        )
    if find_spec("sklearnex"):
        from sklearnex.cluster import KMeans

        rivals["intelex"] = estimator(KMeans, rows, start, n_jobs=threads)
    if find_spec("faiss"):
        import faiss

        begin = start.astype(np.float32)
        rivals["FAISS/Kmeans"] = lambda: _faiss(faiss.Kmeans, singles, k, init_centroids=begin)
        if wide:
            rivals["FAISS/SuperKmeans"] = lambda: _faiss(faiss.SuperKmeans, singles, k)
    if find_spec("superkmeans") and wide:
        rivals["SuperKMeans/f32"] = lambda: _superkmeans(singles, k, "f32", threads)
        rivals["SuperKMeans/sq8"] = lambda: _superkmeans(singles, k, "sq8", threads)
    return rivals


def quality_rivals():
    """Makers of whole estimators, each from k and a seed, at their own defaults."""

    def maker(kind, **options):
        return lambda k, seed: kind(n_clusters=k, random_state=seed, **options)

    rivals = {
        "keenmeans": maker(keenmeans.KMeans),
        "scikit-learn": maker(sklearn.cluster.KMeans),
        "scikit-learn, n_init=10": maker(sklearn.cluster.KMeans, n_init=10),
    }
    if find_spec("bkmeans"):
        rivals["bkmeans"] = maker(import_module("bkmeans").BKMeans)
    if find_spec("flspp"):
        rivals["flspp"] = maker(import_module("flspp").FLSpp)
    return rivals


def refined(effort):
    return lambda k, seed: keenmeans.KMeans(k, refine=effort, random_state=seed)


class Outcome(NamedTuple):
    seconds: float
    error: float  # measured by us, since a peer's own may be rounded
    centres: np.ndarray


def contest(rivals, rows, k, seeds):
    """For each rival, an outcome for each seed."""
    outcomes = {name: [] for name in rivals}
    for name, make in rivals.items():  # a first run compiles kernels and starts threads
        if name.startswith("keenmeans") or rows.size < _QUICK:
            make(k, 0).fit(rows)
    for turn in np.array_split(np.arange(seeds), min(seeds, _TURNS)):
        for name, make in rivals.items():
            settle()
            for seed in turn.tolist():
                model, began = make(k, seed), time.perf_counter()
                model.fit(rows)
                seconds, centres = time.perf_counter() - began, np.asarray(model.cluster_centers_)
                error = as_points(rows).error(np.ascontiguousarray(centres))
                outcomes[name].append(Outcome(seconds, error, centres))
    return outcomes


def mean(outcomes, field):
    return fmean(getattr(outcome, field) for outcome in outcomes)
