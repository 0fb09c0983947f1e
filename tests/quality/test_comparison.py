import numpy as np
import pytest
from matplotlib.figure import Figure

from keenmeans import compare, gallery, plot
from keenmeans.plot.maps import comparison_axes
from keenmeans.quality import comparison
from tests.samples import planted

TRIANGLE = [[0, 0], [14, 0], [0, 14]]


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_every_method_finds_clear_blobs_at_any_scale(scale):
    table = compare(planted(0, TRIANGLE, 70, 1.0)[0] * scale).table
    assert table["method"].to_list() == ["k-means", *comparison.MOST_ROWS]
    assert set(table["clusters"]) == {3}
    assert table["agreement"].min() > 0.9
    assert table["silhouette"].min() > 0.8


def test_a_slow_method_runs_on_a_stated_sample(monkeypatch):
    monkeypatch.setattr(comparison, "MOST_ROWS", {"Ward": 1200, "BIRCH": 1500})
    rows, groups = planted(0, TRIANGLE, 600, 1.0)
    result = compare(rows[groups.argsort()], 3, truth=np.sort(groups))
    assert result.table["rows"].to_list() == [1800, 1200, 1500]
    assert result.table["truth"].to_list() == [1, 1, 1]
    assert "random sample" in str(result)


def test_a_method_that_fails_is_told_and_the_others_run():
    result = compare(np.eye(2), 2)
    assert "Ward" in result.labels
    assert "failed" in str(result)


def test_the_gallery_shows_where_k_means_is_the_wrong_tool():
    results = gallery()
    truth = {name: dict(each.table["method", "truth"].rows()) for name, each in results.items()}
    for name in "rings", "moons", "unequal", "stretched":
        assert truth[name]["k-means"] < 0.6 < 0.9 < truth[name]["HDBSCAN"]
    assert truth["round"]["k-means"] > 0.99
    panels = plot.comparison(results, ax=comparison_axes(Figure(), results))
    assert panels.shape == (6, 11)
    assert all(panel.collections for panel in panels.flat)
