"""Lloyd's iterations and the final labels in each library, at its best settings."""

from importlib.util import find_spec

import numpy as np
import sklearn.cluster

import keenmeans

ITERATIONS = 25
_PRUNED_COLUMNS = 32  # the two SuperKMeans prune by columns, and need at least this many


def estimator(kind, rows, start, iterations=ITERATIONS, **options):
    model = kind(len(start), init=start, n_init=1, max_iter=iterations, tol=0, **options)
    return lambda: model.fit(rows)


def _faiss(kind, rows, k, **start):
    model = kind(rows.shape[1], k, niter=ITERATIONS, max_points_per_centroid=len(rows))
    model.train(rows, **start)
    model.assign(rows)


def _superkmeans(rows, k, quantizer):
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
    )
    model.assign_training_points(rows, model.train(rows))


def lloyd_rivals(rows, start):
    """Keys are "library" or "library/setting". A library that is not installed is left out."""
    k, wide = len(start), rows.shape[1] >= _PRUNED_COLUMNS
    singles = rows.astype(np.float32, copy=False)  # all that FAISS and SuperKMeans take
    rivals = {"keenmeans": estimator(keenmeans.KMeans, rows, start)}
    for algorithm in ("lloyd", "elkan"):
        rivals[f"scikit-learn/{algorithm}"] = estimator(
            sklearn.cluster.KMeans, rows, start, algorithm=algorithm
        )
    if find_spec("sklearnex"):
        from sklearnex.cluster import KMeans

        rivals["intelex"] = estimator(KMeans, rows, start)
    if find_spec("faiss"):
        import faiss

        begin = start.astype(np.float32)
        rivals["FAISS/Kmeans"] = lambda: _faiss(faiss.Kmeans, singles, k, init_centroids=begin)
        if wide:
            rivals["FAISS/SuperKmeans"] = lambda: _faiss(faiss.SuperKmeans, singles, k)
    if find_spec("superkmeans") and wide:
        rivals["SuperKMeans/f32"] = lambda: _superkmeans(singles, k, "f32")
        rivals["SuperKMeans/sq8"] = lambda: _superkmeans(singles, k, "sq8")
    return rivals
