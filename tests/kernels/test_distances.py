import numpy as np
import pytest

from keenmeans.inputs import as_points
from tests import oracle, samples


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("kind", samples.KINDS)
def test_distances_are_accurate_to_their_precision(kind, dtype, random):
    for count, columns, k in [
        (1, 1, 1),
        (13, 3, 9),
        (50, 17, 16),
        (71, 40, 70),
        (9, 47, 1),
        (20, 200, 5),
    ]:
        rows = kind(random, count, columns).astype(dtype)
        table = as_points(rows).distances(rows[:k])
        assert table.dtype == dtype
        true = np.sqrt(oracle.squares(rows, rows[:k]))
        np.testing.assert_allclose(table, true, rtol=8 * np.finfo(dtype).eps)


@pytest.mark.parametrize("kind", samples.KINDS)
def test_a_few_rows_get_the_labels_that_they_would_among_many(kind, random):
    rows = kind(random, 40, 11).astype(np.float32)
    labels = [as_points(pair).nearest(rows[:9]) for pair in np.split(rows, 20)]
    np.testing.assert_array_equal(np.concatenate(labels), oracle.nearest(rows, rows[:9]))
