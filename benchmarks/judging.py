"""The time that scores, the choice of k and the diagnosis take. Each suite makes its own inputs."""

import numpy as np
from sklearn import cluster, metrics

from benchmarks.timing import heading, lead, line, race
from keenmeans import KMeans, choose_k, diagnose, silhouette_score

_PEERS_SAMPLE = 10_000  # as people do, since the exact silhouette of more would take minutes


def _blobs(count, columns, k, gap=4):
    random = np.random.default_rng(count + columns)
    labels = random.integers(k, size=count)
    places = random.normal(size=(k, columns)) * gap * k ** (1 / columns) / columns**0.25
    return places[labels] + random.normal(size=(count, columns)), labels


def silhouette(_, rounds):
    heading(
        "Exact silhouette, seconds", "rows", "columns", "k", "keenmeans", "scikit-learn", "lead"
    )
    for shape in (
        (30_000, 32, 10),
        (30_000, 2, 10),
        (1000, 5, 4),
        (20_000, 128, 50),
        (10_000, 784, 10),
    ):
        given = _blobs(*shape)
        rivals = {"keenmeans": silhouette_score, "scikit-learn": metrics.silhouette_score}
        times = race({name: lambda f=f, a=given: f(*a) for name, f in rivals.items()}, rounds)
        line(*shape, *times.values(), lead(times))


def _loop_of_fits(rows, most):
    size = _PEERS_SAMPLE if len(rows) > _PEERS_SAMPLE else None
    for k in range(2, most + 1):
        labels = cluster.KMeans(k, random_state=0).fit_predict(rows)
        metrics.silhouette_score(rows, labels, sample_size=size, random_state=0)


def choosing(_, rounds):
    heading("k up to 20, seconds", "rows", "columns", "keenmeans", "scikit-learn", "lead")
    for count, columns in (200, 4), (1000, 2), (2000, 10), (5000, 2), (10_000, 50), (200_000, 16):
        rows = _blobs(count, columns, 8)[0]
        rivals = {"keenmeans": choose_k, "scikit-learn": _loop_of_fits}
        times = race({name: lambda f=f, a=rows: f(a, 20) for name, f in rivals.items()}, rounds)
        line(count, columns, *times.values(), lead(times))


def diagnosis(_, rounds):
    columns = "columns", "groups", "k", "diagnose", "default fit", "ratio", "findings"
    heading("A million rows, seconds", *columns)
    for columns, groups, k in (
        (2, 5, 5),
        (2, 100, 100),
        (2, 1, 8),
        (16, 10, 10),
        (16, 10, 6),
        (32, 100, 100),
        (128, 20, 20),
    ):
        rows, model = _blobs(1_000_000, columns, groups)[0], KMeans(k, random_state=0)
        labels = model.fit_predict(rows)
        rivals = {
            "diagnose": lambda a=rows, b=labels: diagnose(a, b),
            "fit": lambda a=rows, m=model: m.fit(a),
        }
        times = race(rivals, rounds)
        kinds = sorted({finding.kind for finding in diagnose(rows, labels).findings})
        line(columns, groups, k, *times.values(), 1 / lead(times), ", ".join(kinds) or "none")
