"""Slow, obvious k-means in float64, and the result contract as assertions."""

import numpy as np


def squares(rows, centres):
    rows, centres = np.asarray(rows, np.float64), np.asarray(centres, np.float64)
    return np.stack([((rows - centre) ** 2).sum(1) for centre in centres], 1)


def in_range(rows, centres):
    """Both times one power of two, so that their squares neither overflow nor vanish."""
    rows, centres = np.asarray(rows, np.float64), np.asarray(centres, np.float64)
    power = 200 - np.frexp(max(np.abs(rows).max(), np.abs(centres).max()))[1]
    return np.ldexp(rows, power), np.ldexp(centres, power)


def nearest(rows, centres):
    return squares(*in_range(rows, centres)).argmin(1)


def means(rows, labels, k, weights=None):
    rows = np.asarray(rows, np.longdouble)
    weights = np.ones(len(rows)) if weights is None else np.asarray(weights)
    return np.array(
        [np.average(rows[labels == c], 0, weights[labels == c]) for c in range(k)], np.float64
    )


def lloyd(rows, centres, iterations, weights=None):
    for _ in range(iterations):
        centres = means(rows, nearest(rows, centres), len(centres), weights).astype(rows.dtype)
    return centres


def farthest_first(rows, first, k):
    chosen = [first]
    while len(chosen) < k:
        chosen.append(int(squares(rows, rows[chosen]).min(1).argmax()))
    return chosen


def same_partition(labels, others):
    pairs = set(zip(labels.tolist(), others.tolist(), strict=True))
    return len(pairs) == len(set(labels.tolist())) == len(set(others.tolist()))


def assert_contract(model, given, weights=None, rows=None):
    """`rows` are the values of `given`, where that is not a plain array."""
    rows = np.asarray(given if rows is None else rows, np.float64)
    weights = np.ones(len(rows)) if weights is None else np.asarray(weights, np.float64)
    centres, labels, k = model.cluster_centers_, model.labels_, model.n_clusters
    np.testing.assert_array_equal(labels, nearest(rows, centres))
    np.testing.assert_array_equal(model.predict(given), labels)
    with np.errstate(over="ignore"):
        inertia = ((rows - centres[labels]) ** 2).sum(1) @ weights
    np.testing.assert_allclose(model.inertia_, inertia, rtol=1e-10, atol=1e-300)
    filled = len(set(labels[weights > 0].tolist()))
    assert filled == min(k, len(np.unique(rows[weights > 0], axis=0)))
    assert model.converged_ == (model.stop_reason_ != "max_iter")
    assert model.n_iter_ == len(model.history_) <= model.max_iter
    if model.stop_reason_ == "no_change" and filled == k:
        true = means(rows, labels, k, weights)
        extents = [np.abs(rows[(labels == c) & (weights > 0)]).max() for c in range(k)]
        allowed = np.finfo(centres.dtype).eps * np.abs(true) + 1e-12 * np.array(extents)[:, None]
        assert (np.abs(centres - true) <= allowed).all()
