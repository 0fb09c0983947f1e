import numpy as np
import pytest
import scipy.sparse as sp

from keenmeans.inputs import as_points


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_a_summary_stands_for_all_rows_and_keeps_the_rare_and_the_far(form, random):
    rows, weights = random.normal(size=(40_000, 3)), random.integers(3, size=40_000) * 0.25
    rows[:4] += 1000
    rows[4:7] -= 60
    weights[:7] = 0.25
    partition = as_points(form(rows), weights).partition(np.array([[0.0] * 3, [1000] * 3]))
    partition.assign()
    drawn, stand_ins = partition.summarise(partition.measure(), 4000, seed=5)
    assert drawn[:7].tolist() == list(range(7))
    assert 2000 < len(drawn) < 4200
    assert weights[drawn].all()
    for values in rows[:, 0] ** 2, rows[:, 1] > 0.5:
        estimate = np.average(values[drawn], weights=stand_ins)
        assert estimate == pytest.approx(np.average(values, weights=weights), rel=0.07)
