import doctest
import inspect

import numpy as np
import pytest
from scipy import sparse

import keenmeans
from keenmeans import KMeans, functions, k_means, kmeans_plusplus
from tests import oracle, samples


def test_the_docstrings_examples():
    outcome = doctest.testmod(functions)
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize("home", [keenmeans, keenmeans.plot])
def test_every_public_signature_can_be_inspected(home):
    public = [getattr(home, name) for name in home.__all__]
    public += [each for kind in public for _, each in inspect.getmembers(kind, inspect.isfunction)]
    assert all(inspect.signature(each) for each in public if inspect.isfunction(each))


def test_sparse_rows_may_have_64_bit_indices(random):
    narrow = sparse.random_array((60, 9), density=0.4, format="csr", rng=random)
    wide = narrow.copy()
    wide.indices, wide.indptr = wide.indices.astype("i8"), wide.indptr.astype("i8")
    for function in k_means, kmeans_plusplus:
        np.testing.assert_equal(*(function(each, 3, random_state=0) for each in (narrow, wide)))


def test_k_means_returns_what_the_estimator_finds(random):
    rows, weights = samples.blobs(random, 200, 3), random.random(200)
    options = {"init": "random", "n_init": 2, "random_state": 1, "metric": "cosine"}
    model = KMeans(4, **options).fit(rows, sample_weight=weights)
    np.testing.assert_equal(
        k_means(rows, 4, sample_weight=weights, return_n_iter=True, **options),
        (model.cluster_centers_, model.labels_, model.inertia_, model.n_iter_),
    )


@pytest.mark.parametrize("trials", [1, 31, 32, 100])
def test_the_second_seed_is_the_best_of_its_trials(trials, random):
    rows = samples.blobs(random, 300, 2)
    first, second = kmeans_plusplus(rows, 2, n_local_trials=trials, random_state=0)[1]
    present = oracle.squares(rows, rows[[first]])
    shares = np.random.RandomState(0).random_sample(1 + trials)[1:]
    drawn = np.searchsorted(present.cumsum(), shares * present.sum())
    assert second == drawn[np.minimum(present, oracle.squares(rows, rows[drawn])).sum(0).argmin()]


@pytest.mark.parametrize("options", [{"n_clusters": 0}, {"n_clusters": 4}, {"n_local_trials": 0}])
def test_a_bad_parameter_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        kmeans_plusplus([[0], [1], [2]], **{"n_clusters": 2} | options)
