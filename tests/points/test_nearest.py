"""The work that bounds and the choice of kernel save, counted and not timed."""

import numpy as np
import pytest

from keenmeans import KMeans
from keenmeans.inputs import as_points
from keenmeans.points.dense import nearest, points
from tests import oracle, samples


@pytest.fixture
def work(monkeypatch):
    """Gathered rows, scores and rechecks, for each call of the kernel."""
    calls, assign_rows = [], nearest.assign_rows

    def counted(*arguments):
        calls.append(assign_rows(*arguments))
        return calls[-1]

    monkeypatch.setattr(nearest, "assign_rows", counted)
    monkeypatch.setattr(points, "_MOST_HURRIED", 0)
    return calls


@pytest.mark.parametrize(("columns", "k"), [(2, 8), (100, 200)])
def test_bounds_skip_most_scores(columns, k, work, random):
    rows = samples.blobs(random, 10_000, columns).astype(np.float32)
    model = KMeans(k, random_state=0, tol=0, refine="none").fit(rows)
    assert np.sum(work, 0)[1] < 0.4 * len(rows) * k * model.n_iter_


def test_a_loose_kernel_gives_way_to_a_sharper_one(work, random):
    rows = samples.far_groups(random, 4000, 32).astype(np.float32)
    model = KMeans(60, random_state=0, tol=0, refine="none", n_threads=1).fit(rows)
    assert np.sum(work[2:], 0)[2] < 3 * len(rows) * model.n_iter_
    oracle.assert_contract(model, rows)


@pytest.mark.parametrize("columns", [2, 12, 40])
def test_equal_centres_leave_no_ties_to_settle(columns, work, random):
    rows = samples.planted(0, 20 * random.normal(size=(3, columns)), 1000, 0.1, "f4")[0]
    centres = rows[[0, 0, 0]]
    partition = as_points(rows).partition(centres)
    partition.assign()
    assert not partition.labels().any() and not np.sum(work, 0)[2]
    moved = centres + np.float32(1e-3) * np.arange(3, dtype="f4")[:, None]
    samples.assign_to(partition, moved)
    np.testing.assert_array_equal(partition.labels(), oracle.nearest(rows, moved))


def test_equal_centres_are_not_nearest_to_a_row_far_out():
    rows = np.geomspace(1, 1e12, 3000)[:, None]
    assert (as_points(rows).nearest(np.array([[0.0], [1], [1]])) == 1).all()
