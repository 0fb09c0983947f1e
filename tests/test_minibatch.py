import inspect
import pickle

import numpy as np
import pytest
import sklearn.cluster
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import parametrize_with_checks

from keenmeans import KMeans, MiniBatchKMeans, centroid_index
from tests.samples import planted

CENTRES = 4 * np.random.default_rng(0).normal(size=(20, 8))
ROWS, GROUPS = planted(0, CENTRES, 6000, 1.0)


def streamed(rows, model=None, batch=1000):
    model = model or MiniBatchKMeans(20, random_state=0)
    for first in range(0, rows.shape[0], batch):
        model.partial_fit(rows[first : first + batch])
    return model


@parametrize_with_checks([MiniBatchKMeans(2)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_takes_every_parameter_of_scikit_learns():
    ours, theirs = (
        inspect.signature(each).parameters
        for each in (MiniBatchKMeans, sklearn.cluster.MiniBatchKMeans)
    )
    assert {name: ours[name].default for name in theirs} == {
        name: each.default for name, each in theirs.items()
    }


@pytest.mark.parametrize(
    "order",
    [slice(None), GROUPS.argsort(), ROWS[:, 0].argsort()],
    ids=["shuffled", "by group", "by value"],
)
def test_the_order_hardly_matters_and_the_memory_is_bounded(order):
    model = streamed(ROWS[order], MiniBatchKMeans(20, summary_size=10_000, random_state=0))
    assert -model.score(ROWS) < 1.01 * KMeans(20, random_state=0).fit(ROWS).inertia_
    assert len(pickle.dumps(model)) < ROWS.nbytes / 2


def test_results_on_the_way_keep_their_numbers_and_the_stream_can_be_pickled():
    model = streamed(ROWS[:5000])
    early, model = model.cluster_centers_, pickle.loads(pickle.dumps(model))
    streamed(ROWS[5000:], model)
    np.testing.assert_allclose(model.cluster_centers_, early, atol=0.5)
    np.testing.assert_array_equal(model.labels_, model.predict(ROWS[-1000:]))
    assert (model.inertia_, model.n_steps_) == (-model.score(ROWS[-1000:]), 120)


def test_a_reused_buffer_single_rows_and_weights():
    model, buffer = MiniBatchKMeans(2, random_state=0), np.empty((1, 1))
    with pytest.raises(NotFittedError):
        model.predict(buffer)
    for buffer[0], weight in (0, 1), (4, 3), (100, 1), (50, 0.001):
        model.partial_fit(buffer, sample_weight=[weight])
    assert model.cluster_centers_.ravel() == pytest.approx([3, 100], abs=0.02)


def test_sparse_batches_by_cosine_and_a_whole_fit():
    model = streamed(
        sparse.csr_array(ROWS[:40_000]), MiniBatchKMeans(20, metric="cosine", random_state=0)
    )
    assert (
        centroid_index(model.cluster_centers_, CENTRES / np.linalg.norm(CENTRES, axis=1)[:, None])
        == 0
    )
    assert np.bincount(MiniBatchKMeans(20, random_state=0).fit(ROWS).labels_).min() > 5900
