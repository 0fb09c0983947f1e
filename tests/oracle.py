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


def dense(given):
    return np.asarray(given.toarray() if hasattr(given, "toarray") else given, np.float64)


def unit(given):
    rows = dense(given)
    rows = rows / np.abs(rows).max(1, keepdims=True).clip(1e-308)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1)


def assert_nearest(labels, rows, centres):
    """For rows whose distances round otherwise than NumPy's, which may then break a tie."""
    table = squares(*in_range(rows, centres))
    assert (table[np.arange(len(table)), labels] <= table.min(1) * (1 + 1e-13)).all()


def assert_nearest_direction(labels, given, centres):
    rows = unit(given)
    table, directed = np.sqrt(squares(rows, unit(centres))), rows.any(1)
    assert (table[np.arange(len(table)), labels] <= table.min(1) + 1e-14)[directed].all()
    assert not labels[~directed].any()


def assert_cosine_contract(model, given, weights=None):
    rows, centres, labels = unit(given), model.cluster_centers_, model.labels_
    weights = rows.any(1) * (1.0 if weights is None else weights)
    precision = max(4 * np.finfo(centres.dtype).eps, 1e-12)
    np.testing.assert_allclose(np.linalg.norm(dense(centres), axis=1), 1, rtol=precision)
    assert_nearest_direction(labels, given, centres)
    np.testing.assert_array_equal(model.predict(given), labels)
    inertia = ((rows - unit(centres)[labels]) ** 2).sum(1) @ weights
    blur = 1e-15 * weights.sum() ** 0.5  # from rounding the unit vectors themselves
    np.testing.assert_allclose(model.inertia_**0.5, inertia**0.5, rtol=5e-11, atol=blur)
    if model.stop_reason_ == "no_change" and len(set(labels[weights > 0])) == len(centres):
        true = unit(means(rows, labels, len(centres), weights))
        np.testing.assert_allclose(centres, true, rtol=0, atol=precision)


def assert_contract(model, given, weights=None):
    rows = dense(given)
    weights = np.ones(len(rows)) if weights is None else np.asarray(weights, np.float64)
    centres, labels, k = model.cluster_centers_, model.labels_, model.n_clusters
    if rows.shape[1] <= 128:
        np.testing.assert_array_equal(labels, nearest(rows, centres))
    assert_nearest(labels, rows, centres)
    np.testing.assert_array_equal(model.predict(given), labels)
    with np.errstate(over="ignore"):
        inertia = ((rows - centres[labels]) ** 2).sum(1)[weights > 0] @ weights[weights > 0]
    np.testing.assert_allclose(model.inertia_, inertia, rtol=1e-10, atol=1e-300)
    filled = len(set(labels[weights > 0].tolist()))
    assert filled == min(k, len(np.unique(rows[weights > 0], axis=0)))
    assert model.converged_ == (model.stop_reason_ != "max_iter")
    assert model.n_iter_ == len(model.history_) <= model.max_iter
    if model.stop_reason_ == "no_change" and filled == k:
        true = means(rows, labels, k, weights)
        extents = [np.abs(rows[(labels == c) & (weights > 0)]).max() for c in range(k)]
        allowed = np.finfo(centres.dtype).eps * np.abs(true) + 1e-12 * np.array(extents)[:, None]
        assert (
            np.abs(centres - true) <= allowed + np.finfo(centres.dtype).smallest_subnormal
        ).all()


def cheapest_within(table, fewest, most):
    """The least total cost of giving each row a centre, by SciPy's linear programming."""
    from scipy import sparse
    from scipy.optimize import linprog

    n, k = table.shape
    sizes, once = sparse.kron(np.ones((1, n)), sparse.eye(k)), sparse.kron(sparse.eye(n), [[1] * k])
    limits, unit = np.repeat([most, -fewest], k), np.median(table) or 1
    return (
        unit
        * linprog(
            table.ravel() / unit, sparse.vstack([sizes, -sizes]), limits, once, np.ones(n)
        ).fun
    )


def has_gainful_cycle(table, labels, fewest, most):
    """Whether passing rows round or along some clusters keeps the limits and lowers the cost."""
    k, sizes = table.shape[1], np.bincount(labels, minlength=table.shape[1])
    extras = table - table[np.arange(len(table)), labels, None] + 1e-11 * table
    arcs = np.full((k + 1, k + 1), np.inf)
    arcs[:k, :k] = [extras[labels == c].min(0) for c in range(k)]
    arcs[:k, k] = np.where(sizes < most, 0, np.inf)
    arcs[k, :k] = np.where(sizes > fewest, 0, np.inf)
    for via in range(k + 1):
        arcs = np.minimum(arcs, arcs[:, via, None] + arcs[via])
    return bool((arcs.diagonal() < 0).any())


def trimmed(table, weights, share):
    """Labels with -1 for the farthest rows, of equal ones all or none, up to a share of weight."""
    labels, lengths = table.argmin(1), table.min(1)
    allowed = share * weights.sum() * (1 + 1e-12)
    cutoff = min(each for each in lengths[weights > 0] if weights[lengths > each].sum() <= allowed)
    return np.where(lengths > cutoff, -1, labels)
