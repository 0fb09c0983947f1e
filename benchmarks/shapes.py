"""Seeded sets whose right verdict is known: blobs, no clusters at all, and groups that aren't
round. Each generator yields a name, the rows and their true labels."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.datasets import make_circles, make_moons

from keenmeans import make_clusters

COLUMNS = 1, 2, 3, 5, 10, 20, 50
BLOB_KINDS = "apart", "overlapping", "spreads", "sizes", "oval", "cubes", "standardised"
TRUE_BLOBS = [
    "a1",
    "a3",
    "birch1",
    "d31",
    "dim032",
    "hepta",
    "mk1",
    "s1",
    "s2",
    "s4",
    "twodiamonds",
    "unbalance",
]
TRUE_SHAPES = ["atom", "circles", "compound", "flame", "lsun", "pathbased", "spiral", "stripes"]


def _centres(random, spreads, columns, gap):
    """As close as they can be drawn while each pair is `gap` mean deviations apart."""
    least, centres, reach = gap * np.add.outer(spreads, spreads) / 2, np.zeros((1, columns)), 0.3
    while len(centres) < len(spreads):
        tried = random.normal(size=(1, columns)) * reach * gap / columns**0.5
        if (cdist(tried, centres)[0] >= least[len(centres), : len(centres)]).all():
            centres = np.vstack([centres, tried])
        else:
            reach *= 1.02
    return centres


def blob_set(random, kind, columns):
    k, size = int(random.integers(2, 16)), int(random.choice([30, 100, 400]))
    if kind == "cubes":
        radius = random.uniform(0.05, 0.2) / k ** (1 / columns)
        return make_clusters(columns, k, size, radius, int(random.integers(2**31)))
    spreads = np.exp(random.uniform(0, np.log(3), k)) if kind == "spreads" else np.ones(k)
    sizes = size * np.exp(random.uniform(0, np.log(8), k)) if kind == "sizes" else np.full(k, size)
    gap = {"apart": random.uniform(6, 30), "overlapping": random.uniform(4, 5)}.get(kind, 7)
    labels = np.repeat(np.arange(k), sizes.astype(int))
    noise = random.normal(size=(len(labels), columns))
    for group in range(k if kind == "oval" else 0):
        turn = np.linalg.qr(random.normal(size=(columns, columns)))[0]
        noise[labels == group] = noise[labels == group] * random.uniform(0.5, 1.4, columns) @ turn
    rows = _centres(random, spreads, columns, gap)[labels] + noise * spreads[labels, None]
    if kind == "standardised":  # so that the groups are ovals, narrow where they differ most
        rows += (rows - noise) * random.uniform(0, 3, columns) * (random.random(columns) < 0.5)
        rows /= rows.std(0)
    return rows, labels


def blob_sets(seed, repeats):
    random = np.random.default_rng([seed, 1])
    for kind in BLOB_KINDS:
        for columns in COLUMNS * repeats:
            yield kind, *blob_set(random, kind, columns)


def empty_sets(seed, repeats):
    random = np.random.default_rng([seed, 2])
    for kind in "uniform", "Gaussian", "correlated":
        for columns in COLUMNS * repeats:
            shape = int(random.choice([50, 150, 500, 2000, 10_000])), columns
            rows = random.random(shape) if kind == "uniform" else random.normal(size=shape)
            if kind == "correlated":
                rows = rows @ (random.normal(size=(columns, columns)) * random.random(columns) ** 2)
            yield kind, rows, np.zeros(len(rows), int)


def _spirals(random, count):
    labels, turn = random.integers(2, size=count), np.sqrt(random.uniform(0.04, 1, count)) * 9
    angles = turn + np.pi * labels
    rows = turn[:, None] * np.c_[np.cos(angles), np.sin(angles)]
    return rows + random.normal(0, 0.2, rows.shape), labels


def _stripes(random, count):
    labels = random.integers(random.integers(2, 5), size=count)
    return np.c_[random.uniform(0, 12, count), labels + random.normal(0, 0.1, count)], labels


def shaped_sets(seed, repeats):
    """Drawn in a plane, which is then turned at random among the columns, with a little noise."""
    random = np.random.default_rng([seed, 3])
    for kind in "rings", "moons", "spirals", "stripes":
        for columns in COLUMNS[1:] * repeats:
            count, state = int(random.choice([400, 1000, 5000])), int(random.integers(2**31))
            noise = random.uniform(0.03, 0.08)
            if kind == "rings":
                rows, labels = make_circles(count, noise=noise, factor=0.45, random_state=state)
            elif kind == "moons":
                rows, labels = make_moons(count, noise=noise, random_state=state)
            else:
                rows, labels = (_spirals if kind == "spirals" else _stripes)(random, count)
            rows = rows @ np.linalg.qr(random.normal(size=(columns, columns)))[0][:2]
            yield kind, rows + random.normal(0, 0.01, rows.shape), labels


def public_sets(folder, names):
    for name in names if folder else ():
        if (path := folder / "truth" / f"{name}.npz").exists():
            yield name, *(np.load(path)[key] for key in ("points", "labels"))
