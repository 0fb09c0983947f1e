import pickle
import tracemalloc

import numpy as np
import pytest

from keenmeans import KMeans
from keenmeans.algorithms.lloyd import quiet_descent
from keenmeans.large import Shards, as_any_points
from keenmeans.points.blocks import budget
from keenmeans.points.blocks.block import Block
from tests import samples
from tests.samples import planted


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(budget.Budget, "holds_all", lambda *_, **__: False)
    monkeypatch.setattr(budget.Budget, "block_rows", 333)


def both(rows, start, weights=None, **options):
    return (
        KMeans(len(start), init=start, tol=0, max_memory=limit, **options).fit(
            rows, sample_weight=weights
        )
        for limit in (None, "1GB")
    )


@pytest.mark.parametrize("kind", samples.KINDS)
@pytest.mark.parametrize(("columns", "k"), [(3, 7), (40, 130)])
def test_blocks_descend_as_rows_in_memory_do(kind, columns, k, random, small_blocks):
    rows = kind(random, 2000, columns)
    whole, blocked = both(rows, rows[:k])
    np.testing.assert_array_equal(blocked.labels_, blocked.predict(rows))
    if kind is not samples.ties:  # where the last bit of a mean decides
        np.testing.assert_array_equal(blocked.labels_, whole.labels_)
        np.testing.assert_allclose(
            blocked.cluster_centers_,
            whole.cluster_centers_,
            1e-8,
            1e-12 * np.median(np.abs(rows).max(1)),
        )
        assert [each.moved for each in blocked.history_] == [each.moved for each in whole.history_]
    assert -blocked.score(rows) == pytest.approx(blocked.inertia_, rel=1e-10)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("dtype", ["f2", "f4", "u1", ">f8"])
def test_weights_zero_rows_and_empty_clusters(metric, dtype, random, small_blocks):
    rows = np.asfortranarray((8 * np.abs(samples.blobs(random, 1500, 20))).astype(dtype))
    weights = 1e9 * random.random(1500)
    weights[:700], rows[900:1400] = 0, 0
    start = np.vstack([rows[:5], rows[4:5]])
    whole, blocked = both(rows, start, weights, metric=metric)
    np.testing.assert_array_equal(blocked.labels_, whole.labels_)
    assert blocked.inertia_ == pytest.approx(whole.inertia_, rel=1e-6)
    np.testing.assert_allclose(blocked.transform(rows), whole.transform(rows), atol=1e-4)
    np.testing.assert_array_equal(blocked.exemplars(rows, 4), whole.exemplars(rows, 4))


def test_losing_what_blocks_keep_changes_no_bit(random, small_blocks, monkeypatch):
    rows, step = samples.far_groups(random, 3000, 20), Block.step
    kept = KMeans(60, max_memory="1GB", random_state=0).fit(rows)

    def forgetful(block, *given):
        return step(pickle.loads(pickle.dumps(block)) if random.random() < 0.3 else block, *given)

    monkeypatch.setattr(Block, "step", forgetful)
    lost = KMeans(60, max_memory="1GB", random_state=0, n_threads=1).fit(rows)
    np.testing.assert_array_equal(lost.cluster_centers_, kept.cluster_centers_)


def test_settled_blocks_are_not_read(small_blocks):
    rows, groups = planted(0, [[0, 0], [3, 0], [500, 0], [0, 500]], 3330, 1.0)
    rows, reads = rows[groups.argsort()], []

    def read(start, stop):
        reads.append(start)
        return rows[start:stop]

    points = as_any_points(Shards([read], [len(rows)], 2, rows.dtype))
    partition = quiet_descent(points, np.array([[0, 0], [1.0, 0], [500, 0], [0, 500]]), 1)
    reads.clear()
    partition.move_to_means()
    assert partition.assign()
    assert 0 < max(reads) < 6660


def test_a_sorted_file_clusters_as_well_as_a_shuffled_one_within_its_memory(tmp_path, random):
    sizes = [*[10_000] * 29, 20]
    rows, groups = planted(
        0, random.normal(size=(30, 64)) * np.c_[[*[3] * 29, 6]], sizes, 1.0, np.float16
    )
    np.save(tmp_path / "rows.npy", rows[groups.argsort()])
    mapped = np.load(tmp_path / "rows.npy", "r")
    model = KMeans(30, max_memory="12MB", random_state=0)
    model.fit(mapped)
    tracemalloc.start()
    model.fit(mapped)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12e6 < mapped.nbytes / 3
    assert np.bincount(model.labels_).tolist() == sizes


def test_k_can_be_chosen_and_few_distinct_rows_warn(small_blocks):
    assert (
        KMeans("auto", max_memory="1GB").fit(planted(0, 9 * np.eye(3), 400, 1.0)[0]).n_clusters_
        == 3
    )
    with pytest.warns(match="distinct"):
        KMeans(5, max_memory="1GB").fit(np.eye(3)[np.arange(1000) % 3])


def test_a_bad_cell_has_its_own_row_number(random, small_blocks):
    rows = random.random((1000, 2))
    model = KMeans(2, max_memory="1GB").fit(rows)
    rows[777, 1] = np.nan
    for method in model.predict, model.fit:
        with pytest.raises(ValueError, match="NaN at row 777, column 1"):
            method(rows)


@pytest.mark.parametrize(
    ("limit", "message"), [("lots", "such as '2GB'"), (0, "such as"), ("9kB", "at least")]
)
def test_a_bad_limit_is_refused(limit, message, random):
    with pytest.raises(ValueError, match=message):
        KMeans(5, max_memory=limit).fit(random.random((5000, 8)))


def test_exemplars_are_the_nearest_members(random):
    rows = np.vstack([samples.ties(random, 300, 4), [[90] * 4]])
    model = KMeans(6, random_state=0).fit(rows)
    for cluster, found in enumerate(model.exemplars(rows, 5)):
        own = np.flatnonzero(model.labels_ == cluster)
        distances = np.sqrt(np.square(rows[own] - model.cluster_centers_[cluster]).sum(1))
        assert found.tolist() == [*own[distances.argsort(kind="stable")], *[-1] * 5][:5]
