"""Sparse rows, cosine, and narrow number types."""

import sys

import numpy as np
import sklearn.cluster
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.inputs import Unavailable, definitions, starting_centres
from benchmarks.peers import estimator
from benchmarks.timing import heading, lead, line, race
from keenmeans import KMeans

_TEXTS = 100_000


def _sparse_case(rows, k, rounds):
    """Whichever library converges first sets the iterations for both."""
    start = rows[np.random.default_rng(1).choice(_TEXTS, k, replace=False)].toarray()
    kinds = KMeans, sklearn.cluster.KMeans
    iterations = min(estimator(kind, rows, start)().n_iter_ for kind in kinds)
    rivals = {"ours": estimator(KMeans, rows, start, iterations)}
    for algorithm in ("lloyd", "elkan"):
        rivals[algorithm] = estimator(kinds[1], rows, start, iterations, algorithm=algorithm)
    times = race(rivals, rounds)
    cosine = race({"ours": estimator(KMeans, rows, start, iterations, metric="cosine")}, rounds)
    return iterations, *times.values(), f"{lead(times):.1f}x", cosine["ours"]


def sparse(_, rounds):
    try:
        texts = np.random.default_rng(0).choice(np.array(definitions(), object), _TEXTS, False)
    except Unavailable as reason:
        return print(f"Skipped TF-IDF, which {reason}.", file=sys.stderr)
    columns = "iterations", "keenmeans", "lloyd", "elkan", "lead", "keenmeans, cosine"
    heading("TF-IDF of 100,000 definitions, seconds", "stop words", "type", "k", *columns)
    for stop_words, dtype in (None, np.float64), ("english", np.float32):
        rows = TfidfVectorizer(stop_words=stop_words, dtype=dtype).fit_transform(texts)
        for k in (20, 200):
            dropped = "dropped" if stop_words else "kept"
            line(dropped, dtype.__name__, k, *_sparse_case(rows, k, rounds))


def _ratios(rivals, rounds):
    for run in rivals.values():  # each may have kernels of its own to compile
        run()
    first, *others = race(rivals, rounds).values()
    return first, *(f"{seconds / first:.2f}" for seconds in others)


def cosine(cases, rounds):
    heading("25 iterations on unit rows", "input", "k", "Euclidean, s", "cosine / Euclidean")
    for name, rows, k in cases:
        if rows.shape[1] >= 16:
            rows = rows[rows.any(1)]
            rows /= np.linalg.norm(rows, axis=1, keepdims=True)
            start, metrics = starting_centres(rows, k), ("euclidean", "cosine")
            rivals = {metric: estimator(KMeans, rows, start, metric=metric) for metric in metrics}
            line(name, k, *_ratios(rivals, rounds))


def types(cases, rounds):
    ratios = "float16 / float32", "uint8 / float32"
    heading("25 iterations on the same whole numbers", "input", "k", "float32, s", *ratios)
    for name, rows, k in cases:
        rows = np.rint((rows - rows.min()) * (255 / np.ptp(rows)))
        start = starting_centres(rows, k)
        rivals = {code: estimator(KMeans, rows.astype(code), start) for code in ("f4", "f2", "u1")}
        line(name, k, *_ratios(rivals, rounds))
