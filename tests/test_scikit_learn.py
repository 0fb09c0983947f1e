"""scikit-learn's estimator checks, and its tools at work on our class."""

import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn.cluster
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks
from sklearn.utils._test_common.instance_generator import PER_ESTIMATOR_XFAIL_CHECKS

from keenmeans import KMeans
from tests import samples

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@estimator_checks.parametrize_with_checks(
    [KMeans(), KMeans(2, n_init=2, max_iter=5), KMeans(2, metric="cosine")],
    expected_failed_checks=lambda _: PER_ESTIMATOR_XFAIL_CHECKS[sklearn.cluster.KMeans],
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    "name",
    [
        "check_dataframe_column_names_consistency",
        "check_get_feature_names_out_error",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_set_output_transform_polars",
        "check_global_output_transform_pandas",
        "check_global_set_output_transform_polars",
    ],
)
def test_feature_names_and_set_output(name):
    getattr(estimator_checks, name)("KMeans", KMeans(3))


def test_every_parameter_of_scikit_learns_is_ours_with_its_default():
    assert sklearn.cluster.KMeans().get_params().items() <= KMeans().get_params().items()


def test_a_grid_search_over_a_pipeline_in_several_processes():
    rows, groups = samples.planted(0, [[0, 0], [9, 0], [0, 900]], 40, 0.1)
    pipeline = make_pipeline(StandardScaler(), KMeans(random_state=0))
    search = GridSearchCV(
        pipeline, {"kmeans__n_clusters": [2, 3, 6]}, scoring="adjusted_rand_score", n_jobs=2
    )
    search.fit(pd.DataFrame(rows, columns=["a", "b"]), groups)
    assert (search.best_params_, search.best_score_) == ({"kmeans__n_clusters": 3}, 1)


def test_clone_pickle_and_joblib(tmp_path, random):
    rows = samples.blobs(random, 200, 3)
    model = KMeans(5, metric="cosine", random_state=0).fit(rows)
    joblib.dump(model, tmp_path / "model")
    mapped = joblib.load(tmp_path / "model", mmap_mode="r")
    for copy in (clone(model).fit(rows), pickle.loads(pickle.dumps(model)), mapped):
        np.testing.assert_array_equal(copy.predict(rows), model.labels_)
        assert [step.moved for step in copy.history_] == [step.moved for step in model.history_]


def test_algorithm_and_copy_x_change_nothing(random):
    rows = samples.blobs(random, 200, 3)
    usual = KMeans(5, random_state=0).fit(rows)
    other = KMeans(5, random_state=0, algorithm="elkan", copy_x=False).fit(rows)
    assert other.cluster_centers_.tobytes() == usual.cluster_centers_.tobytes()
