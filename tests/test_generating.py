import numpy as np
import pytest
from scipy.spatial.distance import pdist

from keenmeans import make_clusters


@pytest.mark.parametrize(("columns", "k", "radius"), [(1, 4, 0.05), (2, 30, 0.05), (7, 50, 0.2)])
def test_clusters_fill_cubes_that_do_not_overlap(columns, k, radius):
    points, labels = make_clusters(columns, k, 2000, radius, random_state=0)
    np.testing.assert_array_equal(labels, np.arange(k).repeat(2000))
    cubes = points.reshape(k, 2000, columns)
    sides, centres = np.ptp(cubes, axis=1), (cubes.min(1) + cubes.max(1)) / 2
    assert ((sides > 1.98 * radius) & (sides <= 2 * radius)).all()
    assert pdist(centres, "chebyshev").min() > 1.98 * radius
    assert np.abs(centres - 0.5).max() < 0.5 + radius / 50
    np.testing.assert_array_equal(points, make_clusters(columns, k, 2000, radius, 0)[0])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ((1, 12, 5, 0.05), "Can't place 12"),
        ((2, 110, 5, 0.05), "Can't place 110"),  # a grid would hold them, but chance doesn't
        ((50, 2, 5, 0.6), "Can't place"),
        ((2, 0, 5, 0.1), "n_clusters"),
        ((2, 2, 5, float("nan")), "radius"),
        ((2, 10**6, 5, 0.0), "limits"),
        ((2, 2, 5, 0.1, "seed"), "random_state"),
    ],
)
def test_what_cannot_be_made_is_refused(given, message):
    with pytest.raises(ValueError, match=message):
        make_clusters(*given)
