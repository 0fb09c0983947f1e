"""Files larger than the memory allowed, thousands of centres, streams and Dask."""

import tempfile
import threading
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import sklearn.cluster

import keenmeans
from benchmarks.inputs import blobs
from benchmarks.timing import heading, lead, line, race, settle
from keenmeans.inputs import as_points

_INDEXED = {"wordnet384": (256, 1024, 4096), "fashion784": (256, 1024), "patches128": (512, 4096)}
_MOST_ITERATIONS = 25


def _timed(run):
    settle()
    began = time.perf_counter()
    return run(), time.perf_counter() - began


def _private_gb():
    status = Path("/proc/self/status").read_text()
    return int(status.partition("RssAnon:")[2].split()[0]) / 1e6


def _watched(run):
    """Seconds, and the most private memory that the process had."""
    sizes, done = [_private_gb()], threading.Event()

    def watch():
        while not done.wait(0.02):
            sizes.append(_private_gb())

    (watcher := threading.Thread(target=watch)).start()
    result = _timed(run)
    done.set()
    watcher.join()
    return *result, max(sizes)


def write_topics(path, count, columns=768, topics=1000):
    """float16, sorted by topic."""
    random = np.random.default_rng(0)
    rows = np.lib.format.open_memmap(path, "w+", np.float16, (count, columns))
    for part in np.array_split(rows, topics):
        part[:] = random.normal(size=columns) + random.standard_normal(part.shape, np.float32)
    rows.flush()


def files(*_):
    heading(
        "float16 x 768, k=1,000, cosine", "GB", "how", "seconds", "private GB", "sum of squares"
    )
    for count, ways in (3_910_000, ["800MB"]), (500_000, ["in memory", None, "400MB"]):
        with tempfile.TemporaryDirectory() as folder:
            write_topics(path := Path(folder, "rows.npy"), count)
            for way in ways:
                rows = np.load(path, None if way == "in memory" else "r")
                limit = None if way == "in memory" else way
                model = keenmeans.KMeans(1000, metric="cosine", random_state=0, max_memory=limit)
                model, seconds, private = _watched(lambda m=model, r=rows: m.fit(r))
                line(rows.nbytes / 1e9, way or "mapped", seconds, private, f"{model.inertia_:.6g}")


def _superkmeans(rows, k):
    from superkmeans import SuperKMeans

    model = SuperKMeans(k, rows.shape[1])
    model.assign_training_points(rows, centres := model.train(rows))
    return centres


def _faiss(rows, k):
    import faiss

    (model := faiss.Kmeans(rows.shape[1], k, min_points_per_centroid=1)).train(rows)
    model.assign(rows)
    return model.centroids


def centres(cases, rounds):
    columns = (
        "input",
        "k",
        "peer",
        "its seconds",
        "max_iter",
        "our seconds",
        "our error over its",
        "lead",
    )
    heading("The peer's sum of squares, from a hierarchical start", *columns)
    peers = [("SuperKMeans", _superkmeans, rounds)] if find_spec("superkmeans") else []
    for name, rows in {name: rows for name, rows, _ in cases if name in _INDEXED}.items():
        for k in _INDEXED[name]:
            for peer, run, turns in [*peers, ("FAISS", _faiss, 1)]:
                outcomes = [_timed(lambda f=run, r=rows, k=k: f(r, k)) for _ in range(turns)]
                goal = as_points(rows).error(np.ascontiguousarray(outcomes[0][0]))
                for most in 0, 1, 2, 3, 5, 8, 12, 18, _MOST_ITERATIONS:
                    model = keenmeans.KMeans(
                        k, init="hierarchical", max_iter=most, refine="none", random_state=0
                    )
                    if model.fit(rows).inertia_ <= goal:
                        break
                ours = min(_timed(lambda m=model, r=rows: m.fit(r))[1] for _ in range(turns))
                theirs, excess = min(each for _, each in outcomes), model.inertia_ / goal - 1
                line(name, k, peer, theirs, most, ours, f"{excess:+.1%}", theirs / ours)


def many_centres(*_):
    heading("Hierarchical start, max_iter=0", "rows", "columns", "k", "seconds")
    for count, columns, k in (1_000_000, 128, 16_384), (1_000_000, 128, 65_536):
        rows = blobs(count, columns, 5000, 1.0, np.float32)
        model = keenmeans.KMeans(k, init="hierarchical", max_iter=0, random_state=0)
        line(count, columns, k, _timed(lambda m=model, r=rows: m.fit(r))[1])


def _stream(model, rows, passes=1):
    for _ in range(passes):
        for first in range(0, len(rows), 1024):
            model.partial_fit(rows[first : first + 1024])
    return model.cluster_centers_


def streams(cases, rounds):
    columns = (
        "input",
        "k",
        "our seconds",
        "excess",
        "scikit-learn, sorted",
        "shuffled: best excess",
        "its seconds",
        "lead",
    )
    heading("A stream sorted by cluster, in batches of 1,024", *columns)
    for name, rows, k in cases:
        if name not in ("pixels3", "blobs2", "blobs16", "blobs32", "patches128"):
            continue
        whole = keenmeans.KMeans(k, random_state=0).fit(rows)
        ordered, points = rows[whole.labels_.argsort(kind="stable")], as_points(rows)
        shuffled = np.random.default_rng(0).permutation(rows)

        def excess(found, points=points, whole=whole):
            return points.error(np.ascontiguousarray(found)) / whole.inertia_ - 1

        ours = [
            _timed(lambda k=k, r=ordered: _stream(keenmeans.MiniBatchKMeans(k, random_state=0), r))
            for _ in range(rounds)
        ]
        goal, seconds = excess(ours[0][0]), min(each for _, each in ours)
        in_order = excess(_stream(sklearn.cluster.MiniBatchKMeans(k, random_state=0), ordered))
        peer, spent, best = sklearn.cluster.MiniBatchKMeans(k, random_state=0), 0, np.inf
        for _ in range(5):  # passes, until it is as good
            found, more = _timed(lambda m=peer, r=shuffled: _stream(m, r))
            spent, best = spent + more, min(best, excess(found))
            if best <= goal:
                break
        line(
            name,
            k,
            seconds,
            f"{goal:.1%}",
            f"{in_order:.0%}",
            f"{best:.1%}",
            spent,
            spent / seconds,
        )


def dask(cases, rounds):
    import dask.array
    import dask_ml.cluster
    from distributed import Client

    heading(
        "25 iterations on two worker processes, seconds",
        "input",
        "k",
        "chunks",
        "keenmeans",
        "dask-ml",
        "lead",
    )
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with Client(n_workers=2, **options) as client:
        for name, rows, k in cases:
            for chunks in (2, 8) if name in ("blobs32", "patches128") else ():
                spread = dask.array.from_array(rows, (-(-len(rows) // chunks), -1)).persist()
                client.rebalance()
                start = rows[np.random.default_rng(0).choice(len(rows), k, replace=False)]
                ours = keenmeans.KMeans(k, init=start, max_iter=25, tol=0)
                theirs = dask_ml.cluster.KMeans(k, init=start, max_iter=25, tol=0)
                rivals = {
                    "keenmeans": lambda m=ours, r=spread: m.fit(r).labels_.compute(),
                    "dask-ml": lambda m=theirs, r=spread: np.asarray(m.fit(r).labels_),
                }
                times = race(rivals, rounds)
                assert np.array_equal(ours.labels_.compute(), ours.fit(rows).labels_)
                line(name, k, chunks, *times.values(), lead(times))
