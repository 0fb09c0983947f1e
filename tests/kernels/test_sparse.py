import numpy as np
import pytest
from scipy import sparse

from keenmeans.inputs import as_points
from tests import oracle, samples
from tests.samples import assign_to


def thinned(kind, random, count, columns, dtype):
    """Two full columns, and a few entries in the others."""
    rows = kind(random, count, columns)
    rows[:, 2:] *= random.random((count, 1)) < 0.5
    rows[:, 2:] *= random.random(rows[:, 2:].shape) < 0.03
    return rows.astype(dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("kind", samples.KINDS)
def test_labels_means_and_distances(kind, dtype, eager_threads, random):
    for columns, k in [(3, 1), (21, 17), (203, 35)]:
        rows, weights = thinned(kind, random, 150, columns, dtype), 0.1 + random.random(150)
        points = as_points(sparse.csr_array(rows), weights)
        assigned = points.partition(rows[:k])
        for _ in range(3):
            assigned.assign()
            labels, centres = assigned.labels(), assigned.centres()
            oracle.assert_nearest(labels, rows, centres)
            squares = oracle.squares(rows, centres)
            errors = np.bincount(labels, weights * squares[np.arange(150), labels], k)
            np.testing.assert_allclose(assigned.measure().errors, errors, rtol=1e-12)
            precision = max(np.finfo(dtype).eps, 1e-13)
            np.testing.assert_allclose(points.distances(centres), squares**0.5, rtol=precision)
            assigned.move_to_means()
            for cluster in set(labels):
                own = rows[labels == cluster].astype(float)
                mean = np.average(own, 0, weights[labels == cluster])
                assert (
                    abs(assigned.centres()[cluster] - mean)
                    <= precision * abs(own).max(0) + np.finfo(dtype).smallest_subnormal
                ).all()


@pytest.mark.parametrize("offset", [1e3, 1e7, 1e12])
def test_distances_where_the_centres_length_cancels(offset, random):
    rows = thinned(samples.noise, random, 100, 300, float)
    rows[:, 0] += offset
    centres = np.stack([rows[:50].mean(0), rows[50:].mean(0), rows[7]])
    table = as_points(sparse.csr_array(rows)).distances(centres)
    np.testing.assert_allclose(table, oracle.squares(rows, centres) ** 0.5, rtol=1e-13)


@pytest.mark.parametrize("kind", [samples.blobs, samples.far_groups, samples.sentinel])
def test_seeds(kind, eager_threads, random):
    rows = thinned(kind, random, 1100, 140, np.float32)
    points = as_points(sparse.csr_array(rows))
    coverage, chosen = points.coverage(3, 10, 20), [3]
    while len(chosen) < 10:
        present = oracle.squares(rows, rows[chosen]).min(1, keepdims=True)
        assert present[coverage.farthest()] >= present.max() * (1 - 1e-13)
        candidates = coverage.draw(random.random(20))
        gains = (present - oracle.squares(rows, rows[candidates])).clip(0).sum(0)
        chosen.append(coverage.add_best(candidates))
        assert gains[list(candidates).index(chosen[-1])] >= (1 - 1e-9) * gains.max()


def test_shifts_and_radii(random):
    rows = thinned(samples.blobs, random, 200, 30, float)
    assigned = as_points(sparse.csr_array(rows)).partition(rows[:3])
    assign_to(assigned, rows[:3])
    labels, moves = assigned.labels(), assigned.move_to_means()
    means = oracle.means(rows, labels, 3)
    np.testing.assert_allclose(assigned.centres(), means)
    np.testing.assert_allclose(moves.shifts, np.linalg.norm(means - rows[:3], axis=1))
    np.testing.assert_allclose(moves.radii**2, [rows[labels == c].var(0).sum() for c in range(3)])
