"""Size limits and trimming."""

import time
from statistics import fmean

import numpy as np

from benchmarks.known import labelled
from benchmarks.timing import heading, line, race
from keenmeans import KMeans, centroid_index

_SEEDS = 100


def _groups(rows, columns, k, apart, uneven=False):
    random = np.random.default_rng(1)
    shares = random.lognormal(size=k) if uneven else np.ones(k)
    means = apart * random.normal(size=(k, columns))
    return means[random.choice(k, rows, p=shares / shares.sum())] + random.normal(
        size=(rows, columns)
    )


def _kinds(rows, columns, k):
    yield "even groups", _groups(rows, columns, k, 4)
    yield "overlapping groups", _groups(rows, columns, k, 0.5)
    yield "uneven groups", _groups(rows, columns, k, 4, uneven=True)
    yield "noise", _groups(rows, columns, k, 0)


def _timed(model, rows):
    began = time.perf_counter()
    return model.fit(rows), time.perf_counter() - began


def sizes(_, rounds):
    from k_means_constrained import KMeansConstrained

    columns = "rows", "ours, s", "k-means-constrained, s", "lead", "our sum of squares over theirs"
    heading("Equal sizes: 20,000 x 32, k=20, means over seeds", *columns)
    for name, rows in _kinds(20_000, 32, 20):
        KMeans(20, balanced=True).fit(rows)
        ours = [_timed(KMeans(20, balanced=True, random_state=s), rows) for s in range(rounds)]
        theirs = [
            _timed(KMeansConstrained(20, 1000, 1000, n_init=1, random_state=s), rows)
            for s in range(rounds)
        ]
        seconds = [fmean(each for _, each in runs) for runs in (ours, theirs)]
        errors = [fmean(each.inertia_ for each, _ in runs) for runs in (ours, theirs)]
        line(name, *seconds, seconds[1] / seconds[0], f"{errors[0] / errors[1]:.4f}")
    columns = "rows", "columns", "balanced, s", "iterations", "free, s", "iterations", "ratio"
    heading("Equal sizes: a million float32 rows, k=100", *columns)
    for width in 2, 32:
        for name, rows in _kinds(1_000_000, width, 100):
            rows = rows.astype(np.float32)
            KMeans(100, balanced=True).fit(rows[:20_000])
            (limited, slow), (free, quick) = (
                _timed(KMeans(100, balanced=each, random_state=0), rows) for each in (True, False)
            )
            line(name, width, slow, limited.n_iter_, quick, free.n_iter_, slow / quick)


def _with_outliers(rows, seed):
    """1% more rows, from 2 to 20 times as far from the middle as the farthest."""
    random, middle = np.random.default_rng(seed), rows.mean(0)
    ways = random.normal(size=(len(rows) // 100, rows.shape[1]))
    ways *= random.uniform(2, 20, (len(ways), 1)) / np.linalg.norm(ways, axis=1, keepdims=True)
    far = middle + ways * np.linalg.norm(rows - middle, axis=1).max()
    return random.permutation(np.vstack([rows, far]))


def trim(folder, rounds):
    columns = "set", "k", "trim=0.02", "untrimmed", "trimmed, ms", "untrimmed, ms", "ratio"
    heading("With 1% far outliers: seeds that find every true cluster, and the time", *columns)
    for name, clean, labels in labelled(folder):
        true = np.array([clean[labels == label].mean(0) for label in np.unique(labels)])
        inputs = [_with_outliers(clean, seed) for seed in range(_SEEDS if len(clean) < 5e4 else 10)]
        found = {}

        def fit_all(share, inputs=inputs, found=found, k=len(true)):  # noqa: B008
            models = (KMeans(k, trim=share, random_state=seed) for seed in range(len(inputs)))
            found[share] = [m.fit(x).cluster_centers_ for m, x in zip(models, inputs, strict=True)]

        times = race({share: lambda share=share: fit_all(share) for share in (0.02, 0)}, rounds)
        right = (fmean(not centroid_index(each, true) for each in found[share]) for share in times)
        ms = [1e3 * seconds / len(inputs) for seconds in times.values()]
        line(name, len(true), *(f"{share:.0%}" for share in right), *ms, ms[0] / ms[1])
