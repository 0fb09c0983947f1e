import os
import signal

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

from keenmeans import KMeans, MiniBatchKMeans, centroid_index
from keenmeans.algorithms.results import Observer
from tests import samples
from tests.processes import python

ROWS = samples.blobs(np.random.default_rng(0), 6000, 20)
UNEVEN = (0, 1, 2500, 0, 64, 3000, *[87] * 5, 0), (15, 5)


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with Client(cluster) as client:
        client.wait_for_workers(2)
        yield client


def fitted(rows, weights=None):
    return KMeans(30, init=ROWS[:30], tol=0).fit(rows, sample_weight=weights)


def check_like_memory(weights=None):
    rows = da.from_array(ROWS, UNEVEN)
    model = fitted(rows, weights)
    expected = fitted(ROWS, None if weights is None else np.asarray(weights))
    for labels in model.labels_, model.predict(rows):
        assert isinstance(labels, da.Array)
        np.testing.assert_array_equal(labels.compute(), expected.labels_)
    np.testing.assert_allclose(model.cluster_centers_, expected.cluster_centers_, atol=1e-12)
    assert (model.inertia_, model.score(rows)) == pytest.approx(
        (expected.inertia_, expected.score(ROWS))
    )
    np.testing.assert_allclose(model.transform(rows).compute(), expected.transform(ROWS))
    np.testing.assert_array_equal(model.exemplars(rows, 3), expected.exemplars(ROWS, 3))


def test_the_local_scheduler_gives_the_result_in_memory():
    check_like_memory()
    check_like_memory(da.arange(6000, chunks=1000) // 2600)


def test_a_cluster_gives_the_result_in_memory(client):
    check_like_memory()


def test_a_dataframe_with_a_default_start():
    frame = dd.from_pandas(pd.DataFrame(ROWS).add_prefix("x"), npartitions=5)
    frame = frame[frame.index.to_series() >= 1500]  # which leaves a partition empty
    true = KMeans(12, random_state=0).fit(ROWS).cluster_centers_
    for kind in KMeans, MiniBatchKMeans:
        model = kind(12, random_state=0).fit(frame)
        assert centroid_index(model.cluster_centers_, true) == 0
        assert (len(model.predict(frame)), model.feature_names_in_[1]) == (4500, "x1")


def test_bad_rows_are_named():
    rows = ROWS.copy()
    rows[4000, 2] = np.inf
    with pytest.raises(ValueError, match="infinity at row 4000, column 2"):
        fitted(da.from_array(rows, UNEVEN))
    with pytest.raises(ValueError, match="2-D"):
        fitted(da.arange(100))


def test_a_killed_worker_changes_no_bit(client, monkeypatch):
    rows = da.from_array(ROWS, UNEVEN)
    calm, victim = fitted(rows), min(client.run(os.getpid).values())

    def iterated(_, number, __):
        if number == 4:
            os.kill(victim, signal.SIGKILL)

    monkeypatch.setattr(Observer, "iterated", iterated)
    shaken = fitted(rows)
    assert victim not in client.run(os.getpid).values()
    np.testing.assert_array_equal(shaken.cluster_centers_, calm.cluster_centers_)
    np.testing.assert_array_equal(shaken.labels_, calm.labels_)


def test_the_command_runs_on_a_scheduler(cluster, tmp_path):
    np.save(tmp_path / "rows.npy", ROWS)
    line = "fit", tmp_path / "rows.npy", "-k12", "--out", tmp_path / "labels.npy"
    python(
        "-c",
        "import keenmeans.cli.app as a; a.main()",
        *line,
        "--scheduler",
        cluster.scheduler_address,
    )
    np.testing.assert_array_equal(
        np.load(tmp_path / "labels.npy"), KMeans(12, random_state=0).fit_predict(ROWS)
    )


def test_rows_stay_on_the_workers(client):
    rows = da.random.default_rng(0).random((400_000, 16), chunks=(50_000, 16)).persist()
    rows.sum().compute()

    def received():
        return sum(
            client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total).values()
        )

    before = received()
    with pytest.warns(match="max_iter"):
        KMeans(8, init=np.eye(16)[:8], max_iter=10).fit(rows)
    assert received() - before < rows.nbytes / 100
