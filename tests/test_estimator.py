import doctest

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

from keenmeans import KMeans, estimator
from tests import oracle, samples


def test_the_docstrings_examples():
    outcome = doctest.testmod(estimator)
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("kind", samples.KINDS)
def test_the_contract(kind, dtype, random):
    for columns, init in [(3, "k-means++"), (11, "farthest"), (45, "random")]:
        rows, weights = kind(random, 700, columns).astype(dtype), random.integers(4, size=700)
        rows.flags.writeable = False
        model = KMeans(13, init=init, n_init=2, random_state=0).fit(rows, sample_weight=weights)
        assert model.cluster_centers_.dtype == dtype
        assert model.labels_.dtype == np.int32
        assert model.score(rows, sample_weight=weights) == pytest.approx(-model.inertia_, 1e-10)
        oracle.assert_contract(model, rows, weights)


@pytest.mark.parametrize(("columns", "k"), [(3, 20), (70, 110)])
def test_the_same_bits_at_any_thread_count(columns, k, eager_threads, random):
    rows, weights = samples.blobs(random, 12_000, columns), random.random(12_000)
    first, *others = (
        KMeans(k, random_state=0, n_threads=threads).fit(rows, sample_weight=weights)
        for threads in (1, 2, 7)
    )
    for other in others:
        assert other.cluster_centers_.tobytes() == first.cluster_centers_.tobytes()
        assert (other.inertia_, other.n_iter_) == (first.inertia_, first.n_iter_)
        np.testing.assert_array_equal(other.labels_, first.labels_)


def test_several_starts_keep_the_best(random):
    rows, shared = samples.blobs(random, 500, 2), np.random.RandomState(0)
    each = [KMeans(12, refine="none", random_state=shared).fit(rows).inertia_ for _ in range(6)]
    assert len(set(each)) > 1
    assert KMeans(12, n_init=6, refine="none", random_state=0).fit(rows).inertia_ == min(each)


def test_a_callable_start_sees_the_rows(random):
    rows, calls = samples.blobs(random, 100, 2), []

    def start(X, n_clusters, random_state):
        calls.append(X)
        return X[random_state.choice(len(X), n_clusters, replace=False)]

    oracle.assert_contract(KMeans(3, init=start, random_state=0).fit(rows), rows)
    assert len(calls) == 10
    np.testing.assert_array_equal(calls[0], rows)


def test_transform_gives_unsquared_distances(random):
    rows, model = samples.blobs(random, 100, 5), KMeans(4, random_state=0)
    table = model.fit_transform(rows)
    np.testing.assert_allclose(table**2, oracle.squares(rows, model.cluster_centers_))


def test_replaced_centres_are_used(random):
    rows = samples.blobs(random, 100, 5)
    model = KMeans(4, random_state=0).fit(rows)
    model.cluster_centers_ = rows[::-20]
    np.testing.assert_array_equal(model.predict(rows), oracle.nearest(rows, rows[::-20]))


def test_verbose_prints_each_iteration(capsys, random):
    model = KMeans(3, verbose=1, random_state=0).fit(samples.blobs(random, 100, 2))
    assert capsys.readouterr().out.count("Iteration") == model.n_iter_


def test_predicting_needs_a_fit():
    with pytest.raises(NotFittedError):
        KMeans().predict([[0.0]])


@pytest.mark.parametrize(
    "options",
    [
        {"n_clusters": 0},
        {"n_clusters": 2.5},
        {"n_clusters": 21},
        {"init": "best"},
        {"init": None},
        {"init": np.zeros((8, 3))},
        {"init": np.full((8, 2), np.nan)},
        {"init": np.full((8, 2), 1e200)},
        {"n_init": 0},
        {"n_init": "many"},
        {"max_iter": 0},
        {"tol": -1},
        {"tol": np.nan},
        {"n_threads": 0},
        {"metric": "manhattan"},
        {"algorithm": "quick"},
    ],
    ids=str,
)
def test_a_bad_parameter_is_named(options, random):
    with pytest.raises(ValueError, match=next(iter(options))):
        KMeans(**options).fit(random.random((20, 2)))


@pytest.mark.parametrize("weights", [[1, -3, 1], [0, 0, 0], [1, np.nan, 1], [1, 1], "heavy"])
def test_bad_weights_are_named(weights):
    with pytest.raises(ValueError, match="sample_weight"):
        KMeans(2).fit([[0], [1], [2]], sample_weight=weights)


@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
@pytest.mark.parametrize(
    ("count", "columns", "k"), [(8, 2, 2), (99, 2, 1), (99, 9, 3), (99, 70, 60)]
)
def test_a_cell_that_is_not_finite_is_named(count, columns, k, value, word, random):
    rows = random.random((count, columns))
    model = KMeans(k, random_state=0).fit(rows)
    rows[7, 1] = value
    for call in (model.predict, model.transform, model.score, model.fit):
        with pytest.raises(ValueError, match=f"{word} at row 7, column 1"):
            call(rows)
