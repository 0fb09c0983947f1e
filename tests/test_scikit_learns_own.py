"""The installed scikit-learn's tests of its KMeans, run on ours."""

from importlib import import_module
from unittest import mock

import numpy as np
import pytest
import sklearn.cluster

import keenmeans
from keenmeans import functions, inputs, large

SKIPPED = {
    # These pin a message's wording.
    "test_kmeans_verbose",
    "test_warning_elkan_1_cluster",
    # These pin its threads, and its refusal of 64-bit indices, which we take.
    "test_kmeans_blas_limited_in_openmp_loop",
    "test_kmeans_plusplus_sparse_int64_indices",
    # These use private attributes or functions.
    "test_euclidean_distance",
    "test_inertia",
    "test_is_same_clustering",
    "test_kmeans_init_auto_with_initial_centroids",
    "test_kmeans_plusplus_sample_candidates",
    "test_kmeans_plusplus_sample_candidates_rounding",
    "test_kmeans_tol_scaled_by_mean_feature_variance",
    "test_n_init_auto",
    "test_relocate_empty_clusters",
    "test_sample_weight_init",
    "test_sample_weight_zero",
}

# The module binds these names, and its parametrisations with them, as it is imported.
ours = {name: getattr(keenmeans, name) for name in ("KMeans", "k_means", "kmeans_plusplus")}
with mock.patch.multiple(sklearn.cluster, **ours):
    theirs = import_module("sklearn.cluster.tests.test_k_means")
globals().update(
    (name, test)
    for name, test in vars(theirs).items()
    if name.startswith("test_") and name not in SKIPPED and "minibatch" not in name
)

pytestmark = pytest.mark.filterwarnings("ignore:Stopped at max_iter")


@pytest.fixture(params=[0, 42])
def global_random_seed(request):
    return request.param


@pytest.fixture(params=[np.float32, np.float64])
def global_dtype(request):
    return request.param


@pytest.fixture(autouse=True)
def ours_must_run(request):
    parameters = getattr(request.node, "callspec", mock.Mock(params={})).params
    if any(value is sklearn.cluster.MiniBatchKMeans for value in parameters.values()):
        pytest.skip("tests MiniBatchKMeans")
    spy = mock.Mock(wraps=inputs.as_points)
    with (
        mock.patch.object(large, "as_points", spy),
        mock.patch.object(functions, "as_points", spy),
        mock.patch.object(sklearn.cluster.KMeans, "fit", side_effect=AssertionError),
    ):
        yield
    assert spy.called
